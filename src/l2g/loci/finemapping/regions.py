"""One study's variants on one chromosome, cut into regions and fine-mapped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from l2g.loci.finemapping import abf, conditional
from l2g.loci.finemapping.abf import Floats
from l2g.loci.finemapping.effects import trait_sd
from l2g.loci.finemapping.ld import Genotypes, load
from l2g.readers.pvalues import z_from_neglogp
from l2g.readers.statistics.plink import Fileset
from l2g.tables.grouping import Ints

LD_REACH = 3_000_000
"""How far from a signal a panel is asked whether other significant variants merely echo it."""
_WEAK_LD_REACH = 1_000_000
_OWN_EVIDENCE = 4.0
"""The z that a variant within _WEAK_LD_REACH of a signal must keep, given that signal, to lead a region."""
_QUIET = 100_000
"""With a panel, a region grows until this many bases hold no significant variant, so as not to halve a peak."""


@dataclass(frozen=True)
class RegionRules:
    neglogp: float
    window: int
    binary: bool
    prior_sd: float | None = None
    trait_sd: float | None = None


@dataclass(frozen=True)
class Signal:
    rows: Ints
    """The region, as rows of the variants."""
    lbf: Floats
    flags: tuple[str, ...] = ()
    effects: Floats | None = None
    """For each row, the effect and its standard error given the region's other signals, if there are any."""

    @property
    def method(self) -> str:
        return "ABF" if self.effects is None else "COJO-ABF"

    def part(self, places: Ints) -> "Signal":
        effects = None if self.effects is None else self.effects[places]
        return Signal(self.rows[places], self.lbf[places], self.flags, effects)


def find_signals(variants: pl.DataFrame, rules: RegionRules, panel: Fileset | None) -> Iterator[Signal]:
    """The strongest variant leads a region; the strongest outside it leads the next; and so on.

    `variants` is sorted by site, with the columns of `with_effects`, `significant`, and with a panel those of
    `Panel.find`. No variant is in two regions, or the weaker would be fine-mapped to the stronger's peak.
    """
    sites, z, variance = (variants[name].to_numpy() for name in ("site", "z", "variance"))
    in_panel = variants["column"].is_not_null().to_numpy() if panel else np.zeros(len(sites), bool)
    hits = np.flatnonzero(variants["significant"].to_numpy())
    hit_sites = sites[hits]
    limit = float(z_from_neglogp(rules.neglogp))
    free = np.ones(len(sites), bool)
    leads: list[int] = []
    for lead in hits[np.argsort(-np.abs(z[hits]), kind="stable")]:
        if not free[lead]:
            continue
        if not in_panel[lead]:
            neighbours = hits[around(hit_sites, sites[lead], rules.window // 2)]
            if (np.abs(z[neighbours]) > abs(z[lead])).any():
                free[lead] = False  # the slope of a peak wider than its window, which would name a false gene
                continue
        low, high = sites[lead] - rules.window, sites[lead] + rules.window
        if panel:
            low, high = _grown(hit_sites[free[hits]], low, high, rules.window)
        first, last = np.searchsorted(sites, [low, high + 1])
        rows = first + np.flatnonzero(free[first:last])
        free[rows] = False
        region = variants.slice(first, last - first) if len(rows) == last - first else variants[rows]
        at = int(np.searchsorted(rows, lead))
        prior, widened = _prior_sd(region, at, rules)
        flags = ["prior_widened"] if widened else []
        if leads and np.abs(sites[leads] - sites[lead]).min() <= 2 * rules.window:
            flags.append("near_stronger_signal")
        leads.append(lead)
        signals = [Signal(rows, abf.log_abf(z[rows], variance[rows], prior))]
        if panel:
            indices, signals = _separate(signals[0], region, at, load(panel, region), prior, limit)
            near = hits[free[hits] & (np.abs(hit_sites - sites[lead]) <= LD_REACH)]
            free[_echoes(variants, rows[indices], near, panel, limit)] = False
        yield from (replace(signal, flags=(*flags, *signal.flags)) for signal in signals)


def around(sites: Ints, centre: int, reach: int) -> slice:
    """Those of some sorted sites that lie within `reach` of the centre."""
    return slice(*np.searchsorted(sites, [centre - reach, centre + reach + 1]).tolist())


def _grown(hits: Ints, low: int, high: int, most: int) -> tuple[int, int]:
    start, end = low, high
    for hit in hits[(hits > end - _QUIET) & (hits <= end + most)]:
        if hit <= high:
            high = max(high, min(hit + _QUIET, end + most))
    for hit in hits[(hits < start + _QUIET) & (hits >= start - most)][::-1]:
        if hit >= low:
            low = min(low, max(hit - _QUIET, start - most))
    return low, high


def _prior_sd(region: pl.DataFrame, lead: int, rules: RegionRules) -> tuple[float, bool]:
    """The prior's width in the effects' units, and whether the lead's effect forced it wider.

    Too wide a prior costs every variant alike. Too narrow a one hands the posterior to common variants,
    however weak. So it is never under a fifth of the lead's effect, or a half if the trait's units are unknown.
    """
    if rules.prior_sd:
        return rules.prior_sd, False
    if "beta" not in region.columns:
        prior, known = abf.PRIOR_QUANTITATIVE, "n" in region.columns and "freq" in region.columns
    elif rules.binary:
        prior, known = abf.PRIOR_BINARY, True
    elif rules.trait_sd:
        return abf.PRIOR_QUANTITATIVE * rules.trait_sd, False
    else:
        scale = trait_sd(region)
        prior, known = abf.PRIOR_QUANTITATIVE * (scale or 1), scale is not None
    least = abs(region["z"][lead]) * region["variance"][lead] ** 0.5 / (5 if known else 2)
    return max(prior, least), least > prior


def _separate(
    whole: Signal, region: pl.DataFrame, lead: int, ld: Genotypes, prior: float, limit: float
) -> tuple[list[int], list[Signal]]:
    """The index variants, and the signal of each given the others. `whole` takes the region to hold one signal."""

    def alone(*flags: str) -> tuple[list[int], list[Signal]]:
        return [lead], [replace(whole, flags=flags)]

    z, variance = region["z"].to_numpy(), region["variance"].to_numpy()
    if not ld.holds(lead):
        return alone("not_in_panel")
    if not region["signed"][lead]:
        return alone("no_effect_direction")
    usable = (ld.maf > 0) & region["signed"].to_numpy() & _comparable(region, lead, ld)
    if not usable[lead]:
        return alone("ld_mismatch")
    size = region["n"][lead] if "n" in region.columns else None
    size = size if size and size >= 200 else np.inf
    try:
        chosen, suspects = conditional.select(z, ld, usable, lead, limit, size)
    except conditional.MismatchError:
        return alone("ld_mismatch")
    if len(chosen) == 1:
        return alone("ld_mismatch") if suspects.any() else alone()
    # A variant that cannot be conditioned is in no set, which is too high a price if it may well be the cause.
    if abf.posterior(whole.lbf)[~usable].sum() > 0.2:
        return alone("not_in_panel")
    rivals = ~usable & (z**2 > (z[chosen] ** 2).min() - 6) & (ld.maf == 0)
    doubts = {
        "variants_not_in_panel": rivals.any(),
        "many_signals": len(chosen) > conditional.USUAL_SIGNALS,
        "ld_mismatch": suspects.any(),
    }
    flags = tuple(flag for flag, holds in doubts.items() if holds)
    signals = []
    for index in chosen:
        rest = conditional.condition(z, ld, [other for other in chosen if other != index], size)
        se = np.sqrt(variance / np.maximum(1 - rest.explained, 1 - conditional.COLLINEAR))
        lbf = abf.log_abf(rest.cautious, se**2, prior)
        # What is left at a variant unrelated to the index belongs to some other, unselected signal.
        related = ld.r([index])[:, 0] ** 2 >= 0.1
        lbf = np.where(related, lbf, np.minimum(lbf, 0))
        signal = Signal(whole.rows, lbf, flags, np.column_stack([rest.z * se, se]))
        signals.append(signal.part(np.flatnonzero(usable & ~suspects)))
    return chosen, signals


def _comparable(region: pl.DataFrame, lead: int, ld: Genotypes) -> conditional.Mask:
    """Variants measured in about the lead's sample, at about the panel's frequency. Others' z does not follow LD."""
    odd = np.zeros(region.height, bool)
    if "freq" in region.columns:
        freq = region["freq"].to_numpy()
        odd |= np.abs(np.minimum(freq, 1 - freq) - ld.maf) > 0.2
    if "n" in region.columns:
        n = region["n"].to_numpy()
        odd |= (n < 0.8 * n[lead]) | (0.8 * n > n[lead])
    elif "freq" in region.columns and "se" in region.columns:
        n = freq * (1 - freq) * region["variance"].to_numpy()  # 1 / n, but for a constant
        odd |= (n < 0.6 * n[lead]) | (0.6 * n > n[lead])
    return ~odd


def _echoes(variants: pl.DataFrame, indices: Ints, others: Ints, panel: Fileset, limit: float) -> Ints:
    """Those of `others` whose significance LD with one of the index variants would explain.

    Signs are taken to agree, so that this works from p-values alone.
    """
    if not len(others):
        return others
    ld = load(panel, variants[np.concatenate([indices, others])])
    r = np.abs(ld.r(list(range(len(indices)))))[len(indices) :]
    size = np.abs(variants["z"].to_numpy())
    spread = np.sqrt(np.maximum(1 - r**2, 1 - conditional.COLLINEAR) * (1 + size[indices] ** 2 / ld.samples))
    left = (size[others, None] - r * size[indices]) / spread
    beyond_chance = r > max(0.1, 4 / np.sqrt(ld.samples))
    # Beside a very strong signal, LD too weak for the panel to be sure of is enough to make a variant significant.
    sites = variants["site"].to_numpy()
    close = np.abs(sites[others, None] - sites[indices]) <= _WEAK_LD_REACH
    return others[((beyond_chance & (left < limit)) | (close & (left < _OWN_EVIDENCE))).any(axis=1)]
