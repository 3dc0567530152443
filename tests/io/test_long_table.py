import polars as pl
import pytest
from polars.testing import assert_frame_equal

from l2g.io import spill
from l2g.io.long_table import LongTable
from l2g.io.output import write_table

WHOLE = pl.DataFrame(
    {
        "name": [f"=gene {number}" if number % 7 else None for number in range(100)],
        "rank": range(100),
        "score": pl.Series([number / 3 for number in range(100)], dtype=pl.Float32),
    }
)


def in_parts(whole, folder):
    table = LongTable(folder)
    table.extend([whole.clear(), *whole.iter_slices(30)])
    return table


@pytest.mark.parametrize("held", [-1, 2000, 1e9])
@pytest.mark.parametrize("rows", [0, 100])
@pytest.mark.parametrize("name", ["out.tsv", "out.parquet"])
def test_it_is_written_alike_wherever_it_waited(tmp_path, monkeypatch, held, rows, name):
    monkeypatch.setattr(spill, "HELD_BYTES", held)
    whole = WHOLE.head(rows)
    table = in_parts(whole, tmp_path)
    assert any(tmp_path.iterdir()) == (held < spill.memory_of(whole))
    write_table(table, tmp_path / name)
    write_table(whole, tmp_path / f"plain.{name}")
    if name.endswith("tsv"):
        assert (tmp_path / name).read_bytes() == (tmp_path / f"plain.{name}").read_bytes()
    else:
        assert_frame_equal(pl.read_parquet(tmp_path / name), whole)
    assert table.rows == rows
    assert_frame_equal(table.collect(), whole)


def test_nested_columns_come_back_from_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "HELD_BYTES", 0)
    whole = WHOLE.select("rank", features=pl.concat_list(pl.struct("name", "score")))
    assert_frame_equal(in_parts(whole, tmp_path).collect(), whole)
