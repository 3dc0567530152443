"""A search of three trials against scikit-learn's RandomizedSearchCV with the 2021 ranges, on the 445 gold standards.

Usage: python benchmarks/search.py [PEER_TRIALS]

Both get the same rows, features, outer folds and cores, and each is timed from the matrix to held-out
scores. The peer has scikit-learn's default of 10 trials; the paper's 1,000 take a hundred times longer.
The objectives differ (a softmax over each locus against a binary logistic), so the gap in accuracy is theirs and
not the search's.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "scripts"))

import labelled_sets as public
import numpy as np
import polars as pl
from harness import DATA
from joblib import parallel_config
from scipy import stats
from sklearn.model_selection import RandomizedSearchCV, StratifiedKFold
from xgboost import XGBClassifier

from l2g.io.ledger import Ledger
from l2g.io.tasks import cores, run_tasks
from l2g.model.design import design, with_derived
from l2g.training.cross_validation import INPUTS, supplied
from l2g.training.fitting import fit
from l2g.training.folds import FOLDS, chromosome_folds, fold_of
from l2g.training.labelling import Tally, embedded_interactions, gene_weight, mark_interactions
from l2g.training.metrics import Judge
from l2g.training.tuning import PROTOCOLS, Study, best_trials, search

RANGES = {
    "n_estimators": stats.randint(100, 1001),
    "max_depth": stats.randint(10, 51),
    "learning_rate": stats.expon(scale=0.01),
    "min_child_weight": stats.uniform(0, 10),
    "gamma": stats.expon(scale=0.1),
    **{name: stats.uniform(0.4, 0.6) for name in ("subsample", "colsample_bytree", "colsample_bylevel")},
    "reg_lambda": stats.uniform(0, 100),
}


def ours(study: Study) -> np.ndarray:
    def held_out(study: Study, task: tuple[int, int]) -> np.ndarray:
        k, trial = task
        fitted = fit(study.training_set(k), study.names, study.protocol.recipe, study.settings(trial), study.seed)
        return fitted.scores(study.examples.filter(study.fold == k))

    scores, tasks = np.zeros(study.examples.height), enumerate(best_trials(search(study)))
    for k, values in enumerate(run_tasks(held_out, tasks, shared=study, threads=cores())):
        scores[study.fold == k] = values
    return scores


def peer(study: Study) -> np.ndarray:
    trials, scores = int(sys.argv[1]) if len(sys.argv) > 1 else 10, np.zeros(study.examples.height)
    for k in range(FOLDS):
        rows = study.training_set(k).filter(~pl.col("interacts"))
        inner, trees = StratifiedKFold(FOLDS, shuffle=True, random_state=0), XGBClassifier(max_delta_step=1, n_jobs=1)
        found = RandomizedSearchCV(trees, RANGES, n_iter=trials, scoring="balanced_accuracy", cv=inner, random_state=0)
        with parallel_config("threading", n_jobs=cores()):
            found.fit(design(rows, study.names).T, rows["label"].to_numpy())
        scores[study.fold == k] = found.predict_proba(design(study.examples.filter(study.fold == k), study.names).T)[
            :, 1
        ]
    return scores


def main() -> None:
    rows = public.examples(public.five_sets(DATA)["gold"], **public.evidence(DATA))
    rows = with_derived(
        rows.filter(pl.col("distance") <= 500_000, gene_is_coding=1).filter(pl.col("label").any().over("set"))
    )
    rows = mark_interactions(rows, embedded_interactions(), Tally(Ledger())).with_columns(weight=gene_weight(rows))
    study = Study(
        rows, fold_of(rows, chromosome_folds(rows)), supplied(rows, INPUTS), replace(PROTOCOLS["default"], trials=3), 0
    )
    seconds = []
    for name, method in (("l2g", ours), ("RandomizedSearchCV", peer)):
        started, used = time.perf_counter(), time.process_time()
        scores = method(study)
        seconds.append(time.perf_counter() - started)
        precision = Judge(rows.with_columns(score=scores), pl.col("score")).metrics()["average_precision"]
        print(
            f"{name}: held-out AP {precision:.3f}, {seconds[-1]:.1f} s ({time.process_time() - used:.1f} s of CPU)",
            flush=True,
        )
    print(f"{seconds[1] / seconds[0]:.1f} times faster")


if __name__ == "__main__":
    main()
