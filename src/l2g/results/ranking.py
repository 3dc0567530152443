"""Candidates in order of score, and which of them are explained."""

import polars as pl

from l2g.genome.genes import Genes
from l2g.tables.set_tables import Sets

EXPLAINED = 0.05
"""A gene is explained if it ranks first or scores this much."""


def with_names(rows: pl.DataFrame, sets: Sets, genes: Genes) -> pl.DataFrame:
    """Rows that have set and gene_row, with what a reader calls the locus and the gene."""
    loci = sets.loci.select("study", "locus", "chrom", "lead_pos")[rows["set"]].cast({"chrom": pl.String})
    return rows.with_columns(*loci, *genes.table.select("gene_id", "gene")[rows["gene_row"]])


def rank_genes(matrix: pl.DataFrame, scores: pl.DataFrame, sets: Sets, genes: Genes) -> pl.DataFrame:
    """Best first within each locus, with each one's `row` in the matrix.

    Equal scores go to the nearer gene, then to the one further left.
    """
    rows = matrix.select("set", "gene_row", "distance").hstack(scores).with_row_index("row")
    rows = rows.sort("set", -pl.col("score"), "distance", "gene_row")
    rank, share = pl.int_range(1, pl.len() + 1), pl.col("score") / pl.col("score").sum()
    return with_names(rows.with_columns(rank=rank.over("set"), share=share.over("set")), sets, genes)


def explained_genes(ranked: pl.DataFrame) -> pl.DataFrame:
    return ranked.filter((pl.col("rank") == 1) | (pl.col("score") >= EXPLAINED))
