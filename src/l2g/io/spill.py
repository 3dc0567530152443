"""Tables that arrive in parts and may outgrow memory. What does not fit waits on disk."""

import math
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from l2g.io.tasks import cores, run_tasks

HELD_BYTES = 100e6
"""What one spill keeps in memory, unless it is told what may be `held`."""
GROUPED_AT_ONCE = 500_000
"""Rows. Grouping fewer would make many small files."""
_FILES_AT_ONCE = 40
"""If rows scatter over more groups than this, more of them are grouped at once: up to _MOST_WAITING times as many."""
_MOST_WAITING = 8
SORTED_AT_ONCE = 2_000_000
_VIEW_BYTES = 16
"""What each string takes beyond the size that Polars reports."""
_GROUPING = threading.Lock()


class Spill:
    """Rows in the order in which they were added: all together, or a group at a time if `by` numbers groups.

    Its files lie under `scratch`, or else in the system's temporary folder. They are removed at the end of a
    `with` block, or when the spill is no longer used.
    """

    def __init__(
        self, scratch: Path | None = None, *, by: pl.Expr | None = None, held: float | None = None, packed: bool = True
    ) -> None:
        """Packing makes rows of names ten times smaller. For rows of statistics it costs more than it saves."""
        self.rows, self._packed = 0, packed
        self._scratch, self._by, self._held = scratch, by, HELD_BYTES if held is None else held
        self._groups: defaultdict[int, list[pl.DataFrame | Path]] = defaultdict(list)
        self._ungrouped: list[pl.DataFrame] = []
        self._bytes, self._files, self._patience = 0.0, 0, 1.0
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def __enter__(self) -> "Spill":
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder:
            self._folder.cleanup()

    def add(self, part: pl.DataFrame, group: int = 0) -> None:
        """`group` is for a spill without `by`."""
        self.rows += part.height
        if self._by is None:
            self._keep(group, part)
            return
        self._ungrouped.append(part)
        if sum(map(len, self._ungrouped)) >= GROUPED_AT_ONCE * self._patience:
            self._group()

    def groups(self) -> list[int]:
        """Those that have a part, in order."""
        self._group()
        return sorted(self._groups)

    def parts(self, group: int = 0) -> Iterator[pl.DataFrame]:
        """Several threads may read, once all has been added."""
        self._group()
        return map(_loaded, self._groups.get(group, ()))

    def drain(self, function: Callable[[pl.DataFrame], pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """`function` of each part of a spill without groups, in order, worked out on two threads. It is left empty."""

        def work(_: None, part: pl.DataFrame | Path) -> pl.DataFrame:
            done = function(_loaded(part))
            if isinstance(part, Path):
                part.unlink()
            return done

        return run_tasks(work, self._groups.pop(0, []), shared=None, threads=min(cores(), 2))

    def lazy(self, groups: range | None = None) -> pl.LazyFrame:
        """The rows of some groups or of all, group after group. With no part among them, it has no columns."""
        wanted = [group for group in self.groups() if groups is None or group in groups]
        parts = [part for group in wanted for part in self._groups[group]]
        if parts and isinstance(parts[0], Path):  # then all are
            return pl.scan_ipc(cast(list[Path], parts), glob=False)
        return pl.concat(cast(list[pl.DataFrame], parts) or [pl.DataFrame()]).lazy()

    def collect(self) -> pl.DataFrame:
        return self.lazy().collect()

    def in_order(self) -> Iterator[pl.DataFrame]:
        """The rows of a spill without groups, sorted by their first column, about SORTED_AT_ONCE at a time."""
        count = math.ceil(self.rows / SORTED_AT_ONCE)
        if count <= 1:
            yield _sorted(self.collect())
            return
        step = max(1, SORTED_AT_ONCE // 1000)
        sample = np.sort(self.lazy().select(pl.first().gather_every(step)).collect().to_series().to_numpy())
        cuts = pl.Series(sample[len(sample) * np.arange(1, count) // count])
        with Spill(self._scratch, by=pl.lit(cuts).search_sorted(pl.first(), "right")) as ranges:
            for part in self.parts():
                ranges.add(part)
            for number in range(count):
                if parts := list(ranges.parts(number)):
                    yield _sorted(pl.concat(parts))

    def _group(self) -> None:
        if not self._ungrouped:  # and so its readers need not wait for another spill's grouping
            return
        with _GROUPING:
            if not self._ungrouped:
                return
            rows = pl.concat(self._ungrouped, how="diagonal_relaxed")
            groups = rows.with_columns(_group=self._by).partition_by("_group", as_dict=True, include_key=False)
            for (group,), part in groups.items():
                self._keep(group, part)
            self._ungrouped, self._patience = [], min(max(len(groups) / _FILES_AT_ONCE, 1), _MOST_WAITING)

    def _keep(self, group: int, part: pl.DataFrame) -> None:
        was_held = self._bytes <= self._held
        self._bytes += memory_of(part)
        self._groups[group].append(part if was_held else self._write(part))
        if was_held and self._bytes > self._held:  # a whole release fills ten spills, so none may keep its share
            for parts in self._groups.values():
                parts[:] = [each if isinstance(each, Path) else self._write(each) for each in parts]

    def _write(self, part: pl.DataFrame) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix=".l2g-", dir=self._scratch)
        self._files += 1
        path = Path(self._folder.name) / f"{self._files}.arrow"
        part.write_ipc(path, compression="lz4" if self._packed else "uncompressed")
        return path


def memory_of(rows: pl.DataFrame) -> float:
    """In bytes."""
    return rows.estimated_size() + _VIEW_BYTES * rows.height * rows.dtypes.count(pl.String())


def within(sites: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """Whether each site lies in any of the stretches, which may overlap and come in any order."""
    return np.searchsorted(np.sort(lows), sites, "right") > np.searchsorted(np.sort(highs), sites, "left")


def _loaded(part: pl.DataFrame | Path) -> pl.DataFrame:
    return pl.scan_ipc(part, glob=False).collect() if isinstance(part, Path) else part


def _sorted(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.rechunk().sort(rows.columns[0], maintain_order=True)
