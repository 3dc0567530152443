"""What the report shows, in headless Chromium."""

import csv
import math
from dataclasses import replace

import polars as pl
import pytest
from report_samples import FORMULA, HOSTILE, column, saved, settled, svg_text

import l2g
from l2g.report import payload
from l2g.report.terms import PARTIAL_TERMS
from l2g.report.words import FLAGS, score_text

expect = pytest.importorskip("playwright.sync_api").expect

CUT_OFF = """[...document.querySelectorAll("html, .scroll, td, #overview")]
  .filter((node) => node.scrollWidth > node.clientWidth + 1).map((node) => node.outerHTML.slice(0, 80))"""


def number(text):
    return 0 if text == "not supplied" else float(text.replace("\N{MINUS SIGN}", "-"))


def test_two_genes_side_by_side_each_add_up_in_log_odds(visit, result):
    page = visit(study="LDL", locus="sort1", gene="SORT1", versus="CELSR2")
    scores = result.scores.filter(study="LDL", locus="sort1")
    charts = page.locator("#why svg").all()
    for name, chart in zip(("SORT1", "CELSR2"), charts, strict=True):
        score = scores.filter(gene=name)["score"].item()
        expect(chart).to_contain_text(f"{name}, which scores {score_text(score)}")
        *terms, total = map(number, chart.locator(".value").all_text_contents())
        assert sum(terms) == pytest.approx(total, abs=0.05)
        assert total == pytest.approx(math.log(score / (1 - score)), abs=0.02)
        kinds = chart.locator(".value, .reason").evaluate_all("texts => texts.map(text => text.classList[0])")
        after = [kinds[at + 1] for at, kind in enumerate(kinds[:-1]) if kind == "value"]
        large = [kind for term, kind in zip(terms[1:], after[1:], strict=True) if abs(term) > 0.21]
        assert large and set(large) == {"reason"}
    assert charts[0].bounding_box()["y"] == charts[1].bounding_box()["y"]


def test_partial_scores_are_the_tables_unless_nothing_was_found(visit, result):
    page = visit(study="LDL", locus="sort1", gene="SORT1")
    scores = result.scores.filter(study="LDL", locus="sort1")
    for term in (term for term in PARTIAL_TERMS if term.column in ("distance", "qtl", "chromatin")):
        cell = page.locator(f"#genes [aria-current=true] [data-title='{term.title}']")
        expect(cell).to_have_text(score_text(scores.filter(gene="SORT1")[f"score_{term.column}"].item()))
    page.click("#candidates > .heading .more")
    expect(page.locator("#genes tbody tr:visible")).to_have_count(scores.height)

    page = visit(study="LDL", locus="trps1")
    for title in ("QTL", "Chromatin"):
        cells = page.locator(f"#genes [data-title='{title}'] span")
        assert set(cells.all_text_contents()) == {"None found"}
        expect(cells.first).to_have_css("background-color", "rgba(0, 0, 0, 0)")


def test_what_was_not_supplied_is_not_shown_as_zero(visit):
    page = visit(l2g.score(pl.DataFrame({"chrom": ["1"], "pos": [55_039_974]}), build="GRCh38").findings)
    for title in ("QTL", "Chromatin", "Trait context"):
        expect(page.locator("#why svg").first).to_contain_text(f"{title}not supplied")
        expect(page.locator(f"#genes [data-title='{title}'] span").first).to_have_attribute("title", "Not measured")
    expect(page.locator("#supplied")).to_contain_text("Pathogenicity is judged by position")


def test_a_file_that_reached_no_locus_says_so(visit):
    page = visit()
    expect(page.locator(".chips .in-vain")).to_contain_text("pQTLs: reached 0 of")
    expect(page.locator(".chips")).to_contain_text("eQTLs: 2 sources reached 2 and 2 of")


def test_a_link_to_a_lesser_gene_shows_that_gene_or_a_notice(visit, result):
    genes = result.scores.filter(study="LDL", locus="sort1")["gene"]
    for gene in (genes[1], genes[-1]):
        page = visit(study="LDL", locus="sort1", gene=gene.lower())
        expect(page.locator("#locus-title")).to_have_text(f"{gene} at sort1 in LDL")
        expect(page.locator("#locus-title")).to_be_in_viewport()
        expect(page.locator("#genes [aria-current=true]")).to_be_in_viewport()
        expect(page.locator("#why h3").first).to_contain_text(f"Why {gene} scores")
    page = visit(study="LDL", locus="sort1", gene="BRCA1")
    expect(page.locator("#no-such-gene")).to_contain_text("BRCA1 is not a candidate gene at this locus")
    expect(page.locator("#no-such-gene")).to_be_in_viewport()


def test_genes_that_both_hold_the_lead_are_both_nearest(visit, result):
    inside = result.scores.filter(locus="nested", distance=0)
    assert inside.height > 1 and inside["rank"][0] == 1
    page = visit(search="nested")
    expect(page.locator("#table .differs")).to_have_count(0)
    expect(page.locator("#genes tbody tr:has-text('nearest') button")).to_have_text(inside["gene"].to_list())


def test_saved_plots_name_their_locus_and_keep_its_warnings(visit, result):
    findings = result.findings
    in_mhc = findings.loci.with_columns(flags=pl.lit("mhc"))
    page = visit(replace(findings, loci=in_mhc), study="LDL", locus="sort1", gene="SORT1")
    for button in ("#save-figure", "#save-chart"):
        name, svg = saved(page, button)
        assert name.startswith("LDL_sort1") and "sort1" in svg_text(svg) and FLAGS["mhc"] in svg_text(svg)
    page = visit(findings, study="LDL", locus="sort1", **{"in": "LDL"})
    assert saved(page, "#save-figure")[1] == result.plot("sort1", study="LDL").svg
    name, svg = saved(page, "#save-overview")
    assert name == "LDL_overview.svg" and "LDL: top scores at" in svg_text(svg)


@pytest.mark.parametrize(
    ("media", "width"), [("screen", 360), ("screen", 1024), ("print", 703)], ids=["phone", "tablet", "A4"]
)
def test_nothing_is_cut_off(visit, result, media, width):
    flags = pl.lit("mhc;significant_rows_dropped;local_evidence_favours=ATG16L1")
    findings = replace(result.findings, loci=result.findings.loci.with_columns(flags=flags))
    for address in ({"study": HOSTILE, "locus": HOSTILE}, {"locus": "sort1"}, {"view": "genes", "gene": "SORT1"}):
        page = visit(findings, **address)
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(CUT_OFF) == []
        if "view" not in address:
            last = page.locator("#overview text:text-is('X')")
            expect(last).to_be_visible()
            assert last.bounding_box()["x"] < width


def test_the_list_of_genes_is_the_table_of_genes(visit, result):
    page = visit()
    page.click("#view-genes")
    assert sorted(column(page, "Gene")) == sorted(result.genes["gene"])
    page.fill("#search", "rs629301")
    called = result.scores.filter(pl.col("score") >= 0.05, study="LDL", locus="sort1")["gene"]
    assert sorted(column(page, "Gene")) == sorted(called)
    name, text = saved(page, "#save-table")
    rows = list(csv.DictReader(text.splitlines(), delimiter="\t"))
    assert name == "genes.tsv" and list(rows[0]) == result.genes.columns and len(rows) == len(called)


def test_a_genes_page_has_each_trait_and_marks_a_shared_signal_with_another_top_gene(visit, result):
    findings, elsewhere = result.findings, pl.col("study") == HOSTILE
    gene = result.loci.filter(study="LDL", locus="sort1")["top_gene"].item()
    row = findings.targets.filter(study="LDL", gene=gene).with_columns(effect=pl.lit("lowers"))
    differing = replace(
        findings,
        loci=findings.loci.with_columns(top_gene=pl.when(elsewhere).then(pl.lit("GSTM1")).otherwise("top_gene")),
        targets=pl.concat([row, row.with_columns(study=pl.lit(HOSTILE), effect=pl.lit("raises"))]),
    )
    page = visit(differing, gene=gene)
    expect(page.locator("#gene-title")).to_be_in_viewport()
    expect(page.locator("#traits tbody tr")).to_have_count(2)
    expect(page.locator("#traits tbody tr", has_text="LDL")).to_contain_text("lowers")
    expect(page.locator("#traits tbody tr", has_text="alert")).to_contain_text("raises")
    page.click("#calls td:has-text('top gene differs') a:text-is('GSTM1')")
    expect(page.locator("#locus .notice", has_text="share this signal")).to_contain_text(f"{gene} in LDL")


def test_hostile_names_stay_text(visit, result):
    findings, name = result.findings, "<img src=x>\x01&"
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
        assert "<img src=x> &" in svg_text(saved(page, button)[1])
    rows = list(csv.DictReader(saved(page, "#save-table")[1].splitlines(), delimiter="\t"))
    assert len(rows) == result.loci.height
    assert {row["study"] for row in rows} == {"LDL", HOSTILE, f"'{FORMULA}"}
    assert list(rows[0]) == result.loci.columns
    expect(visit(findings, gene=HOSTILE, search=HOSTILE, view="genes").locator("#gene-title")).to_contain_text(HOSTILE)


@pytest.mark.parametrize(("build", "host"), [("GRCh38", "www"), ("GRCh37", "grch37")])
def test_links_go_to_the_right_build_and_send_no_referrer(visit, result, build, host):
    findings = result.findings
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


def test_a_run_with_no_loci(visit, tmp_path):
    rows = "".join(f"1\t{1_000_000 + 100 * number}\tA\tG\t0.01\t0.02\t0.617\n" for number in range(50))
    (tmp_path / "null.tsv").write_text(f"chrom\tpos\tref\talt\tbeta\tse\tp\n{rows}")
    nothing = l2g.score(tmp_path / "null.tsv", build="GRCh38", kind="sumstats")
    expect(visit(nothing.findings).locator("main")).to_contain_text("This run found no loci")
    assert "0 loci" in nothing._repr_html_()


def test_past_its_limits_the_page_keeps_the_strongest_and_says_so(visit, result, monkeypatch):
    for name, value in {"MOST_LISTED": 7, "MOST_DETAILED": 5, "BLOCK": 2}.items():
        monkeypatch.setattr(payload, name, value)
    page = visit()
    best = result.loci.drop_nulls("top_score").sort("top_score", descending=True, maintain_order=True)
    expect(page.locator("#limit")).to_contain_text("lists the 7 with the highest top scores")
    assert column(page, "Locus") == best["locus"][:7].to_list()
    page.click("#table tbody tr >> nth=4")
    expect(page.locator("#figure")).to_contain_text(best["locus"][4].replace("\x01", ""))
    page.click("#locus-on")
    expect(page.locator("#locus-body")).to_contain_text("Figures and evidence are here for the 5 loci")


def test_two_clicks_show_why_sort1_scores_as_it_does(visit, data, tmp_path):
    eqtls = [data / "evidence" / name for name in ("eqtl_catalogue_leads.tsv.gz", "sort1_eqtl_credible_sets.tsv.gz")]
    page = visit(l2g.score(data / "loci" / "ldl_credible_sets.tsv", eqtl=eqtls).findings)
    page.click("#search")
    page.keyboard.type("SORT1")
    settled(page).click("#table tbody tr:has-text('1:109274968')")
    expect(page.locator("#why h3").first).to_contain_text("Why SORT1 scores")
    expect(page.locator("#figure")).to_contain_text("eQTL (liver)")
    for words in ("eQTL", "rs12740374", "PIP 0.997", "liver"):
        expect(page.locator("#evidence tbody tr").first).to_contain_text(words)
    assert (tmp_path / "report.html").stat().st_size < 5e6
