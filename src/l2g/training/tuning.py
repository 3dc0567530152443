"""The random search for settings, inside each outer fold's training set."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from l2g.io.ledger import log, progress
from l2g.io.tasks import cores, run_tasks
from l2g.matrix.candidates import PAPER_REACH, WIDE_REACH, Reach
from l2g.model.design import columns_for, design
from l2g.training.fitting import Recipe, Settings, fit
from l2g.training.folds import FOLDS, inner_folds
from l2g.training.metrics import Ranking

FIRST: Settings = {
    "trees": 30,
    "max_depth": 3,
    "eta": 0.1,
    "min_child_weight": 5.0,
    "lambda": 10.0,
    "subsample": 0.6,
    "colsample_bytree": 0.6,
    "max_bin": 64,
}
"""Those of the shipped recipe, and the first trial of a search."""


def _default_ranges(random: np.random.Generator, trial: int) -> Settings:
    if trial == 0:
        return FIRST
    return {
        **FIRST,
        "trees": int(random.integers(10, 91)),
        "max_depth": int(random.integers(1, 4)),
        "eta": round(random.uniform(0.08, 0.22), 4),
        "min_child_weight": round(random.uniform(0.5, 5), 2),
        "lambda": round(float(np.exp(random.uniform(1, 3.5))), 2),
    }


def _ranges_2021(random: np.random.Generator, trial: int) -> Settings:
    return {
        "trees": int(random.integers(100, 1001)),
        "max_depth": int(random.integers(10, 51)),
        "eta": random.exponential(0.01),
        "min_child_weight": random.uniform(0, 10),
        "gamma": random.exponential(0.1),
        **{name: random.uniform(0.4, 1) for name in ("subsample", "colsample_bytree", "colsample_bylevel")},
        "lambda": random.uniform(0, 100),
        "max_delta_step": 1,
    }


@dataclass(frozen=True)
class Protocol:
    recipe: Recipe
    draw: Callable[[np.random.Generator, int], Settings]
    trials: int
    metric: str
    inner_by_chromosome: bool
    reach: Reach


PROTOCOLS = {
    "default": Protocol(Recipe(), _default_ranges, 1, "log-loss", True, WIDE_REACH),
    "2021": Protocol(
        Recipe("logistic", monotone=False, gene_weights=False, masked_copies=0),
        _ranges_2021,
        1000,
        "balanced-accuracy",
        False,
        PAPER_REACH,
    ),
}


def _log_likelihood(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    return float(np.average(np.log(np.where(labels, scores, 1 - scores)), weights=weights))


def _balanced_accuracy(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    right = (scores >= 0.5) == labels
    return float(np.mean([np.average(right[side], weights=weights[side]) for side in (labels, ~labels) if side.any()]))


METRICS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], float]] = {
    # Larger is better.
    "log-loss": _log_likelihood,
    "average-precision": lambda scores, labels, weights: Ranking(scores, labels).average_precision(weights),
    "balanced-accuracy": _balanced_accuracy,
}


@dataclass(frozen=True)
class Study:
    """What every task of a training run shares."""

    examples: pl.DataFrame
    fold: np.ndarray
    names: Sequence[str]
    protocol: Protocol
    seed: int

    def training_set(self, fold: int) -> pl.DataFrame:
        """The only way to labels while fitting or tuning: the outer fold's are not in it."""
        return self.examples.filter(self.fold != fold)

    def settings(self, trial: int) -> Settings:
        return self.protocol.draw(np.random.default_rng([self.seed, trial]), trial)


def search(
    study: Study, *, journal: Path | None = None, scheduler: str | None = None, threads: int | None = None
) -> pl.DataFrame:
    """fold, trial, its mean inner `merit`, and its settings.

    Each result is added to `journal` as it arrives, and those already there for the same work are reused.
    """
    tasks = [(fold, trial) for trial in range(study.protocol.trials) for fold in range(FOLDS)]
    done: dict[tuple[int, int], float | None] = dict.fromkeys(tasks) if study.protocol.trials == 1 else {}
    key = _fingerprint(study)
    if journal and journal.exists() and not done:
        done = _resume(journal, key)
        if done:
            log.info(f"Resuming the search: {len(done.keys() & set(tasks)):,} of {len(tasks):,} parts are done.")
    left = [task for task in tasks if task not in done]
    results = run_tasks(_try, left, shared=study, scheduler=scheduler, threads=threads or cores()) if left else iter(())
    for task, merit in zip(left, progress(results, "Search, parts done", len(left)), strict=True):
        done[task] = merit
        if journal:
            with journal.open("a") as stream:
                # The line end comes first, so that a line cut short by a kill spoils no other.
                stream.write("\n" + json.dumps([key, *task, merit]))
    rows = [
        {"fold": fold, "trial": trial, "merit": done[fold, trial], **study.settings(trial)} for fold, trial in tasks
    ]
    return pl.DataFrame(rows).cast({"merit": pl.Float64})


def best_trials(trials: pl.DataFrame) -> list[int]:
    ranked = trials.sort("fold", -pl.col("merit"), "trial", nulls_last=True)
    return ranked.unique("fold", keep="first", maintain_order=True)["trial"].to_list()


def _try(study: Study, task: tuple[int, int]) -> float:
    fold, trial = task
    examples, protocol = study.training_set(fold), study.protocol
    inner = inner_folds(examples, study.seed, by_chromosome=protocol.inner_by_chromosome)
    # Masked copies cost time, and say nothing about the settings.
    recipe, merits = replace(protocol.recipe, masked_copies=0), []
    for k in np.unique(inner):
        fitted = fit(examples.filter(inner != k), study.names, recipe, study.settings(trial), study.seed)
        held = examples.filter(inner == k)
        weights = held["weight"].to_numpy() if recipe.gene_weights else np.ones(held.height)
        merits.append(METRICS[protocol.metric](fitted.scores(held), held["label"].to_numpy(), weights))
    return float(np.mean(merits))


def _fingerprint(study: Study) -> str:
    import xgboost

    protocol = study.protocol
    digest = hashlib.sha256(repr((protocol.recipe, protocol.metric, study.settings(1), study.seed)).encode())
    digest.update(repr((list(study.names), xgboost.__version__)).encode())
    for array in (
        design(study.examples, [*columns_for(study.names), "set", "label", "weight", "interacts"]),
        study.fold,
    ):
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]


def _resume(journal: Path, key: str) -> dict[tuple[int, int], float | None]:
    done = {}
    for line in journal.read_text(errors="replace").splitlines():
        with suppress(ValueError, TypeError):
            own, fold, trial, merit = json.loads(line)
            if own == key:
                done[fold, trial] = merit
    return done
