"""The five hypotheses of Giambartolomei et al. 2014, for many pairs of signals at once.

H0: neither trait has a causal variant here. H1, H2: only the first or second has. H3: each has its own.
H4: they share one. A pair needs three sums over the variants that both traits tested: of each side's Bayes
factors and of their products. With a sparse matrix of signals by variants for each side, those are matrix products.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from l2g.colocalisation.direction import majority
from l2g.errors import InputError
from l2g.loci.finemapping.abf import Floats
from l2g.tables.grouping import Ints, Runs

HYPOTHESES = ("h0", "h1", "h2", "h3", "h4")
MIN_OVERLAP = 0.5
"""The part of each signal's posterior that the shared variants must hold, as in coloc.susie."""
_TINY = 1e-140
"""The least posterior beside a lead's, so that a product of two is still a positive float."""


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
    """Each signal is a run of entries, one for each variant. Signals are numbered from 0, in order."""

    signals: Runs
    variant: Ints
    """A number that both sides use for it."""
    pip: Floats
    proxies: Ints
    """The entries that have about half their lead's r squared or more, and so may vote on direction."""
    signs: np.ndarray
    """For each proxy, that of the effect of an allele that both sides agree on; 0 if unknown."""
    total: Floats
    """For each signal, the log of its summed Bayes factors."""

    @classmethod
    def of(cls, signals: Runs, variant: Ints, lbf: Floats, sign: Callable[[Ints], np.ndarray]) -> "Side":
        """`sign` gives the signs of some entries."""
        tops = signals.max(lbf)
        pip = lbf - signals.spread(tops)
        # A log Bayes factor falls off as r squared does. This is lbf > top / 2.
        proxies = np.flatnonzero(pip + lbf > 0)
        np.exp(np.maximum(pip, math.log(_TINY), out=pip), out=pip)
        sums = signals.sum(pip)
        pip /= signals.spread(sums)
        return cls(signals, variant, pip, proxies, sign(proxies), tops + np.log(sums))

    def matrices(self, variants: int) -> list[sparse.csr_array]:
        """Signals by variants: 1 where tested; the posterior; and for proxies, the posterior with its sign."""
        shape, ends = (len(self.total), variants), np.append(self.signals.starts, len(self.pip))
        pip = sparse.csr_array((self.pip, self.variant, ends.astype(self.variant.dtype)), shape=shape)
        tested = sparse.csr_array((np.ones(len(self.pip)), pip.indices, pip.indptr), shape=shape)
        votes = self.pip[self.proxies] * self.signs, self.variant[self.proxies], np.searchsorted(self.proxies, ends)
        return [tested, pip, sparse.csr_array(votes, shape=shape)]


def compare(first: Side, second: Side, priors: Priors) -> pl.DataFrame:
    """A row for each pair of signals that share a variant.

    `first` and `second` number the signals. `llr` is log2(H4/H3). `overlap` is the smaller part of a signal's
    posterior that the shared variants hold.
    """
    variants = int(max(first.variant.max(initial=0), second.variant.max(initial=0))) + 1
    # The first side, the GWAS, is the smaller, and so the one to transpose.
    tested1, pip1, signed1 = (matrix.T.tocsr() for matrix in first.matrices(variants))
    tested2, pip2, signed2 = second.matrices(variants)
    counts = (tested2 @ tested1).tocoo()
    seconds, firsts = counts.coords

    def sums(ours: sparse.csr_array, theirs: sparse.csr_array) -> Floats:
        product = theirs @ ours
        product.sort_indices()
        return product[seconds, firsts] if counts.nnz else np.zeros(0)

    mass1, mass2, both = sums(pip1, tested2), sums(tested1, pip2), sums(pip1, pip2)
    # The logs of each side's summed Bayes factors over the shared variants: the paper's L1 and L2.
    sum1, sum2 = np.log(mass1) + first.total[firsts], np.log(mass2) + second.total[seconds]
    same = np.minimum(both / mass1 / mass2, 1)
    with np.errstate(divide="ignore"):
        h3 = math.log(priors.p1) + math.log(priors.p2) + sum1 + sum2 + np.log1p(-same)
    h4 = math.log(priors.p12) + sum1 + sum2 + np.log(same)
    logs = np.stack([np.zeros(counts.nnz), math.log(priors.p1) + sum1, math.log(priors.p2) + sum2, h3, h4])
    weights = np.exp(logs - logs.max(axis=0))
    overlap = np.minimum(mass1, mass2)
    # So far down a signal's tail, its shape has been lost to _TINY.
    posteriors = np.where(overlap > _TINY * 1e20, weights / weights.sum(axis=0), np.nan)
    pairs = pl.DataFrame(
        {
            "first": firsts.astype(np.int64),
            "second": seconds.astype(np.int64),
            "n_variants": counts.data.astype(np.int64),
            **dict(zip(HYPOTHESES, posteriors, strict=True)),
            "llr": (h4 - h3) / math.log(2),
            "overlap": overlap,
            "net": sums(signed1, signed2),
            "voting": sums(abs(signed1), abs(signed2)),
        },
        nan_to_null=True,
    )
    return pairs.with_columns(majority(pl.col("net"), pl.col("voting"))).drop("net", "voting")
