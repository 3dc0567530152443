"""The validation page of a model folder: one HTML file, with its plots drawn as SVG."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from l2g.matrix.catalog import describe
from l2g.training.cross_validation import Trained
from l2g.training.metrics import EVERY, NEAREST, RESAMPLES, TITLES, Judge, nearest_gene, resamples, spelled

_GRID = np.linspace(0, 1, 101)
_RESAMPLES = 100
_PLOTS = (
    ("ROC", "False positive rate", "True positive rate"),
    ("Precision and recall", "Recall", "Precision"),
    ("Calibration", "Score", "Share that is causal"),
)
_COMPARED = ("average_precision", "top1", "weighted_average_precision", "weighted_top1")
_DECIDING = ("average_precision", "top1")


class Gain(NamedTuple):
    model: float
    distance: float
    low: float
    high: float
    """The 95% interval of model minus distance."""

    @property
    def verdict(self) -> str:
        return "better" if self.low > 0 else "worse" if self.high < 0 else "no clear difference"


def validation_page(trained: Trained, metrics: pl.DataFrame, counts: pl.DataFrame, dropped: Sequence[str]) -> str:
    from jinja2 import Environment, StrictUndefined

    cases: dict[tuple[str, str, int], dict[str, str]] = {}
    for subset, method, loci, metric, *figures in metrics.rows():
        cases.setdefault((subset, method, loci), {})[metric] = spelled(*figures)
    sources = counts["source"].unique().sort().to_list()
    found = {(step, source): count for step, source, count in counts.rows()}
    manifest = trained.model.manifest
    gains = gains_over_distance(trained.examples, manifest["settings"]["seed"])
    template = Path(__file__).with_name("validation.html").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True, undefined=StrictUndefined)
        .from_string(template)
        .render(
            titles=TITLES,
            every=EVERY,
            nearest=NEAREST,
            cases=cases,
            gains=gains,
            conclusion=conclusion(gains),
            plots=_plots(trained.examples),
            importance=[(*row, describe(row[0]).meaning) for row in trained.importance.rows()],
            sources=sources,
            counts={step: [found.get((step, source), 0) for source in sources] for step, _ in found},
            dropped=dropped,
            manifest=manifest,
            folds=[[c for c, own in manifest["folds"].items() if own == k] for k in range(len(manifest["typical"]))],
        )
    )


def gains_over_distance(rows: pl.DataFrame, seed: int) -> dict[str, Gain]:
    """By metric; none if there is no model of distance alone.

    Both are judged on each resample. The luck of the draw moves them together, so their difference is surer than
    their own overlapping intervals suggest.
    """
    if not rows["score_distance"].count():
        return {}
    model, distance = Judge(rows, pl.col("score")), Judge(rows, pl.col("score_distance"))
    again = [(model.metrics(copies), distance.metrics(copies)) for copies in resamples(rows, RESAMPLES, seed)]
    ours, theirs = model.metrics(), distance.metrics()
    gains = {}
    for metric in _COMPARED:
        low, high = np.quantile([one[metric] - other[metric] for one, other in again], (0.025, 0.975))
        gains[metric] = Gain(ours[metric], theirs[metric], float(low), float(high))
    return gains


def conclusion(gains: dict[str, Gain]) -> str:
    if not gains:
        return "This model has no part that reads distance alone, so there is nothing to compare it with."
    by_verdict: dict[str, list[str]] = {}
    for metric in _DECIDING:
        by_verdict.setdefault(gains[metric].verdict, []).append(TITLES[metric].lower())
    wordings = {
        "worse": "The model is worse than distance alone by {}.",
        "better": "The model is better than distance alone by {}.",
        "no clear difference": "By {}, these labels do not show that the model differs from distance alone.",
    }
    return " ".join(text.format(" and ".join(by_verdict[key])) for key, text in wordings.items() if key in by_verdict)


def _plots(rows: pl.DataFrame) -> str:
    """As SVG: the model's curves with their 95% bands, and the nearest gene's one point on each."""
    from matplotlib.figure import Figure

    model, nearest, ones = Judge(rows, pl.col("score")), Judge(rows, nearest_gene()), np.ones(rows.height)
    again = [_curves(model, copies[model.locus]) for copies in resamples(rows, _RESAMPLES, 0)]
    true, false = nearest.ranking.counts(ones)
    precision, recall = true[0] / (true[0] + false[0]), true[0] / true[-1]
    points = ((false[0] / max(false[-1], 1), recall), (recall, precision), (1.0, precision))
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    for number, (axes, (x, y)) in enumerate(zip(figure.subplots(1, 3), _curves(model, ones), strict=True)):
        shown = ~np.isnan(y)
        low, high = np.nanquantile([curves[number][1][shown] for curves in again], (0.025, 0.975), axis=0)
        axes.fill_between(x[shown], low, high, alpha=0.2)
        axes.plot(x[shown], y[shown])
        axes.plot(*points[number], "D", clip_on=False)
        title, across, up = _PLOTS[number]
        axes.set(title=title, xlabel=across, ylabel=up, xlim=(0, 1), ylim=(0, 1))
    figure.savefig(drawing := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None, "Type": None})
    return drawing.getvalue()[drawing.getvalue().index("<svg") :]


def _curves(judge: Judge, weights: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    true, false = judge.ranking.counts(weights)
    recall = true / true[-1]
    roc = np.interp(_GRID, np.r_[0, false / max(false[-1], 1)], np.r_[0, recall])
    reached = np.minimum(np.searchsorted(recall, _GRID[1:]), len(recall) - 1)
    rows, expected, observed = judge.ranking.calibration(weights)
    rows = np.where(rows > 0, rows, np.nan)
    return [(_GRID, roc), (_GRID[1:], true[reached] / (true + false)[reached]), (expected / rows, observed / rows)]
