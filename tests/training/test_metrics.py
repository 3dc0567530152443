import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle

import l2g
from l2g.training.metrics import EVERY, NEAREST, NOT_NEAREST, Judge, resamples


@given(st.integers(0, 10_000))
def test_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    rows = pl.DataFrame(
        [
            (locus, f"gene{random.integers(4)}" if i == 0 else f"other{i}", i == 0, False, random.integers(11) / 10)
            for locus in range(12)
            for i in range(random.integers(2, 6))
        ],
        ["set", "gene_id", "label", "missed", "score"],
        orient="row",
    )
    ours = Judge(rows, pl.col("score")).metrics()
    y, score, positives = rows["label"], rows["score"], rows.filter("label")["gene_id"].to_list()
    weights = [1 / positives.count(positives[locus]) for locus in rows["set"]]
    assert ours["average_precision"] == pytest.approx(oracle.average_precision_score(y, score))
    assert ours["weighted_average_precision"] == pytest.approx(
        oracle.average_precision_score(y, score, sample_weight=weights)
    )
    assert ours["auroc"] == pytest.approx(oracle.roc_auc_score(y, score))
    assert ours["recall"] == pytest.approx(oracle.recall_score(y, score >= 0.5))
    assert ours["precision"] == pytest.approx(oracle.precision_score(y, score >= 0.5))
    credit = [
        locus.filter(pl.col("score") == pl.col("score").max())["label"].mean() for locus in rows.partition_by("set")
    ]
    assert ours["top1"] == pytest.approx(np.mean(credit))
    assert ours["weighted_top1"] == pytest.approx(
        np.average(credit, weights=[1 / positives.count(g) for g in positives])
    )
    copies = resamples(rows, 5, seed)
    assert all((copies[:, i] == copies[:, positives.index(gene)]).all() for i, gene in enumerate(positives))


SCORES = """study\tlocus\tchrom\tlead_pos\tgene_id\tscore\tdistance
'=s\ta\t1\t100\tPCSK9\t0.9\t0
'=s\ta\t1\t100\tUSP24\t0.01\t50
'=s\tb\t2\t200\tAPOB\t0.45\t70
'=s\tb\t2\t200\tTDRD15\t0.45\t10
'=s\tc\t5\t300\tPOLK\t0.6\t0
"""
LABELS = pl.DataFrame(
    {
        "study": ["=s"] * 5,
        "chrom": ["1", "2", "5", "7", "9"],
        "pos": [100, 200, 300, 400, 500],
        "gene": ["ENSG00000169174.11", "APOB", "HMGCR", "NPC1L1", "ABCA1"],
    }
)


def test_a_worked_example(tmp_path, caplog):
    """A hit, a tie, a gene that is no candidate, a locus without genes, and a locus that was not scored."""
    (tmp_path / "scores.tsv").write_text(SCORES)
    (tmp_path / "loci.tsv").write_text("study\tlocus\tchrom\tlead_pos\n'=s\td\t7\t400\n")
    with caplog.at_level("INFO", "l2g"):
        table = l2g.evaluate(tmp_path, LABELS, out=tmp_path / "metrics.tsv")
    values = {row[:2] + row[3:4]: row[4] for row in table.rows()}
    assert table["loci"][0] == 4 and "left out 1 (no such locus)" in caplog.text
    assert values[EVERY, "model", "top1"] == pytest.approx(1.5 / 4)
    assert values[EVERY, "model", "average_precision"] == pytest.approx((1 + 2 / 4 + 2 * 4 / 7) / 4)
    assert values[EVERY, "model", "calibration_error"] == pytest.approx((0.1 + 0.1 + 0.6) / 4)
    assert values[EVERY, NEAREST, "top1"] == pytest.approx(1 / 4)
    assert values[NOT_NEAREST, "model", "top1"] == pytest.approx(0.5 / 3)
    assert pl.read_csv(tmp_path / "metrics.tsv", separator="\t").height == table.height


@pytest.mark.parametrize(
    ("scores", "labels", "words"),
    [
        (SCORES.replace("0.9", "9"), LABELS, "line 2, column score: '9' is not a probability"),
        (SCORES.replace("USP24", "PCSK9"), LABELS, "line 3, column gene_id: 'PCSK9' is scored twice"),
        (SCORES, LABELS.with_columns(pl.col("pos") + 1), "no label matches a locus.*at 1:101.*at 1:100"),
        (SCORES + "t\ta\t1\t100\tPCSK9\t0.9\t0\n", LABELS.drop("study"), "Add a study column"),
    ],
)
def test_refusals(tmp_path, scores, labels, words):
    (tmp_path / "s.tsv").write_text(scores)
    with pytest.raises(l2g.InputError, match=words):
        l2g.evaluate(tmp_path / "s.tsv", labels)
