"""Whatever stops a run, the earlier output stays whole and nothing partial looks finished."""

import resource
import signal
import subprocess
import sys

import polars as pl
import pytest
from samples import EXAMPLE, credible_set, write

import l2g

# The command, with a signal sent to itself just before some function is called.
STOPPED = """
import importlib, os, sys
from l2g.cli import main
module, name, number = importlib.import_module(sys.argv.pop(1)), sys.argv.pop(1), int(sys.argv.pop(1))
real = getattr(module, name)
def stop(*arguments, **options):
    os.kill(os.getpid(), number)
    return real(*arguments, **options)
setattr(module, name, stop)
main()
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def earlier(tmp_path):
    l2g.score(credible_set(), build="GRCh38", out=tmp_path / "out")
    return tmp_path / "out"


def test_earlier_results_need_force_and_the_users_files_survive_it(earlier):
    (earlier / "notes").mkdir()
    (earlier / "notes" / "mine.txt").write_text("keep")
    with pytest.raises(l2g.InputError, match="--force"):
        l2g.score(EXAMPLE, out=earlier)
    l2g.score(EXAMPLE, out=earlier, force=True, format="parquet", report=False)
    assert (earlier / "notes" / "mine.txt").read_text() == "keep"
    assert {path.suffix for path in earlier.iterdir()} == {".parquet", ".json", ""}
    assert [path.name for path in earlier.parent.iterdir()] == ["out"]


def test_a_refusal_exits_2_with_no_traceback(earlier, command, tmp_path):
    before = contents(earlier)
    done = command("score", write(tmp_path / "x.tsv", "chrom|pos\n1|12x"), "-o", earlier, "--force")
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].endswith("x.tsv, line 2, column pos: '12x' is not a whole number. Correct it.")
    assert "Traceback" not in done.stderr
    assert contents(earlier) == before


@pytest.mark.parametrize(
    ("place", "number"),
    [
        (("l2g.api.result", "write_table"), signal.SIGINT),
        (("l2g.report.page", "write_report"), signal.SIGTERM),
        (("l2g.report.page", "write_report"), signal.SIGKILL),
        (("l2g.io.output", "_swap"), signal.SIGKILL),
    ],
)
def test_a_stopped_run(earlier, place, number):
    before = contents(earlier)
    words = [sys.executable, "-c", STOPPED, *place, int(number), "score", EXAMPLE, "-o", earlier, "--force"]
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    assert contents(earlier) == before
    others = [path.name for path in earlier.parent.iterdir() if path != earlier]
    if number == signal.SIGKILL:
        assert [name.startswith(".out.unfinished-") for name in others] == [True]
    else:
        assert (others, done.stderr.splitlines()[-1]) == ([], "Stopped. Earlier results are untouched.")


@pytest.mark.parametrize("format", ["tsv", "parquet"])
def test_a_full_disk(earlier, command, format):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    before = contents(earlier)
    done = command("score", EXAMPLE, "-o", earlier, "--force", "--format", format, preexec_fn=no_room)
    assert done.returncode == 2
    assert "too large" in done.stderr
    assert "Traceback" not in done.stderr
    assert contents(earlier) == before
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize("name", ["=CMD()", "+1", "-1+2", "@x", "<script>", 'a"b\tc', "Sjögren", "007"])
def test_names_stay_text(name, tmp_path):
    result = l2g.score(credible_set(study=name, locus=name), build="GRCh38", out=tmp_path / "out", report=False)
    assert result.loci["study"][0] == name
    for table in ("scores", "loci", "explanations", "evidence"):
        written = pl.read_csv(tmp_path / "out" / f"{table}.tsv", separator="\t", infer_schema=False)
        assert set(written["study"]) == set(written["locus"]) == {f"'{name}" if name[0] in "=+-@" else name}
