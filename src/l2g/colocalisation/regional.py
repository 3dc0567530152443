"""GWAS signals against a regional QTL file."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from l2g.colocalisation.hypotheses import MIN_OVERLAP, Priors, Side, compare
from l2g.colocalisation.qtl_signals import QtlSignals, qtl_signals
from l2g.colocalisation.shared_variants import log2_h4_h3
from l2g.errors import InputError
from l2g.genome.alleles import match_variants
from l2g.genome.genes import Genes
from l2g.genome.liftover import Chain
from l2g.io.intake import Table
from l2g.readers.annotation.chains import chain_from
from l2g.readers.evidence.qtl_sets import CIS
from l2g.readers.loci.members import factor_weights
from l2g.tables import SPAN, Schema, conform
from l2g.tables.evidence_tables import QTL_PAIRS
from l2g.tables.set_tables import Sets

HYPOTHESES = ("h0", "h1", "h2", "h3", "h4")
PAIRS: Schema = {
    "set": pl.UInt32,
    "qtl_study": pl.String,
    "tissue": pl.String,
    "qtl": pl.String,  # the signal's name
    "gene_id": pl.String,  # as the file names the gene
    "method": pl.String,  # of the QTL's Bayes factors
    "real": pl.Boolean,  # whether the QTL has a signal at all
    "neglogp": pl.Float64,
    "n_variants": pl.Int64,
    **dict.fromkeys((*HYPOTHESES, "llr", "overlap", "agreement", "clpp"), pl.Float64),
    "site": pl.Int64,  # the member of the set that adds most to CLPP, in the input's build
}


def colocalise(
    table: Table,
    *,
    table_build: str | None,
    sets: Sets,
    factors: pl.DataFrame | None,
    build: str,
    chains: Sequence[Chain],
    priors: Priors | None = None,
    trait_sd: float | None = None,
) -> pl.DataFrame:
    """PAIRS: each set against each QTL signal with which it shares a variant.

    The hypotheses are null for a set with no regional `factors`. CLPP uses the credible set alone.
    """
    table.ledger.note(f"Read {table.name} as {table.layout.name}.")
    priors, table_build = priors or Priors(), table_build or build
    members = sets.members.select("set", "site", "ref", "alt", "pip", "lbf", "beta", home="site")
    regions = members.clear()
    if factors is not None:
        regions = factors.join(sets.loci.select("study", "locus", "set"), on=["study", "locus"], maintain_order="left")
    if table_build != build:
        chain = chain_from(build, chains, table.name)
        members, regions = chain.lift(members), chain.lift(regions)
        table.ledger.count(table.name, "credible-set variant not lifted to it", members["site"].null_count())
    parts = [pl.DataFrame(schema=PAIRS)]
    for qtls in qtl_signals(table, members["site"].drop_nulls().to_numpy(), table_build, trait_sd):
        here = pl.col("site") // SPAN == qtls.variants["site"][0] // SPAN
        numbers = members.filter(here)["set"].unique().implode()
        own = pl.col("set").is_in(numbers)
        second = Side.of(*(column.to_numpy() for column in qtls.factors.cast({"variant": pl.Int64})))
        pairs = _by_sets(_matched(members.filter(own), qtls), second, priors)
        if (local := regions.filter(own)).height:
            local = _matched(local, qtls)
            first = Side.of(*(column.to_numpy() for column in local.select("first", "variant", "lbf", "sign")))
            whole = compare(first, second, priors)
            pairs = pl.concat(
                [
                    whole.join(pairs.select("first", "second", "clpp", "site"), on=["first", "second"], how="left"),
                    pairs.filter(~pl.col("first").is_in(local["first"].unique().implode())),
                ],
                how="diagonal_relaxed",
            )
        pairs = pairs.join(qtls.signals, on="second").with_columns(pl.col("clpp").fill_null(0), set="first")
        parts.append(conform(pairs.sort("first", "second"), PAIRS))
    if len(parts) == 1 and sets.members.height:
        table.ledger.note(f"{table.name} has no usable variant near any locus.")
    return pl.concat(parts)


def regional_pairs(
    table: Table,
    *,
    kind: str,
    table_build: str | None,
    sets: Sets,
    factors: pl.DataFrame | None,
    build: str,
    genes: Genes,
    chains: Sequence[Chain],
) -> pl.DataFrame:
    """QTL_PAIRS, for the cis QTLs that have a signal."""
    pairs = colocalise(table, table_build=table_build, sets=sets, factors=factors, build=build, chains=chains)
    pairs = pairs.with_columns(genes.find(pairs["gene_id"]))
    if not pairs["gene_row"].count() and pairs["gene_id"].n_unique() >= 10:
        raise InputError(
            f"{table.name}: {pairs['gene_id'][0]!r} is not a known gene, nor is any other near the loci. "
            "Give Ensembl gene ids or HGNC symbols in a column gene_id."
        )
    pairs = pairs.filter("real")
    unknown = pairs.filter(pl.col("gene_row").is_null())["qtl"].n_unique()
    table.ledger.count(table.name, "signal of an unknown gene", unknown)
    leads = sets.members.filter("lead").select("set", at="site")
    pairs = pairs.drop_nulls("gene_row").join(leads, on="set", maintain_order="left")
    trans = (pairs["at"] - pl.Series(genes.tss[pairs["gene_row"].to_numpy()])).abs() > CIS
    pairs = table.ledger.drop(table.name, pairs, trans, "trans QTL")
    trusted = (pl.col("overlap") >= MIN_OVERLAP).fill_null(True)
    pairs = pairs.with_columns(
        kind=pl.lit(kind),
        llr=pl.when(trusted).then("llr"),
        source=pl.lit(table.stem),
        study="qtl_study",
        site=pl.coalesce("site", "at"),
    )
    return conform(pairs.filter((pl.col("clpp") > 0) | pl.col("llr").is_not_null()), QTL_PAIRS)


def _matched(rows: pl.DataFrame, qtls: QtlSignals) -> pl.DataFrame:
    """GWAS rows with `first`, the QTL's `variant` (or -1), and the `sign` of the QTL's effect allele."""
    key = ["site", "ref", "alt"]
    distinct = rows.select(key).unique().with_row_index("variant_row")
    found = match_variants(distinct, qtls.variants).select(*key, "variant", "swapped")
    # A variant with no alleles at a site with several could be any of them.
    found = found.filter(pl.col("swapped") == pl.col("swapped").min().over(key)).unique(key, keep="none")
    rows = rows.join(found, on=key, how="left", nulls_equal=True, maintain_order="left")
    variant = pl.col("variant").cast(pl.Int64).fill_null(-1)
    if found["variant"].is_duplicated().any():
        # One study may list TG/T and T/TG where the QTL has one of them.
        rival = pl.col("swapped").cast(pl.Int8).rank("ordinal").over("set", "variant") > 1
        variant = pl.when(rival).then(-1).otherwise(variant)
    sign = pl.col("beta").sign() * pl.when("swapped").then(-1).otherwise(1) * pl.col("alt").is_not_null()
    return rows.with_columns(
        first=pl.col("set").cast(pl.Int64), variant=variant, sign=sign.cast(pl.Float64).fill_null(0)
    )


def _by_sets(members: pl.DataFrame, qtls: Side, priors: Priors) -> pl.DataFrame:
    """What the credible sets alone tell of each pair: CLPP, and for sets with Bayes factors a bound on H4/H3."""
    wanted = np.zeros(qtls.variant.max() + 1, bool)
    wanted[members.filter(pl.col("variant") >= 0)["variant"].to_numpy()] = True
    at = np.flatnonzero(wanted[qtls.variant])
    theirs = pl.DataFrame(
        {"second": qtls.signal[at], "variant": qtls.variant[at], "their_pip": qtls.pip[at], "their_sign": qtls.sign[at]}
    )
    members = members.with_columns(factor_weights("first"), total=pl.col("pip").sum().over("first"))
    product = pl.col("pip") * pl.col("their_pip")
    return (
        members.select("first", "variant", "pip", "weight", "total", "sign", "home")
        .join(theirs, on="variant", maintain_order="left")
        .group_by("first", "second")
        .agg(
            pl.col("total").first(),
            n_variants=pl.len(),
            clpp=product.sum(),
            site=pl.col("home").get(product.arg_max()),
            agreement=(product * pl.col("sign") * pl.col("their_sign")).sum() / product.sum(),
            shared=pl.when(pl.col("weight").count() > 0).then((pl.col("weight") * pl.col("their_pip")).sum()),
        )
        .with_columns(llr=log2_h4_h3(pl.col("shared"), pl.col("total"), priors.odds))
        .fill_nan(None)
    )
