import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score

from l2g.training.metrics import RESAMPLES, resamples, summarise
from l2g.training.validation import conclusion, gains_over_distance


def loci(model_right, distance_right):
    """Two genes a locus. Each method puts the causal one first at the loci whose numbers it is given."""
    rows = [
        {"set": locus, "gene_id": f"G{locus}-{label}", "label": label, "source": "made up", "distance": 1 + label}
        | {"missed": False}
        | {name: 0.8 if label == (locus in right) else 0.2
           for name, right in (("score", model_right), ("score_distance", distance_right))}
        for locus in range(100)
        for label in (True, False)
    ]  # fmt: skip
    return pl.DataFrame(rows)


def test_the_difference_is_clear_where_the_two_intervals_overlap():
    rows = loci(range(60), range(50))
    apart = summarise(rows, {"model": "score", "distance": "score_distance"}).filter(subset="all loci", metric="top1")
    assert apart.filter(method="model")["low"].item() < apart.filter(method="distance")["high"].item()
    gains = gains_over_distance(rows, 0)
    top1 = gains["top1"]
    assert (top1.model, top1.distance) == pytest.approx((0.6, 0.5))
    # Ten loci of 100 differ, so the difference is binomial: its quantiles are 0.05 and 0.16.
    assert (top1.low, top1.high) == pytest.approx((0.05, 0.16), abs=0.015)
    assert conclusion(gains) == "The model is better than distance alone by average precision and top-1."


def test_the_interval_is_that_of_a_plain_loop():
    rows = loci(range(60), range(20, 75))
    differences = []
    for copies in resamples(rows, RESAMPLES, 3):
        weights = np.repeat(copies, 2)
        ours, theirs = (
            average_precision_score(rows["label"], rows[name], sample_weight=weights)
            for name in ("score", "score_distance")
        )
        differences.append(ours - theirs)
    gain = gains_over_distance(rows, 3)["average_precision"]
    assert (gain.low, gain.high) == pytest.approx(tuple(np.quantile(differences, (0.025, 0.975))))


@pytest.mark.parametrize(
    ("model_right", "words"),
    [(range(30), "is worse than"), (range(20, 72), "do not show"), (range(50), "do not show")],
)
def test_no_gain_is_claimed_that_the_labels_do_not_show(model_right, words):
    said = conclusion(gains_over_distance(loci(model_right, range(50)), 0))
    assert words in said and "better" not in said


def test_a_model_without_distance_has_no_comparison():
    rows = loci(range(60), range(50)).with_columns(score_distance=pl.lit(None, pl.Float64))
    assert "nothing to compare" in conclusion(gains_over_distance(rows, 0))
