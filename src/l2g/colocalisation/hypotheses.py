"""The five hypotheses of Giambartolomei et al. 2014, for many pairs of signals at once.

H0: neither trait has a causal variant here. H1, H2: only the first or second has. H3: each has its own.
H4: they share one. A pair needs three sums over the variants that both traits tested: of each side's Bayes
factors and of their products. With a sparse matrix of signals by variants for each side, those are matrix products.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from l2g.errors import InputError
from l2g.genome.intervals import Ints
from l2g.loci.finemapping.abf import Floats

MIN_OVERLAP = 0.5
"""The part of each signal's posterior that the shared variants must hold, as in coloc.susie."""
_TINY = 1e-150
"""The least posterior, so that a product of two is still a positive float."""


@dataclass(frozen=True)
class Priors:
    """That a variant is causal for the GWAS trait alone, for the QTL alone, or for both."""

    p1: float = 1e-4
    p2: float = 1e-4
    p12: float = 1e-5

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value < 1:
                raise InputError(f"--{name} is {value:g}. Give a probability above 0 and below 1.")

    @property
    def odds(self) -> float:
        """Of H4 against H3, for one pair of variants."""
        return self.p12 / self.p1 / self.p2


@dataclass(frozen=True)
class Side:
    """Signals as one entry for each signal and variant. Signals are numbered from 0."""

    signal: Ints
    variant: Ints
    """A number shared with the other side; -1 for a variant that only this side has."""
    pip: Floats
    sign: Floats
    """Of the effect of an allele that both sides agree on; 0 if unknown."""
    total: Floats
    """For each signal, the log of its summed Bayes factors."""

    @classmethod
    def of(cls, signal: Ints, variant: Ints, lbf: Floats, sign: Floats) -> "Side":
        top = np.full(signal.max(initial=-1) + 1, -np.inf)
        np.maximum.at(top, signal, lbf)
        weights = np.exp(lbf - top[signal])
        sums = np.maximum(np.bincount(signal, weights, len(top)), 1)
        return cls(signal, variant, np.maximum(weights / sums[signal], _TINY), sign, top + np.log(sums))

    def matrices(self, variants: int) -> list[sparse.csr_array]:
        """Signals by variants, three times: 1 where tested, the posterior, and the posterior with its sign."""
        shared = np.flatnonzero(self.variant >= 0)
        shape = len(self.total), variants
        order = sparse.csr_array((shared + 1, (self.signal[shared], self.variant[shared])), shape=shape)
        at = order.data - 1
        values = np.ones(len(at)), self.pip[at], self.pip[at] * self.sign[at]
        return [sparse.csr_array((data, order.indices, order.indptr), shape=shape) for data in values]


def compare(first: Side, second: Side, priors: Priors) -> pl.DataFrame:
    """A row for each pair of signals that share a variant.

    `first` and `second` number the signals. `llr` is log2(H4/H3). `overlap` is the smaller part of a signal's
    posterior that the shared variants hold. `agreement` runs from -1, if the likely shared variants move the
    two traits in opposite directions, to 1.
    """
    variants = int(max(first.variant.max(initial=0), second.variant.max(initial=0))) + 1
    # The first side, the GWAS, is the smaller, and so the one to transpose.
    tested1, pip1, signed1 = (matrix.T.tocsr() for matrix in first.matrices(variants))
    tested2, pip2, signed2 = second.matrices(variants)
    counts = (tested2 @ tested1).tocoo()
    j, i = counts.coords

    def sums(ours: sparse.csr_array, theirs: sparse.csr_array) -> Floats:
        product = theirs @ ours
        product.sort_indices()
        return product[j, i] if len(i) else np.zeros(0)

    mass1, mass2, both = sums(pip1, tested2), sums(tested1, pip2), sums(pip1, pip2)
    l1, l2 = np.log(mass1) + first.total[i], np.log(mass2) + second.total[j]
    same = np.minimum(both / mass1 / mass2, 1)
    with np.errstate(divide="ignore"):
        h3 = math.log(priors.p1) + math.log(priors.p2) + l1 + l2 + np.log1p(-same)
    h4 = math.log(priors.p12) + l1 + l2 + np.log(same)
    logs = np.stack([np.zeros(len(i)), math.log(priors.p1) + l1, math.log(priors.p2) + l2, h3, h4])
    weights = np.exp(logs - logs.max(axis=0))
    overlap = np.minimum(mass1, mass2)
    # So far down a signal's tail, its shape has been lost to _TINY.
    posteriors = np.where(overlap > _TINY * 1e20, weights / weights.sum(axis=0), np.nan)
    return pl.DataFrame(
        {
            "first": i.astype(np.int64),
            "second": j.astype(np.int64),
            "n_variants": counts.data.astype(np.int64),
            **{f"h{number}": values for number, values in enumerate(posteriors)},
            "llr": (h4 - h3) / math.log(2),
            "overlap": overlap,
            "agreement": sums(signed1, signed2) / both,
        }
    ).fill_nan(None)
