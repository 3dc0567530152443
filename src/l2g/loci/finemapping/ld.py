"""Correlations between variants, from a panel's genotypes."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from l2g.loci.finemapping.abf import Floats
from l2g.readers.statistics.plink import Fileset

MAX_MISSING = 0.2
MIN_COPIES = 5
"""Of a lead variant's minor allele."""
_CELLS = 1 << 25
"""Genotypes read at once."""


@dataclass(frozen=True, eq=False)
class Genotypes:
    """Some variants' genotypes, each centred and of length 1, so that a dot product is a correlation."""

    unit: NDArray[np.float32]
    """A row a variant. Zero for one that the panel lacks, or that does not vary there."""
    maf: Floats
    """0 for those variants."""
    _correlations: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, counts: NDArray[np.floating]) -> "Genotypes":
        """From allele counts, a row a variant. A missing call takes the variant's mean."""
        missing = np.isnan(counts)
        called = counts.shape[1] - missing.sum(axis=1)
        unit = np.where(missing, 0, counts).astype(np.float32, copy=False)
        mean = unit.sum(axis=1, dtype=np.float64) / np.maximum(called, 1)
        unit -= mean[:, None].astype(np.float32)
        unit[missing] = 0
        length = np.sqrt(np.einsum("ij,ij->i", unit, unit, dtype=np.float64))
        usable = (length > 1e-3) & (called >= (1 - MAX_MISSING) * counts.shape[1])
        unit *= np.where(usable, 1 / np.maximum(length, 1e-3), 0)[:, None].astype(np.float32)
        return cls(unit, np.where(usable, np.minimum(mean, 2 - mean) / 2, 0))

    @property
    def samples(self) -> int:
        return self.unit.shape[1]

    def holds(self, variant: int) -> bool:
        """Whether its LD means anything: one carrier's allele is in perfect LD with all their other rare ones."""
        return bool(2 * self.samples * self.maf[variant] > MIN_COPIES - 0.5)

    def r(self, others: list[int]) -> Floats:
        """The correlation of every variant (rows) with some of them (columns)."""
        for other in set(others) - self._correlations.keys():
            # Not `@`: for a product this thin, BLAS's threads make it many times slower on a busy machine.
            self._correlations[other] = np.einsum("ij,j->i", self.unit, self.unit[other]).astype(np.float64).clip(-1, 1)
        return np.column_stack([self._correlations[other] for other in others])


def load(files: Fileset, found: pl.DataFrame) -> Genotypes:
    """The genotypes of variants as `Panel.find` placed them, each counting our own effect allele."""
    unit, maf = np.zeros((found.height, files.samples), np.float32), np.zeros(found.height)
    columns, swapped = found["column"].fill_null(-1).to_numpy(), found["swapped"].fill_null(False).to_numpy()
    present, step = np.flatnonzero(columns >= 0), max(1, _CELLS // files.samples)
    for start in range(0, len(present), step):
        rows = present[start : start + step]
        part = Genotypes.of(files.genotypes(columns[rows]))
        part.unit[swapped[rows]] *= -1
        unit[rows], maf[rows] = part.unit, part.maf
    return Genotypes(unit, maf)
