"""The rows of a feature matrix, and what every category needs to fill them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from l2g.genome.genes import Genes
from l2g.tables import SPAN
from l2g.tables.grouping import Ints, Runs
from l2g.tables.set_tables import Sets

Floats = NDArray[np.floating]

Columns = dict[str, Floats]
"""Some features by name. NaN stands for evidence that was not supplied."""


@dataclass(frozen=True, eq=False)
class Grid:
    """`pairs` has set, gene_row and distance, and is sorted by set and gene_row."""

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
    def loci(self) -> Runs:
        return Runs.of(self.set)

    @cached_property
    def _keys(self) -> Ints:
        return np.append(self.set * SPAN + self.gene_row, np.iinfo(np.int64).max)

    def place(self, hits: pl.DataFrame) -> pl.DataFrame:
        """The hits (set, gene_row, ...) that are about a row, with its number as `row`."""
        wanted = hits["set"].to_numpy().astype(np.int64) * SPAN + hits["gene_row"].to_numpy()
        row = np.searchsorted(self._keys, wanted)
        return hits.with_columns(row=row.astype(np.uint32)).filter(self._keys[row] == wanted)

    def spread(self, hits: pl.DataFrame, column: str, otherwise: float = 0.0) -> Floats:
        """A value for every row, from hits that have at most one for each."""
        values = np.full(self.pairs.height, otherwise)
        values[hits["row"].to_numpy()] = hits[column].fill_null(otherwise).to_numpy()
        return values

    def best(self, values: Floats) -> Floats:
        """For each row, the largest value at its locus."""
        return self.loci.spread(self.loci.max(values))
