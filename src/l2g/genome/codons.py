"""What a substitution is likely to do to a protein, from its place in the codon, without the genome's sequence."""

from collections import defaultdict
from itertools import product

import polars as pl

_BASES = "TCAG"
_CODE = dict(
    zip(
        map("".join, product(_BASES, repeat=3)),
        "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
        strict=True,
    )
)
_COMPLEMENT = dict(zip("ACGT", "TGCA", strict=True))
_TRANSITIONS = ("CT", "AG")
UNKNOWN = "?"
"""The kind of a substitution whose alleles are not given."""

_TRANSITION_RATE = 4.0
"""Against each transversion, which makes two transitions to one transversion, as in the human genome."""
_SURVIVAL = {"synonymous_variant": 1.0, "missense_variant": 0.4, "stop_gained": 0.1}
"""Roughly the share of each outcome that selection leaves as variants common enough for a GWAS."""


def outcome_shares() -> dict[tuple[int, str], dict[str, float]]:
    """The share of each outcome, by place in the codon (1-3) and kind of substitution.

    It counts every single-base change of every sense codon, weighted by how often such a change arises and survives.
    """
    weights: dict[tuple[int, str], dict[str, float]] = defaultdict(lambda: dict.fromkeys(_SURVIVAL, 0.0))
    for (codon, before), index, base in product(_CODE.items(), range(3), _BASES):
        if before == "*" or base == codon[index]:
            continue
        after = _CODE[codon[:index] + base + codon[index + 1 :]]
        outcome = "synonymous_variant" if after == before else "stop_gained" if after == "*" else "missense_variant"
        pair = "".join(sorted(codon[index] + base))
        for kind in (pair, UNKNOWN):
            weights[index + 1, kind][outcome] += _SURVIVAL[outcome] * (_TRANSITION_RATE if pair in _TRANSITIONS else 1)
    return {
        key: {outcome: weight / sum(outcomes.values()) for outcome, weight in outcomes.items()}
        for key, outcomes in weights.items()
    }


def substitution_kind() -> pl.Expr:
    """The two bases on the gene's strand in alphabetical order, such as CT, from ref, alt and plus.

    Files differ in which allele comes first, so the order is not used. It is null for several bases at once.
    """
    alleles = pl.col("ref", "alt").cast(pl.String)
    on_strand = pl.when("plus").then(alleles).otherwise(alleles.replace(_COMPLEMENT))
    pair = pl.min_horizontal(on_strand) + pl.max_horizontal(on_strand)
    both_bases = pl.all_horizontal(alleles.is_in(list(_BASES))).fill_null(False)
    longer = pl.any_horizontal(alleles.str.len_bytes() > 1).fill_null(False)
    return pl.when(both_bases).then(pair).when(~longer).then(pl.lit(UNKNOWN))


def with_frames(exons: pl.DataFrame) -> pl.DataFrame:
    """With `coding_before`, the transcript's coding bases to the left of each exon.

    It is null in a transcript whose coding bases are not whole codons, since its reading frame is then in doubt.
    """
    length = (pl.min_horizontal("end", "cds_end") - pl.max_horizontal("start", "cds_start") + 1).clip(0)
    exons = exons.with_columns(length=length)
    before = pl.col("length").cum_sum().over("gene_row", order_by="start") - pl.col("length")
    return exons.with_columns(coding_before=pl.when(pl.col("length").sum().over("gene_row") % 3 == 0).then(before))


def codon_position(pos: pl.Expr) -> pl.Expr:
    """1, 2 or 3, for a position in the coding part of an exon of `with_frames`."""
    from_left = (pl.col("coding_before") + pos - pl.max_horizontal("start", "cds_start")) % 3
    return pl.when("plus").then(from_left + 1).otherwise(3 - from_left)
