"""Time the other commands at their usual size and at ten times that. None should take over ten times as long.

Usage: python benchmarks/scaling.py WORK_FOLDER
"""

import gzip
import sys
from pathlib import Path

from harness import DATA, L2G, measure


def repeated(source: Path, target: Path, copies: int) -> Path:
    """The table several times over, under new names in its first column, which is the study."""
    header, *rows = (gzip.open if source.suffix == ".gz" else open)(source, "rt")
    target.write_text(header + "".join(f"{copy}{row}" for copy in range(copies) for row in rows))
    return target


def commands(work: Path, copies: int) -> dict[str, list[object]]:
    sets = repeated(DATA / "loci/ldl_credible_sets.tsv", work / "sets.tsv", copies)
    labels = repeated(DATA / "labels/gold_standard_445.tsv", work / "labels.tsv", copies)
    eqtls, run = DATA / "evidence/QTD000261.credible_sets.tsv.gz", work / "run"
    plain = ["--build", "GRCh38", "--reference", "none"]
    locus = sets.read_text().splitlines()[1].split("\t")[1]
    return {
        "score": ["score", sets, *plain, "--eqtl", eqtls, "-o", run],
        "plot": ["plot", run, "--locus", locus, "--study", "0LDLC", "-o", work / "locus.pdf"],
        "export": ["export", run, "--to", "peg", "-o", work / "peg"],
        "features": ["features", sets, *plain, "--eqtl", eqtls, "-o", work / "features.tsv"],
        "finemap": ["finemap", sets, "-o", work / "finemapped.tsv"],
        "coloc": ["coloc", sets, eqtls, "-o", work / "coloc.tsv"],
        "score, a trait for each few leads": ["score", labels, *plain, "-o", work / "gold"],
        "evaluate": ["evaluate", work / "gold", labels, "-o", work / "metrics.tsv"],
        "train": ["train", labels, *plain, "-o", work / "model"],
    }


def main(work: Path) -> None:
    times: dict[str, list[str]] = {"traits": [str(measure(L2G, "traits", "asthma"))]}
    for copies in (1, 10):
        (folder := work / str(copies)).mkdir(parents=True, exist_ok=True)
        for name, words in commands(folder, copies).items():
            times.setdefault(name, []).append(str(measure(L2G, *words, "--force", repeats=1)))
    for name, cells in times.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
