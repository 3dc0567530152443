"""From a feature matrix to the numbers that trees read."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from l2g.genome.intervals import Ints
from l2g.matrix.catalog import BY_NAME, Feature
from l2g.tables import QTL_KINDS

_DERIVED = (
    # The Platform's vepMean. Its matrix does not say how large each set is, so `vep_ave` cannot be had from it.
    (
        Feature("vep_mean", "pathogenicity", 1, "`vep_ave` over `count_credset_95`"),
        pl.col("vep_ave") / pl.col("count_credset_95").clip(1),
    ),
    # Few labelled genes have a QTL of any one kind, so the kinds are learned together.
    (
        Feature("qtl_clpp_max", "qtl", 1, "Largest ln CLPP with a cis QTL of any kind"),
        pl.max_horizontal(f"{kind}_pics_clpp_max" for kind in QTL_KINDS),
    ),
)
DERIVED = {feature.name: formula for feature, formula in _DERIVED}
"""Inputs that are worked out from columns of the matrix."""
_KNOWN = BY_NAME | {feature.name: feature for feature, _ in _DERIVED}


def describe(name: str) -> Feature:
    """An input of a model. A name that the catalog lacks is one of the user's gene scores."""
    return _KNOWN.get(name) or Feature(name, "helper", 0, "A column of `--gene-scores`", needs="gene_scores")


def columns_for(names: Sequence[str]) -> list[str]:
    """The matrix columns that some inputs are made from."""
    parts = [DERIVED[name].meta.root_names() if name in DERIVED else [name] for name in names]
    return list(dict.fromkeys(column for part in parts for column in part))


def with_derived(matrix: pl.DataFrame) -> pl.DataFrame:
    present = set(matrix.columns)
    wanted = [name for name in DERIVED if name not in present and present.issuperset(columns_for([name]))]
    return matrix.with_columns(DERIVED[name].alias(name) for name in wanted)


def design(matrix: pl.DataFrame, names: Sequence[str]) -> np.ndarray:
    """One row an input and one column a gene, with NaN for what was not supplied."""
    values = np.empty((len(names), matrix.height), np.float32)
    for row, name in zip(values, names, strict=True):
        row[:] = matrix[name].cast(pl.Float32).to_numpy()
    return values


def runs(sets: np.ndarray) -> tuple[Ints, Ints]:
    """For rows grouped by locus: where each locus starts, and each row's locus counted from 0."""
    first = np.ones(len(sets), bool)
    first[1:] = sets[1:] != sets[:-1]
    return np.flatnonzero(first), np.cumsum(first) - 1
