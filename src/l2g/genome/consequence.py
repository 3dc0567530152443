"""How severely a variant may change a gene: by Sequence Ontology term, or by position alone."""

from functools import cache

import numpy as np
import polars as pl

from l2g.genome.codons import codon_position, outcome_shares, substitution_kind, with_frames
from l2g.genome.genes import Genes
from l2g.genome.intervals import points_within
from l2g.tables import SPAN

TERMS = (
    # term, its id, severity. Every other term has severity 0.
    ("transcript_ablation", "SO_0001893", 1.0),
    ("splice_acceptor_variant", "SO_0001574", 1.0),
    ("splice_donor_variant", "SO_0001575", 1.0),
    ("stop_gained", "SO_0001587", 1.0),
    ("frameshift_variant", "SO_0001589", 1.0),
    ("stop_lost", "SO_0001578", 1.0),
    ("start_lost", "SO_0002012", 1.0),
    ("missense_variant", "SO_0001583", 0.66),
    ("inframe_insertion", "SO_0001821", 0.66),
    ("inframe_deletion", "SO_0001822", 0.66),
    ("protein_altering_variant", "SO_0001818", 0.66),
    ("splice_donor_5th_base_variant", "SO_0001787", 0.66),
    ("synonymous_variant", "SO_0001819", 0.33),
    ("splice_region_variant", "SO_0001630", 0.33),
    ("splice_donor_region_variant", "SO_0002170", 0.33),
    ("splice_polypyrimidine_tract_variant", "SO_0002169", 0.33),
    ("start_retained_variant", "SO_0002019", 0.33),
    ("stop_retained_variant", "SO_0001567", 0.33),
    ("incomplete_terminal_codon_variant", "SO_0001626", 0.33),
    ("5_prime_UTR_variant", "SO_0001623", 0.1),
    ("3_prime_UTR_variant", "SO_0001624", 0.1),
    ("intron_variant", "SO_0001627", 0.1),
)
SEVERITY = {term: severity for term, _, severity in TERMS}
# Without the sequence a coding substitution may be missense or synonymous, so it lies between the two.
_BY_POSITION = SEVERITY | {"coding_substitution": 0.5, "inframe_indel": 0.66, "within_transcript": 0.1}
_LIKELY = 0.75
"""A coding substitution is called likely missense or likely synonymous when this share of its kind are."""
_REACH = 17
"""The polypyrimidine tract starts this many bases before an exon."""


def by_position(variants: pl.DataFrame, genes: Genes) -> pl.DataFrame:
    """variant_row, gene_row, severity, refined_severity and term, for variants inside protein-coding transcripts.

    `severity` has one value for every coding substitution, as models of format 1 expect. `refined_severity` has the
    mean severity of the substitutions of its kind at its place in the codon, and is otherwise the same.
    An indel is placed at the base after its anchor, so that the order of its alleles does not matter.
    """
    change = pl.col("ref").str.len_bytes().cast(pl.Int64) - pl.col("alt").str.len_bytes()
    symbolic = pl.col("ref").str.starts_with("<") | pl.col("alt").str.starts_with("<")
    variants = variants.select("variant_row", "site", "ref", "alt", change=pl.when(~symbolic).then(change).fill_null(0))
    variants = variants.with_columns(pl.col("site") + (pl.col("change") != 0)).sort("site")
    sites = variants["site"].to_numpy()
    coding = np.flatnonzero(genes.coding)
    gene, row = points_within(genes.start[coding], genes.end[coding], sites)
    inside = pl.DataFrame(
        {"variant_row": variants["variant_row"].gather(row), "gene_row": pl.Series(coding[gene], dtype=pl.UInt32)}
    )

    exons = genes.exons(inside["gene_row"].unique().to_numpy()).with_columns(
        first=pl.col("start") == pl.col("start").min().over("gene_row"),
        last=pl.col("end") == pl.col("end").max().over("gene_row"),
        plus=pl.lit(genes.table["strand"]).gather(pl.col("gene_row")) > 0,
    )
    origin = genes.start[exons["gene_row"].to_numpy()] // SPAN * SPAN
    lows, highs = origin + exons["start"].to_numpy() - _REACH, origin + exons["end"].to_numpy() + _REACH
    exon, row = points_within(lows, highs, sites)
    near = with_frames(exons)[exon].with_columns(variants[row]).with_columns(term=_term())
    near = near.with_columns(severity=pl.col("term").replace_strict(_BY_POSITION, return_dtype=pl.Float32))
    near = _refine(near.sort("severity", "term").unique(["variant_row", "gene_row"], keep="last"))
    plain = pl.when(pl.col("gene_row").is_in(exons["gene_row"].implode())).then(pl.lit("intron_variant"))
    return inside.join(near, on=["variant_row", "gene_row"], how="left").select(
        "variant_row",
        "gene_row",
        severity=pl.col("severity").fill_null(0.1),
        refined_severity=pl.col("refined_severity").fill_null(0.1),
        term=pl.coalesce("term", plain, pl.lit("within_transcript")),
    )


def _refine(near: pl.DataFrame) -> pl.DataFrame:
    """Tell coding substitutions apart, where the reading frame is known."""
    place = pl.when(pl.col("term") == "coding_substitution").then(codon_position(pl.col("site") % SPAN))
    near = near.with_columns(place=place, kind=substitution_kind())
    near = near.join(_substitutions(), on=["place", "kind"], how="left")
    return near.select(
        "variant_row",
        "gene_row",
        "severity",
        refined_severity=pl.coalesce("expected", "severity"),
        term=pl.coalesce("likely", "term"),
    )


@cache
def _substitutions() -> pl.DataFrame:
    """For each place in a codon and kind of substitution, the mean severity and a term if one outcome prevails."""
    rows = []
    for (place, kind), shares in outcome_shares().items():
        expected = sum(SEVERITY[term] * share for term, share in shares.items())
        commonest = max(shares, key=shares.__getitem__)
        likely = f"likely_{commonest.removesuffix('_variant')}" if shares[commonest] >= _LIKELY else None
        rows.append((place, kind, round(expected, 2), likely))
    schema = {"place": pl.Int64, "kind": pl.String, "expected": pl.Float32, "likely": pl.String}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _term() -> pl.Expr:
    """The consequence of a variant in or beside an exon, with Ensembl's limits for splice regions."""
    pos, plus = pl.col("site") % SPAN, pl.col("plus")
    # Bases into the intron on each side: 1 is the first, and 0 the exon's own last base.
    left = pl.when(~pl.col("first")).then(pl.col("start") - pos)
    right = pl.when(~pl.col("last")).then(pos - pl.col("end"))
    donor, acceptor = pl.when(plus).then(right).otherwise(left), pl.when(plus).then(left).otherwise(right)
    exonic = pos.is_between("start", "end")
    coding = exonic & pos.is_between("cds_start", "cds_end")
    cases = (
        (donor.is_between(1, 2), "splice_donor_variant"),
        (acceptor.is_between(1, 2), "splice_acceptor_variant"),
        (coding & (pl.col("change") % 3 != 0), "frameshift_variant"),
        (coding & (pl.col("change") != 0), "inframe_indel"),
        (donor == 5, "splice_donor_5th_base_variant"),
        (coding, "coding_substitution"),
        (donor.is_between(-2, 8) | acceptor.is_between(-2, 8), "splice_region_variant"),
        (acceptor.is_between(9, _REACH), "splice_polypyrimidine_tract_variant"),
        (exonic & ((pos < pl.col("cds_start")) == plus), "5_prime_UTR_variant"),
        (exonic & pl.col("cds_start").is_not_null(), "3_prime_UTR_variant"),
        (exonic, "within_transcript"),
    )
    return pl.coalesce(*(pl.when(case).then(pl.lit(term)) for case, term in cases), pl.lit("intron_variant"))
