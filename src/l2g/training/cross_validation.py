"""Nested cross-validation. The five outer models together are the model that is kept."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.io.ledger import progress
from l2g.io.tasks import cores, run_tasks
from l2g.matrix.catalog import FEATURES, describe
from l2g.model.model_folder import FULL, file_name
from l2g.model.scorer import Model
from l2g.tables.categories import CATEGORIES, PARTIAL
from l2g.training.fitting import Fitted, Settings, fit
from l2g.training.folds import FOLDS, chromosome_folds, fold_of
from l2g.training.tuning import Protocol, Study, best_trials, search

MIN_LOCI = 20
PARTIAL_TREES = 30
"""One category needs few trees, and every gene is scored by five such models."""
INPUTS = [feature.name for feature in FEATURES if feature.shipped]
"""What the default protocol reads."""


@dataclass(frozen=True)
class Trained:
    model: Model
    examples: pl.DataFrame
    """With out-of-fold `score`, partial scores, and `without_CATEGORY` from models that lack one."""
    trials: pl.DataFrame
    importance: pl.DataFrame
    """feature, category, and its mean absolute contribution to the log-odds of positives."""


def supplied(examples: pl.DataFrame, names: Sequence[str]) -> list[str]:
    return [name for name in names if name in examples.columns and examples[name].count()]


def train_model(
    examples: pl.DataFrame,
    names: Sequence[str],
    protocol: Protocol,
    *,
    seed: int = 0,
    sources: Sequence[str] = (),
    folds: dict[str, int] | None = None,
    leave_out: bool = True,
    journal: Path | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
) -> Trained:
    """`examples` are as `fit` takes them, and may hold `missed` positives. `names` are the inputs to read."""
    candidates = examples.filter(~pl.col("missed"))
    usable = candidates.filter(pl.col("label").any().over("set"))
    if (loci := usable["set"].n_unique()) < MIN_LOCI:
        raise InputError(
            f"Only {loci} labelled loci have their gene among the candidates, and training needs {MIN_LOCI}. "
            "Add labels, and check that their genes and positions are in the build of the run."
        )
    folds = folds or chromosome_folds(usable)
    study = Study(usable, fold_of(usable, folds), list(names), protocol, seed)
    trials = search(study, journal=journal, scheduler=scheduler, threads=threads)
    chosen = [study.settings(trial) for trial in best_trials(trials)]
    kept, left_out = _variants(study, leave_out)
    tasks = [(name, own, fold, chosen[fold]) for name, own in (kept | left_out).items() for fold in range(FOLDS)]
    results = progress(
        run_tasks(_fit, tasks, shared=study, scheduler=scheduler, threads=threads or cores()), "Models", len(tasks)
    )
    fitted = {(name, fold): result for (name, _, fold, _), result in zip(tasks, results, strict=True)}

    manifest: dict[str, Any] = {
        "objective": protocol.recipe.objective,
        "models": kept,
        "gene_scores": [name for name in names if describe(name).needs == "gene_scores"],
        "folds": folds,
        "typical": [fitted[FULL, fold].typical for fold in range(FOLDS)],
        "settings": asdict(protocol.recipe)
        | {"trials": protocol.trials, "metric": protocol.metric, "seed": seed, "by_fold": chosen},
        "sources": list(sources),
    }
    model = Model(manifest, {file_name(name, k): fitted[name, k].trees for name in kept for k in range(FOLDS)})
    scored, fold = model.score(candidates), fold_of(candidates, folds)
    scores = scored.table
    for name in left_out:
        values = np.zeros(candidates.height)
        for k in np.unique(fold):
            values[fold == k] = fitted[name, int(k)].scores(candidates.filter(fold == k))
        scores = scores.with_columns(pl.Series(name, values))
    terms = scored.explain(candidates["label"].arg_true().to_numpy(), by_feature=True)
    importance = pl.DataFrame(
        [(name, describe(name).category, terms[name].abs().mean()) for name in names],
        ["feature", "category", "importance"],
        orient="row",
    )
    rows = pl.concat([candidates.hstack(scores), examples.filter("missed").with_columns(score=0.0)], how="diagonal")
    return Trained(model, rows.sort("set", maintain_order=True), trials, importance.sort("importance", descending=True))


def _variants(study: Study, leave_out: bool) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The inputs of the models to keep, and of those that only measure what a category adds."""
    category = {name: describe(name).category for name in study.names}
    # Gene scores are evidence of their own, so they stay out of the partial scores.
    helpers = [name for name in study.names if category[name] == "helper" and describe(name).needs is None]
    kept, left_out = {FULL: list(study.names)}, {}
    for one in (each.name for each in CATEGORIES if each.name != "helper"):
        own = [name for name in study.names if category[name] == one]
        if own and one in PARTIAL and len(np.unique(study.fold[_has(study.examples, own).to_numpy()])) > 1:
            kept[one] = own + helpers
        if leave_out and 0 < len(own) < len(study.names):
            left_out[f"without_{one}"] = [name for name in study.names if name not in own]
    return kept, left_out


def _has(examples: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    return examples.select(pl.any_horizontal(pl.col(*names).is_not_null()).any().over("set")).to_series()


def _fit(study: Study, task: tuple[str, list[str], int, Settings]) -> Fitted:
    model, names, fold, settings = task
    examples, recipe = study.training_set(fold), study.protocol.recipe
    if model in PARTIAL:
        examples = examples.filter(_has(examples, [name for name in names if describe(name).category == model]))
        if recipe.objective == "locus":
            settings = {
                **settings,
                "trees": PARTIAL_TREES,
                "eta": 0.2,
                "subsample": 1.0,
                "colsample_bytree": 1.0,
                "max_delta_step": 2,
            }
    return fit(examples, names, recipe, settings, study.seed)
