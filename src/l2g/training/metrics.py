"""How good some scores are, beside the nearest gene.

Rows have `set`, `gene_id`, `label`, `source`, `distance`, and `missed` for a positive that is no candidate.
Such a positive scores 0 and can never come first.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from l2g.tables.grouping import Runs
from l2g.training.labelling import gene_weight

RESAMPLES = 200
CALIBRATED_FROM = 0.05
NEAREST = "nearest gene"
EVERY, NOT_NEAREST = "all loci", "causal gene is not the nearest"
TITLES = {
    "average_precision": "Average precision",
    "top1": "Top-1",
    "auroc": "AUROC",
    "weighted_average_precision": "Gene-weighted average precision",
    "weighted_top1": "Gene-weighted top-1",
    "precision": "Precision at 0.5",
    "recall": "Recall at 0.5",
    "calibration_error": "Calibration error",
}


def spelled(value: float | None, low: float | None, high: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if low is None or high is None else f"{value:.3f} ({low:.2f}-{high:.2f})"


class Ranking:
    """Rows sorted once by score, so that each reweighting of them is cheap."""

    def __init__(self, scores: np.ndarray, labels: np.ndarray) -> None:
        self.order = np.argsort(-scores, kind="stable")
        self.scores, self.labels = scores[self.order], labels[self.order]
        # Equal scores are one threshold.
        self.ends = np.flatnonzero(np.diff(self.scores, append=-np.inf))

    def counts(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """True and false positives at each threshold."""
        weights = weights[self.order]
        return np.cumsum(weights * self.labels)[self.ends], np.cumsum(weights * ~self.labels)[self.ends]

    def average_precision(self, weights: np.ndarray) -> float:
        true, false = self.counts(weights)
        return float(np.sum(np.diff(true, prepend=0) * true / np.maximum(true + false, 1e-300)) / true[-1])

    def auroc(self, weights: np.ndarray) -> float:
        true, false = (np.r_[0, count] for count in self.counts(weights))
        return _ratio(np.trapezoid(true, false), true[-1] * false[-1])

    def calibration(self, weights: np.ndarray) -> np.ndarray:
        """Over ten bins of equal width: the rows, their summed scores, and the positives."""
        stop = np.searchsorted(-self.scores, -CALIBRATED_FROM, "right")
        scores, weights = self.scores[:stop], weights[self.order[:stop]]
        bins = np.minimum((scores * 10).astype(int), 9)
        return np.array([np.bincount(bins, weights * value, 10) for value in (1, scores, self.labels[:stop])])

    def calibration_error(self, weights: np.ndarray) -> float:
        rows, expected, observed = self.calibration(weights)
        return _ratio(np.abs(expected - observed).sum(), rows.sum())


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else np.nan


def nearest_gene() -> pl.Expr:
    """1 for the genes at the least distance from the lead, else 0."""
    distance = pl.when(~pl.col("missed")).then("distance")
    return (distance == distance.min().over("set")).fill_null(False).cast(pl.Float64)


class Judge:
    """The metrics of one column of scores, for any number of copies of each locus."""

    def __init__(self, rows: pl.DataFrame, score: pl.Expr) -> None:
        scored = rows.select(
            "set", "label", "missed", weight=gene_weight(rows), score=pl.when(~pl.col("missed")).then(score)
        )
        top = (pl.col("score") == pl.col("score").max().over("set")).fill_null(False)
        loci = Runs.of(rows["set"].to_numpy())
        starts, self.locus = loci.starts, loci.numbers
        credit = scored.with_columns(top=top).select(pl.col("label").filter("top").mean().over("set").fill_null(0))
        self.credit, self.weight = credit.to_series().to_numpy()[starts], scored["weight"].to_numpy()[starts]
        scores, self.labels = scored["score"].fill_null(0).to_numpy(), rows["label"].to_numpy()
        self.called, self.ranking = scores >= 0.5, Ranking(scores, self.labels)

    def metrics(self, copies: np.ndarray | None = None) -> dict[str, float]:
        copies = np.ones(len(self.credit)) if copies is None else copies
        plain, weighted = copies[self.locus], (copies * self.weight)[self.locus]
        hits = plain[self.called & self.labels].sum()
        return {
            "average_precision": self.ranking.average_precision(plain),
            "top1": float(np.average(self.credit, weights=copies)),
            "auroc": self.ranking.auroc(plain),
            "weighted_average_precision": self.ranking.average_precision(weighted),
            "weighted_top1": float(np.average(self.credit, weights=copies * self.weight)),
            "precision": _ratio(hits, plain[self.called].sum()),
            "recall": _ratio(hits, plain[self.labels].sum()),
            "calibration_error": self.ranking.calibration_error(plain),
        }


def resamples(rows: pl.DataFrame, count: int, seed: int) -> np.ndarray:
    """Copies of each locus, by resample. Positive genes are drawn, since the loci of one gene are not independent."""
    positive = rows.group_by("set", maintain_order=True).agg(pl.col("gene_id").filter("label").min())["gene_id"]
    gene = positive.rank("dense").to_numpy() - 1
    genes = int(gene.max()) + 1
    return np.random.default_rng(seed).multinomial(genes, np.full(genes, 1 / genes), count)[:, gene].astype(float)


def summarise(rows: pl.DataFrame, methods: Mapping[str, str], *, count: int = RESAMPLES, seed: int = 0) -> pl.DataFrame:
    """subset, method, loci, metric, value, and the 95% interval from low to high.

    `methods` names columns of scores. The first is judged on every subset beside the nearest gene; the
    others on the loci where they have scores.
    """
    rows = rows.with_columns(_nearest=nearest_gene())
    main, *others = methods.items()
    subsets = {EVERY: rows, NOT_NEAREST: rows.filter(~(pl.col("label") & (pl.col("_nearest") > 0)).any().over("set"))}
    if rows["source"].n_unique() > 1:
        subsets |= {f"source: {source}": rows.filter(source=source) for source in rows["source"].unique().sort()}
    cases = [(subset, part, *method) for subset, part in subsets.items() for method in (main, (NEAREST, "_nearest"))]
    for name, column in others:
        if rows[column].count():
            unscored = (pl.col(column).is_null() & ~pl.col("missed")).any().over("set")
            cases.append((EVERY, rows.filter(~unscored), name, column))
    table = []
    for subset, part, method, column in cases:
        if part.height:
            judge = Judge(part, pl.col(column))
            again = pl.DataFrame([judge.metrics(copies) for copies in resamples(part, count, seed)]).fill_nan(None)
            for metric, value in judge.metrics().items():
                interval = (again[metric].quantile(q, "linear") if count else None for q in (0.025, 0.975))
                table.append((subset, method, len(judge.credit), metric, value, *interval))
    schema = {"subset": pl.String, "method": pl.String, "loci": pl.Int64, "metric": pl.String}
    return pl.DataFrame(table, schema | dict.fromkeys(("value", "low", "high"), pl.Float64), orient="row").fill_nan(
        None
    )
