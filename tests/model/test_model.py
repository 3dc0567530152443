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
from l2g.model.design import with_derived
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
    return numbered(l2g.features(labels.drop("gene_id"), build="GRCh38", eqtl=qtls, links=links))


def numbered(rows):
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


def test_a_score_is_the_genes_share_of_the_odds_that_curves_and_xgboost_give(model, matrix):
    locus = with_derived(matrix.filter(pl.col("set") == 4, pl.col("gene_is_coding") == 1))
    fold = model.manifest["folds"][locus["chrom"][0]]
    inputs = locus.select(model.inputs).to_numpy()
    typical = np.where(
        np.isnan(inputs).all(axis=0), np.nan, [model.manifest["typical"][fold][name] for name in model.inputs]
    )
    inputs = np.vstack([inputs, typical])
    terms = {"trees": xgboost.Booster(model_file=SHIPPED / f"full.{fold}.json").inplace_predict(inputs)}
    for name, curve in model.manifest["curves"]["full"][fold].items():
        heights = np.interp(inputs[:, model.inputs.index(name)], curve["knots"], curve["values"])
        terms[name] = np.nan_to_num(heights, nan=curve["missing"])
    with_context_alone = model.manifest["sharpness"][fold][1]
    margin = terms.pop("qtl_h4_share") + with_context_alone * sum(terms.values())
    odds = np.exp(margin[:-1] - margin[-1]) * locus["dist_fade"].to_numpy()
    assert model.score(locus).scores == pytest.approx(odds / (odds.sum() + 0.3), abs=1e-5)


def test_local_scores_are_those_of_a_run_without_context_and_knowledge(model):
    leads = made_up_labels(30, studies=1).drop("gene_id")
    whole, alone = (
        numbered(l2g.features(leads, build="GRCh38", **options))
        for options in ({"trait": "asthma"}, {"context": False})
    )
    assert model.score(whole).local_scores() == pytest.approx(model.score(alone).scores)
    assert np.abs(model.score(whole).scores - model.score(alone).scores).max() > 0.1


def test_a_certain_eqtl_for_one_gene_adds_a_median_of_seven_tenths_or_more(model, matrix):
    locus = matrix.filter(pl.col("set") == matrix["set"].mode().min()).with_columns(eqtl_coloc_h4_max=0.0)
    gene, gains = locus["distance"].arg_sort()[2], []
    raised = locus.with_columns(locus["eqtl_coloc_h4_max"].clone().scatter(gene, 1))
    for chrom in CHROMOSOMES:
        before, after = (model.score(x.with_columns(chrom=pl.lit(chrom, CHROM))).scores[gene] for x in (locus, raised))
        gains.append(np.log(after / (1 - after)) - np.log(before / (1 - before)))
    assert np.median(gains) >= 0.7


@pytest.mark.parametrize("hidden", [(), ("qtl",), ("qtl", "chromatin", "context")])
def test_contributions_add_up_and_what_is_not_supplied_adds_nothing(model, matrix, hidden):
    scored = model.score(hide(matrix, *hidden))
    rows = np.random.default_rng(0).permutation(matrix.height)
    score, terms = scored.table["score"].to_numpy()[rows], scored.explain(rows)
    by_feature = scored.explain(rows, by_feature=True)
    assert terms.columns[:6] == ["base", "distance", "qtl", "chromatin", "pathogenicity", "context"]
    for table in (terms, by_feature):
        assert table.sum_horizontal().to_numpy() == pytest.approx(np.log(score / (1 - score)), abs=1e-7)
    for category in PARTIAL:
        own = by_feature.select(name for name in by_feature.columns if describe(name).category == category)
        assert own.sum_horizontal().to_numpy() == pytest.approx(terms[category].to_numpy(), abs=1e-9)
        assert scored.table[f"score_{category}"].null_count() == (
            matrix.height if category in (*hidden, "knowledge") else 0
        )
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
        ("eqtl_coloc_h4_max", 0.9),
        ("pqtl_coloc_h4_max", 0.9),
        ("sqtl_coloc_h4_max", 0.9),
        ("vep_ave", 0.66),
        ("vep_altering", 1.0),
        ("context_pathway", 8.0),
        ("signals_near", 0.5),
    ],
)
def test_strong_evidence_raises_a_genes_score_on_every_chromosome(model, matrix, feature, value):
    locus = matrix.filter(pl.col("set") == matrix["set"].mode().min())
    locus = locus.with_columns(**{f"{kind}qtl_coloc_h4_max": 0.0 for kind in "eps"})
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
        (lambda f: (f / "full.2.json").unlink(), "full.2.json is missing"),
        (lambda f: shutil.copy(f / "full.0.json", f / "full.1.json"), "full.1.json is damaged or belongs to another"),
        (lambda f: edit(f, lambda m: m.update(format=3)), "has format 3.*Upgrade"),
        (lambda f: edit(f, lambda m: m["models"]["full"].append("aura")), "reads aura, which this release does not"),
        (lambda f: edit(f, lambda m: m["models"]["full"].reverse()), "its entry 'checksum'"),
        (lambda f: edit(f, lambda m: m["sharpness"][0].reverse()), "its entry 'checksum'"),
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
    leads, traits = (
        pl.read_csv(data / "loci" / name, separator="\t", infer_schema=False)
        for name in ("ukb_lead_variants.tsv.gz", "ukb_traits.tsv")
    )
    result = l2g.score(leads.join(traits.select("study", "trait"), on="study"), context=False)
    table = l2g.evaluate(result, data / "labels" / "weeks2023.tsv")
    values = dict(table.filter(subset="all loci", method="model").select("metric", "value").rows())
    assert table["loci"][0] == 1330
    assert values["weighted_average_precision"] >= 0.51 and values["calibration_error"] <= 0.05


def test_a_model_of_format_1_still_opens_and_scores_the_same():
    """The folder is as the first release wrote it. Never write it again: add one for each new format."""
    folder = Path(__file__).parent.parent / "formats" / "model-1"
    genes = {"dist_foot_ave": [0, 9, 13], "dist_tss_sentinel_nbh": [0, 1, 5], "gene_specificity": [1, 6, 0]}
    table = Model.load(folder).score(pl.DataFrame(genes).with_columns(set=0, chrom=pl.lit("2", CHROM))).table
    assert table["score"].to_list() == pytest.approx([0.316954, 0.462214, 0.110416], abs=1e-6)
    assert table["score_distance"].to_list() == pytest.approx([0.331725, 0.331725, 0.168275], abs=1e-6)
    unknown = pl.DataFrame(genes | {"gene_specificity": [1, 6, None]}).with_columns(set=0, chrom=pl.lit("2", CHROM))
    assert_frame_equal(Model.load(folder).score(unknown).table, table)
    scores = l2g.score(made_up_labels(40).drop("gene_id"), build="GRCh38", model=folder).scores
    assert scores["distance"].max() <= 500_000 and set(scores["biotype"]) == {"protein_coding"}


def test_a_model_of_format_2_still_opens_and_scores_the_same():
    folder = Path(__file__).parent.parent / "formats" / "model-2"
    genes = {"dist_foot_ave": [0, 9, 13], "dist_foot_ave_nbh": [0, 9, 13], "gene_somatic_specificity": [1, 6, None]}
    genes |= {
        "dist_fade": [1, 1, 0.5],
        "gene_is_coding": [1, 1, 0],
        **{f"{kind}qtl_coloc_h4_max": [0, 0, 0] for kind in "eps"},
    }
    scores = (
        Model.load(folder).score(pl.DataFrame(genes, strict=False).with_columns(set=0, chrom=pl.lit("2", CHROM))).scores
    )
    assert scores == pytest.approx([0.7364516, 0.2610299, 0.0004985], abs=1e-6)
