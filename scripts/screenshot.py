"""Remake docs/report.png, the SORT1 locus in the report of the LDL credible sets. Needs Chromium on PATH."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

import l2g

ROOT = Path(__file__).resolve().parents[1]
RS12740374 = 109_274_968
MOST_BYTES = 300_000
LINKS = ("pchic_jung2019", "pchic_cd34", "fantom5_enhancer_tss", "abc_heart")
EQTLS = ("gtex_v8_eqtl_leads.parquet", "sort1_eqtl_credible_sets.tsv.gz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=ROOT.parent / "shared" / "data", help="public test data")
    data = parser.parse_args().data
    chromium = shutil.which("chromium") or sys.exit("Put chromium on PATH.")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        out = Path(scratch) / "ldl"
        result = l2g.score(
            data / "loci/ldl_credible_sets.tsv",
            trait="LDL cholesterol",
            eqtl=[data / "evidence" / name for name in EQTLS],
            pqtl=data / "evidence/pqtl_ukb_leads.tsv.gz",
            sqtl=data / "evidence/sqtl_gtex_leads.tsv.gz",
            links=[data / f"evidence/{name}.grch37.tsv.gz@GRCh37" for name in LINKS],
            chain=data / "chains/GRCh38_to_GRCh37.chain.gz",
            reference=False,
            out=out,
        )
        locus = result.loci.filter(chrom="1", lead_pos=RS12740374)["locus"].item()
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        page = browser.new_page(viewport={"width": 1200, "height": 900}, device_scale_factor=1)
        page.goto(f"{(out / 'report.html').as_uri()}#{urlencode({'locus': locus, 'gene': 'SORT1'})}")
        page.wait_for_selector("#why svg")
        page.evaluate("scrollTo(0, 0)")
        box = page.locator("#locus").bounding_box()
        last = page.locator("#evidence tbody tr").first.bounding_box()
        picture = page.screenshot(full_page=True, clip=box | {"height": last["y"] + last["height"] - box["y"]})
    if len(picture) > MOST_BYTES:
        sys.exit(f"The picture has {len(picture):,} bytes, more than {MOST_BYTES:,}. Lower device_scale_factor.")
    (ROOT / "docs" / "report.png").write_bytes(picture)


if __name__ == "__main__":
    main()
