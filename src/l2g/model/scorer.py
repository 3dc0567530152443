"""Scores, partial scores and the contributions that add up to them."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.genes import DATA
from l2g.genome.intervals import Ints
from l2g.matrix.catalog import describe
from l2g.model.design import columns_for, design, runs, with_derived
from l2g.model.model_folder import FULL, file_name, read_folder
from l2g.model.trees import Predictor, predictor
from l2g.tables import CHROMOSOMES
from l2g.tables.categories import IN_TURN, PARTIAL, TERM_COLUMNS

SHIPPED = DATA / "model"
ELSEWHERE = 1.0
"""The weight of "none of these genes", in typical candidates. Labelled loci are chosen for having a
causal gene nearby, so this cannot be learned from them; without it a lone distant gene would score 1."""
TYPICAL_RIVALS = 15
LIMIT = 20.0
"""Of the log-odds, so that a score is never rounded to 0 or 1."""


@dataclass(frozen=True)
class Judged:
    """One model's view of some whole loci."""

    log_odds: np.ndarray
    margin: np.ndarray
    """The summed leaves of each row."""
    origin: np.ndarray
    """The same for a typical candidate with the locus's kinds of evidence."""
    supplied: np.ndarray
    """By input and row: whether any gene of the locus has a value."""


def judge(predict: Predictor, inputs: np.ndarray, sets: np.ndarray, typical: np.ndarray, objective: str) -> Judged:
    starts, locus = runs(sets)
    supplied = np.logical_or.reduceat(~np.isnan(inputs), starts, axis=1)
    margin = predict(inputs)
    origin = predict(np.where(supplied, typical[:, None], np.float32(np.nan)))[locus]
    log_odds = margin
    if objective == "locus":
        weight = np.exp(np.clip(margin - origin, -LIMIT, LIMIT))
        log_odds = np.log(weight / (ELSEWHERE + (np.bincount(locus, weight)[locus] - weight)))
    return Judged(np.clip(log_odds, -LIMIT, LIMIT), margin, origin, supplied[:, locus])


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))


@dataclass(frozen=True, eq=False)
class Model:
    """A set of trees for each fold. A chromosome is scored by the fold that was trained without it."""

    manifest: dict[str, Any]
    trees: dict[str, bytes]
    folder: Path | None = None
    _predictors: dict[str, Predictor] = field(default_factory=dict, repr=False)

    @classmethod
    def load(cls, folder: str | Path | None = None) -> "Model":
        """The model in a folder made by `l2g train`, or the shipped one."""
        path = SHIPPED if folder is None else Path(folder)
        return cls(*read_folder(path), path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.manifest, self.trees, self.folder)

    @property
    def inputs(self) -> list[str]:
        return self.manifest["models"][FULL]

    @property
    def features(self) -> list[str]:
        """The columns of the matrix that it reads."""
        return columns_for(self.inputs)

    @property
    def gene_scores(self) -> list[str]:
        """Those among them that come from `--gene-scores`."""
        return self.manifest["gene_scores"]

    @property
    def description(self) -> dict[str, Any]:
        return {
            "name": "shipped" if self.folder == SHIPPED else str(self.folder),
            "id": hashlib.sha256("".join(self.manifest["files"].values()).encode()).hexdigest()[:16],
            **{key: self.manifest.get(key) for key in ("format", "version", "objective", "sources")},
            "features": self.features,
        }

    def score(self, matrix: pl.DataFrame) -> "Prediction":
        """Score whole loci: rows grouped by `set`, with `chrom` and the features."""
        matrix = with_derived(matrix)
        if absent := [name for name in self.inputs if name not in matrix.columns]:
            wanted = [name for name in absent if name in self.gene_scores]
            remedy = "Give them with --gene-scores, as in training." if wanted else "Use the feature set 'all'."
            raise InputError(f"The model reads {', '.join(wanted or absent)}, which this run lacks. {remedy}")
        inputs, sets = design(matrix, self.inputs), matrix["set"].to_numpy()
        folds = np.array([self.manifest["folds"][chrom] for chrom in CHROMOSOMES])
        fold = folds[matrix["chrom"].to_physical().to_numpy()]
        log_odds = {model: np.full(matrix.height, np.nan) for model in (FULL, *PARTIAL)}
        margin, origin = np.zeros((2, matrix.height))
        supplied = np.zeros(inputs.shape, bool)
        for k, rows in _by_fold(fold):
            block, typical = inputs.take(rows, axis=1), self.typical(k)
            full = judge(self.predictor(FULL, k), block, sets[rows], typical, self.manifest["objective"])
            log_odds[FULL][rows], margin[rows], origin[rows] = full.log_odds, full.margin, full.origin
            supplied[:, rows] = full.supplied
            for category in (category for category in PARTIAL if category in self.manifest["models"]):
                own = [self.inputs.index(name) for name in self.manifest["models"][category]]
                has = full.supplied[[i for i in own if describe(self.inputs[i]).category == category]].any(axis=0)
                if has.any():
                    part = block[own] if has.all() else block[own].compress(has, axis=1)
                    predict, objective = self.predictor(category, k), self.manifest["objective"]
                    log_odds[category][rows[has]] = judge(
                        predict, part, sets[rows[has]], typical[own], objective
                    ).log_odds
        scores = {"score" if name == FULL else f"score_{name}": probability(x) for name, x in log_odds.items()}
        judged = Judged(log_odds[FULL], margin, origin, supplied)
        return Prediction(pl.DataFrame(scores, nan_to_null=True), self, inputs, fold, judged)

    def typical(self, fold: int) -> np.ndarray:
        return np.array([self.manifest["typical"][fold][name] for name in self.inputs], np.float32)

    def predictor(self, model: str, fold: int) -> Predictor:
        name = file_name(model, fold)
        if name not in self._predictors:
            self._predictors[name] = predictor(self.trees[name])
        return self._predictors[name]


@dataclass(frozen=True, eq=False)
class Prediction:
    table: pl.DataFrame
    """`score`, and a partial score for each category, which is null where its evidence is."""
    model: Model
    inputs: np.ndarray
    fold: Ints
    judged: Judged

    def explain(self, rows: np.ndarray, *, by_feature: bool = False) -> pl.DataFrame:
        """Columns that add up to the log-odds of some rows' scores.

        Start from a typical candidate, and give it this gene's values one category at a time, each in its turn.
        A category's contribution is how far that moves the trees' sum. `base` is the log-odds of a typical
        candidate at a typical locus, and `competition` is what this locus's other genes make of that.
        With `by_feature`, each category is split further into its features.
        """
        rows, model, judged = np.asarray(rows, dtype=np.int64), self.model, self.judged
        category = [describe(name).category for name in model.inputs]
        steps = {each.column: [i for i, own in enumerate(category) if own == each.name] for each in IN_TURN}
        if by_feature:
            steps = {model.inputs[i]: [i] for step in steps.values() for i in step}
        terms = {name: np.zeros(len(rows)) for name in steps}
        for k, at in _by_fold(self.fold[rows]):
            actual, so_far = self.inputs.take(rows[at], axis=1), judged.origin[rows[at]]
            state = np.where(judged.supplied[:, rows[at]], model.typical(k)[:, None], np.float32(np.nan))
            for name, step in steps.items():
                same = (state[step] == actual[step]) | (np.isnan(state[step]) & np.isnan(actual[step]))
                moved = np.flatnonzero(~same.all(axis=0))
                state[step] = actual[step]
                now = model.predictor(FULL, k)(state.take(moved, axis=1))
                terms[name][at[moved]] = now - so_far[moved]
                so_far[moved] = now
        base = judged.origin[rows]
        if model.manifest["objective"] == "locus":
            base = np.full(len(rows), -math.log(ELSEWHERE + TYPICAL_RIVALS))
        competition = judged.log_odds[rows] - base - (judged.margin[rows] - judged.origin[rows])
        table = pl.DataFrame({"base": base, **terms, "competition": competition})
        return table if by_feature else table.select(TERM_COLUMNS)


def _by_fold(fold: Ints) -> Iterator[tuple[int, Ints]]:
    for k in np.flatnonzero(np.bincount(fold)):
        yield int(k), np.flatnonzero(fold == k)
