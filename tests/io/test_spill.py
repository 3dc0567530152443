"""A spill gives back what it was given, wherever the rows had to wait."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from l2g.io import spill
from l2g.io.spill import Spill

SCHEMA = {"site": pl.Int64, "order": pl.Int64, "kind": pl.Enum(["a", "b"])}


@settings(max_examples=30, deadline=None)
@given(st.lists(st.integers(0, 49), min_size=1, max_size=60), st.sampled_from([0, 200, 1e9]))
def test_rows_come_back_whole_by_group_and_sorted(tmp_path_factory, sites, held):
    rows = [(site, order, "b") for order, site in enumerate(sites)]
    folder = tmp_path_factory.mktemp("[spill]")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spill, "HELD_BYTES", held)
        patch.setattr(spill, "GROUPED_AT_ONCE", 12)
        patch.setattr(spill, "SORTED_AT_ONCE", 16)
        with Spill(folder) as whole, Spill(folder, by=pl.col("site") // 10) as tens:
            for part in pl.DataFrame(rows, schema=SCHEMA, orient="row").iter_slices(5):
                whole.add(part)
                tens.add(part)
            assert (whole.collect().rows(), whole.collect().schema) == (rows, SCHEMA)
            assert pl.concat(whole.in_order()).rows() == sorted(rows)
            assert tens.collect().rows() == sorted(rows, key=lambda row: row[0] // 10)
            assert [row for part in tens.parts(1) for row in part.rows()] == [row for row in rows if 10 <= row[0] < 20]
    assert not list(folder.iterdir())
