"""Finding things in the report, in headless Chromium: sorting, search, filters and the address."""

import polars as pl
import pytest
from report_samples import FORMULA, HOSTILE, column, saved, settled

expect = pytest.importorskip("playwright.sync_api").expect


def test_the_table_sorts(visit, result):
    page = visit()
    best_first = result.loci.sort("top_score", descending=True, nulls_last=True, maintain_order=True)
    assert column(page, "Locus") == best_first["locus"].to_list()
    along = [f"{chrom}:{pos}" for chrom, pos in result.loci.select("chrom", "lead_pos").drop_nulls().iter_rows()]
    page.click("th button:text-is('Lead')")
    assert column(page, "Lead") == [*along, ""]
    page.click("th button:text-is('Lead')")
    assert column(page, "Lead") == [*reversed(along), ""]
    expect(page.locator("th[aria-sort=descending]")).to_have_text("Lead")


def test_search_and_filters(visit, result):
    page = visit()

    def shows(*where):
        assert sorted(column(page, "Locus")) == sorted(result.loci.filter(*where)["locus"])

    for words in ("RS12740374", "celsr2 ldl", "chr1:109274968 LDL"):
        page.fill("#search", words)
        assert column(page, "Locus") == ["sort1"]
    page.fill("#search", "")
    page.select_option("#flag", "mhc")
    shows(pl.col("flags").str.contains("mhc"))
    page.select_option("#flag", label="No flag")
    shows(pl.col("flags") == "")
    page.select_option("#flag", "")
    page.select_option("#study", "LDL")
    page.select_option("#least", "0.5")
    shows(pl.col("study") == "LDL", pl.col("top_score") >= 0.5)
    page.select_option("#least", "")
    assert settled(page).locator("#table tbody tr").count() > page.locator("#table .differs").count()
    page.check("#not-nearest")
    shows(pl.col("study") == "LDL", pl.col("top_gene") != pl.col("nearest_gene"))
    assert page.locator("#table tbody tr").count() == page.locator("#table .differs").count()


def test_choosing_a_gene_or_a_point_changes_the_address(visit, result):
    page = visit(study="LDL", locus="sort1")
    other = page.locator("#genes button.gene").last
    other.click()
    expect(page.locator("#why h3").first).to_contain_text(f"Why {other.text_content()} scores")
    assert page.url.endswith(f"gene={other.text_content()}")
    page.fill("#search", "rs11591147")
    settled(page).locator("#overview g[opacity] path").click()
    expect(page.locator("#locus-title")).to_have_text("rs11591147 in LDL")
    page.go_back()
    expect(page.locator("#locus-title")).to_contain_text("at sort1 in LDL")
    page.goto(page.url.replace("sort1", "gone"))
    expect(page.locator("#locus-title")).to_have_text("This page has no locus named gone")


def test_the_keyboard_is_enough(visit):
    page = visit()
    names = column(page, "Locus")
    for key in ("/", *["ArrowDown"] * 13, "Enter"):  # one past the first page
        settled(page).keyboard.press(key)
    expect(page.locator("#locus-title")).to_be_focused()
    expect(page.locator("#locus-title")).to_contain_text(names[12])
    for key in ("Tab", "Enter"):
        settled(page).keyboard.press(key)
    expect(page.locator("#locus-title")).to_contain_text(names[11])
    page.keyboard.press("Escape")
    expect(page.locator("#table tr[aria-current=true] a")).to_be_focused()


def test_exact_matches_come_first_and_enter_opens_one(visit, result):
    page = visit(search="LDLR")
    genes = column(page, "Top gene")
    assert genes[0] == "LDLR" and genes[-1] == "VLDLR"
    page.check("#top-only")
    assert set(column(page, "Top gene")) == {"LDLR"}
    page.uncheck("#top-only")
    page.fill("#search", "rs704")
    page.press("#search", "Enter")
    expect(page.locator("#locus-title")).to_have_text("vtn in LDL")
    assert column(page, "Locus") == ["vtn"]


def test_search_finds_any_variant_a_range_an_id_and_a_former_name(visit):
    page = visit(**{"in": "LDL"})
    searches = {
        "rs629301": ["sort1"],
        "chr1:109,275,684": ["sort1"],
        "1_109275684_G_T": ["sort1"],
        "chr1:109,275,000 - 109,276,000": ["sort1"],
        "9:1-9000000": ["vldlr"],
        "ENSG00000134243.12": ["sort1"],
        "GSTM1": ["sort1"],
        "rab7l1": ["rab29"],
    }
    for words, loci in searches.items():
        page.fill("#search", words)
        assert column(page, "Locus") == loci, words
    expect(page.locator("#remarks")).to_contain_text("RAB7L1 is a former name. Gene page: RAB29")


def test_a_search_that_fails_gives_the_true_reason(visit):
    page = visit()
    reasons = {
        "rs70": "No variant of a credible set here is named rs70",
        "1:109,300,000": "No credible set holds 1:109,300,000 (GRCh38). These loci are within 500 kb",
        "21:5": "No locus is within 500 kb",
        "21:5-500": "No credible set has a variant in 21:5-500",
        "brca1": "No study, locus or candidate gene of a listed locus is named brca1",
        "vldlr sort1": "no locus matches them all",
        "vldl": "Nothing listed is named exactly vldl",
    }
    for words, reason in reasons.items():
        page.fill("#search", words)
        expect(page.locator("#remarks")).to_contain_text(reason)
    page.select_option("#flag", "mhc")
    page.fill("#search", "rs704")
    expect(page.locator("#remarks")).to_contain_text("The filters hide 1 matching locus")
    page.click("#show-hidden")
    assert column(page, "Locus") == ["vtn"]


def test_filters_outlive_leaving_the_page_and_can_be_cleared(visit, result):
    page = visit()
    page.select_option("#study", HOSTILE)
    page.fill("#search", "sort1")
    page.click("text=How to read it")
    settled(page).goto("about:blank")
    page.go_back()
    assert column(page, "Locus") == ["sort1"]
    expect(page.locator("#study")).to_have_value(HOSTILE)
    assert len(saved(page, "#save-table")[1].splitlines()) == 2
    page.click("#clear")
    assert len(column(page, "Locus")) == result.loci.height and FORMULA in column(page, "Study")


def test_back_undoes_next_locus(visit):
    page = visit()
    title = page.locator("#locus-title")
    first = title.text_content()
    page.click("#locus-on")
    expect(title).not_to_have_text(first)
    page.go_back()
    expect(title).to_have_text(first)
