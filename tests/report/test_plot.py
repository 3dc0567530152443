"""Regional plots, and `l2g plot`."""

import math
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from bed_reader import open_bed
from PIL import Image
from report_samples import EXAMPLE

import l2g
from l2g.errors import InputError
from l2g.loci.finemapping.region_points import REACH, region_points
from l2g.report.words import LD_COLOURS, SKY

SYNTHETIC = Path(__file__).resolve().parents[2] / "examples" / "synthetic"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A result from statistics and a panel, and its folder, written without a report."""
    out = tmp_path_factory.mktemp("plot") / "run"
    return l2g.score(SYNTHETIC / "gwas.tsv", ld=SYNTHETIC / "panel", build="GRCh38", out=out, report=False), out


def dots(figure):
    """By colour, the place of each dot."""
    paths = (path for path in ElementTree.fromstring(figure.svg).iter(f"{SVG}path") if path.get("stroke-linecap"))
    return {path.get("stroke"): np.array(re.findall(r"M(\d+) (\d+)", path.get("d")), int) for path in paths}


def scales(figure):
    """Functions from a position and from -log10 p to pixels, read off the axes as a reader would."""
    texts = [text for text in ElementTree.fromstring(figure.svg).iter(f"{SVG}text") if not text.get("font-weight")]
    ticks = [(text, float(text.text)) for text in texts if re.fullmatch(r"[\d.]+", text.text or "")]
    up = [(value, int(text.get("y")) - 4) for text, value in ticks if text.get("text-anchor") == "end"]
    along = [(value * 1e6, int(text.get("x"))) for text, value in ticks if not text.get("text-anchor")]
    return [np.poly1d(np.polyfit(*zip(*pairs, strict=True), 1)) for pairs in (along, up)]


def test_each_variant_is_drawn_at_its_p_value_in_the_colour_of_its_ld(run):
    result, _ = run
    with open_bed(SYNTHETIC / "panel.bed") as panel:
        genotypes = dict(zip(panel.bp_position.tolist(), panel.read().T, strict=True))
    statistics = pl.read_csv(SYNTHETIC / "gwas.tsv", separator="\t")
    for name, lead in result.loci.select("locus", "lead_pos").rows():
        figure = result.plot(name)
        drawn, (x, y) = dots(figure), scales(figure)
        assert len(drawn) > 2
        for pos, beta, se in statistics.select("pos", "beta", "se").rows():
            r2 = np.corrcoef(genotypes[pos], genotypes[lead])[0, 1] ** 2
            colour = [colour for least, colour in LD_COLOURS.items() if r2 >= least][-1]
            neglogp = -math.log10(math.erfc(abs(beta / se) / math.sqrt(2)))
            assert np.abs(drawn[colour] - [x(pos), y(neglogp)]).max(axis=1).min() <= 5


def test_without_a_panel_no_ld_is_claimed():
    result = l2g.score(SYNTHETIC / "gwas.tsv", build="GRCh38")
    figure = result.plot(result.loci["locus"][0])
    assert list(dots(figure)) == [SKY] and "r²" not in figure.svg and "Association" in figure.svg


def test_thinning_keeps_every_strong_variant_and_bounds_the_rest():
    random = np.random.default_rng(0)
    variants = pl.DataFrame({"site": np.arange(200_000) * 10, "neglogp": -np.log10(random.random(200_000))})
    sets = variants[[100_000]].with_columns(locus=pl.lit("a"), pip=1.0)
    points = region_points("study", variants, sets, None)
    strong = variants.filter(pl.col("neglogp") >= 3, (pl.col("site") - 1_000_000).abs() <= REACH)
    assert points.filter(pl.col("neglogp") >= 3)["pos"].to_list() == strong["site"].to_list()
    assert points.height < 3_500 and (points["pos"] - 1_000_000).abs().max() <= REACH


def test_each_exon_is_a_box(result):
    figure, findings = result.plot("trps1"), result.findings
    exons = findings.exons.join(findings.genes.filter(gene="TRPS1"), on="gene_id", how="semi")
    boxes = next(path for path in ElementTree.fromstring(figure.svg).iter() if path.get("stroke-width") == "10")
    labels = ElementTree.fromstring(figure.svg).iter(f"{SVG}text")
    ticks = [(float(tick.text) * 1e6, int(tick.get("x"))) for tick in labels if re.match(r"11\d\.", tick.text or "")]
    x = np.poly1d(np.polyfit(*zip(*ticks, strict=True), 1))
    starts = [int(start) for start in re.findall(r"M(\d+)", boxes.get("d"))]
    assert exons.height > 4 and starts == pytest.approx(x(exons["start"].sort().to_numpy()), abs=1.5)


def test_the_folder_alone_gives_the_same_figure(run, result, tmp_path):
    from_statistics, out = run
    moved = shutil.copytree(out, tmp_path / "moved")
    for name in from_statistics.loci["locus"]:
        assert l2g.plot(moved, locus=name).svg == from_statistics.plot(name).svg
    for format in ("tsv", "parquet"):
        result.write(tmp_path / format, format=format, report=False)
        for study, name in result.loci.filter(pl.col("study") != "LDL").select("study", "locus").rows():
            assert l2g.plot(tmp_path / format, locus=name, study=study).svg == result.plot(name, study=study).svg


def test_a_pdf_and_a_png_are_180_mm_wide_and_have_their_text(run, tmp_path):
    result, out = run
    for name in ("figure.pdf", "figure.PNG"):
        l2g.plot(out, locus=result.loci["locus"][0], out=tmp_path / name)
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox ?\[0 0 ([\d.]+)", pdf)[1]) / 72 * 25.4 == pytest.approx(180, abs=0.5)
    assert b"/FontFile" in pdf and b"/Subtype /Image" not in pdf
    with Image.open(tmp_path / "figure.PNG") as image:
        assert image.width / image.info["dpi"][0] * 25.4 == pytest.approx(180, abs=0.5) and image.width > 4000
        title = image.convert("L").crop((0, 0, image.width // 2, image.width // 28))
        assert title.getextrema()[0] < 60


def test_a_file_is_replaced_only_by_force_and_the_runs_own_never(run, tmp_path):
    result, out = run
    name, taken = result.loci["locus"][0], tmp_path / "figure.svg"
    taken.write_text("mine")
    with pytest.raises(InputError, match="--force"):
        l2g.plot(out, locus=name, out=taken)
    assert taken.read_text() == "mine"
    assert l2g.plot(out, locus=name, out=taken, force=True).svg == taken.read_text(encoding="utf-8")
    (tmp_path / "link.svg").symlink_to(out / "scores.tsv")
    with pytest.raises(InputError, match="input"):
        l2g.plot(out, locus=name, out=tmp_path / "link.svg", force=True)
    with pytest.raises(InputError, match=r"has no run\.json"):
        l2g.plot(tmp_path, locus=name)


def test_the_command_saves_a_figure_and_scoring_loads_no_converter(run, tmp_path):
    result, out = run
    name = result.loci["locus"][0]
    subprocess.run([sys.executable, "-m", "l2g", "plot", out, "--locus", name, "-o", tmp_path / "a.svg"], check=True)
    assert (tmp_path / "a.svg").read_text(encoding="utf-8") == result.plot(name).svg
    code = "import sys, l2g; l2g.score(sys.argv[1], out=sys.argv[2]); "
    code += "assert not {'vl_convert', 'matplotlib'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code, EXAMPLE, tmp_path / "out"], check=True)
