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
from l2g.model.competition import Assumptions
from l2g.model.design import columns_for, with_derived
from l2g.model.judging import REGIMES
from l2g.model.model_folder import FULL, file_name
from l2g.model.scorer import Model
from l2g.tables import WINDOW
from l2g.tables.categories import CATEGORIES, PARTIAL
from l2g.training.calibration import sharpness
from l2g.training.fitting import Fitted, Settings, fit
from l2g.training.folds import FOLDS, chromosome_folds, fold_of
from l2g.training.masking import with_masked_copies
from l2g.training.tuning import Protocol, Study, best_trials, search

MIN_LOCI = 20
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
    examples = with_derived(_with_columns_for(examples, names), names)
    return [name for name in names if examples[name].count()]


def _with_columns_for(examples: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    absent = [name for name in columns_for(names) if name not in examples.columns]
    return examples.with_columns(pl.lit(None, pl.Float32).alias(name) for name in absent)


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
    examples = _with_columns_for(examples, names)
    candidates = examples.filter(~pl.col("missed"))
    usable = _comparable(candidates) if protocol.reach.noncoding else candidates
    usable = usable.filter(pl.col("label").any().over("set"))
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
    models = progress(
        run_tasks(_fit, tasks, shared=study, scheduler=scheduler, threads=threads or cores()), "Models", len(tasks)
    )
    fitted = {(name, fold): result for (name, _, fold, _), result in zip(tasks, models, strict=True)}
    factors = [[1.0] * REGIMES] * FOLDS
    if protocol.recipe.objective == "locus":
        parts = list(enumerate(chosen))
        results = run_tasks(_calibrate, parts, shared=study, scheduler=scheduler, threads=threads or cores())
        factors = list(progress(results, "Calibration", FOLDS))

    manifest: dict[str, Any] = {
        "objective": protocol.recipe.objective,
        "models": kept,
        "gene_scores": [name for name in names if describe(name).needs == "gene_scores"],
        "folds": folds,
        "typical": [fitted[FULL, fold].typical for fold in range(FOLDS)],
        "reach": asdict(protocol.reach),
        "assumptions": asdict(Assumptions()),
        "curves": {name: [fitted[name, fold].curves for fold in range(FOLDS)] for name in kept},
        "sharpness": factors,
        "zero_if_unknown": [],
        "settings": asdict(protocol.recipe)
        | {"trials": protocol.trials, "metric": protocol.metric, "seed": seed, "by_fold": chosen},
        "sources": list(sources),
    }
    trees = {file_name(name, fold): each.trees for (name, fold), each in fitted.items() if name in kept and each.trees}
    model = Model(manifest, trees)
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


def _comparable(candidates: pl.DataFrame) -> pl.DataFrame:
    """The genes that a label could have named: protein-coding ones within 500 kb, or as far as it did name one.

    Most labels were chosen among those alone. Other genes would be false negatives, and teach a cliff at 500 kb.
    """
    coding = pl.col("gene_is_coding").fill_null(1) == 1 if "gene_is_coding" in candidates.columns else pl.lit(True)
    far_label = (pl.col("label") & (pl.col("distance") > WINDOW)).any().over("set")
    return candidates.filter(coding, (pl.col("distance") <= WINDOW) | far_label)


def _variants(study: Study, leave_out: bool) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The inputs of the models to keep, and of those that only measure what a category adds."""
    category = {name: describe(name).category for name in study.names}
    # Gene scores are evidence of their own, so they stay out of the partial scores.
    helpers = [name for name in study.names if category[name] == "helper" and describe(name).needs is None]
    kept, left_out = {FULL: list(study.names)}, {}
    for one in (each.name for each in CATEGORIES if each.name != "helper"):
        own = [name for name in study.names if category[name] == one]
        if own and one in PARTIAL and len(np.unique(study.fold[_has(study.examples, own).to_numpy()])) > 1:
            curved = [name for name in own if describe(name).knots]
            kept[one] = curved if study.protocol.recipe.objective == "locus" else own + helpers
        if leave_out and 0 < len(own) < len(study.names):
            left_out[f"without_{one}"] = [name for name in study.names if name not in own]
    return kept, left_out


def _has(examples: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    known = pl.any_horizontal(pl.col(*names).is_not_null())
    return with_derived(examples, names).select(known.any().over("set")).to_series()


def _fit(study: Study, task: tuple[str, list[str], int, Settings]) -> Fitted:
    model, names, fold, settings = task
    examples, recipe = study.training_set(fold), study.protocol.recipe
    if model in PARTIAL:
        examples = examples.filter(_has(examples, [name for name in names if describe(name).category == model]))
        if recipe.objective == "locus":  # every gene is scored by all the partial models, and curves are quick
            settings = {"trees": 0}
    return fit(examples, names, recipe, settings, study.seed)


def _calibrate(study: Study, task: tuple[int, Settings]) -> list[float]:
    """From the fold's own training set: each of its parts is scored by a model of the others."""
    fold, settings = task
    examples, recipe, random = study.training_set(fold), study.protocol.recipe, np.random.default_rng(study.seed)
    inner = study.fold[study.fold != fold]
    # A locus that was given wrong evidence on purpose says nothing of how far to trust real evidence.
    real = ~examples.select(pl.coalesce(pl.col("^decoy$"), pl.repeat(False, pl.len()))).to_series().to_numpy()
    return sharpness(
        (
            fit(examples.filter(inner != held), study.names, recipe, settings, study.seed).member(),
            with_masked_copies(examples.filter((inner == held) & real), study.names, recipe.masked_copies, random),
        )
        for held in np.unique(inner)
    )
