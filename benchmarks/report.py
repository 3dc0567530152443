"""What the report adds to a run, its size, and how long it takes to open. Needs Chromium on PATH."""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness import DATA, L2G, measure
from playwright.sync_api import sync_playwright

RUNS = {"400 LDL sets": "ldl_credible_sets.tsv", "24,779 lead variants": "ukb_lead_variants.tsv.gz"}
EVIDENCE = (
    ("--eqtl", "evidence/eqtl_catalogue_leads.tsv.gz"),
    ("--eqtl", "evidence/sort1_eqtl_credible_sets.tsv.gz"),
    ("--pqtl", "evidence/pqtl_ukb_leads.tsv.gz"),
    ("--sqtl", "evidence/sqtl_gtex_leads.tsv.gz"),
    ("--links", "evidence/pchic_jung2019.grch37.tsv.gz@GRCh37"),
    ("--chain", "chains/GRCh38_to_GRCh37.chain.gz"),
)


def seconds_to_open(report: Path, chromium: str) -> float:
    """The median time in a new tab until the overview, the table and the first locus are painted."""
    seconds = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        for _ in range(3):
            page = browser.new_page()
            started = time.perf_counter()
            page.goto(report.as_uri())
            page.wait_for_selector("#why svg")
            page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
            seconds.append(time.perf_counter() - started)
            page.close()
    return statistics.median(seconds)


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("Put chromium on PATH.")
    evidence = [word for option, name in EVIDENCE for word in (option, DATA / name)]
    print("| Input | Without the report | With it | Adds | Size | Opens in |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        for title, name in RUNS.items():
            command = (L2G, "score", DATA / "loci" / name, *evidence, "-o", out, "--force")
            without, whole = measure(*command, "--no-report"), measure(*command)
            report = out / "report.html"
            print(
                f"| {title} | {without} | {whole} | {whole.seconds - without.seconds:.2f} s "
                f"| {report.stat().st_size / 1e6:.1f} MB | {seconds_to_open(report, chromium):.2f} s |"
            )


if __name__ == "__main__":
    main()
