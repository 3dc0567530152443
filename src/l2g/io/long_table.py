"""An output table that arrives in parts, and may outgrow memory."""

import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from l2g.io import spill

_CLOSING = threading.Lock()


class LongTable:
    """It is held in memory while it is small. Beyond that it goes to a Parquet file under `scratch`, part by part.

    That file can serve as the output, so a whole release's tables are encoded once, while the scoring goes on.
    """

    def __init__(self, scratch: Path | None = None) -> None:
        self.rows = 0
        self._scratch, self._bytes = scratch, 0.0
        self._held: list[pl.DataFrame] = []
        self._writer: Any = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def add(self, part: pl.DataFrame) -> None:
        """All parts have one schema, and none comes after the table is first read."""
        self._held.append(part)
        self.rows, self._bytes = self.rows + part.height, self._bytes + spill.memory_of(part)
        while self._held and self._bytes > spill.HELD_BYTES:
            self._write(self._held.pop(0))

    def extend(self, parts: Iterable[pl.DataFrame]) -> None:
        for part in parts:
            self.add(part)

    def lazy(self) -> pl.LazyFrame:
        return pl.scan_parquet(path, glob=False) if (path := self._finished()) else pl.concat(self._held).lazy()

    def collect(self) -> pl.DataFrame:
        return self.lazy().collect()

    def parts(self) -> Iterator[pl.DataFrame]:
        """At least one."""
        return iter(self.lazy().collect_batches() if self._folder and self.rows else self._held or [self.collect()])

    def copy_parquet(self, target: Path) -> bool:
        """False, and nothing is written, if the table is still in memory."""
        if path := self._finished():
            shutil.copyfile(path, target)
        return path is not None

    def _write(self, part: pl.DataFrame) -> None:
        import pyarrow.parquet as pq

        rows = part.rechunk().to_arrow()
        if not self._folder:
            self._folder = tempfile.TemporaryDirectory(prefix=".l2g-", dir=self._scratch)
            self._writer = pq.ParquetWriter(
                Path(self._folder.name, "table.parquet"),
                rows.schema,
                compression="zstd",
                compression_level=1,
                write_statistics=[name for name, dtype in part.schema.items() if dtype.is_numeric()],
                use_dictionary=[name for name, dtype in part.schema.items() if dtype == pl.String],
            )
        self._writer.write_table(rows)

    def _finished(self) -> Path | None:
        if not self._folder:
            return None
        with _CLOSING:
            self._writer.close()
        return Path(self._writer.where)
