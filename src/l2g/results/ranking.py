"""Candidates in order of score, and which of them are explained."""

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.tables.grouping import Ints, Runs, stable_order
from l2g.tables.set_tables import Sets

PAIR = ["set", "gene_row"]
"""A gene at a locus."""
CALLED = 0.05
"""A gene is called at a locus if it ranks first or scores this much."""
IS_CALLED = (pl.col("rank") == 1) | (pl.col("score") >= CALLED)


def with_names(rows: pl.DataFrame, sets: Sets, genes: Genes) -> pl.DataFrame:
    """Rows that have set and gene_row, with what a reader calls the locus and the gene."""
    loci = sets.loci.select("study", "locus", "chrom", "lead_pos")[rows["set"]].cast({"chrom": pl.String})
    return rows.with_columns(*loci, *genes.table.select("gene_id", "gene")[rows["gene_row"]])


def rank_genes(matrix: pl.DataFrame, scores: pl.DataFrame, sets: Sets, genes: Genes) -> pl.DataFrame:
    """Best first within each locus, with each one's `row` in the matrix and whether it is `nearest`.

    Genes that tie for nearest all are. A non-coding gene can join them, but takes no coding gene's place.
    """
    rows = matrix.select(*PAIR, "distance").hstack(scores).with_row_index("row")
    rows = rows[_best_first(rows)]
    rows = rows.hstack(genes.table.select("coding", "biotype")[rows["gene_row"]])
    loci, score, distance = Runs.of(rows["set"].to_numpy()), rows["score"].to_numpy(), rows["distance"].to_numpy()
    to_coding = loci.min(np.where(rows["coding"], distance, np.inf))
    rows = rows.with_columns(
        rank=np.arange(1, rows.height + 1) - loci.spread(loci.starts),
        share=score / loci.spread(loci.sum(score)),
        nearest=distance <= loci.spread(np.where(np.isfinite(to_coding), to_coding, loci.min(distance))),
    )
    return with_names(rows, sets, genes)


def _best_first(rows: pl.DataFrame) -> Ints:
    """The order of rows that are sorted by PAIR. Equal scores go to the nearer gene, then to the one further left."""
    score = rows["score"].to_numpy()
    by_score, place = np.argsort(-score), np.empty(rows.height, np.int64)
    place[by_score] = Runs.of(score[by_score]).numbers
    return stable_order(rows["set"].to_numpy(), place, rows["distance"].to_numpy())


def explained_genes(ranked: pl.DataFrame) -> pl.DataFrame:
    return ranked.filter(IS_CALLED | pl.col("nearest"))


def winners(matrix: pl.DataFrame, scores: pl.Series) -> pl.DataFrame:
    """set, and the gene_row that would rank first by some other scores."""
    rows = matrix.select(*PAIR, "distance", score=scores)
    loci, score = Runs.of(rows["set"].to_numpy()), scores.to_numpy()
    best = rows.filter(score == loci.spread(loci.max(score)))
    return best[_best_first(best)].unique("set", keep="first").select(PAIR)
