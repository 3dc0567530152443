"""The table that `l2g coloc` writes, from either kind of QTL file."""

from collections.abc import Sequence

import polars as pl

from l2g.colocalisation.hypotheses import MIN_OVERLAP, Priors
from l2g.colocalisation.regional import HYPOTHESES, PAIRS
from l2g.colocalisation.shared_variants import h4_of, log2_h4_h3
from l2g.genome.alleles import match_variants
from l2g.genome.genes import Genes
from l2g.genome.liftover import Chain
from l2g.io.intake import Table
from l2g.readers.annotation.chains import chain_from
from l2g.readers.evidence.qtl_sets import read_qtl
from l2g.readers.loci.members import factor_weights
from l2g.tables import Schema, add_flag, conform
from l2g.tables.set_tables import Sets

COLOC: Schema = {
    **dict.fromkeys(("study", "locus", "chrom"), pl.String),
    "lead_pos": pl.Int64,
    **dict.fromkeys(("gene_id", "gene", "qtl_study", "tissue", "qtl", "method"), pl.String),
    "n_variants": pl.Int64,
    **dict.fromkeys((*HYPOTHESES, "clpp", "qtl_neglogp"), pl.Float64),
    **dict.fromkeys(("direction", "flags"), pl.String),
}
_AGREEMENT = 0.8
"""Nine tenths of the shared posterior must point one way for a direction to be given."""


def between_sets(
    table: Table, *, table_build: str, sets: Sets, genes: Genes, chains: Sequence[Chain], priors: Priors
) -> pl.DataFrame:
    """PAIRS, for a file of QTL credible sets or leads. `genes` are in the build of `sets`."""
    theirs, signals, _ = read_qtl(table, None, genes, table_build, detail=True)
    ours = sets.members.select("set", "site", "ref", "alt", "pip", "beta", factor_weights("set"))
    ours = ours.with_columns(our_total=pl.col("pip").sum().over("set"))
    if table_build != genes.build:
        ours = chain_from(genes.build, chains, table.name).lift(ours)
        table.ledger.count(table.name, "credible-set variant not lifted to it", ours["site"].null_count())
    theirs = theirs.rename({"pip": "q", "weight": "q_weight", "beta": "q_beta"})
    product = pl.col("pip") * pl.col("q")
    # Without both effect alleles, a match by position says nothing of direction.
    theirs = theirs.with_columns(q_beta=pl.when(pl.col("alt").is_not_null()).then("q_beta"))
    sign = (pl.col("beta") * pl.col("q_beta")).sign() * (1 - 2 * pl.col("swapped")) * pl.col("alt").is_not_null()
    same = pl.col("weight") * pl.col("q_weight")
    pairs = (
        match_variants(ours.with_row_index("variant_row"), theirs)
        .group_by("set", "signal")
        .agg(
            n_variants=pl.len(),
            clpp=product.sum(),
            agreement=(product * sign).sum() / product.sum(),
            shared=pl.when(same.count() > 0).then(same.sum()),
            our_total=pl.col("our_total").first(),
        )
        .join(signals.rename({"study": "qtl_study"}), on="signal")
        .with_columns(llr=log2_h4_h3(pl.col("shared"), pl.col("our_total") * pl.col("total"), priors.odds))
        .fill_nan(None)
    )
    pairs = pairs.with_columns(
        pl.col("qtl_study").fill_null(table.stem), gene_id=genes.table["gene_id"].gather(pairs["gene_row"]), real=True
    )
    return conform(pairs, PAIRS)


def coloc_table(pairs: pl.DataFrame, sets: Sets, genes: Genes) -> pl.DataFrame:
    """COLOC from PAIRS, with each locus's best supported pairs first."""
    whole, real = pl.col("overlap").is_not_null(), pl.col("real")
    pairs = pairs.filter(real | (whole & (pl.col("method") == "ABF")))
    h4 = h4_of(pl.col("llr"))
    known = genes.table.select("gene_id", "gene")[genes.find(pairs["gene_id"])]
    pairs = pairs.with_columns(
        *sets.loci.select("study", "locus", "chrom", "lead_pos", "flags")[pairs["set"]],
        gene_id=known["gene_id"].fill_null(pairs["gene_id"]),
        gene=known["gene"],
        method=pl.when(whole)
        .then("coloc-" + pl.col("method").str.to_lowercase())
        .when(pl.col("llr").is_not_null())
        .then(pl.lit("coloc-sets"))
        .otherwise(pl.lit("clpp")),
        h3=pl.when(whole).then("h3").otherwise(1 - h4),
        h4=pl.when(whole).then("h4").otherwise(h4),
        clpp=pl.when(real).then("clpp"),
        qtl_neglogp="neglogp",
        direction=pl.when(pl.col("agreement") >= _AGREEMENT)
        .then(pl.lit("same"))
        .when(pl.col("agreement") <= -_AGREEMENT)
        .then(pl.lit("opposite")),
    )
    pairs = pairs.with_columns(add_flag(~real, "weak_qtl"))
    pairs = pairs.with_columns(add_flag(pl.col("overlap") < MIN_OVERLAP, "low_overlap"))
    order = ("set", -pl.col("h4"), -pl.col("clpp"), "gene_id", "qtl_study", "tissue", "qtl")
    return conform(pairs.sort(order, nulls_last=True), COLOC)
