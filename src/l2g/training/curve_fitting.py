"""Fitting the curves: a conditional logit, in which each positive is one draw from its locus's genes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from l2g.matrix.catalog import Feature
from l2g.model.curves import Curve
from l2g.tables.grouping import Runs

_RIDGE = 3.0
"""On the slopes of standardised stretches."""
_QUANTILES = (0.01, 0.5, 0.9, 0.999)
_EARNED = 2.0
"""The log-likelihood that a doubted category must add: about two standard errors."""


@dataclass(frozen=True)
class Draws:
    """Rows grouped by locus."""

    sets: np.ndarray
    target: np.ndarray
    """The label times the locus's weight."""


def fit_curves(
    inputs: np.ndarray, features: Sequence[Feature], draws: Draws, doubted: Sequence[str]
) -> dict[str, Curve]:
    """A curve, in its direction, for each feature with knots. Those of a `doubted` category must earn their place."""
    chosen = [(_with_knots(feature, values), values) for feature, values in zip(features, inputs, strict=True)]
    chosen = [(feature, values) for feature, values in chosen if len(feature.knots) > 1]
    if not chosen:
        return {}
    bases = [_basis(feature, values) for feature, values in chosen]
    category = np.repeat([feature.category for feature, _ in chosen], [len(basis) for basis in bases])
    # Each basis ends with the row for an unknown value, whose weight may have either sign.
    free = np.concatenate([[not feature.direction] * (len(feature.knots) - 1) + [True] for feature, _ in chosen])
    basis, fixed = np.vstack(bases), np.zeros(len(category), bool)
    weights, loss = _solve(basis, draws, free, fixed)
    for name in set(doubted) & set(category) if len(set(category)) > 1 else ():
        simpler, its_loss = _solve(basis, draws, free, fixed | (category == name))
        if its_loss - loss < _EARNED:
            weights, loss, fixed = simpler, its_loss, fixed | (category == name)
    curves = {}
    for (feature, _), own in zip(
        chosen, np.split(weights, np.cumsum([len(basis) for basis in bases])[:-1]), strict=True
    ):
        heights = np.r_[0, np.cumsum(own[:-1] * (feature.direction or 1) * np.diff(feature.knots))]
        knots, values = [float(knot) for knot in feature.knots], heights.round(6).tolist()
        curves[feature.name] = Curve(knots=knots, values=values, missing=round(float(own[-1]), 6))
    return curves


def _with_knots(feature: Feature, values: np.ndarray) -> Feature:
    """A user's gene score has no scale that we know, so its curve bends at its own quantiles."""
    if feature.needs != "gene_scores" or np.isnan(values).all():
        return feature
    return replace(feature, knots=tuple(np.unique(np.nanquantile(values, _QUANTILES)).tolist()))


def _basis(feature: Feature, values: np.ndarray) -> np.ndarray:
    """A row for each stretch between knots, with how far along it each value is; then one for unknown values."""
    stretches = [(feature.direction or 1) * (np.clip(values, low, high) - low) for low, high in pairwise(feature.knots)]
    # Evidence is missing for a whole locus at once, which says nothing of any gene. Only a gene's own gap can.
    unknown = np.isnan(values) & (feature.level == "gene")
    return np.nan_to_num(np.array([*stretches, unknown], np.float32))


def _solve(basis: np.ndarray, draws: Draws, free: np.ndarray, fixed: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights and their loss. They are 0 where `fixed`, and not negative unless `free`."""
    from scipy.optimize import minimize

    loci = Runs.of(draws.sets)
    count = loci.sum(draws.target.astype(float))
    spread = basis.std(axis=1, dtype=float)
    scale = np.where(spread > 0, spread, 1)

    def loss_and_slope(standardised: np.ndarray) -> tuple[float, np.ndarray]:
        # einsum and not BLAS, whose sums depend on the number of threads.
        margin = np.einsum("i,ij->j", (standardised / scale).astype(np.float32), basis).astype(float)
        margin -= loci.spread(loci.max(margin))
        odds = np.exp(margin)
        total = loci.sum(odds)
        loss = (count * np.log(total)).sum() - (draws.target * margin).sum() + _RIDGE / 2 * (standardised**2).sum()
        excess = (loci.spread(count / total) * odds - draws.target).astype(np.float32)
        return loss, np.einsum("ij,j->i", basis, excess) / scale + _RIDGE * standardised

    bounds = [(0, 0) if off else (None if any_sign else 0, None) for any_sign, off in zip(free, fixed, strict=True)]
    found = minimize(loss_and_slope, np.zeros(len(basis)), jac=True, bounds=bounds, options={"ftol": 1e-7})
    return found.x / scale, float(found.fun)
