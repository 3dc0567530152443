import json
import math
import os
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import EXAMPLE, credible_set, write

import l2g
from l2g.io import spill
from l2g.pipeline import shards

OLD_MODEL = Path(__file__).parents[1] / "formats" / "model-1"
PARTIAL = ["score_distance", "score_qtl", "score_chromatin", "score_pathogenicity"]


def all_evidence(data):
    folder = data / "evidence"
    return {
        "eqtl": [folder / "eqtl_catalogue_leads.tsv.gz", folder / "QTD000261.credible_sets.tsv.gz"],
        "pqtl": folder / "pqtl_ukb_leads.tsv.gz",
        "sqtl": folder / "sqtl_gtex_leads.tsv.gz",
        "links": [f"{path}@GRCh37" for name in ("pchic", "fantom5", "abc") for path in sorted(folder.glob(f"{name}*"))],
        "chain": data / "chains/GRCh38_to_GRCh37.chain.gz",
    }


def check_explanations(result):
    to_coding = pl.col("distance").filter(pl.col("biotype").fill_null("protein_coding") == "protein_coding").min()
    nearest = pl.col("distance") <= to_coding.over("study", "locus")
    explained = result.scores.filter((pl.col("rank") == 1) | (pl.col("score") >= 0.05) | nearest)
    keys = ["study", "locus", "gene_id"]
    log_odds = (explained["score"] / (1 - explained["score"])).log()
    for terms in (result.explanations, result.contributions()):
        assert terms.select(keys).equals(explained.select(keys))
        assert (terms.drop(keys).sum_horizontal() - log_odds).abs().max() < 1e-4
    assert result.evidence.filter(kind="distance").select(keys).equals(explained.select(keys))


@pytest.fixture(scope="module")
def ldl(data):
    return l2g.score(data / "loci/ldl_credible_sets.tsv")


def test_the_command_writes_the_documented_folder(command, tmp_path):
    done = command("score", EXAMPLE, "-o", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert "PCSK9" in done.stdout
    names = {"scores.tsv", "loci.tsv", "explanations.tsv", "evidence.tsv", "genes.tsv", "report.html", "run.json"}
    assert {path.name for path in (tmp_path / "out").iterdir()} == names | {"figure_data"}
    scores = pl.read_csv(tmp_path / "out" / "scores.tsv", separator="\t")
    assert " ".join(scores.columns) == (
        "study locus chrom lead_pos gene_id gene score rank share distance "
        "score_distance score_qtl score_chromatin score_pathogenicity score_context score_knowledge biotype"
    )
    assert scores["score"].to_list() == l2g.score(EXAMPLE).scores["score"].to_list()
    assert scores["score_qtl"].count() == scores["score_chromatin"].count() == 0
    assert scores.group_by("locus").agg(pl.col("share").sum())["share"].to_list() == pytest.approx([1] * 20)
    run = json.loads((tmp_path / "out" / "run.json").read_text())
    assert (run["l2g"], run["build"], len(run["inputs"][0]["sha256"])) == (l2g.__version__, "GRCh38", 64)


def test_help_imports_nothing_heavy(command):
    done = command("score", "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "--eqtl" in done.stdout
    assert not any(f" {name}\n" in done.stderr for name in ("polars", "numpy", "xgboost", "httpx"))


def test_a_desert_is_flagged_and_scored_for_distant_genes(command, tmp_path):
    done = command(
        "score", write(tmp_path / "x.tsv", "chrom|pos\n1|104487844"), "--build", "38", "-o", tmp_path / "out"
    )
    assert done.returncode == 0, done.stderr
    assert "no_gene_within_500kb" in (tmp_path / "out" / "loci.tsv").read_text()
    assert pl.read_csv(tmp_path / "out" / "scores.tsv", separator="\t")["distance"].min() > 500_000


def test_a_locus_with_no_candidate_leaves_the_other_tables_empty(tmp_path):
    result = l2g.score(pl.DataFrame({"chrom": [1], "pos": [104487844]}), build="GRCh38", model=OLD_MODEL, out=tmp_path)
    assert result.loci.select("n_genes", "top_gene", "support").row(0) == (0, None, None)
    assert "no_gene_within_500kb" in result.loci["flags"][0]
    assert result.scores.height == result.genes.height == result.evidence.height == 0


def test_the_mhc_is_scored_and_flagged():
    locus = l2g.score(pl.DataFrame({"chrom": [6], "pos": [32600000]}), build="GRCh38").loci.row(0, named=True)
    assert locus["top_gene"].startswith("HLA-D")
    assert set(locus["flags"].split(";")) == {"lead_only", "mhc", "no_context"}


@pytest.mark.parametrize(("chrom", "pos", "gene"), [("Y", 2787000, "SRY"), ("MT", 3500, "MT-ND1")])
def test_chromosomes_without_labels_are_scored(chrom, pos, gene):
    assert l2g.score(pl.DataFrame({"chrom": [chrom], "pos": [pos]}), build="GRCh38").loci["top_gene"][0] == gene


def test_contributions_sum_to_the_log_odds():
    check_explanations(l2g.score(EXAMPLE, eqtl=credible_set(gene="SORT1")))


def test_other_studies_order_shards_and_threads_change_nothing(command, tmp_path, monkeypatch):
    alone = pl.read_csv(EXAMPLE, separator="\t")
    expected = l2g.score(alone)
    other = alone.with_columns(pl.col("pos") + 70_000, study=pl.lit("other"))
    mixed = pl.concat([alone, other]).sample(fraction=1, shuffle=True, seed=1)
    monkeypatch.setattr(shards, "SHARD_LOCI", 7)
    monkeypatch.setattr(spill, "HELD_BYTES", 10)
    result = l2g.score(mixed, threads=3)
    for table in ("scores", "loci", "explanations", "evidence", "genes"):
        ours = getattr(result, table).filter(pl.col("study") != "other")
        assert_frame_equal(ours, getattr(expected, table), check_exact=True)
    command("score", EXAMPLE, "--threads", 1, "--format", "parquet", "--no-report", "-o", tmp_path / "out")
    assert_frame_equal(pl.read_parquet(tmp_path / "out" / "scores.parquet"), expected.scores, check_exact=True)


def test_evidence_that_the_model_does_not_read_is_named():
    given = {"eqtl": credible_set(gene="SORT1"), "trait": "LDL cholesterol"}
    old, shipped = (l2g.score(EXAMPLE, model=model, **given).run for model in (OLD_MODEL, None))
    assert (old["unscored"], shipped["unscored"]) == (["eqtl", "trait"], [])
    assert any("no weight to eqtl, trait" in note for note in old["notes"])


def test_two_items_of_one_kind_come_strongest_first_whatever_the_order_of_files():
    leads = pl.read_csv(EXAMPLE, separator="\t")
    bare = leads.drop("study").with_columns(gene=l2g.score(leads).loci["top_gene"])
    named = bare.with_columns(locus="rsid", pip=0.9, tissue=pl.lit("liver"))
    for files in ([bare, named], [named, bare]):
        items = l2g.score(leads, eqtl=files).evidence.filter(kind="eqtl")
        assert items["value"].to_list() == [1, 0.9] * leads.height


def test_no_context_scores_each_locus_on_its_own():
    leads = pl.read_csv(EXAMPLE, separator="\t")
    together = l2g.score(leads, context=False).scores
    alone = l2g.score(leads[2], build="GRCh38").scores
    assert together["score_context"].count() == 0
    assert_frame_equal(together.join(alone, on="locus", how="semi"), alone)


def test_ldl(ldl):
    assert ldl.loci.height == 400
    assert {"PCSK9", "HMGCR", "APOE", "LDLR", "APOB"} <= set(ldl.loci["top_gene"])
    check_explanations(ldl)


def test_parkinsons(data):
    result = l2g.score(data / "loci/parkinsons_credible_sets.tsv")
    assert (result.run["build"], result.loci.height) == ("GRCh37", 98)
    assert {"SNCA", "LRRK2", "GBA1", "TMEM175"} <= set(result.loci["top_gene"])
    check_explanations(result)


def test_every_partial_score_varies_with_real_evidence(data):
    result = l2g.score(data / "loci/ldl_credible_sets.tsv", **all_evidence(data))
    assert all(result.scores[name].null_count() == 0 and result.scores[name].n_unique() > 10 for name in PARTIAL)
    check_explanations(result)


def test_the_liver_eqtl_raises_sort1(data, ldl):
    result = l2g.score(data / "loci/ldl_credible_sets.tsv", eqtl=data / "evidence/sort1_eqtl_credible_sets.tsv.gz")
    before, after = (run.scores.filter(gene="SORT1", lead_pos=109274968) for run in (ldl, result))
    assert after["score"][0] > before["score"][0]
    item = result.evidence.filter(gene="SORT1", locus=after["locus"][0], kind="eqtl").row(0, named=True)
    assert (item["rsid"], item["tissue"]) == ("rs12740374", "liver")
    assert math.isclose(item["value"], 0.997, abs_tol=0.002)


def test_the_top_gene_of_the_platform_is_mostly_among_our_best_two(data):
    folder = data / "platform_10_loci"
    theirs = pl.read_parquet(folder / "l2g_prediction").sort("score").unique("studyLocusId", keep="last")
    ours = l2g.score(folder / "study_locus").scores.filter(pl.col("rank") <= 2)
    assert ours.join(theirs, left_on=["locus", "gene_id"], right_on=["studyLocusId", "geneId"]).height >= 7
