"""Scores, partial scores and the contributions that add up to them."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.genes import DATA
from l2g.matrix.candidates import Reach
from l2g.matrix.catalog import describe
from l2g.model.competition import STANDING, Assumptions, Standing
from l2g.model.design import columns_for, design, with_derived
from l2g.model.judging import AS_FITTED, REGIMES, Judged, Member, probability
from l2g.model.model_folder import FULL, file_name, read_folder
from l2g.model.trees import no_trees, predictor
from l2g.tables import CHROMOSOMES
from l2g.tables.categories import IN_TURN, OF_THE_STUDY, PARTIAL, TERM_COLUMNS
from l2g.tables.grouping import Ints, places_of

SHIPPED = DATA / "model"
TYPICAL_RIVALS = 15


@dataclass(frozen=True, eq=False)
class Model:
    """Curves and trees for each fold. A chromosome is scored by the fold that was trained without it."""

    manifest: dict[str, Any]
    trees: dict[str, bytes]
    folder: Path | None = None
    _members: dict[tuple[str, int], Member] = field(default_factory=dict, repr=False)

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

    @cached_property
    def reach(self) -> Reach:
        return Reach(**self.manifest["reach"])

    @property
    def features(self) -> list[str]:
        """The columns of the matrix that it reads."""
        return columns_for([*self.inputs, *(STANDING if self.reach.noncoding else ())])

    @property
    def reads_links(self) -> bool:
        """Its training may have found that they add nothing."""
        links = [name for name in self.inputs if describe(name).category == "chromatin"]
        folds = self.manifest["curves"][FULL]
        return any(name not in curves or any(curves[name]["values"]) for name in links for curves in folds)

    @property
    def gene_scores(self) -> list[str]:
        """Those among them that come from `--gene-scores`."""
        return self.manifest["gene_scores"]

    @property
    def description(self) -> dict[str, Any]:
        return {
            "name": "shipped" if self.folder == SHIPPED else str(self.folder),
            "id": hashlib.sha256(
                "".join([*self.manifest["files"].values(), self.manifest.get("checksum", "")]).encode()
            ).hexdigest()[:16],
            **{
                key: self.manifest.get(key)
                for key in ("format", "version", "objective", "sources", "reach", "assumptions")
            },
            "features": self.features,
        }

    def member(self, model: str, fold: int) -> Member:
        if (model, fold) not in self._members:
            manifest, names = self.manifest, self.manifest["models"][model]
            trees = self.trees.get(file_name(model, fold))
            self._members[model, fold] = Member(
                predictor(trees) if trees else no_trees,
                manifest["curves"][model][fold],
                names,
                np.array([manifest["typical"][fold][name] for name in names], np.float32),
                manifest["objective"],
                Assumptions(**manifest["assumptions"]),
                manifest["sharpness"][fold] if model == FULL else (1.0,) * REGIMES,
            )
        return self._members[model, fold]

    def score(self, matrix: pl.DataFrame) -> "Prediction":
        """Score whole loci: rows grouped by `set`, with `chrom` and the features."""
        matrix = with_derived(matrix, [*self.inputs, *STANDING])
        if absent := [name for name in self.inputs if name not in matrix.columns]:
            wanted = [name for name in absent if name in self.gene_scores]
            remedy = "Give them with --gene-scores, as in training." if wanted else "Use the feature set 'all'."
            raise InputError(f"The model reads {', '.join(wanted or absent)}, which this run lacks. {remedy}")
        matrix = matrix.with_columns(pl.col(self.manifest["zero_if_unknown"]).fill_null(0))
        inputs, sets = design(matrix, self.inputs), matrix["set"].to_numpy()
        standing = Standing.of(matrix) if self.reach.noncoding else None
        folds = np.array([self.manifest["folds"][chrom] for chrom in CHROMOSOMES])
        parts = []
        for fold, rows in places_of(folds[matrix["chrom"].to_physical().to_numpy()]).items():
            block = inputs if len(rows) == matrix.height else inputs.take(rows, axis=1)
            own = standing and standing.take(rows)
            parts.append(
                _Fold(fold, rows, block, sets[rows], own, self.member(FULL, fold).judge(block, sets[rows], own))
            )
        return Prediction(self, matrix.height, parts)


@dataclass(frozen=True)
class _Fold:
    """The rows that one fold scores."""

    number: int
    rows: Ints
    inputs: np.ndarray
    sets: np.ndarray
    standing: Standing | None
    judged: Judged

    def again(self, member: Member, inputs: np.ndarray, loci: np.ndarray) -> tuple[Ints, np.ndarray]:
        """The rows of some loci, and their log-odds by another model or from other inputs."""
        if loci.all():
            return self.rows, member.judge(inputs, self.sets, self.standing).log_odds
        at = np.flatnonzero(self.judged.loci.spread(loci))
        standing = self.standing and self.standing.take(at)
        return self.rows[at], member.judge(inputs.take(at, axis=1), self.sets[at], standing).log_odds


@dataclass(frozen=True, eq=False)
class Prediction:
    model: Model
    height: int
    folds: list[_Fold]

    @cached_property
    def scores(self) -> np.ndarray:
        log_odds = np.empty(self.height)
        for fold in self.folds:
            log_odds[fold.rows] = fold.judged.log_odds
        return probability(log_odds)

    @property
    def table(self) -> pl.DataFrame:
        """`score`, and a partial score for each category, which is null where its evidence is."""
        partial = {f"score_{category}": self._partial(category) for category in PARTIAL}
        return pl.DataFrame({"score": self.scores, **partial}, nan_to_null=True)

    def _partial(self, category: str) -> np.ndarray:
        model, scores = self.model, np.full(self.height, np.nan)
        for fold in self.folds if category in model.manifest["models"] else ():
            member = model.member(category, fold.number)
            own = np.array([model.inputs.index(name) for name in member.names])
            has = fold.judged.supplied[own[member.categories == category]].any(axis=0)
            if has.any():
                rows, log_odds = fold.again(member, fold.inputs[own], has)
                scores[rows] = probability(log_odds)
        return scores

    def local_scores(self) -> np.ndarray:
        """The scores without what the trait and the study's other loci say."""
        scores = self.scores.copy()
        for fold in self.folds:
            member = self.model.member(FULL, fold.number)
            hidden = np.isin(member.categories, OF_THE_STUDY)
            changed = np.logical_or.reduce(fold.judged.supplied[hidden])
            if changed.any():
                inputs = fold.inputs.copy()
                inputs[hidden] = np.nan
                rows, log_odds = fold.again(member, inputs, changed)
                scores[rows] = probability(log_odds)
        return scores

    def explain(self, rows: np.ndarray, *, by_feature: bool = False) -> pl.DataFrame:
        """Columns that add up to the log-odds of some rows' scores.

        Start from a typical candidate, and give it this gene's values one category at a time, each in its turn.
        A category's contribution is how far that moves the log-odds. `base` is the log-odds of a typical
        candidate at a typical locus, and `competition` is what this locus's other genes make of that.
        With `by_feature`, each category is split further into its features.
        """
        rows, names = np.asarray(rows, dtype=np.int64), self.model.inputs
        category = [describe(name).category for name in names]
        steps = {each.column: [i for i, own in enumerate(category) if own == each.name] for each in IN_TURN}
        fade, noncoding = "distance", "gene_prior"
        if by_feature:
            steps = {names[i]: [i] for step in steps.values() for i in step}
            fade, noncoding = "dist_fade", "gene_is_coding"
        assumed = (fade, noncoding) if self.model.reach.noncoding else ()
        terms = {name: np.zeros(len(rows)) for name in ("base", *steps, *assumed, "competition")}
        for fold in self.folds:
            asked = np.flatnonzero(np.isin(rows, fold.rows, kind="table"))
            at, judged = np.searchsorted(fold.rows, rows[asked]), fold.judged
            member, locus = self.model.member(FULL, fold.number), judged.loci.numbers[at]
            sharpness = judged.sharpness[locus]
            for name, change in _walk(member, fold, at, steps):
                terms[name][asked] = change if category[steps[name][0]] == AS_FITTED else change * sharpness
            for name, factor in zip(assumed, judged.factors, strict=False):
                terms[name][asked] += np.log(factor[at])
            typical = -math.log(member.assumed.elsewhere + TYPICAL_RIVALS)
            terms["base"][asked] = typical if member.objective == "locus" else judged.origin[locus]
            terms["competition"][asked] = judged.log_odds[at] - sum(term[asked] for term in terms.values())
        return pl.DataFrame(terms) if by_feature else pl.DataFrame(terms).select(TERM_COLUMNS)


def _walk(member: Member, fold: _Fold, at: Ints, steps: dict[str, list[int]]) -> Iterator[tuple[str, np.ndarray]]:
    """For each step, how far giving a typical candidate those inputs of some rows moves its margin."""
    locus = fold.judged.loci.numbers[at]
    actual, so_far = fold.inputs.take(at, axis=1), fold.judged.origin[locus]
    state = np.where(fold.judged.supplied.take(locus, axis=1), member.typical[:, None], np.float32(np.nan))
    for name, step in steps.items():
        same = (state[step] == actual[step]) | (np.isnan(state[step]) & np.isnan(actual[step]))
        if len(moved := np.flatnonzero(~same.all(axis=0))):
            state[step], now = actual[step], so_far.copy()
            now[moved] = member.predict(state.take(moved, axis=1))
            yield name, now - so_far
            so_far = now
