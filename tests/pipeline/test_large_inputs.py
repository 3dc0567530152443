"""Sets that wait on disk give the results of those held in memory."""

import polars as pl
from polars.testing import assert_frame_equal
from releases import write_release
from samples import make_world

import l2g
from l2g.io import batches, spill
from l2g.loci import merging
from l2g.matrix import study_level
from l2g.pipeline import shards
from l2g.results.run_folder import read_findings
from l2g.tables import set_tables


def test_members_on_disk_change_nothing(tmp_path, monkeypatch):
    release = write_release(tmp_path / "release", make_world(3))
    sets = pl.read_parquet(release / "credible_set").filter(studyType="gwas")
    (tmp_path / "sets").mkdir()
    for name in "abc":
        sets.with_columns(pl.col("studyId", "studyLocusId") + name).write_parquet(tmp_path / "sets" / f"{name}.parquet")
    held = l2g.score(tmp_path / "sets", reference=release)
    for module, name, value in (
        (merging, "HELD_MEMBERS", 1),
        (merging, "_STRETCH", 1_000_000),
        (merging, "BLOCK_SETS", 5),
        (set_tables, "BLOCK_SETS", 5),
        (spill, "HELD_BYTES", 1000),
        (shards, "SHARD_LOCI", 7),
        (batches, "LOCI_AT_ONCE", 11),
        (study_level, "_DEALT_AT_ONCE", 13),
    ):
        monkeypatch.setattr(module, name, value)
    stored = l2g.score(tmp_path / "sets", reference=release, out=tmp_path / "out")
    assert isinstance(stored.findings.sets.stored, spill.Spill)
    for table in ("scores", "loci", "explanations", "evidence", "genes"):
        assert_frame_equal(getattr(stored, table), getattr(held, table), check_exact=True)
    assert_frame_equal(read_findings(tmp_path / "out").sets.members, held.findings.sets.members)
