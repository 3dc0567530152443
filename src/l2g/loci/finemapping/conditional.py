"""Independent signals in a region, by stepwise conditional analysis (Yang et al. 2012, GCTA-COJO).

A false signal names a false gene, while a missed one only leaves a gene unnamed. So each doubt about the
panel is settled in favour of fewer signals.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from l2g.loci.finemapping.abf import Floats
from l2g.loci.finemapping.ld import Genotypes

Mask = NDArray[np.bool_]

COLLINEAR = 0.9
"""A variant that the index variants explain this well (R squared) cannot be told from them. GCTA's default."""
USUAL_SIGNALS = 10
"""More in one region are believed only if they explain its other strong variants."""
MAX_SIGNALS = 50
INDEX_COPIES = 10
"""Of the minor allele in the panel, for a further index variant. LD from fewer carriers is mostly chance."""
_MAX_ROUNDS = 10
_FITS_FLIPPED = 2.0
"""An effect against the LD is put down to exchanged alleles if exchanging them would leave less than this z."""
_STRONG = 4.0
"""A |z| that chance seldom gives, even among a region's thousands of variants."""


class MismatchError(Exception):
    """The panel's LD cannot have produced these z-scores."""


@dataclass(frozen=True)
class Conditioned:
    z: Floats
    """As a regression on the variant and the index variants would give, were the panel the study's sample."""
    cautious: Floats
    """The same, shrunk for the error with which the panel measures LD."""
    explained: Floats
    """R squared of the variant's genotypes on the index variants'."""
    flipped: Floats
    """What `cautious` would be with the variant's alleles exchanged."""


def condition(z: Floats, ld: Genotypes, given: list[int], n: float = np.inf) -> Conditioned:
    """Every variant's z-score given some of them. `n` is the study's sample size."""
    r = ld.r(given)
    weights = r @ np.linalg.inv(r[given])
    explained = np.clip((weights * r).sum(axis=1), 0, 1)
    # Correlations with the trait, times sqrt(n): these, unlike t statistics, combine linearly.
    scaled = z / np.sqrt(1 + (z**2 - 2) / n)
    expected = weights @ scaled[given]
    joint = float(scaled[given] @ np.linalg.solve(r[given], scaled[given]))
    spread = np.sqrt(np.maximum(1 - explained, 1e-6))
    partial = (scaled - expected) / spread / np.sqrt(max(1 - joint / n, 0.05))
    exact = partial * np.sqrt((1 - (len(given) + 2) / n) / np.maximum(1 - partial**2 / n, 0.05))
    # `expected` is a prediction by a regression fitted on the panel, whose variance is (1 - R^2) joint / samples.
    # The floor allows for imputation error, and for r = 1 in a panel being a little less in the study.
    caution = np.sqrt(np.maximum(1 - explained, 1 - COLLINEAR) * (1 + joint / ld.samples))
    return Conditioned(exact, exact * spread / caution, explained, (scaled + expected) / caution)


def select(
    z: Floats, ld: Genotypes, usable: Mask, lead: int, limit: float, n: float = np.inf
) -> tuple[list[int], Mask]:
    """Index variants, starting from `lead`, and the variants set aside because their alleles look exchanged.

    Each index variant passes |z| >= `limit` both alone and given the others. Raises MismatchError if the z-scores
    contradict the panel.
    """
    _check_neighbours(z, ld, usable)
    eligible = usable & (np.abs(z) >= limit) & (2 * ld.samples * ld.maf >= INDEX_COPIES - 0.5)
    chosen, tried, suspects = [lead], set(), np.zeros(len(z), bool)
    while True:
        rest = condition(z, ld, chosen, n)
        best = _best(rest, eligible & ~suspects)
        if best is None or abs(rest.cautious[best]) < limit or frozenset(chosen) in tried or len(chosen) == MAX_SIGNALS:
            break
        if abs(rest.flipped[best]) >= _FITS_FLIPPED:
            tried.add(frozenset(chosen))
            chosen = _refine(z, ld, eligible & ~suspects, [*chosen, best], limit, n)
        elif len(chosen) == 1:
            raise MismatchError
        else:
            # Among several signals this also happens by chance, which is no reason to lose them.
            suspects |= usable & (np.abs(rest.flipped) < _STRONG) & (np.abs(rest.cautious) >= min(limit, _STRONG))
    if (usable & (rest.explained >= COLLINEAR) & (np.abs(rest.cautious) >= limit)).any():
        raise MismatchError
    if len(chosen) > USUAL_SIGNALS:
        _check_explained(z, rest, usable)
    suspects[chosen] = False
    return chosen, suspects


def _best(rest: Conditioned, eligible: Mask) -> int | None:
    sizes = np.where(eligible & (rest.explained < COLLINEAR), np.abs(rest.z), 0)
    return int(sizes.argmax()) if sizes.any() else None


def _refine(z: Floats, ld: Genotypes, eligible: Mask, chosen: list[int], limit: float, n: float) -> list[int]:
    """Choose each index variant again given the others, since the first often tags two signals at once."""
    for _ in range(_MAX_ROUNDS):
        before, sizes = list(chosen), []
        for at in range(len(chosen)):
            rest = condition(z, ld, chosen[:at] + chosen[at + 1 :], n)
            best = _best(rest, eligible & (np.abs(rest.flipped) >= _FITS_FLIPPED))
            if best is not None and abs(rest.z[best]) > abs(rest.z[chosen[at]]) + 1e-3:
                chosen[at] = best
            sizes.append(abs(rest.cautious[chosen[at]]))
        if chosen == before:
            if min(sizes) >= limit:
                break
            chosen.pop(int(np.argmin(sizes)))
            if len(chosen) == 1:
                break
    return chosen


def _check_explained(z: Floats, rest: Conditioned, usable: Mask) -> None:
    """True signals account for most of their proxies. A panel that lacks the study's LD leaves those standing."""
    strong = usable & (np.abs(z) > _STRONG) & (rest.explained < 0.999)
    standing = strong & (np.abs(rest.z) > np.maximum(np.abs(z) / 2, _STRONG))
    if standing.sum() > max(USUAL_SIGNALS, strong.sum() / 4):
        raise MismatchError


def _check_neighbours(z: Floats, ld: Genotypes, usable: Mask) -> None:
    """Neighbours with all but equal |z| are in strong LD in the study. The panel must agree, signs included.

    This finds LD that the panel lacks, which would otherwise turn each proxy into a signal of its own.
    """
    strong = np.flatnonzero(usable & (np.abs(z) > 2.5))
    twins = np.abs(np.diff(np.abs(z[strong]))) < 0.02
    left, right = strong[:-1][twins], strong[1:][twins]
    r = np.einsum("ij,ij->i", ld.unit[left], ld.unit[right]) * np.sign(z[left] * z[right])
    if len(r) >= 5 and ((r > 0.5).mean() < 0.4 or (r < -0.5).mean() > 0.2):
        raise MismatchError
