import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from labelled import GENES, made_up_labels
from polars.testing import assert_frame_equal

import l2g
from l2g.matrix.catalog import describe
from l2g.model.judging import Member
from l2g.model.scorer import Model
from l2g.model.trees import no_trees, predictor
from l2g.training import tuning
from l2g.training.calibration import sharpness
from l2g.training.curve_fitting import Draws, fit_curves
from l2g.training.fitting import _softmax_gradients, _spread_thresholds
from l2g.training.masking import with_masked_copies

LABELS = made_up_labels(45)
QUICK = {"build": "GRCh38", "trials": 2, "threads": 1}


@pytest.fixture(autouse=True, scope="module")
def _few_trees():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(tuning.FIRST, "trees", 15)
        yield


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "model"
    return l2g.train(LABELS.with_columns(source=pl.lit("<script>")), out=out, **QUICK), out


def test_the_folder_scores_as_the_held_out_predictions_say(trained):
    result, out = trained
    scores = l2g.score(LABELS.drop("gene_id"), build="GRCh38", model=out).scores
    both = result.predictions.join(scores, on=["study", "locus", "gene_id"])
    assert both.height == scores.height and (both["score"] - both["score_right"]).abs().max() < 1e-12
    assert scores["score_qtl"].count() == 0 and scores["score_context"].null_count() == 0
    folds = json.loads((out / "model.json").read_text())["folds"]
    sizes = LABELS["chrom"].replace_strict(folds).value_counts()["count"]
    assert len(sizes) == 5 and sizes.min() >= 8
    precision = dict(
        result.metrics.filter(subset="all loci", metric="average_precision").select("method", "value").rows()
    )
    assert precision["model"] > 0.4 > precision["context only"] and "without distance" in precision
    page = (out / "validation.html").read_text()
    assert (
        page.count('id="axes_') == 3 and "&lt;script&gt;" in page and "<script" not in page and 'href="http' not in page
    )


def test_a_folds_own_labels_do_not_touch_its_model(trained):
    first, random = trained[0], np.random.default_rng(0)
    held = pl.col("chrom").replace_strict(first.model.manifest["folds"]) == 0
    rows = first.predictions[random.permutation(first.predictions.height)]
    labels = pl.concat([rows.filter(~held, "label"), rows.filter(held).unique(["study", "locus"], keep="first")])
    second = l2g.train(labels.select("study", "locus", "gene_id"), loci=LABELS.drop("gene_id"), **QUICK)
    for name, trees in first.model.trees.items():
        assert (trees == second.model.trees[name]) == name.endswith(".0.json"), name
    assert_frame_equal(first.trials.filter(fold=0), second.trials.filter(fold=0), check_exact=True)
    ours, theirs = first.model.manifest, second.model.manifest
    assert ours["typical"][0] == theirs["typical"][0] and ours["sharpness"][0] == theirs["sharpness"][0]
    for name, curves in ours["curves"].items():
        assert curves[0] == theirs["curves"][name][0], name
    assert ours["curves"]["full"][1] != theirs["curves"]["full"][1]


def test_an_interrupted_search_resumes_to_the_same_model(trained, tmp_path, monkeypatch):
    real, calls = tuning._try, []

    def counted(study, task):
        calls.append(task)
        if len(calls) == 7:
            raise KeyboardInterrupt
        return real(study, task)

    monkeypatch.setattr(tuning, "_try", counted)
    with pytest.raises(KeyboardInterrupt):
        l2g.train(LABELS, out=tmp_path / "model", **QUICK)
    (journal,) = tmp_path.iterdir()
    journal.write_text(journal.read_text() + '\n["other labels", 4, 1, 9.0]\n["cut sho')
    l2g.train(LABELS, out=tmp_path / "model", **QUICK)
    assert len(calls) == 11 and [path.name for path in tmp_path.iterdir()] == ["model"]
    assert Model.load(tmp_path / "model").trees == trained[0].model.trees


def test_a_cluster_gives_the_same_model(cluster):
    options = {**QUICK, "context": False, "ranges": "2021", "trials": 2, "seed": 186}
    local = l2g.train(LABELS.head(22), **options)
    remote = l2g.train(LABELS.head(22), scheduler=cluster.scheduler.address, **options)
    assert local.model.trees == remote.model.trees
    assert_frame_equal(local.trials, remote.trials, check_exact=True)
    assert local.model.manifest["objective"] == "logistic" and "gene_count_lte_50k" in local.model.features


def test_the_2021_ranges():
    drawn = pl.DataFrame([tuning.PROTOCOLS["2021"].draw(np.random.default_rng(i), i) for i in range(3000)])
    spans = {"trees": (100, 1000), "max_depth": (10, 50), "min_child_weight": (0, 10), "lambda": (0, 100)}
    spans |= dict.fromkeys(("subsample", "colsample_bytree", "colsample_bylevel"), (0.4, 1))
    for name, span in spans.items():
        assert (drawn[name].min(), drawn[name].max()) == pytest.approx(span, abs=span[1] / 200)
    assert (drawn["eta"].mean(), drawn["gamma"].mean()) == pytest.approx((0.01, 0.1), rel=0.06)


def test_gene_scores_are_learned_and_then_needed(tmp_path):
    values = GENES.table.select("gene_id", hunch=pl.col("gene_id").is_in(LABELS["gene_id"].implode()).cast(float))
    result = l2g.train(LABELS, gene_scores=values, out=tmp_path / "model", **QUICK | {"trials": 1})
    assert result.importance["feature"][0] == "hunch"
    options = {"build": "GRCh38", "model": tmp_path / "model"}
    assert l2g.score(LABELS.drop("gene_id"), gene_scores=values, **options).explanations["helpers"].max() > 0.2
    with pytest.raises(l2g.InputError, match=r"reads hunch.*--gene-scores"):
        l2g.score(LABELS.drop("gene_id"), **options)


def test_the_platforms_split_trains_a_model_that_scores_our_input(tmp_path):
    matrix = l2g.features(LABELS.drop("gene_id"), build="GRCh38", feature_set="platform").drop("studyId")
    positive = pl.col("geneId").is_in(LABELS["gene_id"].implode())
    matrix = matrix.with_columns(
        goldStandardSet=pl.when(positive).then(pl.lit("positive")).otherwise(pl.lit("negative"))
    )
    folders = [tmp_path / name for name in ("l2g_train_split", "l2g_test_split")]
    for folder, part in zip(
        folders, matrix.with_columns(side=pl.col("studyLocusId") < "5").partition_by("side"), strict=True
    ):
        folder.mkdir()
        part.write_parquet(folder / "part-0.parquet")
    result = l2g.train(folders, out=tmp_path / "model", trials=1)
    scores = l2g.score(LABELS.drop("gene_id"), build="GRCh38", model=tmp_path / "model").scores
    both = result.predictions.join(scores, on=["locus", "gene_id"])
    # The Platform's rows end at 500 kb, so further genes take a little of each locus when it is scored.
    assert both.height == result.predictions.height and (both["score"] - both["score_right"]).abs().mean() < 0.01
    with pytest.raises(l2g.InputError, match="--eqtl would go unread"):
        l2g.train(folders, eqtl="eqtl.tsv")


@pytest.mark.parametrize(
    ("labels", "options", "words"),
    [
        (LABELS.head(5), {}, "Only 5 labelled loci"),
        (made_up_labels(300).filter(pl.col("chrom").is_in(["1", "2"])), {}, r"lie on 2 chromosomes \(1, 2\)"),
        (LABELS.select("gene_id", locus="pos"), {}, "no label has a position.*--loci"),
        (LABELS.with_columns(label=0), {}, "no row names a causal gene"),
        (LABELS.with_columns(gene_id="pos"), {}, "none of the 45 labelled genes"),
        (LABELS, {"metric": "f1"}, "--metric 'f1' is not known"),
        (LABELS, {"trials": 0}, "at least 1 trial"),
    ],
)
def test_refusals(labels, options, words):
    with pytest.raises(l2g.InputError, match=words):
        l2g.train(labels, **QUICK | options)


def test_the_commands(command, tmp_path):
    examples = Path(__file__).resolve().parents[2] / "examples"
    l2g.score(examples / "lead_variants.tsv", build="GRCh38", out=tmp_path / "out", report=False)
    done = command("evaluate", tmp_path / "out", examples / "labels.tsv")
    assert done.returncode == 0 and "20 loci" in done.stdout and "nearest gene" in done.stdout
    done = command("train", examples / "labels.tsv", "-o", tmp_path / "out")
    assert done.returncode == 2 and "--force" in done.stderr


def test_gradients_are_those_of_the_conditional_likelihood():
    sets, labels = np.array([0, 0, 0, 4, 4]), np.array([1.0, 0, 1, 0, 1])
    weights, margin = np.array([0.5, 0.5, 0.5, 2, 2]), np.array([0.3, -1, 2, 0.1, 0.7])

    def loss(x):
        return -sum(weights[i] * labels[i] * (x[i] - np.log(np.exp(x[sets == sets[i]]).sum())) for i in range(5))

    steps = np.eye(5) * 1e-3
    first, second = _softmax_gradients(labels, weights, sets)(margin, None)
    assert first == pytest.approx([(loss(margin + h) - loss(margin - h)) / 2e-3 for h in steps], abs=1e-5)
    assert second == pytest.approx(
        [(loss(margin + h) + loss(margin - h) - 2 * loss(margin)) / 1e-6 for h in steps], abs=1e-5
    )


def test_spread_thresholds_keep_the_fit_and_fill_its_gaps():
    import xgboost

    values = np.tile(np.array([0, 0.5, np.nan], np.float32), 20)[None]
    data = xgboost.DMatrix(values.T, np.nan_to_num(values[0]) * 2, nthread=1)
    plain = bytes(xgboost.train({"eta": 0.03, "base_score": 0, "nthread": 1}, data, 150).save_raw("json"))
    spread = predictor(_spread_thresholds(plain, values, np.random.default_rng(0)))
    assert (spread(values) == predictor(plain)(values)).all()
    assert spread(np.array([[0.25, 0.49]], np.float32)) == pytest.approx([0.5, 0.98], abs=0.15)


def test_nothing_hidden_shows_through_a_derived_input():
    qtls = {"eqtl_coloc_h4_max": 0.0, "pqtl_coloc_h4_max": [1.0, 0.0] * 200, "sqtl_coloc_h4_max": 0.0}
    rows = pl.DataFrame(
        {"set": np.arange(400) // 2, "label": [True, False] * 200, "weight": 1.0, "dist_foot_ave": 1.0, **qtls}
    )
    masked = with_masked_copies(rows, ["dist_foot_ave", "qtl_h4_max"], 2, np.random.default_rng(0))
    hidden = masked.filter(pl.col("pqtl_coloc_h4_max").is_null())
    assert hidden.height > 100 and hidden["qtl_h4_max"].max() == 0 and masked["qtl_h4_max"].max() == 1
    assert masked.filter("label")["weight"].sum() == pytest.approx(200)


def drawn_loci(slopes, count=4000, size=8):
    """Loci whose causal gene is drawn by a known conditional logit."""
    random = np.random.default_rng(0)
    inputs = random.random((len(slopes), count * size)).astype(np.float32)
    noisy = (np.array(slopes) @ inputs + random.gumbel(size=count * size)).reshape(count, size)
    return inputs, np.arange(count * size) // size, (noisy == noisy.max(axis=1, keepdims=True)).ravel()


def test_curves_recover_known_slopes_and_give_a_doubted_category_nothing_it_has_not_earned():
    inputs, sets, labels = drawn_loci([-3, 1, 0.03, -1])
    features = [describe(name) for name in ("dist_foot_smooth", "qtl_h4_share", "link_ave", "knowledge_gene_sets")]
    curves = fit_curves(inputs, features, Draws(sets, labels.astype(float)), doubted=["chromatin"])
    slopes = [curve["values"][-1] / curve["knots"][-1] for curve in curves.values()]
    assert slopes[:2] == pytest.approx([-3, 1], abs=0.15) and slopes[2:] == [0, 0]


def test_calibration_softens_a_model_that_is_too_sure():
    inputs, sets, labels = drawn_loci([-3])
    curves = {"dist_foot_smooth": {"knots": [0, 1], "values": [0, -5], "missing": 0}}
    member = Member(no_trees, curves, list(curves), np.array([1], np.float32), "locus")
    rows = pl.DataFrame({"set": sets, "label": labels, "weight": 1.0, "dist_foot_smooth": inputs[0]})
    assert sharpness([(member, rows)]) == pytest.approx([0.6, 1, 1, 1], abs=0.04)


def test_labels_bring_their_traits():
    result = l2g.train(LABELS.with_columns(trait=pl.lit("asthma")), **QUICK | {"trials": 1})
    assert result.predictions["score_knowledge"].null_count() == 0
