"""Whatever stops a run, the earlier output stays whole and nothing partial looks finished."""

import resource
import signal
import subprocess
import sys

import polars as pl
import pytest
from samples import EXAMPLE, credible_set, write

import l2g
from l2g.io import output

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
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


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


@pytest.mark.parametrize("linked", [False, True])
def test_force_never_replaces_an_input_in_the_output_folder(tmp_path, linked):
    (tmp_path / "out").mkdir()
    credible_set().write_csv(given := tmp_path / "out" / "loci.tsv", separator="\t")
    before = contents(given.parent)
    if linked:
        (tmp_path / "link.tsv").symlink_to(given)
    with pytest.raises(l2g.InputError, match="is an input of this run"):
        l2g.score(tmp_path / "link.tsv" if linked else given, build="GRCh38", out=given.parent, force=True)
    assert contents(given.parent) == before


@pytest.mark.parametrize("function", ["finemap", "features"])
def test_force_never_replaces_an_input_file(tmp_path, function):
    credible_set().write_csv(given := tmp_path / "sets.tsv", separator="\t")
    before = given.read_bytes()
    with pytest.raises(l2g.InputError, match="is an input of this run"):
        getattr(l2g, function)(given, build="GRCh38", out=tmp_path / "." / "sets.tsv", force=True)
    assert given.read_bytes() == before


def test_force_removes_only_what_an_earlier_run_recorded(earlier):
    (earlier / "loci.parquet").write_text("mine")
    l2g.score(EXAMPLE, out=earlier, force=True, report=False)
    assert (earlier / "loci.parquet").read_text() == "mine"
    assert not (earlier / "report.html").exists()


def test_a_users_files_inside_a_folder_of_ours_are_kept(tmp_path):
    for name in ("source-0/ours", "source-0/mine", "source-1/ours", "source-2024-raw/mine"):
        (tmp_path / "out" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "out" / name).write_text(name)
    with output.new_folder(tmp_path / "out", force=True, ours=["source-0/ours", "source-1/ours"]) as work:
        (work / "source-0").mkdir()
        (work / "source-0" / "new").write_text("")
    left = {path.relative_to(tmp_path / "out").as_posix() for path in (tmp_path / "out").rglob("*")}
    assert left == {"source-0", "source-0/mine", "source-0/new", "source-2024-raw", "source-2024-raw/mine"}


@pytest.mark.parametrize("name", ["genes.tsv", "figure_data/loci.parquet"])
def test_force_stops_at_a_users_own_file_under_a_name_of_ours(tmp_path, name):
    (tmp_path / "out" / "figure_data").mkdir(parents=True)
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(l2g.InputError):
        l2g.score(EXAMPLE, out=tmp_path / "out", force=True)
    assert (tmp_path / "out" / name).read_text() == "mine"
