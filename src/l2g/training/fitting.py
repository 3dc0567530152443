"""Fitting one model of one fold.

Examples are a feature matrix grouped by `set`, with `chrom`, `gene_id`, `label`, the locus's `weight`,
and `interacts` for the negatives that training leaves out.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from l2g.matrix.catalog import describe
from l2g.model.competition import STANDING, Standing
from l2g.model.curves import Curve, summed_curves
from l2g.model.design import design, with_derived
from l2g.model.judging import Member, probability
from l2g.model.model_folder import tree_names
from l2g.model.trees import no_trees, predictor
from l2g.tables.grouping import Runs
from l2g.training.curve_fitting import Draws, fit_curves
from l2g.training.masking import with_masked_copies

Settings = Mapping[str, Any]
"""XGBoost's parameters, and `trees`."""


@dataclass(frozen=True)
class Recipe:
    objective: str = "locus"
    """ "locus": curves, then trees, under a softmax over each locus's genes, calibrated on inner folds.
    "logistic": trees alone, with each gene a yes or no of its own."""
    monotone: bool = True
    gene_weights: bool = True
    masked_copies: int = 2
    """Further copies of each locus, with some kinds of evidence hidden."""
    doubted: tuple[str, ...] = ("chromatin",)
    """Categories that get no weight unless the labels clearly support it."""


@dataclass(frozen=True)
class Fitted:
    trees: bytes | None
    curves: dict[str, Curve]
    names: list[str]
    typical: dict[str, float]
    objective: str

    def member(self) -> Member:
        typical = np.array([self.typical[name] for name in self.names], np.float32)
        return Member(
            predictor(self.trees) if self.trees else no_trees, self.curves, self.names, typical, self.objective
        )

    def scores(self, examples: pl.DataFrame) -> np.ndarray:
        examples = with_derived(examples, [*self.names, *STANDING])
        inputs, sets = design(examples, self.names), examples["set"].to_numpy()
        return probability(self.member().judge(inputs, sets, Standing.of(examples)).log_odds)


def typical_values(examples: pl.DataFrame, names: Sequence[str]) -> dict[str, float]:
    """The median candidate: far from the lead, with no finding in any evidence."""
    medians = (pl.col(name).quantile(0.5, "lower").fill_null(0.0) for name in names)
    return with_derived(examples, names).select(medians).row(0, named=True)


def fit(examples: pl.DataFrame, names: Sequence[str], recipe: Recipe, settings: Settings, seed: int) -> Fitted:
    typical, random = typical_values(examples, names), np.random.default_rng(seed)
    examples = examples.filter(~pl.col("interacts"))
    rows = with_masked_copies(
        examples if recipe.gene_weights else examples.with_columns(weight=1.0), names, recipe.masked_copies, random
    )
    inputs, features = design(rows, names), [describe(name) for name in names]
    curves, trees = {}, None
    if recipe.objective == "locus":
        draws = Draws(rows["set"].to_numpy(), (rows["label"] * rows["weight"]).to_numpy())
        curves = fit_curves(inputs, features, draws, recipe.doubted)
    if settings["trees"]:
        start = summed_curves(curves, names, inputs)
        if recipe.objective == "locus":
            # A tree cannot split on a constant, so this keeps from them what only a curve may read.
            inputs[[bool(feature.knots) and not feature.trees for feature in features]] = 0
        trees = _grow(inputs, rows, start, names, recipe, {**settings, "seed": seed})
        if recipe.monotone:
            trees = _spread_thresholds(trees, inputs, random)
    return Fitted(trees, curves, list(names), typical, recipe.objective)


def _grow(
    inputs: np.ndarray, rows: pl.DataFrame, start: np.ndarray, names: Sequence[str], recipe: Recipe, settings: Settings
) -> bytes:
    """Trees that add to the margin `start`, as XGBoost's JSON."""
    import xgboost

    labels, weights = rows["label"].to_numpy().astype(np.float32), rows["weight"].to_numpy()
    parameters = {key: value for key, value in settings.items() if key != "trees"}
    # One thread: sums over threads are not reproducible, and searches run in parallel across trials.
    parameters |= {"nthread": 1, "tree_method": "hist", "disable_default_eval_metric": True}
    if recipe.monotone:
        parameters["monotone_constraints"] = tuple(describe(name).direction for name in names)
    data = xgboost.DMatrix(np.ascontiguousarray(inputs.T), nthread=1)
    gradients = None
    if recipe.objective == "locus":
        parameters["base_score"], gradients = 0.0, _softmax_gradients(labels, weights, rows["set"].to_numpy())
        data.set_base_margin(start)
    else:
        parameters |= {"base_score": 0.5, "objective": "binary:logistic"}
        data.set_info(label=labels, weight=weights)
    booster = xgboost.train(parameters, data, settings["trees"], obj=gradients)
    # Named only now, since XGBoost would compare the names again in every round.
    booster.feature_names = tree_names(list(names))
    return bytes(booster.save_raw("json"))


def _spread_thresholds(trees: bytes, inputs: np.ndarray, random: np.random.Generator) -> bytes:
    """Move each split to a random place in the gap between the training values on its two sides.

    XGBoost splits at the upper value. Bare lead variants give values such as 0.5 and 1 exactly, so a
    credible set's 0.49 would count as nothing. Spread over many trees, the step becomes a slope.
    """
    model, seen = json.loads(trees), [np.unique(values[~np.isnan(values)]) for values in inputs]
    for tree in model["learner"]["gradient_booster"]["model"]["trees"]:
        for node, (child, feature) in enumerate(zip(tree["left_children"], tree["split_indices"], strict=True)):
            values, threshold = seen[feature], np.float32(tree["split_conditions"][node])
            if child >= 0 and 0 < (above := values.searchsorted(threshold)) < len(values):
                moved = np.float32(random.uniform(values[above - 1], values[above]))
                tree["split_conditions"][node] = float(str(moved if moved > values[above - 1] else threshold))
    return json.dumps(model, separators=(",", ":")).encode()


def _softmax_gradients(labels: np.ndarray, weights: np.ndarray, sets: np.ndarray) -> Callable[..., Any]:
    """Of the conditional logit: each positive is one draw from its locus's genes."""
    loci = Runs.of(sets)
    target = (labels * weights).astype(np.float32)
    draws = loci.spread(loci.sum(target))

    def gradients(margin: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        odds = np.exp(np.clip(margin, -40, 40))
        share = odds / loci.spread(loci.sum(odds))
        return draws * share - target, draws * share * (1 - share) + 1e-9

    return gradients
