"""Fitting one set of trees.

Examples are a feature matrix grouped by `set`, with `chrom`, `gene_id`, `label`, the locus's `weight`,
and `interacts` for the negatives that training leaves out.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from l2g.matrix.catalog import NEEDS_HIDDEN, describe
from l2g.model.design import design, runs
from l2g.model.model_folder import tree_names
from l2g.model.scorer import judge, probability
from l2g.model.trees import predictor
from l2g.tables.categories import CATEGORIES

Settings = Mapping[str, Any]
"""XGBoost's parameters, and `trees`."""
SPARSE = ("qtl", "chromatin", "pathogenicity")
_STUMPS = {"max_depth": 1, "eta": 0.3, "lambda": 3.0, "min_child_weight": 0.3, "subsample": 1.0}


@dataclass(frozen=True)
class Recipe:
    objective: str = "locus"
    """ "locus": a softmax over each locus's genes. "logistic": each gene is a yes or no of its own."""
    monotone: bool = True
    gene_weights: bool = True
    masked_copies: int = 2
    """Further copies of each locus, with some kinds of evidence hidden."""
    evidence_stumps: int = 20
    """Final one-split trees on SPARSE evidence. Few genes have any, so greedy trees pass it over."""


@dataclass(frozen=True)
class Fitted:
    trees: bytes
    names: list[str]
    typical: dict[str, float]
    objective: str

    def scores(self, examples: pl.DataFrame) -> np.ndarray:
        typical = np.array([self.typical[name] for name in self.names], np.float32)
        inputs, sets = design(examples, self.names), examples["set"].to_numpy()
        return probability(judge(predictor(self.trees), inputs, sets, typical, self.objective).log_odds)


def typical_values(examples: pl.DataFrame, names: Sequence[str]) -> dict[str, float]:
    """The median candidate: far from the lead, with no finding in any evidence."""
    return examples.select(pl.col(name).quantile(0.5, "lower").fill_null(0.0) for name in names).row(0, named=True)


def fit(examples: pl.DataFrame, names: Sequence[str], recipe: Recipe, settings: Settings, seed: int) -> Fitted:
    import xgboost

    typical = typical_values(examples, names)
    examples = examples.filter(~pl.col("interacts"))
    random = np.random.default_rng(seed)
    inputs, rows, locus = _with_masked_copies(examples, names, recipe.masked_copies, random)
    labels = examples["label"].to_numpy()[rows].astype(np.float32)
    weights = (examples["weight"].to_numpy()[rows] if recipe.gene_weights else 1.0) / np.bincount(rows)[rows]
    parameters = {key: value for key, value in settings.items() if key != "trees"}
    # One thread: sums over threads are not reproducible, and searches run in parallel across trials.
    parameters |= {"seed": seed, "nthread": 1, "tree_method": "hist", "disable_default_eval_metric": True}
    if recipe.monotone:
        parameters["monotone_constraints"] = tuple(describe(name).direction for name in names)
    data = xgboost.DMatrix(np.ascontiguousarray(inputs.T), nthread=1)
    gradients = None
    if recipe.objective == "locus":
        parameters["base_score"], gradients = 0.0, _softmax_gradients(labels, weights, locus)
    else:
        parameters |= {"base_score": 0.5, "objective": "binary:logistic"}
        data.set_info(label=labels, weight=weights)
    booster = xgboost.train(parameters, data, settings["trees"], obj=gradients)
    sparse = [describe(name).category in SPARSE for name in names]
    if recipe.evidence_stumps and any(sparse) and not all(sparse):
        # A column with a weight of 0 is never drawn, so these trees see the sparse evidence alone.
        data.set_info(feature_weights=np.array(sparse, np.float32))
        # XGBoost rounds its share of the columns down, so the extra half makes it draw every sparse one.
        parameters |= {**_STUMPS, "colsample_bytree": (sum(sparse) + 0.5) / len(names)}
        booster = xgboost.train(parameters, data, recipe.evidence_stumps, obj=gradients, xgb_model=booster)
    # Named only now, since XGBoost would compare the names again in every round.
    booster.feature_names = tree_names(list(names))
    trees = bytes(booster.save_raw("json"))
    if recipe.monotone:
        trees = _spread_thresholds(trees, inputs, random)
    return Fitted(trees, list(names), typical, recipe.objective)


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


def _with_masked_copies(
    examples: pl.DataFrame, names: Sequence[str], copies: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inputs, with each one's row of `examples` and its locus. A copy that would hide nothing is left out."""
    inputs = design(examples, names)
    starts, locus = runs(examples["set"].to_numpy())
    features = [describe(name) for name in names]
    supplied = np.logical_or.reduceat(~np.isnan(inputs), starts, axis=1)
    blocks, rows, loci = [inputs], [np.arange(len(locus))], [locus]
    for copy in range(1, copies + 1):
        chances = {category.name: category.hidden for category in CATEGORIES if category.hidden} | NEEDS_HIDDEN
        drawn = {group: random.random(len(starts)) < chance for group, chance in chances.items()}
        never = np.zeros(len(starts), bool)
        hidden = np.array([drawn.get(f.category, never) | drawn.get(f.needs or "", never) for f in features])
        kept = np.flatnonzero(((hidden & supplied).any(axis=0) & (~hidden & supplied).any(axis=0))[locus])
        blocks.append(np.where(hidden[:, locus[kept]], np.float32(np.nan), inputs[:, kept]))
        rows.append(kept)
        loci.append(locus[kept] + copy * len(starts))
    return np.hstack(blocks), np.concatenate(rows), np.concatenate(loci)


def _softmax_gradients(labels: np.ndarray, weights: np.ndarray, sets: np.ndarray) -> Callable[..., Any]:
    """Of the conditional logit: each positive is one draw from its locus's genes."""
    starts, locus = runs(sets)
    sizes = np.diff(starts, append=len(locus))
    target = (labels * weights).astype(np.float32)
    draws = np.repeat(np.add.reduceat(target, starts), sizes)

    def gradients(margin: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        odds = np.exp(np.clip(margin, -40, 40))
        share = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
        return draws * share - target, draws * share * (1 - share) + 1e-9

    return gradients
