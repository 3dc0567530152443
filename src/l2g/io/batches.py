"""Rows about a run's loci, handed back a batch of loci at a time. A whole release's do not fit in memory."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from l2g.io.spill import Spill

LOCI_AT_ONCE = 25_000
_WORTH_A_THREAD = 1000
"""Loci."""


class Batches:
    """Rows with a `set`. Loci that are equal in `key`, such as their study, share a batch. Batches follow its order."""

    def __init__(self, key: np.ndarray, scratch: Path | None, threads: int = 1) -> None:
        """`key` is a number from 0 for each locus. There are batches enough for the `threads`, if that is worth it."""
        count = max(math.ceil(len(key) / LOCI_AT_ONCE), min(threads, len(key) // _WORTH_A_THREAD))
        self.of_locus = ((np.cumsum(np.bincount(key)) - 1) * count // max(len(key), 1))[key]
        self._rows = Spill(scratch, by=pl.lit(pl.Series(self.of_locus)).gather(pl.col("set")))

    def add(self, rows: pl.DataFrame) -> None:
        self._rows.add(rows)

    def __enter__(self) -> "Batches":
        return self

    def __exit__(self, *problem: object) -> None:
        self._rows.__exit__(*problem)

    def rows(self, batch: int) -> list[pl.DataFrame]:
        return list(self._rows.parts(batch))

    def drain(self) -> Iterator[pl.DataFrame]:
        """Each batch that has rows, once."""
        with self:
            for batch in self._rows.groups():
                yield pl.concat(self.rows(batch), rechunk=True)
