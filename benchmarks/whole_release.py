"""Score as many GWAS sets as a whole release has, by repeating a synthetic release's under new study names.

Usage: python benchmarks/whole_release.py CASE COPIES

CASE is the 100,000-locus folder that versus_gentropy.py left, and 15 copies make 1.5 million sets.
"""

import subprocess
import sys
from pathlib import Path

from harness import L2G, measure


def make(case: Path, copies: int) -> None:
    import polars as pl

    sets = pl.scan_parquet(case / "input" / "credible_set").filter(studyType="gwas").collect()
    (case / f"sets-{copies}").mkdir()
    for copy in range(copies):
        renamed = sets.with_columns(pl.col("studyId", "studyLocusId") + f"_{copy}")
        renamed.write_parquet(case / f"sets-{copies}" / f"part-{copy}.parquet", row_group_size=20_000)


def main(case: Path, copies: int) -> None:
    inputs, out = case / f"sets-{copies}", case / "whole"
    if not inputs.exists():
        subprocess.run([sys.executable, __file__, case, str(copies), "make"], check=True)
    options = ["--reference", case / "reference", "--format", "parquet", "-o", out, "--force"]
    timing = measure(L2G, "score", inputs, *options, repeats=1)
    print(f"{copies} copies: {timing}, {sum(file.stat().st_size for file in out.rglob('*')) / 1e9:.2f} GB written")


if __name__ == "__main__":
    (make if sys.argv[3:] == ["make"] else main)(Path(sys.argv[1]), int(sys.argv[2]))
