"""Candidates in order of score, and which of them are explained."""

import polars as pl

from l2g.genome.genes import Genes
from l2g.tables.set_tables import Sets

PAIR = ["set", "gene_row"]
"""A gene at a locus."""
CALLED = 0.05
"""A gene is called at a locus if it ranks first or scores this much."""
IS_CALLED = (pl.col("rank") == 1) | (pl.col("score") >= CALLED)
_BEST_FIRST = ("set", -pl.col("score"), "distance", "gene_row")
"""Equal scores go to the nearer gene, then to the one further left."""


def with_names(rows: pl.DataFrame, sets: Sets, genes: Genes) -> pl.DataFrame:
    """Rows that have set and gene_row, with what a reader calls the locus and the gene."""
    loci = sets.loci.select("study", "locus", "chrom", "lead_pos")[rows["set"]].cast({"chrom": pl.String})
    return rows.with_columns(*loci, *genes.table.select("gene_id", "gene")[rows["gene_row"]])


def rank_genes(matrix: pl.DataFrame, scores: pl.DataFrame, sets: Sets, genes: Genes) -> pl.DataFrame:
    """Best first within each locus, with each one's `row` in the matrix and whether it is `nearest`.

    Genes that tie for nearest all are. A non-coding gene can join them, but takes no coding gene's place.
    """
    rows = matrix.select(*PAIR, "distance").hstack(scores).with_row_index("row").sort(*_BEST_FIRST)
    rows = rows.hstack(genes.table.select("coding", "biotype")[rows["gene_row"]])
    distance = pl.col("distance")
    to_coding = pl.when("coding").then(distance).min().over("set")
    rows = rows.with_columns(
        rank=pl.int_range(1, pl.len() + 1).over("set"),
        share=pl.col("score") / pl.col("score").sum().over("set"),
        nearest=distance <= to_coding.fill_null(distance.min().over("set")),
    )
    return with_names(rows, sets, genes)


def explained_genes(ranked: pl.DataFrame) -> pl.DataFrame:
    return ranked.filter(IS_CALLED | pl.col("nearest"))


def winners(matrix: pl.DataFrame, scores: pl.Series) -> pl.DataFrame:
    """set, and the gene_row that would rank first by some other scores."""
    rows = matrix.select(*PAIR, "distance", score=scores)
    best = rows.filter(pl.col("score") == pl.col("score").max().over("set"))
    return best.sort(*_BEST_FIRST).unique("set", keep="first").select(PAIR)
