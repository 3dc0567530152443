"""From each gene's odds to its share of its locus. What labels cannot teach is assumed here."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.matrix.noncoding import STRONG_H4
from l2g.tables import conform
from l2g.tables.grouping import Ints, Runs

STANDING = ("dist_fade", "gene_is_coding", "qtl_h4_max")
LIMIT = 20.0
"""Of the log-odds, so that a score is never rounded to 0 or 1."""


@dataclass(frozen=True)
class Assumptions:
    """A model's folder records its own, so that it keeps its meaning."""

    elsewhere: float = 0.3
    """The odds of "none of these genes", in typical candidates. Labelled loci are chosen for having a causal gene
    nearby, so they cannot say; without this a lone distant gene would score 1."""
    noncoding: float = 0.3
    """The odds of a non-coding gene, against a coding one of which as little is known. The labels have next to none."""
    noncoding_by_position: float = 0.08
    """The most odds that a locus's non-coding genes without a QTL have together, against all of its others. Such
    genes cover much of the genome, so lying in one says little."""


@dataclass(frozen=True)
class Standing:
    """What is known of each candidate apart from the model's inputs."""

    fade: np.ndarray
    """From 1 down to nearly 0 at the edge of the locus, so that a gene enters or leaves it without a jump."""
    noncoding: np.ndarray
    by_position: np.ndarray
    """Non-coding, and without a QTL."""

    @classmethod
    def of(cls, matrix: pl.DataFrame) -> "Standing":
        """From the columns STANDING. Where one is null or absent, nothing is assumed."""
        columns = conform(matrix, dict.fromkeys(STANDING, pl.Float64))
        noncoding = (columns["gene_is_coding"] == 0).fill_null(False).to_numpy()
        with_qtl = (columns["qtl_h4_max"] >= STRONG_H4).fill_null(False).to_numpy()
        fade = np.maximum(columns["dist_fade"].fill_null(1).to_numpy(), np.exp(-LIMIT))
        return cls(fade, noncoding, noncoding & ~with_qtl)

    def take(self, rows: Ints) -> "Standing":
        return Standing(self.fade[rows], self.noncoding[rows], self.by_position[rows])


def compete(odds: np.ndarray, loci: Runs, elsewhere: float) -> np.ndarray:
    """The log-odds of each gene against its rivals and against none of them."""
    rivals = elsewhere + np.maximum(loci.spread(loci.sum(odds)) - odds, 0)
    return np.clip(np.log(odds / rivals), -LIMIT, LIMIT)


def assumed_factors(odds: np.ndarray, loci: Runs, standing: Standing, assumed: Assumptions) -> np.ndarray:
    """What each non-coding gene's odds are multiplied by, and 1 for the others."""
    factor = np.where(standing.noncoding, assumed.noncoding, 1.0)
    others, capped = odds * factor, np.flatnonzero(standing.by_position)
    locus = loci.numbers[capped]
    together = np.bincount(locus, others[capped], len(loci.starts))
    others[capped] = 0
    room = assumed.noncoding_by_position * (loci.sum(others) + assumed.elsewhere)
    factor[capped] *= (room / (room + together))[locus]
    return factor
