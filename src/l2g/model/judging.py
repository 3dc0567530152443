"""One fold of one model, and what it makes of some whole loci."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from l2g.matrix.catalog import describe
from l2g.model.competition import LIMIT, Assumptions, Standing, assumed_factors, compete
from l2g.model.curves import Curve, summed_curves
from l2g.model.trees import Predictor
from l2g.tables.grouping import Runs

CALIBRATED = ("context", "knowledge")
"""A model is calibrated for each choice among these categories. A locus's `regime` has a bit for each that it has."""
REGIMES = 2 ** len(CALIBRATED)
AS_FITTED = "qtl"
"""Context, knowledge and the gene prior overlap, which calibration mends. This category is evidence apart."""


@dataclass(frozen=True)
class Judged:
    loci: Runs
    supplied: np.ndarray
    """By input and locus: whether any of its genes has a value."""
    regime: np.ndarray
    sharpness: np.ndarray
    origin: np.ndarray
    """By locus, like the two above: the sum of curves and leaves for a typical candidate with its kinds of evidence."""
    excess: np.ndarray
    as_fitted: np.ndarray
    """By row, like the rest: how far the gene's own sum lies above that, in two parts. `sharpness` scales the first."""
    factors: tuple[np.ndarray, ...]
    """If there was a Standing, the two that are assumed: its fade, and that of a non-coding gene."""
    log_odds: np.ndarray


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
        loci = Runs.of(sets)
        supplied = ~np.logical_and.reduceat(np.isnan(inputs), loci.starts, axis=1)
        # Every run has what is known of genes, even at a locus where nothing is.
        supplied[self.categories == "gene_prior"] = True
        bits = (supplied[self.categories == name].any(axis=0) << bit for bit, name in enumerate(CALIBRATED))
        regime = np.asarray(sum(bits))
        sharpness = np.array(self.sharpness)[regime]
        typical = np.where(supplied, self.typical[:, None], np.float32(np.nan))
        margin, origin = self.predict(inputs), self.predict(typical)
        apart = {name: curve for name, curve in self.curves.items() if describe(name).category == AS_FITTED}
        as_fitted = summed_curves(apart, self.names, inputs) - loci.spread(summed_curves(apart, self.names, typical))
        excess = margin - loci.spread(origin) - as_fitted
        factors: tuple[np.ndarray, ...] = ()
        if self.objective == "locus":
            odds = np.exp(np.clip(loci.spread(sharpness) * excess + as_fitted, -LIMIT, LIMIT))
            if standing is not None:
                odds *= standing.fade
                factors = standing.fade, assumed_factors(odds, loci, standing, self.assumed)
                odds *= factors[1]
            log_odds = compete(odds, loci, self.assumed.elsewhere)
        else:
            log_odds = np.clip(margin, -LIMIT, LIMIT)
        return Judged(loci, supplied, regime, sharpness, origin, excess, as_fitted, factors, log_odds)


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))
