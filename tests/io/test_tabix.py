"""A table read through an index that htslib wrote gives the rows that reading it all gives."""

import shutil
import subprocess

import numpy as np
import polars as pl
import pytest

from l2g.io import tabix, text
from l2g.io.intake import open_table
from l2g.io.layouts import PLACE, Layout
from l2g.io.ledger import Ledger
from l2g.io.spill import within
from l2g.readers.statistics.sumstats import sites
from l2g.tables import CHROMOSOMES, SPAN

pytestmark = pytest.mark.skipif(not shutil.which("tabix"), reason="needs htslib's bgzip and tabix")
ROWS = 20_000


def write(path, seed=0):
    random = np.random.default_rng(seed)
    parts = (
        pl.DataFrame(
            {"id": random.integers(10**12, size=ROWS), "pos": np.sort(random.integers(1, 10**8, ROWS))}
        ).with_columns(chrom=pl.lit(chrom), other=pl.int_range(1, ROWS + 1))
        for chrom in ("chr2", "1", "GL000192.1", "25")
    )
    content = pl.concat(parts).write_csv(separator="\t").encode()
    path.write_bytes(subprocess.run(["bgzip"], input=content, capture_output=True, check=True).stdout)
    return path


def indexed(path, *options, position=2):
    subprocess.run(["tabix", "-S1", "-s3", f"-b{position}", f"-e{position}", *options, path], check=True)
    return opened(path)


def opened(path):
    return open_table(path, [Layout("any", PLACE)], what="anything", ledger=Ledger())


def ids_within(table, lows, highs):
    rows = pl.concat([batch.with_columns(sites(table, batch)) for batch in table.batches()]).drop_nulls("site")
    return rows.filter(within(rows["site"].to_numpy(), lows, highs))["variant"].to_list(), rows.height


@pytest.mark.parametrize("options", [[], ["-C"], ["-C", "-m10"], ["-0"]])
def test_the_index_finds_every_row_and_reads_few_more(tmp_path, monkeypatch, options):
    monkeypatch.setattr(text, "BLOCK", 30_000)
    table = indexed(write(tmp_path / "qtl.tsv.gz"), *options)
    random = np.random.default_rng(1)
    numbers = np.array([CHROMOSOMES.index(name) for name in ("1", "2", "X", "7")])
    middles = np.concatenate([numbers * SPAN + random.integers(10**8, size=4), [1, 10**8, SPAN + 5, SPAN + 10**5]])
    lows, highs = middles - 300_000, middles + 300_000
    (found, read), (expected, whole) = (
        ids_within(each, lows, highs) for each in (tabix.near(table, lows, highs), table)
    )
    assert found == expected and len(found) > 400 and read < whole / 3
    assert not list(tabix.near(table, np.array([7 * SPAN]), np.array([8 * SPAN])).batches())


@pytest.mark.parametrize("fault", ["file written again", "rows added", "other columns", "damaged"])
def test_an_index_that_does_not_fit_is_not_used(tmp_path, fault):
    path = write(tmp_path / "qtl.tsv.gz")
    table = indexed(path, position=4 if fault == "other columns" else 2)
    if fault == "file written again":
        write(path, seed=1)
    if fault == "rows added":
        path.write_bytes(path.read_bytes() * 2)
    if fault == "damaged":
        index = tmp_path / "qtl.tsv.gz.tbi"
        index.write_bytes(index.read_bytes()[:200])
    assert tabix.near(table, np.array([1]), np.array([10**6])) is table
    assert "so all of that is read" in table.ledger.notes[0]
