import json
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import EXAMPLE, credible_set

import l2g
from l2g.results.run_folder import read_findings


@pytest.fixture(scope="module")
def result():
    sets = pl.concat(credible_set(study=name, locus=name, beta=0.1) for name in ("=1+1", "007", 'a"b\tc', "NA", "'x"))
    return l2g.score(sets, build="GRCh38", eqtl=credible_set(gene="SORT1", tissue="-liver", beta=1.0))


@pytest.mark.parametrize("format", ["tsv", "parquet"])
def test_a_folder_reads_back_as_it_was_written(result, format, tmp_path):
    result.write(tmp_path / "out[1]", format=format, report=False)
    found = read_findings(tmp_path / "out[1]")
    for name in ("scores", "loci", "explanations", "evidence", "targets", "genes", "exons"):
        assert_frame_equal(getattr(found, name), getattr(result.findings, name))
    assert_frame_equal(found.sets.members, result.findings.sets.members)
    files = {path.relative_to(tmp_path / "out[1]").as_posix() for path in (tmp_path / "out[1]").rglob("*.*")}
    assert {*found.run["files"], "run.json"} == files


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda out: (out / "run.json").unlink(), "has no run.json"),
        (lambda out: shutil.rmtree(out / "figure_data"), "has no figure_data"),
        (lambda out: (out / "run.json").write_text("{"), "is not as `l2g score` wrote it"),
        (lambda out: (out / "genes.tsv").unlink(), "genes.tsv"),
        (lambda out: (out / "scores.tsv").write_text("study\tlocus\na\tb\n"), "is not as `l2g score` wrote it"),
        (lambda out: (out / "loci.tsv").write_text((out / "loci.tsv").read_text().replace("007", "7")), "changed"),
    ],
)
def test_a_changed_folder_is_refused(result, harm, words, tmp_path):
    result.write(tmp_path / "out", report=False)
    harm(tmp_path / "out")
    with pytest.raises(l2g.InputError, match=words):
        read_findings(tmp_path / "out")


def test_force_replaces_neither_a_users_gene_table_nor_an_input_named_from_another_folder(tmp_path, monkeypatch):
    (out := tmp_path / "out").mkdir()
    monkeypatch.chdir(out)
    scored = l2g.score(shutil.copy(EXAMPLE, "loci.tsv"))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(l2g.InputError, match="is an input of this run"):
        scored.write(out, force=True, report=False)
    (out / "loci.tsv").rename(out / "genes.tsv")
    with pytest.raises(l2g.InputError, match="is not from an earlier run"):
        scored.write(out, force=True, report=False)
    assert (out / "genes.tsv").read_text() == EXAMPLE.read_text()


def test_force_removes_the_tables_of_a_run_that_listed_no_files(tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "run.json").write_text(json.dumps({"l2g": "0.1.0", "options": {"format": "parquet"}}))
    for name in ("scores.parquet", "report.html", "genes.parquet"):
        (out / name).write_text("old")
    l2g.score(EXAMPLE, out=out, force=True, report=False)
    assert [path.name for path in out.glob("*.*") if path.read_text() == "old"] == ["genes.parquet"]
