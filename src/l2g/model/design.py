"""From a feature matrix to the numbers that trees read."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from l2g.matrix.catalog import FEATURES

DERIVED = {feature.name: feature.formula for feature in FEATURES if feature.formula is not None}
"""Inputs that are worked out from columns of the matrix."""


def columns_for(names: Sequence[str]) -> list[str]:
    """The matrix columns that some inputs are made from."""
    parts = [DERIVED[name].meta.root_names() if name in DERIVED else [name] for name in names]
    return list(dict.fromkeys(column for part in parts for column in part if column != "set"))


def with_derived(matrix: pl.DataFrame, names: Iterable[str] = DERIVED) -> pl.DataFrame:
    """With those of some inputs that are derived, if the matrix has what they are made from."""
    present = set(matrix.columns)
    wanted = [name for name in dict.fromkeys(names) if name in DERIVED and present.issuperset(columns_for([name]))]
    return matrix.with_columns(DERIVED[name].alias(name) for name in wanted)


def design(matrix: pl.DataFrame, names: Sequence[str]) -> np.ndarray:
    """One row an input and one column a gene, with NaN for what was not supplied."""
    values = np.empty((len(names), matrix.height), np.float32)
    for row, name in zip(values, names, strict=True):
        row[:] = matrix[name].cast(pl.Float32).to_numpy()
    return values
