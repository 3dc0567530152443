"""The rows of a feature matrix, and what every category needs to fill them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from l2g.genome.genes import Genes
from l2g.genome.intervals import Ints
from l2g.tables import SPAN
from l2g.tables.set_tables import Sets

Floats = NDArray[np.floating]

Columns = dict[str, Floats]
"""Some features by name. NaN stands for evidence that was not supplied."""


@dataclass(frozen=True, eq=False)
class Grid:
    """`pairs` has set, gene_row and distance, and is sorted by set and g."""

    sets: Sets
    genes: Genes
    pairs: pl.DataFrame

    @cached_property
    def set(self) -> Ints:
        return self.pairs["set"].to_numpy().astype(np.int64)

    @cached_property
    def gene_row(self) -> Ints:
        return self.pairs["gene_row"].to_numpy().astype(np.int64)

    @cached_property
    def _starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.set, prepend=-1))

    def place(self, hits: pl.DataFrame) -> pl.DataFrame:
        """The hits (set, gene_row, ...) that are about a row, with its number as `row`."""
        keys = np.append(self.set * SPAN + self.gene_row, np.iinfo(np.int64).max)
        wanted = hits["set"].to_numpy().astype(np.int64) * SPAN + hits["gene_row"].to_numpy()
        row = np.searchsorted(keys, wanted)
        return hits.with_columns(row=row.astype(np.uint32)).filter(keys[row] == wanted)

    def spread(self, hits: pl.DataFrame, column: str, otherwise: float = 0.0) -> Floats:
        """A value for every row, from hits that have at most one for each."""
        values = np.full(self.pairs.height, otherwise)
        values[hits["row"].to_numpy()] = hits[column].fill_null(otherwise).to_numpy()
        return values

    def best(self, values: Floats, of: np.ufunc = np.maximum) -> Floats:
        """For each row, the largest value at its locus."""
        if not len(values):
            return values
        return np.repeat(of.reduceat(values, self._starts), np.diff(self._starts, append=len(values)))


def places_of(numbers: np.ndarray) -> dict[int, Ints]:
    """Where each number stands, in order."""
    order = (
        pl.DataFrame({"number": numbers}).select(pl.arg_sort_by("number", maintain_order=True)).to_series().to_numpy()
    )
    ordered = numbers[order].astype(np.int64)
    starts = np.flatnonzero(np.diff(ordered, prepend=-1))
    return dict(zip(ordered[starts].tolist(), np.split(order, starts)[1:], strict=True))
