"""Rows about a run's loci, handed back a batch of loci at a time. A whole release's do not fit in memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from l2g.io.spill import Spill

LOCI_AT_ONCE = 50_000


class Batches:
    """Rows with a `set`. Loci that are equal in `key`, such as their study, share a batch. Batches follow its order."""

    def __init__(self, key: pl.Series, scratch: Path | None) -> None:
        place = key.rank("dense").fill_null(0).to_numpy()
        batch = (np.cumsum(np.bincount(place)) // LOCI_AT_ONCE)[place]
        self._rows = Spill(scratch, by=pl.lit(pl.Series(batch)).gather(pl.col("set")))

    def add(self, rows: pl.DataFrame) -> None:
        self._rows.add(rows)

    def drain(self) -> Iterator[pl.DataFrame]:
        """Each batch that has rows, once."""
        with self._rows:
            for number in self._rows.groups():
                yield pl.concat(self._rows.parts(number), rechunk=True)
