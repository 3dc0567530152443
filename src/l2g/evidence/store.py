"""Tables sorted by their first column, from which a run takes only the rows at its own keys.

A table with an `end` column holds intervals, and a row is at every key from its first column to its end.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.evidence.checksums import Checksums
from l2g.io import spill
from l2g.tables import Schema
from l2g.tables.grouping import Ints

ROW_GROUP = 8192
"""Small, so that a scattered few hundred loci read a small part of the file."""
_GROUPS_AT_ONCE = 64


def at_keys(frame: pl.DataFrame, keys: Ints) -> pl.DataFrame:
    low = frame.to_series().to_numpy()
    return frame.filter(_holds_key(low, frame["end"].to_numpy() if "end" in frame.columns else low, keys))


def _holds_key(low: Ints, high: Ints, keys: Ints) -> np.ndarray:
    if len(low):  # a batch often spans few of the keys, and a short search stays in the processor's cache
        keys = keys[np.searchsorted(keys, low.min()) : np.searchsorted(keys, high.max(), "right")]
    if not len(keys):
        return np.zeros(len(low), bool)
    following = keys.take(np.searchsorted(keys, low), mode="clip")
    return np.asarray((low <= following) & (following <= high))


@dataclass(frozen=True)
class MemoryStore:
    frame: pl.DataFrame

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "MemoryStore":
        return cls(frame.sort(frame.columns[0], maintain_order=True))

    def at(self, keys: Ints) -> pl.DataFrame:
        """The rows at some sorted keys."""
        column = self.frame.to_series()
        first = 0 if "end" in self.frame.columns or not len(keys) else column.search_sorted(int(keys[0]), "left")
        last = column.search_sorted(int(keys[-1]), "right") if len(keys) else 0
        return at_keys(self.frame[first:last], keys)

    def batches(self) -> Iterator[pl.DataFrame]:
        yield self.frame


@dataclass(frozen=True)
class ParquetStore:
    path: Path
    schema: Schema
    checksums: Checksums | None = None
    """Without them, as in a reference of format 1, only the pages' own are checked."""

    def at(self, keys: Ints) -> pl.DataFrame:
        """The rows at some sorted keys."""
        groups = np.flatnonzero(_holds_key(*self.bounds, keys))
        return pl.concat([at_keys(part, keys) for part in self.read(groups)], rechunk=True)

    def batches(self) -> Iterator[pl.DataFrame]:
        return self.read(np.arange(len(self.bounds[0])))

    def read(self, groups: Ints) -> Iterator[pl.DataFrame]:
        """Some row groups, a bounded number at a time, after an empty frame."""
        yield pl.DataFrame(schema=self.schema)
        for start in range(0, len(groups), _GROUPS_AT_ONCE):
            some = groups[start : start + _GROUPS_AT_ONCE].tolist()
            if self.checksums:
                self.checksums.verify(_bytes_of(self._metadata.row_group(group)) for group in some)
            with self._opened(self._metadata) as file:
                rows = pl.DataFrame(file.read_row_groups(some, use_threads=False).to_reader())
                # Format 1 has a shorter name for the gene's row, and no signed effects.
                rows = rows.rename({"g": "gene_row"}, strict=False)
                rows = rows if "beta" in rows.columns else rows.with_columns(beta=None)
                rows = rows.select(*self.schema).cast(pl.Schema(self.schema))
            yield rows

    @cached_property
    def bounds(self) -> tuple[Ints, Ints]:
        """The least and the greatest key of each row group, from Parquet's own statistics."""
        high = list(self.schema).index("end") if "end" in self.schema else 0
        with self._opened(self._metadata) as file:
            groups = [file.metadata.row_group(i) for i in range(file.metadata.num_row_groups)]
            bounds = [(group.column(0).statistics.min, group.column(high).statistics.max) for group in groups]
            lows, highs = np.array(bounds, dtype=np.int64).reshape(-1, 2).T
        return lows, highs

    @cached_property
    def _metadata(self) -> Any:
        if self.checksums:
            self.checksums.verify_footer()
        with self._opened(None) as file:
            return file.metadata

    @contextmanager
    def _opened(self, metadata: Any) -> Iterator[Any]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            with pq.ParquetFile(
                self.path, metadata=metadata, pre_buffer=False, page_checksum_verification=not self.checksums
            ) as file:
                yield file
        except (pa.ArrowException, pl.exceptions.PolarsError, OSError, ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{self.path} is damaged or missing ({error}). Build the reference again.") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return ParquetStore, (self.path, self.schema, self.checksums)


def _bytes_of(row_group: Any) -> tuple[int, int]:
    first, last = row_group.column(0), row_group.column(row_group.num_columns - 1)
    first_start, last_start = (chunk.dictionary_page_offset or chunk.data_page_offset for chunk in (first, last))
    return first_start, last_start + last.total_compressed_size


Store = MemoryStore | ParquetStore


def sorted_store(rows: spill.Spill, schema: Schema, path: Path, *, on_disk: bool = False) -> Store:
    """The rows, sorted in bounded memory. They go to `path` only if they are many, or if that is asked for."""
    with rows:
        if on_disk or rows.rows > spill.SORTED_AT_ONCE:
            return write_store(rows.in_order(), schema, path)
        return MemoryStore.of(rows.collect())


def write_store(batches: Iterable[pl.DataFrame], schema: Schema, path: Path) -> ParquetStore:
    import pyarrow.parquet as pq

    # Enums are stored as text, so that the file means the same to every version of every reader.
    plain = {name: pl.String if isinstance(dtype, pl.Enum) else dtype for name, dtype in schema.items()}
    integers = [name for name, dtype in plain.items() if dtype == pl.Int64]
    with pq.ParquetWriter(
        path,
        pl.DataFrame(schema=plain).to_arrow().schema,
        compression="lz4",
        use_dictionary=[name for name, dtype in plain.items() if dtype == pl.String],
        column_encoding=dict.fromkeys(integers, "DELTA_BINARY_PACKED"),
        write_statistics=integers,
        write_page_checksum=True,
    ) as writer:
        for batch in batches:
            if batch.height:
                writer.write_table(batch.cast(pl.Schema(plain)).rechunk().to_arrow(), row_group_size=ROW_GROUP)
    return ParquetStore(path, schema)
