"""Credible sets from a table of SuSiE's log Bayes factors: a row a variant, a column a signal."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from l2g.io import fields
from l2g.io.intake import Table
from l2g.loci.coverage import credible_set
from l2g.loci.finemapping import abf, effects
from l2g.loci.finemapping.abf import Floats
from l2g.loci.finemapping.ld import load
from l2g.loci.finemapping.regions import around
from l2g.readers.statistics import sumstats
from l2g.readers.statistics.panel import Panel
from l2g.tables import SPAN, WINDOW, add_flag, site_chrom, site_pos
from l2g.tables.grouping import Ints

MIN_LOG_FACTOR = math.log(100)
"""For a real signal, averaged over its region. SuSiE writes ten signals whether or not there are any."""
MIN_PURITY = 0.5
"""The least |r| between the members of a set that susieR reports (Wang et al. 2020)."""
_PURITY_SAMPLE = 200
"""Members of a large set that are compared."""
_GAP = 250_000
"""Bases without a variant that separate two regions, in a file that does not name them."""


def read_factors(table: Table) -> pl.DataFrame:
    """study, region, site, ref, alt, rsid, beta and the lbf_variable columns."""
    columns = fields.factor_columns(table)
    rows = table.read(sumstats.needed_columns(table) | dict(zip(columns, columns, strict=True)))
    rows = rows.with_columns(
        sumstats.sites(table, rows),
        *(fields.number(table, rows, name) for name in ("beta", *columns)),
        fields.text(rows, "study").fill_null(table.stem),
        fields.text(rows, "region"),
    )
    fields.need_positions(table, rows["site"].count())
    rows = table.ledger.drop(table.name, rows, pl.col("site").is_null(), "no position")
    rows = sumstats.without_repeats(table, sumstats.with_alleles(rows), columns[0], by=["study", "region"])
    return rows.sort("site", "ref", "alt", "study", "region")


def susie_signals(table: Table, rows: pl.DataFrame, panel: Panel | None = None) -> list[pl.DataFrame]:
    """Each real signal's whole region, with `locus`, `lbf`, `pip`, `flags` and `member`, which marks its 95% set."""
    signals, impure = [], []
    rows = rows.with_columns(number=pl.col("site") // SPAN, chrom=site_chrom(), pos=site_pos(), method=pl.lit("SuSiE"))
    for (_, name, chromosome), region in rows.group_by("study", "region", "number", maintain_order=True):
        found = [signal for column in fields.factor_columns(table) for signal in _column_signals(region, name, column)]
        for signal in _with_safe_effects(found):
            members = signal.filter("member")
            purity = _purity(members, panel, chromosome)
            if purity is None or purity >= MIN_PURITY:
                signals.append(signal.with_columns(add_flag(pl.lit(purity is None), "purity_unchecked")))
            else:
                impure.append(members["locus"][0])
    if impure:
        table.ledger.count(table.name, "SuSiE signal whose set is not in LD", len(impure))
        table.ledger.note(
            f"{table.name}: {', '.join(impure[:5])}{'...' if len(impure) > 5 else ''} left out, as SuSiE would: "
            f"the panel has |r| under {MIN_PURITY} between some members."
        )
    return signals


def _column_signals(region: pl.DataFrame, name: str | None, column: str) -> Iterator[pl.DataFrame]:
    """One signal at most for a region with a `name`. Without one, the column may hold several regions' signals."""
    rows = region.with_columns(lbf=column).filter(pl.col("lbf").abs() < effects.MAX_Z**2)
    sites, lbf = rows["site"].to_numpy(), rows["lbf"].to_numpy()
    parts = [part for part in ([slice(None)] if name else _unnamed_regions(sites, lbf)) if _is_signal(lbf[part])]
    peaks = [(sites[part][lbf[part].argmax()], lbf[part].max()) for part in parts]
    for part, (peak, height) in zip(parts, peaks, strict=True):
        chromosome, pip = region["chrom"][0], abf.posterior(lbf[part])
        label = name or (chromosome if len(parts) == 1 else f"{chromosome}:{peak % SPAN}")
        overshadowed = any(abs(other - peak) <= 2 * WINDOW and higher > height for other, higher in peaks)
        yield rows[part].with_columns(
            locus=pl.lit(f"{label}:{column.removeprefix('lbf_variable')}"),
            pip=pip,
            member=np.isin(np.arange(len(pip)), credible_set(pip)),
            flags=pl.lit("near_stronger_signal" if overshadowed else ""),
        )


def _is_signal(lbf: Floats) -> bool:
    return len(lbf) > 0 and np.logaddexp.reduce(lbf) - math.log(len(lbf)) >= MIN_LOG_FACTOR


def _unnamed_regions(sites: Ints, lbf: Floats) -> Iterator[slice]:
    """A chromosome's rows, cut at each long gap and halfway between peaks that are over a WINDOW apart."""
    ends = [0, *np.flatnonzero(np.diff(sites) > _GAP) + 1, len(sites)]
    for first, last in pairwise(ends):
        own_sites, own = sites[first:last], lbf[first:last]
        peaks: list[int] = []
        for row in np.flatnonzero(own >= MIN_LOG_FACTOR):
            near = own[around(own_sites, own_sites[row], WINDOW)]
            apart = not peaks or own_sites[row] - peaks[-1] > WINDOW
            if apart and own[row] == near.max() and _is_signal(near):
                peaks.append(own_sites[row])
        cuts = first + np.searchsorted(own_sites, [(left + right) // 2 for left, right in pairwise(peaks)])
        yield from (slice(*bounds) for bounds in pairwise([first, *cuts, last]))


def _with_safe_effects(signals: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The file's effects are marginal, and beside a stronger signal those can have the wrong sign."""
    peaks = [signal.select("lbf", "site").row(signal["lbf"].arg_max() or 0) for signal in signals]
    for signal, (height, peak) in zip(signals, peaks, strict=True):
        secondary = any(higher > height and abs(other - peak) <= 2 * WINDOW for higher, other in peaks)
        yield signal.with_columns(beta=pl.lit(None, pl.Float64)) if secondary else signal


def _purity(members: pl.DataFrame, panel: Panel | None, chromosome: int) -> float | None:
    """The least |r| between two members of a set, or None if the panel cannot tell."""
    if members.height == 1:
        return 1.0
    if not panel or not (files := panel.fileset(chromosome)):
        return None
    sample = members.gather_every(math.ceil(members.height / _PURITY_SAMPLE))
    ld = load(files, panel.find(chromosome, sample))
    held = [row for row in range(sample.height) if ld.holds(row)]
    if len(held) < max(2, sample.height / 2):
        return None
    return float(np.abs(ld.r(held)[held]).min())
