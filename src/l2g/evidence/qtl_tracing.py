"""Which variant a credible set and a QTL signal share most surely, and which way their effects point."""

import numpy as np
import polars as pl

from l2g.colocalisation.direction import aligned_sign, direction_of
from l2g.tables import SPAN
from l2g.tables.grouping import Ints, Runs, expand, grouped

_AT_ONCE = 500_000
"""Variants that are looked at together."""
_TRACED = {"member_row": pl.UInt32, **dict.fromkeys(("net", "voting", "total"), pl.Float64)}


def trace(members: pl.DataFrame, shared: pl.DataFrame, sets: Ints, signals: Ints) -> pl.DataFrame:
    """`member_row` and `direction` for some pairs that share a variant, which are sorted by set.

    `shared` has the signals' members at the sets' variants, sorted by `right`, their signal's number, and variant_row.
    """
    parts = [pl.DataFrame(schema=_TRACED)]
    if len(sets):
        ours = _Memberships(members)
        variant, pip = shared["variant_row"].to_numpy(), shared["pip"].to_numpy()
        sign = shared.select(aligned_sign(pl.col("sign").cast(pl.Float32))).to_series().to_numpy()
        keys = shared["right"].to_numpy().astype(np.int64) * SPAN + variant
        first = np.searchsorted(keys, signals * SPAN + ours.lowest[sets])
        stop = np.searchsorted(keys, signals * SPAN + ours.highest[sets], "right")
        blocks = Runs.of((np.cumsum(stop - first) + ours.slots[sets]) // _AT_ONCE)
        for block in map(slice, blocks.starts, blocks.starts + blocks.sizes):
            pair, theirs = expand(first[block], stop[block])
            own = ours.find(sets[block], pair, variant.take(theirs))
            found = np.flatnonzero(own >= 0)
            theirs = theirs.take(found)
            parts.append(ours.weigh(Runs.of(pair.take(found)), own.take(found), pip.take(theirs), sign.take(theirs)))
    return pl.concat(parts).select("member_row", direction_of(pl.col("net"), pl.col("voting"), pl.col("total")))


class _Memberships:
    """Each variant of each set, once: members that lack alleles may be at one site."""

    def __init__(self, members: pl.DataFrame) -> None:
        number, variant, pip = (members[name].to_numpy() for name in ("set", "variant_row", "pip"))
        order, same = grouped(number, variant)
        pip = pip[order]
        sign = np.sign(np.nan_to_num(members["beta"].to_numpy()))[order]
        self.total, self.net, self.voting = (same.sum(pip * factor) for factor in (1, sign, np.abs(sign)))
        likeliest = same.arg_max(pip, last=True)
        self.member_row, self.pip = order[likeliest], pip[likeliest]
        number, variant = number[self.member_row], variant[self.member_row].astype(np.int64)
        self.first = np.searchsorted(number, np.arange(number[-1] + 2, dtype=number.dtype))
        self.lowest, self.highest = variant[self.first[:-1]], variant[self.first[1:] - 1]
        # A set has a slot for every variant from its lowest to its highest, so that finding one takes no search.
        self.slots = np.append(0, np.cumsum(np.maximum(self.highest - self.lowest + 1, 0)))
        self.slot = (self.slots[:-1] - self.lowest)[number] + variant

    def find(self, sets: Ints, which: Ints, variant: np.ndarray) -> np.ndarray:
        """The membership of each variant in `sets[which]`, among whose variants it lies; or -1."""
        origin, own = self.slots[sets[0]], np.arange(self.first[sets[0]], self.first[sets[-1] + 1])
        table = np.full(self.slots[sets[-1] + 1] - origin, -1)
        table[self.slot[own] - origin] = own
        return table.take((self.slots[sets] - self.lowest[sets] - origin).take(which) + variant)

    def weigh(self, pairs: Runs, own: Ints, their_pip: np.ndarray, their_sign: np.ndarray) -> pl.DataFrame:
        """_TRACED, from a row for each variant that a pair shares."""
        weight, votes = self.pip.take(own) * their_pip, their_pip * their_sign
        heaviest = weight == pairs.spread(pairs.max(weight))
        columns = (
            pairs.max(self.member_row.take(own) * heaviest),
            pairs.sum(self.net.take(own) * votes),
            pairs.sum(self.voting.take(own) * np.abs(votes)),
            pairs.sum(self.total.take(own) * their_pip),
        )
        return pl.DataFrame(columns, schema=_TRACED, orient="col")
