"""The report's file, the figure and the notebook view. What needs a browser is in the other files."""

import base64
import re
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest
from report_samples import EXAMPLE, HOSTILE, SORT1

import l2g
from l2g.errors import InputError
from l2g.report import words
from l2g.report.about import provenance, supplies
from l2g.report.canvas import LEFT, RIGHT
from l2g.report.figure import locus_figure
from l2g.report.gene_facts import gene_facts

SVG = "{http://www.w3.org/2000/svg}"


def texts(figure):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(figure.svg).iter(f"{SVG}text")]


def arcs(figure, kind):
    """The x at which each arc of a kind begins and ends."""
    paths = ElementTree.fromstring(figure.svg).iter(f"{SVG}path")
    own = [path for path in paths if path.get("stroke") == words.ARCS[kind].colour and "c" in path.get("d")]
    numbers = [[int(number) for number in re.findall(r"-?\d+", path.get("d"))] for path in own]
    return [(path[0], path[0] + path[-2]) for path in numbers]


def position_at(figure, x):
    """Read a position off the figure's axis, as a reader would."""
    labels = ElementTree.fromstring(figure.svg).iter(f"{SVG}text")
    ticks = [(int(tick.get("x")), float(tick.text)) for tick in labels if re.fullmatch(r"109\.\d+", tick.text or "")]
    (left, low), (right, high) = ticks[0], ticks[-1]
    return 1e6 * (low + (high - low) * (x - left) / (right - left))


def test_an_arc_runs_from_the_variant_to_the_start_of_the_gene(result):
    figure = result.plot("sort1", study="LDL")
    start = result.findings.genes.filter(gene="SORT1")["tss"].item()
    two_pixels = 2 * (position_at(figure, RIGHT) - position_at(figure, LEFT)) / (RIGHT - LEFT)
    for kind in ("eqtl", "link"):
        [ends] = arcs(figure, kind)
        assert [position_at(figure, x) for x in ends] == pytest.approx([SORT1, start], abs=two_pixels)
    assert "eQTL (liver)" in figure.svg and "Chromatin link (hepatocyte)" in figure.svg
    assert {"rs12740374PIP 0.9", "CELSR2nearest", "Chromosome 1, Mb (GRCh38)"} <= set(texts(figure))


@pytest.mark.parametrize(("measure", "value"), [("CLPP", 0.001), ("log2(H4/H3)", -3.0)])
def test_a_qtl_that_does_not_colocalise_has_no_arc(result, measure, value):
    findings = result.findings
    weak = findings.evidence.filter(kind="eqtl").with_columns(measure=pl.lit(measure), value=value)
    assert not arcs(locus_figure(replace(findings, evidence=weak), "sort1", "LDL"), "eqtl")


def test_a_qtl_with_no_tissue_does_not_hide_one_with_a_tissue(result):
    tissues = result.evidence.filter(study="LDL", gene="SORT1", kind="eqtl")["tissue"]
    assert len(tissues) == 2 and "liver" in tissues


def test_every_locus_has_a_figure_whose_names_are_text(result):
    for study, locus in result.loci.select("study", "locus").iter_rows():
        figure = result.plot(locus, study=study)
        assert {node.tag.removeprefix(SVG) for node in ElementTree.fromstring(figure.svg).iter()} <= {
            *("svg", "g", "rect", "path", "circle", "text", "tspan")
        }
        assert f"{study} · {locus}".replace("\x01", " ") in texts(figure)[0]


def test_a_figure_saves_and_shows_without_scripts(result, tmp_path):
    figure = result.plot(HOSTILE, study=HOSTILE)
    figure.save(tmp_path / "locus.svg")
    assert (tmp_path / "locus.svg").read_text(encoding="utf-8") == figure._repr_svg_()
    image = re.fullmatch(r'<img alt="[^"<>]*" [^<>]*;base64,([^"]+)">', figure._repr_html_())
    assert base64.b64decode(image[1]).decode() == figure.svg
    with pytest.raises(InputError, match=r"End the name with \.svg"):
        figure.save(tmp_path / "locus.jpg")


@pytest.mark.parametrize(
    ("locus", "study", "message"),
    [
        ("srot1", None, "No locus is named 'srot1'. Did you mean 'sort1'"),
        ("Celsr2", "LDL", "top or nearest gene of 'sort1'"),
        ("sort1", None, "2 studies have a locus named 'sort1', such as .*'LDL'.*study="),
        ("sort1", "LDLC", "No study is named 'LDLC'. Did you mean 'LDL'"),
        ("?", None, "The names are in the table of loci"),
        ("RS704", None, "lead variant of 'vtn'"),
    ],
)
def test_an_unknown_locus_is_refused_with_near_matches(result, locus, study, message):
    with pytest.raises(InputError, match=message):
        result.plot(locus, study=study)


def test_a_huge_set_makes_a_small_figure():
    size = 200_000
    rows = pl.select(pos=pl.int_range(size) * 3 + SORT1).with_columns(chrom=1, locus=pl.lit("wide"), pip=1 / size)
    figure = l2g.score(rows, build="GRCh38").plot("wide")
    assert {"200,000 variants", "top 300 drawn"} <= set(texts(figure))
    assert len(figure.svg) < 30_000


def test_the_notebook_summary_has_the_best_loci_and_no_script(result):
    summary = result._repr_html_()
    best = result.loci.sort("top_score", descending=True, nulls_last=True).row(0, named=True)
    assert f"<i>{best['top_gene']}</i>" in summary
    assert f"{result.loci.height} loci in GRCh38" in summary
    assert "Evidence supplied: eQTLs, pQTLs, Chromatin links" in summary and "Not supplied: sQTLs" in summary
    assert "<script" not in summary and "<img" not in summary and "&lt;script&gt;" in summary


@pytest.mark.parametrize("relative", [False, True])
def test_files_are_named_without_their_folders(tmp_path, monkeypatch, relative):
    monkeypatch.chdir(tmp_path)
    folder = (Path() if relative else tmp_path) / "secret target" / "unpublished"
    folder.mkdir(parents=True)
    shutil.copy(EXAMPLE, folder / "leads.tsv")
    (folder / "liver.tsv").write_text(f"chrom\tpos\tgene\n1\t{SORT1}\tSORT1\n1\t{SORT1}\tNOT_A_GENE\n")
    run = l2g.score(folder / "leads.tsv", eqtl=f"{folder}/liver.tsv@GRCh38", out="out").run
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert not [word for word in ("secret", "unpublished", tmp_path.name) if word in page]
    assert "Read leads.tsv as" in page and "<dt>liver.tsv</dt><dd>1: unknown gene</dd>" in page
    assert len(run["inputs"]) == 2 and all(file["sha256"] in page for file in run["inputs"])


def test_folders_are_taken_from_every_part_of_the_provenance(result):
    run = result.run | {
        "genes": r"C:\secret files\genes.gtf",
        "model": {"name": "/secret/mine", "id": "1", "sources": ["/secret/labels.tsv"]},
        "reference": {"path": "/secret/ref"},
        "options": {"ld": "secret/panel@GRCh37", "scheduler": "tcp://secret:8786"},
        "notes": ["secret/panel lacks 2 leads.", "Used ~/secret/a.tsv, with beta/se."],
    }
    told = provenance(run)
    assert "secret" not in str(told)
    assert told["notes"] == ["panel lacks 2 leads.", "Used a.tsv, with beta/se."]


def test_the_gene_prior_tells_a_gene_of_the_liver_from_one_of_every_tissue(result):
    ids = result.findings.genes.filter(pl.col("gene").is_in(["VTN", "RB1"])).sort("gene")["gene_id"]
    facts = dict(gene_facts(result.findings, ids).rows())
    rb1, vtn = (float(re.search(r"is ([\d.]+) times", facts[gene_id])[1]) for gene_id in ids)
    assert rb1 < 5 and vtn > 50


def test_the_page_says_what_the_trait_was_read_as():
    run = l2g.score(EXAMPLE, trait="asthma").run
    assert supplies(run)["trait"][1:3] == (True, "asthma was read as asthma")


def test_every_flag_of_a_locus_has_a_meaning():
    package = Path(l2g.__file__).parent.parent
    code = "".join(path.read_text() for path in package.rglob("*.py") if path.parent.name != "colocalisation")
    added = set(re.findall(r'add_flag\(.*?, (?:pl\.format\()?"([a-z_]+)(?:=\{\})?"', code))
    assert len(added) > 5 and added <= set(words.FLAGS)
