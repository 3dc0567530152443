"""Searches on sorted integer arrays."""

import numpy as np
from numpy.typing import NDArray

from l2g.tables.grouping import Ints, expand


def points_within(starts: Ints, ends: Ints, points: Ints) -> tuple[Ints, Ints]:
    """Every (interval, point) with the point inside the interval, ends included. `points` is sorted."""
    return expand(np.searchsorted(points, starts), np.searchsorted(points, ends, "right"))


def overlaps(lows: Ints, highs: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every (query, interval) that share a position, in that order. `starts` is sorted."""
    reach = np.maximum.accumulate(ends)
    query, interval = expand(np.searchsorted(reach, lows), np.searchsorted(starts, highs, "right"))
    keep = ends[interval] >= lows[query]
    return query[keep], interval[keep]


def contains(keys: Ints, values: Ints) -> NDArray[np.bool_]:
    """Whether each value is among the sorted `keys`."""
    if not len(keys):
        return np.zeros(len(values), bool)
    return keys[np.minimum(np.searchsorted(keys, values), len(keys) - 1)] == values


def distinct(values: Ints) -> Ints:
    """The distinct values, sorted. NumPy's `unique` hashes them, which is many times slower."""
    ordered = np.sort(values)
    return ordered[np.diff(ordered, prepend=-1) != 0]


def gap(points: Ints, starts: Ints, ends: Ints) -> Ints:
    """The distance from each point to its interval, 0 inside it."""
    return np.maximum(0, np.maximum(starts - points, points - ends))
