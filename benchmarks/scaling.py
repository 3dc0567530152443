"""Time every command and Python function at its usual size, and at ten times that.

Usage: python benchmarks/scaling.py WORK_FOLDER

A command's time is the whole process's. A function's is that of its first call, with the imports that it sets off.
"""

import gzip
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import DATA, L2G, measure
from large_reference import write_sets

CALL = """
import json, sys, time, l2g
arguments, options = json.loads(sys.argv[1])
{before}
started = time.perf_counter()
{call}
print(time.perf_counter() - started)
"""
LDL_LOCUS = (DATA / "loci/ldl_credible_sets.tsv").read_text().splitlines()[1].split("\t")[1]


@dataclass(frozen=True)
class Job:
    command: str
    arguments: list[object]
    options: dict[str, object]

    def of_command(self) -> float:
        flags = [
            [f"--{name.replace('_', '-')}", *([] if value is True else [value])] for name, value in self.options.items()
        ]
        words = [word for flag in flags for word in flag]
        return measure(L2G, *self.command.split(), *self.arguments, *words, repeats=1).seconds

    def of_function(self, method: str = "") -> float:
        """With `method`, that of its result is timed instead."""
        call = f"result = l2g.{self.command.replace(' ', '.')}(*arguments, **options)"
        code = CALL.format(before=call, call=f"result.{method}") if method else CALL.format(before="", call=call)
        given = json.dumps([self.arguments, self.options], default=str)
        return float(subprocess.check_output([sys.executable, "-c", code, given]))


def repeated(source: Path, target: Path, copies: int, row: str = "{copy}{row}", title: str = "") -> Path:
    """The table several times over, by default under new names in its first column, which is the study."""
    header, *rows = (gzip.open if source.suffix == ".gz" else open)(source, "rt")
    copied = (row.format(copy=copy, row=line, bare=line.rstrip()) for copy in range(copies) for line in rows)
    target.write_text(title + header + "".join(copied))
    return target


def make_release(folder: Path, copies: int) -> None:
    """50,000 synthetic QTL sets for each copy, with the list of checksums that a mirror has."""
    for part in range(copies):
        write_sets(folder / "output", part, "eqtl", 50_000, hot=False)
    files = sorted(folder.rglob("*.parquet"))
    lines = [f"{hashlib.sha1(file.read_bytes()).hexdigest()}  {file.relative_to(folder)}\n" for file in files]
    (folder / "release_data_integrity").write_text("".join(lines))


class Mirror(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def jobs(work: Path, copies: int, mirror: str) -> dict[str, Job]:
    sets = repeated(DATA / "loci/ldl_credible_sets.tsv", work / "sets.tsv", copies)
    labels = repeated(DATA / "labels/gold_standard_445.tsv", work / "labels.tsv", copies)
    statistics = repeated(DATA / "gwas/bolt.grch37.txt.gz", work / "bolt.tsv", copies, "trait{copy}\t{row}", "study\t")
    mouse = DATA / "knowledge/mouse_phenotypes.tsv.gz"
    gene_sets = repeated(mouse, work / "gene_sets.tsv", copies, "{bare} {copy}\n")
    subprocess.run([sys.executable, __file__, work / "release", str(copies)], check=True)
    eqtls, run = DATA / "evidence/QTD000261.credible_sets.tsv.gz", work / "run"
    plain, panel = {"build": "GRCh38", "reference": "none"}, DATA / "gwas/ld_panel/1000G.subset.{chrom}"

    def out(name: str) -> dict[str, object]:
        return {"out": work / name, "force": True}

    return {
        "traits": Job("traits", ["asthma"], {"gene_sets": gene_sets}),
        "score": Job("score", [sets], plain | {"eqtl": eqtls} | out("run")),
        "plot": Job("plot", [run], {"locus": LDL_LOCUS, "study": "0LDLC"} | out("locus.pdf")),
        "export": Job("export", [run], out("peg")),
        "features": Job("features", [sets], plain | {"eqtl": eqtls} | out("features.tsv")),
        "coloc": Job("coloc", [sets, eqtls], out("coloc.tsv")),
        "finemap": Job("finemap", [statistics], {"ld": panel} | out("finemapped.tsv")),
        "score, 229 traits": Job("score", [labels], plain | out("gold")),
        "evaluate": Job("evaluate", [work / "gold", labels], out("metrics.tsv")),
        "train": Job("train", [labels], plain | out("model")),
        "reference build": Job("reference build", [work / "release"], out("reference")),
        "reference fetch": Job("reference fetch", [], {"base_url": f"{mirror}/{copies}/release", "yes": True}),
    }


def main(work: Path) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=work))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    times: dict[str, list[str]] = {}
    for copies in (1, 10):
        (folder := work / str(copies)).mkdir(parents=True, exist_ok=True)
        every = jobs(folder, copies, f"http://127.0.0.1:{server.server_port}")
        for name, job in every.items():
            for timed in (job.of_command, job.of_function):
                with tempfile.TemporaryDirectory(dir=work) as home:  # so that a fetch starts afresh, and leaves nothing
                    os.environ["L2G_HOME"] = home
                    times.setdefault(name, []).append(f"{timed():.2f} s")
        methods = ("contributions()", f"plot({LDL_LOCUS!r}, study='0LDLC')", "write(options['out'], force=True)")
        for method in methods:
            seconds = every["score"].of_function(method)
            times.setdefault(f"Result.{method.partition('(')[0]}", []).extend(["", f"{seconds:.2f} s"])
    print("| | Command | Function | Command, ten times | Function, ten times |")
    for name, cells in times.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    make_release(Path(sys.argv[1]), int(sys.argv[2])) if sys.argv[2:] else main(Path(sys.argv[1]).resolve())
