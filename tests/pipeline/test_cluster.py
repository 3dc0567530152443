"""Scoring on a real Dask scheduler with two worker processes on loopback."""

import os
import signal
import time

import polars as pl
from polars.testing import assert_frame_equal
from releases import write_release
from samples import make_world

import l2g
from l2g.pipeline import prepare, shards


def test_results_equal_the_local_runs_even_when_a_worker_is_killed(cluster, tmp_path, monkeypatch):
    world = make_world(2)
    reference = l2g.reference.build(write_release(tmp_path / "release", world), out=tmp_path / "reference")
    sets = pl.DataFrame(world["sets"], infer_schema_length=None)
    sets = pl.concat(sets.with_columns(study=pl.lit(name)) for name in "abc")
    options = {"build": "GRCh38", "reference": reference}
    local = l2g.score(sets, **options)
    monkeypatch.setattr(shards, "SHARD_LOCI", 1)

    def check(result):
        for table in ("scores", "loci", "explanations", "evidence", "genes"):
            assert_frame_equal(getattr(result, table), getattr(local, table), check_exact=True)

    check(l2g.score(sets, scheduler=cluster.scheduler.address, **options))
    assert all(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values())

    def kill_part_way(done, *_):
        for number, shard in enumerate(done):
            if number == 3:
                os.kill(min(cluster.run(os.getpid).values()), signal.SIGKILL)
                time.sleep(0.2)
            yield shard

    monkeypatch.setattr(prepare, "progress", kill_part_way)
    check(l2g.score(sets, scheduler=cluster.scheduler.address, **options))
    assert len(cluster.nthreads()) == 1
