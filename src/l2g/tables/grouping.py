"""Numbering and grouping rows as arrays, where a join or a group-by would be most of the run."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints = NDArray[np.int64]
_SCATTER = np.uint64(0x9E3779B97F4A7C15)
"""Odd, so that multiplying by it keeps different hashes different."""


@dataclass(frozen=True)
class Runs:
    """Stretches of rows that have the same keys."""

    starts: Ints
    sizes: Ints

    @classmethod
    def of(cls, *keys: np.ndarray) -> "Runs":
        changes = np.zeros(len(keys[0]), bool)
        changes[:1] = True
        for key in keys:
            changes[1:] |= key[1:] != key[:-1]
        starts = np.flatnonzero(changes)
        return cls(starts, np.diff(starts, append=len(changes)))

    @cached_property
    def numbers(self) -> Ints:
        """For each row, its run."""
        return self.spread(np.arange(len(self.starts)))

    def max(self, values: np.ndarray) -> np.ndarray:
        return self._reduced(np.maximum, values)

    def min(self, values: np.ndarray) -> np.ndarray:
        return self._reduced(np.minimum, values)

    def sum(self, values: np.ndarray) -> np.ndarray:
        return self._reduced(np.add, values)

    def _reduced(self, by: np.ufunc, values: np.ndarray) -> np.ndarray:
        # Runs are often all of one row, and NumPy takes ten times as long over a run as over a row.
        return values.copy() if len(values) == len(self.starts) else by.reduceat(values, self.starts)

    def arg_max(self, values: np.ndarray, *, last: bool = False) -> Ints:
        """For each run, the first row with its largest value, or the last. No value may be NaN."""
        if len(values) == len(self.starts):
            return self.starts
        tops = np.flatnonzero(values == self.spread(self.max(values)))
        return tops[np.searchsorted(tops, self.starts + self.sizes) - 1 if last else np.searchsorted(tops, self.starts)]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each run's value for each of its rows."""
        return np.repeat(values, self.sizes)

    def holding(self, rows: Ints) -> Ints:
        return np.searchsorted(self.starts, rows, "right") - 1


def expand(low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """Every (i, j) with low[i] <= j < high[i]."""
    counts = np.maximum(high - low, 0)
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) + (low - (np.cumsum(counts) - counts)).take(rows)


def stable_order(*keys: np.ndarray) -> Ints:
    """The rows in order of some keys, which are from 0 to 2**31. Sorting with the rows attached beats any argsort."""
    rows = order = np.arange(len(keys[0]))
    for key in reversed(keys):
        ordered = key.take(order)
        if (ordered[1:] < ordered[:-1]).any():
            order = order.take(np.sort(ordered.astype(np.int64) << 32 | rows) & 0xFFFFFFFF)
    return order


def grouped(*keys: np.ndarray) -> tuple[Ints, Runs]:
    """The `stable_order` of some keys, and the runs that they make in it."""
    order = stable_order(*keys)
    return order, Runs.of(*(key.take(order) for key in keys))


def places_of(numbers: np.ndarray) -> dict[int, Ints]:
    """Where each number stands, in order."""
    order, same = grouped(numbers)
    return dict(zip(numbers[order[same.starts]].tolist(), np.split(order, same.starts)[1:], strict=True))


def is_repeated(hashes: pl.Series) -> pl.Series:
    """As `is_duplicated`. Where few are, sorting finds them several times faster."""
    ordered = np.sort(hashes.to_numpy())
    return hashes.is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode())


def numbered(rows: pl.DataFrame) -> tuple[np.ndarray, Ints]:
    """For each row its number among the distinct rows, and for each number the first row that has it."""
    # Two of a million distinct rows have the same 64 bits with a chance of 3e-8.
    hashes = np.zeros(rows.height, np.uint64)
    for seed, column in enumerate(rows):
        hashes += column.hash(seed).to_numpy()
    if np.count_nonzero(hashes[1:] == hashes[:-1]) < rows.height / 2:
        return _numbered(hashes)
    runs = Runs.of(hashes)
    numbers, firsts = _numbered(hashes[runs.starts])
    return runs.spread(numbers), runs.starts[firsts]


def _numbered(hashes: np.ndarray) -> tuple[np.ndarray, Ints]:
    first_rows = _first_rows(hashes)
    firsts = np.flatnonzero(first_rows == np.arange(len(hashes), dtype=np.int32))
    numbers = np.empty(len(hashes), np.int32)
    numbers[firsts] = np.arange(len(firsts))
    return numbers.take(first_rows), firsts


def _first_rows(hashes: np.ndarray) -> np.ndarray:
    """For each hash, the first row that has it. This takes a quarter of the time of a window in Polars."""
    bits = len(hashes).bit_length() + 1
    slots, table = (hashes >> np.uint64(64 - bits)).view(np.int64), np.empty(1 << bits, np.int32)
    table[slots[::-1]] = np.arange(len(hashes), dtype=np.int32)[::-1]
    first_rows = table.take(slots)
    # Those whose slot another hash took are scattered afresh. Each round settles some, and as a rule most.
    if len(unsettled := np.flatnonzero(hashes.take(first_rows) != hashes)):
        first_rows[unsettled] = unsettled[_first_rows(hashes[unsettled] * _SCATTER)]
    return first_rows
