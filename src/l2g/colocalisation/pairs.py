"""The table that `l2g coloc` writes, and its rows for QTL credible sets and for a second GWAS."""

import polars as pl

from l2g.colocalisation.direction import sure_sign
from l2g.colocalisation.hypotheses import HYPOTHESES, MIN_OVERLAP, Priors
from l2g.colocalisation.qtl_signals import RegionalSignals
from l2g.colocalisation.regional import PAIRS, GwasSignals, side_of, with_regions
from l2g.colocalisation.set_pairs import between_sets
from l2g.genome.genes import Genes
from l2g.io.intake import Table
from l2g.loci.loading import Input
from l2g.readers.evidence.qtl_sets import read_qtl_file
from l2g.tables import SPAN, Schema, add_flag, conform
from l2g.tables.grouping import numbered
from l2g.tables.set_tables import Sets

COLOC: Schema = {
    **dict.fromkeys(("study", "locus", "chrom"), pl.String),
    "lead_pos": pl.Int64,
    **dict.fromkeys(("gene_id", "gene", "qtl_study", "tissue", "qtl", "method"), pl.String),
    "n_variants": pl.Int64,
    **dict.fromkeys((*HYPOTHESES, "clpp", "qtl_neglogp"), pl.Float64),
    **dict.fromkeys(("direction", "flags", "qtl_flags"), pl.String),
}
_DIRECTIONS = {1: "same", -1: "opposite"}


def with_qtl_sets(table: Table, gwas: GwasSignals, build: str, genes: Genes, priors: Priors) -> pl.DataFrame:
    """PAIRS, for a file of QTL credible sets or leads. Both are in `build`."""
    found = read_qtl_file(table, None, genes, build)
    pairs = between_sets(gwas.members, found.members.rename({"signal": "second"}), priors)
    pairs = pairs.join(found.signals, left_on="second", right_on="signal")
    gene_ids = genes.table["gene_id"].gather(pairs["gene_row"])
    return conform(
        pairs.with_columns(qtl_study=pl.col("study").fill_null(table.stem), gene_id=gene_ids, real=True), PAIRS
    )


def with_second_gwas(gwas: GwasSignals, second: Input, priors: Priors) -> pl.DataFrame:
    """PAIRS, in which the second study's signals stand where a QTL's would. Both are in one build."""
    theirs = GwasSignals.of(second.sets, second.factors)
    strongest = second.sets.members.group_by("set").agg(pl.col("neglogp").max())
    signals = second.sets.loci.join(strongest, on="set", how="left", maintain_order="left").select(
        "neglogp", second=pl.col("set").cast(pl.Int64), qtl_study="study", qtl="locus", qtl_flags="flags", real=True,
        method=pl.when(pl.col("method") == "SuSiE").then("method").otherwise(pl.lit("ABF")),
    )  # fmt: skip
    sets_alone = theirs.members.join(theirs.regions, on="first", how="anti").rename({"first": "second"})
    parts = [conform(between_sets(gwas.members, sets_alone, priors).join(signals, on="second"), PAIRS)]
    for (chromosome,), regions in theirs.regions.group_by(pl.col("site") // SPAN):
        numbers, firsts = numbered(variants := regions.select("site", "ref", "alt"))
        side, sets = side_of(regions.with_columns(variant=numbers, sign=sure_sign(pl.col("beta"))))
        own = signals[sets].with_columns(second=pl.int_range(pl.len()))
        parts.append(with_regions(gwas.on(chromosome), RegionalSignals(own, variants[firsts], side), priors))
    return pl.concat(parts)


def coloc_table(pairs: pl.DataFrame, sets: Sets, genes: Genes) -> pl.DataFrame:
    """COLOC from PAIRS, with each locus's best supported pairs first."""
    whole, real = pl.col("overlap").is_not_null(), pl.col("real")
    pairs = pairs.filter(real | (whole & (pl.col("method") == "ABF")))
    known = genes.table.select("gene_id", "gene")[genes.find(pairs["gene_id"])]
    pairs = pairs.with_columns(
        *sets.loci.select("study", "locus", "chrom", "lead_pos", "flags")[pairs["first"]],
        gene_id=known["gene_id"].fill_null(pairs["gene_id"]),
        gene=known["gene"],
        method=pl.when(whole)
        .then("coloc-" + pl.col("method").str.to_lowercase())
        .when(pl.col("llr").is_not_null())
        .then(pl.lit("coloc-sets"))
        .otherwise(pl.lit("clpp")),
        clpp=pl.when(real).then("clpp"),
        qtl_neglogp="neglogp",
        direction=pl.when(real).then("direction").replace_strict(_DIRECTIONS, default=None, return_dtype=pl.String),
    )
    pairs = pairs.with_columns(add_flag(~real, "weak_qtl"))
    pairs = pairs.with_columns(add_flag(pl.col("overlap") < MIN_OVERLAP, "low_overlap"))
    order = ("first", -pl.col("h4"), -pl.col("clpp"), "gene_id", "qtl_study", "tissue", "qtl")
    return conform(pairs.sort(order, nulls_last=True), COLOC)
