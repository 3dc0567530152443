"""`l2g reference fetch` against a server on loopback that drops connections and corrupts files."""

import gzip
import hashlib
import json
import os
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest
from releases import to_26_12, write_annotations, write_data_set, write_release
from samples import make_world, write, write_gtf

import l2g
from l2g.evidence.reference import download
from l2g.evidence.reference.reference_folder import read_reference

WORLD = make_world(5)
SETS = "/26.09/output/credible_set/part-0.parquet"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer(body=False)

    def do_GET(self):
        self.answer(body=True)

    def answer(self, body):
        server, content = self.server, self.server.files.get(self.path)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        fault = server.faults[self.path].pop(0) if body and server.faults.get(self.path) else None
        server.requests += [(self.path, start)] * body
        status = 404 if content is None else 503 if fault == "busy" else 206 if start else 200
        content = content[start:] if status < 400 else b""
        self.send_response(status)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        if body:
            self.wfile.write({"drop": content[:500], "corrupt": content[::-1]}.get(fault, content))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "FIRST_PAUSE", 0.001)
    monkeypatch.setenv("L2G_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    root = write_release(tmp_path / "served" / "output", WORLD, new_layout=True).parent
    files = served(root)
    files["output/colocalisation/part-0.parquet"] = b"not needed"
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests, server.ranges = {}, {}, [], True
        server.url = f"http://127.0.0.1:{server.server_port}"
        publish(server, files)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def publish(server, files):
    listing = "".join(f"{hashlib.sha1(content).hexdigest()}  ./{name}\n" for name, content in files.items()).encode()
    files = files | {
        "release_data_integrity": listing,
        "release_data_integrity.sha1": f"{hashlib.sha1(listing).hexdigest()}  release_data_integrity\n".encode(),
    }
    server.files = {f"/26.09/{name}": content for name, content in files.items()}


def test_the_command_fetches_and_later_runs_find_the_reference(server, command, tmp_path):
    chain = b"chain 1 1 249250621 + 0 8000000 1 248956422 + 1000 8001000 1\n8000000\n"
    server.files[f"/ensembl/{download.CHAINS[0]}"] = gzip.compress(chain)
    server.files[f"/ensembl/{download.GTF}"] = gzip.compress(write_gtf(tmp_path / "x.gtf", WORLD["genes"]).read_bytes())
    fetched = command("reference", "fetch", "--base-url", server.url, env=os.environ)
    assert fetched.returncode == 0, fetched.stderr
    assert fetched.stderr.index("MB to go") < fetched.stderr.index("Verified")
    assert not any("colocalisation" in path for path, _ in server.requests)

    server.requests.clear()
    sets = write(tmp_path / "sets.tsv", pl.DataFrame(WORLD["sets"], infer_schema_length=None))
    assert command("score", sets, "--build", "37", "-o", tmp_path / "out").returncode == 0
    run = json.loads((tmp_path / "out" / "run.json").read_text())
    assert run["reference"]["path"] == str(tmp_path / "home" / "26.09" / "reference")
    assert run["evidence"]["eqtl"] == ["Open Targets"]
    assert l2g.score(sets, build="37", reference=False).run["reference"] is None
    assert server.requests == []


@pytest.mark.parametrize("ranges", [True, False])
def test_dropped_busy_and_corrupt_answers_are_retried(server, tmp_path, ranges):
    server.ranges = ranges
    server.faults = {SETS: ["drop", "busy", "drop", "corrupt"], "/26.09/release_data_integrity": ["corrupt"]}
    l2g.reference.fetch(out=tmp_path / "ot", base_url=f"{server.url}/26.09/")
    assert (tmp_path / "ot" / "downloads" / SETS[1:]).read_bytes() == server.files[SETS]
    assert [start for path, start in server.requests if path == SETS] == ([0, 500, 500, 1000, 0] if ranges else [0] * 5)


def test_a_file_that_stays_corrupt_fails_and_a_second_run_resumes(server, tmp_path):
    server.faults = {SETS: ["corrupt"] * download.ATTEMPTS}
    with pytest.raises(l2g.InputError, match=r"part-0\.parquet failed 6 times: it does not match its checksum"):
        l2g.reference.fetch(out=tmp_path / "ot", base_url=server.url)
    assert not (tmp_path / "ot" / "reference").exists()
    assert not (tmp_path / "home").exists()
    l2g.reference.fetch(out=tmp_path / "ot", base_url=server.url)
    counts = Counter(path for path, _ in server.requests if path.endswith(".parquet"))
    assert counts.pop(SETS) == 7
    assert set(counts.values()) == {1}


def test_a_listed_path_outside_the_folder_is_refused(server, tmp_path):
    publish(server, {"output/study/../../../../escaped.parquet": b"x"})
    with pytest.raises(l2g.InputError, match="would leave the download folder"):
        l2g.reference.fetch(out=tmp_path / "ot", base_url=server.url)
    assert list(tmp_path.rglob("escaped*")) == []


def served(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*.parquet")}


def test_release_26_12_is_fetched_with_its_small_data_sets(server, tmp_path):
    write_annotations(to_26_12(tmp_path / "served" / "output"), "one", "two")
    publish(server, served(tmp_path / "served"))
    built = read_reference(l2g.reference.fetch(out=tmp_path / "ot", base_url=server.url))
    assert set(built.annotations) == {"study_traits", "gene_sets", "drug_targets"}
    assert "eqtl" in built.sources[0].kinds


@pytest.mark.parametrize(
    ("name", "column"),
    [("credible_set", "locus"), ("variant", "variantId"), ("enhancer_to_gene", "score"), ("target", "tss")],
)
def test_a_release_that_cannot_be_read_is_refused_after_one_file_of_each_kind(server, tmp_path, name, column):
    output = tmp_path / "served" / "output"
    write_data_set(output, name, pl.read_parquet(output / name).rename({column: "renamed"}))
    publish(server, served(output.parent))
    with pytest.raises(l2g.InputError, match=f"rest was not downloaded.*has no column {column}"):
        l2g.reference.fetch(out=tmp_path / "ot", base_url=server.url)
    assert set(Counter(path.split("/")[3] for path, _ in server.requests if "/output/" in path).values()) == {1}


def test_fetching_replaces_only_what_was_fetched(server, tmp_path):
    folder = tmp_path / "ot"
    eqtl = pl.DataFrame({"chrom": "1", "pos": [109274968], "gene": "SORT1"})
    own = l2g.reference.build(eqtl=eqtl, build="GRCh38", out=folder / "reference")
    with pytest.raises(l2g.InputError, match="is not a fetched reference"):
        l2g.reference.fetch(out=folder, base_url=server.url)
    own.rename(folder / "own")
    file = folder / "downloads" / SETS[1:]
    file.parent.mkdir(parents=True)
    file.write_text("mine")
    with pytest.raises(l2g.InputError, match="is in the way"):
        l2g.reference.fetch(out=folder, base_url=server.url)
    assert file.read_text() == "mine"
    file.unlink()
    l2g.reference.fetch(out=folder, base_url=server.url)
    file.write_text("damaged")
    l2g.reference.fetch(out=folder, base_url=server.url)
    assert file.read_bytes() == server.files[SETS]
