"""One fold of one model, and what it makes of some whole loci."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from l2g.matrix.catalog import describe
from l2g.model.competition import LIMIT, Assumptions, Standing, assumed_factors, compete
from l2g.model.curves import Curve, summed_curves
from l2g.model.design import runs
from l2g.model.trees import Predictor

CALIBRATED = ("context", "knowledge")
"""A model is calibrated for each choice among these categories. A locus's `regime` has a bit for each that it has."""
REGIMES = 2 ** len(CALIBRATED)
AS_FITTED = "qtl"
"""Context, knowledge and the gene prior overlap, which calibration mends. This category is evidence apart."""


@dataclass(frozen=True)
class Judged:
    """A value for each row."""

    log_odds: np.ndarray
    origin: np.ndarray
    """The sum of the curves and the trees' leaves for a typical candidate with the locus's kinds of evidence."""
    excess: np.ndarray
    as_fitted: np.ndarray
    """How far the gene's own sum lies above that, in two parts. `sharpness` multiplies the first."""
    sharpness: np.ndarray
    fade: np.ndarray
    noncoding: np.ndarray
    """The logarithms of the two factors that are assumed."""
    regime: np.ndarray
    supplied: np.ndarray
    """By input and row: whether any gene of the locus has a value."""


@dataclass(frozen=True, eq=False)
class Member:
    trees: Predictor
    curves: Mapping[str, Curve]
    names: Sequence[str]
    typical: np.ndarray
    objective: str
    assumed: Assumptions = field(default_factory=Assumptions)
    sharpness: Sequence[float] = (1.0,) * REGIMES
    """By regime: what calibration multiplies differences between genes by."""

    @cached_property
    def categories(self) -> np.ndarray:
        return np.array([describe(name).category for name in self.names])

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return self.trees(inputs) + summed_curves(self.curves, self.names, inputs)

    def judge(self, inputs: np.ndarray, sets: np.ndarray, standing: Standing | None = None) -> Judged:
        """`inputs` has a row for each of `names`, and a column for each gene."""
        starts, locus = runs(sets)
        supplied = np.logical_or.reduceat(~np.isnan(inputs), starts, axis=1)
        # Every run has what is known of genes, even at a locus where nothing is.
        supplied[self.categories == "gene_prior"] = True
        regime = sum(supplied[self.categories == name].any(axis=0) << bit for bit, name in enumerate(CALIBRATED))
        regime = np.asarray(regime)[locus]
        sharpness = np.array(self.sharpness)[regime]
        typical = np.where(supplied, self.typical[:, None], np.float32(np.nan))
        margin, origin = self.predict(inputs), self.predict(typical)[locus]
        apart = {name: curve for name, curve in self.curves.items() if describe(name).category == AS_FITTED}
        as_fitted = summed_curves(apart, self.names, inputs) - summed_curves(apart, self.names, typical)[locus]
        excess = margin - origin - as_fitted
        fade = factor = np.ones(len(locus))
        log_odds = np.clip(margin, -LIMIT, LIMIT)
        if self.objective == "locus":
            odds = np.exp(np.clip(sharpness * excess + as_fitted, -LIMIT, LIMIT))
            if standing is not None:
                fade = np.maximum(standing.fade, np.exp(-LIMIT))
                factor = assumed_factors(odds * fade, locus, standing, self.assumed)
            log_odds = compete(odds * fade * factor, locus, self.assumed.elsewhere)
        return Judged(
            log_odds, origin, excess, as_fitted, sharpness, np.log(fade), np.log(factor), regime, supplied[:, locus]
        )


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))
