"""The report in headless Chromium. Each test also fails on a request, a dialog or an error in the console."""

import csv
import math
import shutil
from dataclasses import replace
from urllib.parse import urlencode
from xml.etree import ElementTree

import polars as pl
import pytest
from report_samples import FORMULA, HOSTILE, sample_result

import l2g
from l2g.report import page as report
from l2g.report.words import FLAGS, score_text

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

LOCUS, LEAD = 6, 7


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program).new_context()


@pytest.fixture(scope="module")
def result():
    return sample_result()


@pytest.fixture
def visit(browser, result, tmp_path):
    """Write the report of some findings, and open it at a locus."""
    page, trouble, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))

    def visit(findings=None, **address):
        report.write_report(findings or result._findings(), path)
        page.goto(path.as_uri() + (f"#{urlencode(address)}" if address else ""))
        page.wait_for_selector("#locus, main > section > .notice")
        return page

    yield visit
    page.close()
    assert not trouble


def column(page, number):
    """One column of the table of loci, over all its pages."""
    cells = page.locator(f"#table td:nth-child({number})").all_text_contents()
    while page.get_attribute("#page-on", "aria-disabled") == "false":
        page.dispatch_event("#page-on", "click")
        cells += page.locator(f"#table td:nth-child({number})").all_text_contents()
    return cells


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    return download.value.path().read_text(encoding="utf-8")


def svg_text(svg):
    root = ElementTree.fromstring(svg)
    assert root.tag == "{http://www.w3.org/2000/svg}svg"
    assert not [node for node in root.iter() if node.tag.endswith(("script", "img"))]
    return "".join(root.itertext())


def test_the_table_sorts(visit, result):
    page = visit()
    best_first = result.loci.sort("top_score", descending=True, nulls_last=True, maintain_order=True)
    assert column(page, LOCUS) == best_first["locus"].to_list()
    along = [f"{chrom}:{pos}" for chrom, pos in result.loci.select("chrom", "lead_pos").drop_nulls().iter_rows()]
    page.click("th button:text-is('Lead')")
    assert column(page, LEAD) == [*along, ""]
    page.click("th button:text-is('Lead')")
    assert column(page, LEAD) == [*reversed(along), ""]
    expect(page.locator("th[aria-sort=descending]")).to_have_text("Lead")


def test_search_and_filters(visit, result):
    page = visit()

    def shows(*where):
        assert sorted(column(page, LOCUS)) == sorted(result.loci.filter(*where)["locus"])

    for words in ("RS12740374", "celsr2 ldl", "chr1:109274968 LDL"):
        page.fill("#search", words)
        assert column(page, LOCUS) == ["sort1"]
    page.fill("#search", "no such gene")
    expect(page.locator("#shown")).to_contain_text("No locus matches")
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
    assert page.locator("#table tbody tr").count() > page.locator("#table .differs").count()
    page.check("#not-nearest")
    shows(pl.col("study") == "LDL", pl.col("top_gene") != pl.col("nearest_gene"))
    assert page.locator("#table tbody tr").count() == page.locator("#table .differs").count()


def test_a_link_opens_a_gene_whose_numbers_are_the_tables(visit, result):
    page = visit(study="LDL", locus="sort1", gene="SORT1")
    scores = result.scores.filter(study="LDL", locus="sort1")
    gene = scores.filter(gene="SORT1").row(0, named=True)
    expect(page.locator("#why h3").first).to_have_text(f"Why SORT1 scores {score_text(gene['score'])}")
    expect(page.locator("#locus-title")).to_be_in_viewport()
    partial = [value for name, value in gene.items() if name.startswith("score_")]
    expect(page.locator("#genes [aria-current=true] .partial")).to_have_text(
        ["\N{EN DASH}" if value is None else score_text(value) for value in partial]
    )
    terms = result.explanations.filter(study="LDL", locus="sort1", gene_id=gene["gene_id"]).row(0, named=True)
    told = page.get_attribute("#why svg", "aria-label").replace("\N{MINUS SIGN}", "-").split(": ")[1]
    steps = {name: float(value) for name, value in (step.rsplit(" ", 1) for step in told.split(", "))}
    assert steps["QTL"] == pytest.approx(terms["qtl"], abs=0.006)
    total = terms["base"] + sum(steps.values())
    assert total == pytest.approx(math.log(gene["score"] / (1 - gene["score"])), abs=0.05)
    page.click("text=Show all")
    expect(page.locator("#genes tbody tr:visible")).to_have_count(scores.height)


def test_choosing_a_gene_or_a_point_changes_the_address(visit, result):
    page = visit(study="LDL", locus="sort1")
    other = page.locator("#genes button").last
    other.click()
    expect(page.locator("#why h3").first).to_contain_text(f"Why {other.text_content()} scores")
    assert page.url.endswith(f"gene={other.text_content()}")
    page.fill("#search", "rs11591147")
    page.locator("#overview g[opacity] path").click()
    expect(page.locator("#locus-title")).to_have_text("rs11591147 in LDL")
    page.go_back()
    expect(page.locator("#locus-title")).to_have_text("sort1 in LDL")
    page.goto(page.url.replace("sort1", "gone"))
    expect(page.locator("#locus-title")).to_have_text("This page has no locus named gone")


def test_the_keyboard_is_enough(visit):
    page = visit()
    names = column(page, LOCUS)
    for key in ("/", *["ArrowDown"] * 13, "Enter"):  # one past the first page
        page.keyboard.press(key)
    expect(page.locator("#locus-title")).to_be_focused()
    expect(page.locator("#locus-title")).to_contain_text(names[12])
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#locus-title")).to_contain_text(names[11])
    page.keyboard.press("Escape")
    expect(page.locator("#table tr[aria-current=true] a")).to_be_focused()


def test_plots_save_and_the_figure_is_the_notebooks(visit, result):
    page = visit(study="LDL", locus="sort1", gene="SORT1")
    assert saved(page, "#save-figure") == result.plot("sort1", study="LDL").svg
    assert "Contributions to the log-odds of SORT1" in svg_text(saved(page, "#save-chart"))
    assert "Top gene is not the nearest" in svg_text(saved(page, "#save-overview"))


def test_hostile_names_stay_text(visit, result):
    findings, name = result._findings(), "<img src=x>\x01&"
    renamed = replace(
        findings,
        loci=findings.loci.with_columns(top_gene=pl.lit(name), flags=pl.lit(HOSTILE + ";constructor")),
        scores=findings.scores.with_columns(gene=pl.lit(name)),
        evidence=findings.evidence.with_columns(tissue=pl.lit(HOSTILE), detail=pl.lit(HOSTILE)),
        run=findings.run | {"notes": [HOSTILE]},
    )
    page = visit(renamed, study=HOSTILE, locus=HOSTILE)
    expect(page.locator("#locus-title")).to_have_text(f"{HOSTILE} in {HOSTILE}")
    expect(page.locator("#locus .notice")).to_have_text([HOSTILE, "constructor"])
    expect(page.locator("#evidence")).to_contain_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)
    for button in ("#save-figure", "#save-chart", "#save-overview"):
        assert "<img src=x> &" in svg_text(saved(page, button))
    rows = list(csv.DictReader(saved(page, "#save-table").splitlines(), delimiter="\t"))
    assert len(rows) == result.loci.height
    assert {row["study"] for row in rows} == {"LDL", HOSTILE, f"'{FORMULA}"}


@pytest.mark.parametrize(("build", "host"), [("GRCh38", "www"), ("GRCh37", "grch37")])
def test_links_go_to_the_right_build_and_send_no_referrer(visit, result, build, host):
    findings = result._findings()
    page = visit(replace(findings, run=findings.run | {"build": build}), study="LDL", locus="sort1")
    links = dict(page.locator("a[href^=http]").evaluate_all("links => links.map(link => [link.href, link.rel])"))
    assert f"https://{host}.ensembl.org/Homo_sapiens/Gene/Summary?g=ENSG00000134243" in links
    assert "https://platform.opentargets.org/target/ENSG00000134243" in links
    assert all("noreferrer" in rel for rel in links.values())
    assert page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content").startswith("default-src 'none';")


@pytest.mark.parametrize(("locus", "flag"), [("desert", "no_gene_within_500kb"), ("nowhere", "no_usable_variant")])
def test_a_locus_with_no_score_says_why(visit, locus, flag):
    page = visit(study="LDL", locus=locus)
    expect(page.locator("#locus-body")).to_contain_text(FLAGS[flag])
    expect(page.locator("#genes")).to_have_count(0)


def test_what_was_not_supplied_is_not_shown_as_zero(visit):
    bare = l2g.score(pl.DataFrame({"chrom": ["1"], "pos": [55_039_974]}), build="GRCh38")
    page = visit(bare._findings())
    expect(page.locator("#why svg text:text-is('not supplied')")).to_have_count(3)
    expect(page.locator("#genes tbody tr").first.locator("[title='Not measured']")).to_have_count(3)
    expect(page.locator("#supplied")).to_contain_text("Pathogenicity is judged by position")


def test_a_run_with_no_loci(visit, tmp_path):
    rows = "".join(f"1\t{1_000_000 + 100 * number}\tA\tG\t0.01\t0.02\t0.617\n" for number in range(50))
    (tmp_path / "null.tsv").write_text(f"chrom\tpos\tref\talt\tbeta\tse\tp\n{rows}")
    nothing = l2g.score(tmp_path / "null.tsv", build="GRCh38", kind="sumstats")
    expect(visit(nothing._findings()).locator("main")).to_contain_text("This run found no loci")
    assert "0 loci" in nothing._repr_html_()


def test_past_its_limits_the_page_keeps_the_strongest_and_says_so(visit, result, monkeypatch):
    for name, value in {"MOST_LISTED": 7, "MOST_DETAILED": 5, "BLOCK": 2}.items():
        monkeypatch.setattr(report, name, value)
    page = visit()
    best = result.loci.drop_nulls("top_score").sort("top_score", descending=True, maintain_order=True)
    expect(page.locator("#limit")).to_contain_text("lists the 7 with the highest top scores")
    assert column(page, LOCUS) == best["locus"][:7].to_list()
    page.click("#table tbody tr >> nth=4")
    expect(page.locator("#figure")).to_contain_text(best["locus"][4].replace("\x01", ""))
    page.click("#locus-on")
    expect(page.locator("#locus-body")).to_contain_text("Figures and evidence are here for the 5 loci")


def test_a_phone_does_not_scroll_sideways(visit):
    page = visit(study=HOSTILE, locus=HOSTILE)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_two_clicks_show_why_sort1_scores_as_it_does(visit, data, tmp_path):
    eqtls = [data / "evidence" / name for name in ("eqtl_catalogue_leads.tsv.gz", "sort1_eqtl_credible_sets.tsv.gz")]
    page = visit(l2g.score(data / "loci" / "ldl_credible_sets.tsv", eqtl=eqtls)._findings())
    page.click("#search")
    page.keyboard.type("SORT1")
    page.click("#table tbody tr:has-text('1:109274968')")
    expect(page.locator("#why h3").first).to_contain_text("Why SORT1 scores")
    expect(page.locator("#figure")).to_contain_text("eQTL (liver)")
    for words in ("eQTL", "rs12740374", "PIP 0.997", "liver"):
        expect(page.locator("#evidence tbody tr").first).to_contain_text(words)
    assert (tmp_path / "report.html").stat().st_size < 5e6
