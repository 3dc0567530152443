"""A small run with each kind of locus that a report must show, and ways to read the page."""

from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

import l2g

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "lead_variants.tsv"
SORT1 = 109_274_968
HOSTILE = "</script><script>alert(1)</script><!--"
FORMULA = '=CMD("x")&\x01'


@cache
def sample_result():
    leads = pl.read_csv(EXAMPLE, separator="\t", schema_overrides={"chrom": pl.String})
    leads = leads.filter(pl.col("pos") != SORT1).select(
        pl.lit("LDL").alias("study"), pl.col("rsid").alias("locus"), "chrom", "pos", "rsid", pip=1.0
    )
    more = [
        ("LDL", "sort1", "1", SORT1, "rs12740374", 0.9),
        ("LDL", "sort1", "1", SORT1 + 716, "rs629301", 0.1),
        ("LDL", "desert", "13", 5_000_000, None, 1.0),
        ("LDL", "nowhere", None, None, None, 1.0),
        ("LDL", "vldlr", "9", 2_640_759, "rs7041", 1.0),
        ("LDL", "vtn", "17", 28_367_840, "rs704", 1.0),
        ("LDL", "nested", "13", 48_412_000, None, 1.0),  # LPAR6 lies in an intron of RB1
        ("LDL", "rab29", "1", 205_770_000, None, 1.0),
        ("LDL", "trps1", "8", 115_650_000, None, 1.0),
        (HOSTILE, "sort1", "1", SORT1, None, 0.5),
        (HOSTILE, HOSTILE, "6", 31_000_000, "<img src=x>", 1.0),
        (FORMULA, FORMULA, "19", 11_091_630, None, 1.0),
    ]
    loci = pl.concat([leads, pl.DataFrame(more, schema=leads.schema, orient="row")])
    qtl = pl.DataFrame({"chrom": "1", "pos": [SORT1], "gene": "SORT1"})
    idle = pl.DataFrame({"chrom": "21", "pos": [25_900_000], "gene": "APP"})
    link = pl.DataFrame({"chrom": "1", "start": [SORT1 - 50], "end": SORT1 + 50, "gene": "SORT1", "score": 1.0})
    return l2g.score(
        loci,
        build="GRCh38",
        eqtl=[qtl, qtl.with_columns(tissue=pl.lit("liver"), locus=pl.lit("L1"), pip=0.99)],
        pqtl=idle,
        links=link.with_columns(tissue=pl.lit("hepatocyte")),
        reference=False,
    )


def settled(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def column(page, title):
    """One column of the open list, over all its pages."""
    code = """(title) => {
      const turn = (id) => document.getElementById(id).ariaDisabled === "false" && !document.getElementById(id).click();
      const texts = [];
      while (turn("page-back"));
      do for (const cell of document.querySelectorAll(`#table [data-title="${title}"]`)) texts.push(cell.textContent);
      while (turn("page-on"));
      return texts;
    }"""
    return settled(page).evaluate(code, title)


def saved(page, button):
    """The name and the text of the file that a button saves."""
    with settled(page).expect_download() as download:
        page.click(button)
    return download.value.suggested_filename, download.value.path().read_text(encoding="utf-8")


def svg_text(svg):
    root = ElementTree.fromstring(svg)
    assert root.tag == "{http://www.w3.org/2000/svg}svg"
    assert not [node for node in root.iter() if node.tag.endswith(("script", "img"))]
    return " ".join(root.itertext())
