"""The scorer, and the shipped model."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import made_up_labels
from polars.testing import assert_frame_equal

import l2g
from l2g.matrix.catalog import describe
from l2g.model.scorer import SHIPPED, Model
from l2g.model.trees import predictor
from l2g.tables import CHROM, CHROMOSOMES
from l2g.tables.categories import PARTIAL


@pytest.fixture(scope="module")
def model():
    return Model.load()


@pytest.fixture(scope="module")
def matrix():
    labels = made_up_labels(120)
    qtls = labels.drop("study").gather_every(2)
    links = labels.select("chrom", "gene_id", start=pl.col("pos") - 9, end=pl.col("pos") + 9, score=1.0).gather_every(3)
    rows = l2g.features(labels.drop("gene_id"), build="GRCh38", eqtl=qtls, links=links)
    return rows.with_columns(pl.col("chrom").cast(CHROM), set=pl.struct("study", "locus").rle_id())


def hide(matrix, *categories):
    return matrix.with_columns(
        pl.lit(None, pl.Float32).alias(c) for c in matrix.columns if describe(c).category in categories
    )


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 5), st.sampled_from([0, 1, 700]))
def test_trees_give_what_xgboost_gives(seed, depth, rows):
    random = np.random.default_rng(seed)
    values = random.integers(-3, 4, (900, 4)).astype(np.float32)
    values[random.random(values.shape) < 0.2] = np.nan
    target = np.nan_to_num(values, nan=2) @ [1, -1, 0.5, 0] + random.normal(size=900)
    parameters = {"max_depth": depth, "base_score": 0, "gamma": 5, "nthread": 1}
    booster = xgboost.train(parameters, xgboost.DMatrix(values, target, nthread=1), 25)
    ours = predictor(bytes(booster.save_raw("json")))(values[:rows].T.copy())
    assert ours == pytest.approx(booster.inplace_predict(values)[:rows], abs=1e-4)


def test_a_score_is_the_genes_share_of_xgboosts_odds(model, matrix):
    locus = matrix.filter(pl.col("set") == 3)
    fold = model.manifest["folds"][locus["chrom"][0]]
    booster = xgboost.Booster(model_file=SHIPPED / f"full.{fold}.json")
    inputs = locus.with_columns(vep_mean="vep_ave", qtl_clpp_max="eqtl_pics_clpp_max").select(model.inputs).to_numpy()
    typical = np.where(np.isnan(inputs).all(axis=0), np.nan, model.typical(fold))
    odds = np.exp(booster.inplace_predict(np.vstack([inputs, typical])))
    assert model.score(locus).table["score"].to_numpy() == pytest.approx(odds[:-1] / odds.sum(), abs=1e-5)


@pytest.mark.parametrize("hidden", [(), ("qtl",), ("qtl", "chromatin", "context")])
def test_contributions_add_up_and_what_is_not_supplied_adds_nothing(model, matrix, hidden):
    scored = model.score(hide(matrix, *hidden))
    rows = np.random.default_rng(0).permutation(matrix.height)
    score, terms = scored.table["score"].to_numpy()[rows], scored.explain(rows)
    by_feature = scored.explain(rows, by_feature=True)
    assert terms.columns[:6] == ["base", *PARTIAL]
    for table in (terms, by_feature):
        assert table.sum_horizontal().to_numpy() == pytest.approx(np.log(score / (1 - score)), abs=1e-7)
    for category in PARTIAL:
        own = by_feature.select(name for name in model.inputs if describe(name).category == category)
        assert own.sum_horizontal().to_numpy() == pytest.approx(terms[category].to_numpy(), abs=1e-9)
        assert scored.table[f"score_{category}"].null_count() == (matrix.height if category in hidden else 0)
        assert category not in hidden or (terms[category] == 0).all()


def test_a_locus_scores_the_same_alone_and_after_pickling(model, matrix):
    whole = model.score(matrix).table
    copy = pickle.loads(pickle.dumps(model))
    assert_frame_equal(
        pl.concat(copy.score(locus).table for locus in matrix.partition_by("set")), whole, check_exact=True
    )
    nothing = model.score(matrix.clear())
    assert nothing.table.schema == whole.schema and nothing.explain(np.array([])).is_empty()


@pytest.mark.parametrize(
    ("feature", "value"),
    [
        ("eqtl_pics_clpp_max", -0.1),
        ("pqtl_pics_clpp_max", -0.1),
        ("sqtl_pics_clpp_max", -0.1),
        ("vep_ave", 0.66),
        ("context", 8.0),
    ],
)
def test_strong_evidence_raises_a_genes_score_on_every_chromosome(model, matrix, feature, value):
    locus = matrix.filter(pl.col("set") == matrix["set"].mode().min())
    locus = locus.with_columns(**{f"{kind}qtl_pics_clpp_max": -23.0 for kind in "eps"})
    gene = locus["distance"].arg_sort()[2]
    raised = locus.with_columns(locus[feature].clone().scatter(gene, value))
    for chrom in CHROMOSOMES:
        before, after = (
            model.score(x.with_columns(chrom=pl.lit(chrom, CHROM))).table["score"] for x in (locus, raised)
        )
        assert after[gene] > before[gene] and after.sum() < 1


def edit(folder, change):
    manifest = json.loads((folder / "model.json").read_text())
    change(manifest)
    (folder / "model.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda f: (f / "model.json").unlink(), "is not a model folder"),
        (lambda f: (f / "model.json").write_text("{"), "model.json is damaged"),
        (lambda f: (f / "qtl.2.json").unlink(), "qtl.2.json is missing"),
        (lambda f: shutil.copy(f / "full.0.json", f / "full.1.json"), "full.1.json is damaged or belongs to another"),
        (lambda f: edit(f, lambda m: m.update(format=2)), "has format 2.*Upgrade"),
        (lambda f: edit(f, lambda m: m["models"]["full"].append("aura")), "reads aura, which this release does not"),
        (lambda f: edit(f, lambda m: m["models"]["full"].reverse()), "trained on other features"),
        (lambda f: edit(f, lambda m: m["folds"].update(X=7)), "its entry 'folds'"),
        (lambda f: edit(f, lambda m: m.pop("typical")), "model.json is damaged"),
    ],
)
def test_a_damaged_folder_is_refused(tmp_path, damage, words):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    damage(folder)
    with pytest.raises(l2g.InputError, match=words):
        Model.load(folder)


def test_the_shipped_model_is_accurate_on_the_weeks_labels(data):
    table = l2g.evaluate(l2g.score(data / "loci" / "ukb_lead_variants.tsv.gz"), data / "labels" / "weeks2023.tsv")
    values = dict(table.filter(subset="all loci", method="model").select("metric", "value").rows())
    assert table["loci"][0] == 1330
    assert values["average_precision"] >= 0.60 and values["top1"] >= 0.58 and values["calibration_error"] <= 0.05


def test_a_model_of_format_1_still_opens_and_scores_the_same():
    """The folder is as the first release wrote it. Never write it again: add one for each new format."""
    folder = Path(__file__).parent.parent / "formats" / "model-1"
    genes = {"dist_foot_ave": [0, 9, 13], "dist_tss_sentinel_nbh": [0, 1, 5], "gene_specificity": [1, 6, 0]}
    table = Model.load(folder).score(pl.DataFrame(genes).with_columns(set=0, chrom=pl.lit("2", CHROM))).table
    assert table["score"].to_list() == pytest.approx([0.316954, 0.462214, 0.110416], abs=1e-6)
    assert table["score_distance"].to_list() == pytest.approx([0.331725, 0.331725, 0.168275], abs=1e-6)
    assert l2g.score(made_up_labels(5).drop("gene_id"), build="GRCh38", model=folder).loci["top_score"].min() > 0
