"""The validation page of a model folder: one HTML file, with its plots drawn as SVG."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from l2g.model.design import describe
from l2g.training.cross_validation import Trained
from l2g.training.metrics import EVERY, NEAREST, TITLES, Judge, nearest_gene, resamples, spelled

_GRID = np.linspace(0, 1, 101)
_RESAMPLES = 100


def validation_page(trained: Trained, metrics: pl.DataFrame, counts: pl.DataFrame, dropped: Sequence[str]) -> str:
    from jinja2 import Environment, StrictUndefined

    cases: dict[tuple[str, str, int], dict[str, str]] = {}
    for subset, method, loci, metric, *figures in metrics.rows():
        cases.setdefault((subset, method, loci), {})[metric] = spelled(*figures)
    sources = counts["source"].unique().sort().to_list()
    found = {(step, source): count for step, source, count in counts.rows()}
    manifest = trained.model.manifest
    template = Path(__file__).with_name("validation.html").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True, undefined=StrictUndefined)
        .from_string(template)
        .render(
            titles=TITLES,
            every=EVERY,
            nearest=NEAREST,
            cases=cases,
            plots=_plots(trained.examples),
            importance=[(*row, describe(row[0]).meaning) for row in trained.importance.rows()],
            sources=sources,
            counts={step: [found.get((step, source), 0) for source in sources] for step, _ in found},
            dropped=dropped,
            manifest=manifest,
            folds=[[c for c, own in manifest["folds"].items() if own == k] for k in range(len(manifest["typical"]))],
        )
    )


def _plots(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """For each plot: the model's line and 95% band, and the nearest gene's one point."""
    model, nearest = Judge(rows, pl.col("score")), Judge(rows, nearest_gene())
    ones = np.ones(rows.height)
    whole = _curves(model, ones)
    again = [_curves(model, copies[model.locus]) for copies in resamples(rows, _RESAMPLES, 0)]
    true, false = nearest.ranking.counts(ones)
    precision, recall = true[0] / (true[0] + false[0]), true[0] / true[-1]
    labels = (
        ("ROC", "False positive rate", "True positive rate", (false[0] / max(false[-1], 1), recall)),
        ("Precision and recall", "Recall", "Precision", (recall, precision)),
        ("Calibration", "Score", "Share that is causal", (1.0, precision)),
    )
    plots = []
    for i, (title, across, up, point) in enumerate(labels):
        x, y = whole[i]
        shown = ~np.isnan(y)
        spread = np.ma.masked_invalid([curves[i][1][shown] for curves in again])
        low, high = np.array([np.quantile(column.compressed(), (0.025, 0.975)) for column in spread.T]).reshape(-1, 2).T
        x, y = x[shown], y[shown]
        band = _points(np.r_[x, x[::-1]], np.r_[low, high[::-1]])
        plots.append({"title": title, "across": across, "up": up, "line": _points(x, y), "band": band, "point": point})
    return plots


def _curves(judge: Judge, weights: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    true, false = judge.ranking.counts(weights)
    recall = true / true[-1]
    roc = np.interp(_GRID, np.r_[0, false / max(false[-1], 1)], np.r_[0, recall])
    reached = np.minimum(np.searchsorted(recall, _GRID[1:]), len(recall) - 1)
    rows, expected, observed = judge.ranking.calibration(weights)
    rows = np.where(rows > 0, rows, np.nan)
    return [(_GRID, roc), (_GRID[1:], true[reached] / (true + false)[reached]), (expected / rows, observed / rows)]


def _points(x: np.ndarray, y: np.ndarray) -> str:
    return " ".join(f"{200 * across:.1f},{200 * (1 - up):.1f}" for across, up in zip(x, y, strict=True))
