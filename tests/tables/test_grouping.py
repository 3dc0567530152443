from itertools import groupby

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from l2g.tables.grouping import Runs, is_repeated, numbered, places_of, stable_order

seeded = settings(derandomize=True, deadline=None, max_examples=100)
KEYS = st.integers(0, 3) | st.just(2**31 - 1)
ROWS = st.lists(st.tuples(KEYS, KEYS), max_size=30)


def columns(rows):
    return np.array(rows, np.int64).reshape(-1, 2).T


@seeded
@given(ROWS)
def test_runs_equal_those_of_a_plain_loop(rows):
    keys, values = columns(rows)
    runs = Runs.of(keys)
    groups = [list(group) for _, group in groupby(range(len(rows)), key=keys.__getitem__)]
    assert runs.numbers.tolist() == [number for number, group in enumerate(groups) for _ in group]
    for reduced, plain in ((runs.sum, sum), (runs.min, min), (runs.max, max)):
        assert reduced(values).tolist() == [plain(values[group]) for group in groups]
        assert not np.shares_memory(reduced(values), values)
    assert runs.arg_max(values).tolist() == [max(group, key=values.__getitem__) for group in groups]
    assert runs.arg_max(values, last=True).tolist() == [max(group[::-1], key=values.__getitem__) for group in groups]


@seeded
@given(ROWS)
def test_the_order_is_that_of_a_stable_sort(rows):
    first, second = columns(rows)
    assert stable_order(first, second).tolist() == sorted(range(len(rows)), key=rows.__getitem__)
    places = {number: at.tolist() for number, at in places_of(first).items()}
    assert places == {key: [row for row, own in enumerate(first) if own == key] for key in set(first)}


def test_rows_are_numbered_as_they_first_appear():
    random = np.random.default_rng(0)
    for size, kinds, run in ((0, 1, 1), (1, 1, 1), (5000, 3, 1), (5000, 5000, 1), (500, 100, 20)):
        frame = pl.DataFrame(np.repeat(random.integers(kinds, size=(size, 2)), run, axis=0), ["a", "b"], orient="row")
        frame = frame.with_columns(pl.when(pl.col("b") > 0).then(pl.col("b").cast(pl.String)))
        seen = {}
        expected = [seen.setdefault(row, len(seen)) for row in frame.rows()]
        numbers, firsts = numbered(frame)
        assert numbers.tolist() == expected
        assert frame[firsts].rows() == list(seen)
        assert is_repeated(frame.hash_rows()).to_list() == frame.is_duplicated().to_list()
