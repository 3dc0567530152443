"""`l2g finemap` and `l2g coloc` as commands, and summary statistics all the way to genes."""

from pathlib import Path

import polars as pl
import pytest
from gwas_samples import START, changed, peak, saved, statistics
from polars.testing import assert_frame_equal

import l2g

SYNTHETIC = Path(__file__).parents[2] / "examples/synthetic"
PANEL = "gwas/ld_panel/1000G.subset.{chrom}"
RANKING = ["study", "locus", "lead_pos", "gene", "rank", "score"]


def test_the_commands_write_their_tables(command, tmp_path):
    given = ("--build", "38", "--ld", SYNTHETIC / "panel")
    done = command("finemap", SYNTHETIC / "gwas.tsv", *given, "-o", tmp_path / "sets.tsv.gz")
    assert done.returncode == 0 and "effect allele effect_allele" in done.stderr
    assert pl.read_csv(tmp_path / "sets.tsv.gz", separator="\t")["pos"].to_list() == [109_280_001, 109_370_001]
    done = command("coloc", SYNTHETIC / "gwas.tsv", SYNTHETIC / "eqtl.tsv", *given, "-o", tmp_path / "pairs.parquet")
    shared = pl.read_parquet(tmp_path / "pairs.parquet").filter(pl.col("h4") > 0.5)
    assert shared.select("lead_pos", "gene", "direction").rows() == [(109_370_001, "SORT1", "opposite")]


def test_a_refusal_leaves_earlier_output_alone(command, tmp_path):
    out, bad = tmp_path / "sets.tsv", saved(tmp_path, changed(statistics(peak()), 2, p="12.3"))
    out.write_text("earlier")
    with pytest.raises(l2g.InputError, match="--force"):
        l2g.finemap(bad, build="38", out=out)
    done = command("finemap", bad, "--build", "38", "-o", out, "--force")
    assert done.returncode == 2 and "line 4, column p" in done.stderr and "Traceback" not in done.stderr
    assert out.read_text() == "earlier"


def test_nothing_significant_is_an_empty_table_and_no_error(command, tmp_path):
    done = command("finemap", saved(tmp_path, statistics(peak(3))), "--build", "38", "-o", tmp_path / "sets.tsv")
    assert done.returncode == 0 and "no variant reaches" in done.stderr
    assert (tmp_path / "sets.tsv").read_text().splitlines() == [
        "study\tlocus\tchrom\tpos\tref\talt\tpip\trsid\tbeta\tse\tp\tneglogp\tlbf\tmethod\tflags\tbuild\ttrait"
    ]


def test_a_tiny_p_is_written_as_text():
    frame = pl.DataFrame({"chrom": 1, "pos": [START, START + 9, START + 50], "p": ["1e-400", "3e-1255", "0.5"]})
    assert l2g.finemap(frame, build="38")["p"].to_list() == ["3.0e-1255"]


def test_a_lead_that_the_panel_lacks_is_scored_alone():
    leads = pl.DataFrame({"chrom": 1, "pos": [109_250_001 + 1_500 * 18, 109_900_000], "p": 1e-9})
    loci = l2g.score(leads, build="38", ld=SYNTHETIC / "panel").loci
    assert loci["method"].to_list() == ["PICS", "lead"]
    assert "not_in_panel" in loci["flags"][1] and loci["top_gene"].null_count() == 0


def test_scoring_the_fine_mapped_file_gives_the_same_ranking(tmp_path):
    options = {"build": "38", "ld": SYNTHETIC / "panel"}
    l2g.finemap(SYNTHETIC / "gwas.tsv", **options, out=tmp_path / "sets.tsv")
    one = l2g.score(SYNTHETIC / "gwas.tsv", **options, eqtl=SYNTHETIC / "eqtl.tsv")
    two = l2g.score(tmp_path / "sets.tsv", eqtl=SYNTHETIC / "eqtl.tsv")
    assert_frame_equal(one.scores.select(RANKING), two.scores.select(RANKING))
    assert_frame_equal(one.loci, two.loci)


def test_a_real_gwas_with_its_panel(data, tmp_path):
    one = l2g.score(data / "gwas/bolt.grch37.txt.gz", ld=data / PANEL)
    assert one.loci.filter(chrom="18")["top_gene"].to_list() == ["CABLES1"]
    assert set(one.loci["method"]) == {"ABF", "COJO-ABF"}
    sets = l2g.finemap(data / "gwas/bolt.grch37.txt.gz", ld=data / PANEL, out=tmp_path / "sets.tsv")
    assert set(sets["build"]) == {"GRCh37"}
    assert_frame_equal(one.scores.select(RANKING), l2g.score(tmp_path / "sets.tsv").scores.select(RANKING))


def test_a_real_thinned_gwas_of_odds_ratios(data):
    tops = dict(l2g.score(data / "gwas/crohns_ukb_thinned.tsv.gz").loci.select("lead_pos", "top_gene").rows())
    assert (tops[50_729_867], tops[67_216_513]) == ("NOD2", "IL23R")
