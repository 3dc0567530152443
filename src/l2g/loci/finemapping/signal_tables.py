"""Fine-mapped signals as tables."""

import numpy as np
import polars as pl

from l2g.loci.coverage import COVERAGE, least_member_pip
from l2g.loci.finemapping import abf
from l2g.loci.finemapping.abf import Floats
from l2g.loci.finemapping.regions import Signal
from l2g.tables import site_chrom, site_pos, variant_name
from l2g.tables.grouping import Ints


def tabulate(
    variants: pl.DataFrame, signals: list[Signal], faulty: Ints, flags: list[str], window: int, keep_factors: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The signals' 95% sets, and if wanted their whole regions. `faulty` are the sites of unusable significant rows."""
    pips = [abf.posterior(signal.lbf) for signal in signals]
    members = _credible_sets(pips)
    leads = variants[[int(signal.rows[kept[0]]) for signal, kept in zip(signals, members, strict=True)]]
    doubts = variants.with_row_index("row").filter("significant", pl.col("doubt").is_not_null())
    doubted_rows, reasons = doubts["row"].to_numpy(), doubts["doubt"].to_numpy()

    def flags_of(signal: Signal, lead_site: int) -> str:
        own = {*flags, *signal.flags, *reasons[np.isin(doubted_rows, signal.rows)]}
        if (np.abs(faulty - lead_site) <= window).any():
            own.add("significant_rows_dropped")
        return ";".join(sorted(own))

    loci = leads.select(
        locus=_distinct(variant_name()),
        method=pl.Series([signal.method for signal in signals]),
        flags=pl.Series(list(map(flags_of, signals, leads["site"]))),
    )
    z_only = "beta" not in variants.columns
    if z_only:
        variants = variants.with_columns(beta=pl.when("signed").then("z"), se=pl.when("signed").then(1.0))
    sets = _stacked(variants, loci, [signal.part(kept) for signal, kept in zip(signals, members, strict=True)])
    member_pips = np.concatenate([pip[kept] for pip, kept in zip(pips, members, strict=True)])
    sets = sets.with_columns(pip=member_pips, chrom=site_chrom(), pos=site_pos())
    if z_only:  # conditional effects came in other units
        sets = sets.with_columns(pl.col("beta", "se") / pl.col("se"))
    if not keep_factors:
        return sets, sets.clear()
    regions = variants.select("site", "ref", "alt", pl.when("signed").then("beta"))
    return sets, _stacked(regions, loci.select("locus"), signals)


def _credible_sets(pips: list[Floats]) -> list[Ints]:
    """The places of each signal's members, the most probable first."""
    # All the variants below this cannot together hold what a set leaves out.
    likely = [np.flatnonzero(pip >= (1 - COVERAGE) / 2 / len(pip)) for pip in pips]
    numbers = np.repeat(np.arange(len(pips)), [len(places) for places in likely])
    pip = np.concatenate([pip[places] for pip, places in zip(pips, likely, strict=True)])
    members = pl.DataFrame({"signal": numbers, "place": np.concatenate(likely), "pip": pip})
    members = members.filter(pl.col("pip") >= least_member_pip().over("signal"))
    members = members.sort("signal", -pl.col("pip"), maintain_order=True)
    return np.split(members["place"].to_numpy(), np.flatnonzero(np.diff(members["signal"].to_numpy())) + 1)


def _distinct(name: pl.Expr) -> pl.Expr:
    """Two signals can, rarely, have the same most probable variant."""
    repeat = name.cum_count().over(name)
    return pl.when(repeat > 1).then(pl.format("{}#{}", name, repeat)).otherwise(name)


def _stacked(variants: pl.DataFrame, loci: pl.DataFrame, signals: list[Signal]) -> pl.DataFrame:
    """Each signal's variants in turn, with its row of `loci`, their `lbf`, and their effects given other signals."""
    numbers = np.repeat(np.arange(len(signals)), [len(signal.rows) for signal in signals])
    rows = variants[np.concatenate([signal.rows for signal in signals])]
    rows = rows.with_columns(*loci[numbers], lbf=np.concatenate([signal.lbf for signal in signals]))
    if not (conditional := [signal.effects for signal in signals if signal.effects is not None]):
        return rows
    # Beside a stronger signal, a variant's marginal effect can have the wrong sign.
    conditioned = np.array([signal.effects is not None for signal in signals])[numbers]
    effects = np.full((rows.height, 2), np.nan)
    effects[conditioned] = np.concatenate(conditional)
    return rows.with_columns(
        pl.when(pl.col(name).is_not_null()).then(pl.Series(values, nan_to_null=True).fill_null(rows[name])).alias(name)
        for name, values in zip(("beta", "se"), effects.T, strict=True)
        if name in rows.columns
    )
