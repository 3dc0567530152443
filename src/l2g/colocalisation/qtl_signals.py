"""The signals in a chromosome's rows of a regional QTL file, as log Bayes factors."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.colocalisation.direction import sure_sign
from l2g.colocalisation.hypotheses import Side, greatest
from l2g.colocalisation.qtl_rows import REACH, QtlRows
from l2g.genome.intervals import Ints
from l2g.io import fields
from l2g.io.intake import Table
from l2g.loci.finemapping import abf, effects
from l2g.loci.finemapping.abf import Floats
from l2g.loci.finemapping.susie import MIN_LOG_FACTOR
from l2g.readers.pvalues import neglogp_from_z
from l2g.readers.statistics import sumstats

MIN_NEGLOGP = 5.0
"""For the lead of a real cis signal: about 1% after allowing for a thousand independent variants."""


@dataclass(frozen=True)
class RegionalSignals:
    """The signals on one chromosome that a GWAS's are compared with."""

    signals: pl.DataFrame
    """A row a signal, numbered by `second`: qtl_study, tissue, qtl, gene_id, method, neglogp and `real`."""
    variants: pl.DataFrame
    """site, ref and alt, in the order of their numbers."""
    side: Side


def qtl_signals(table: Table, found: QtlRows, sites: Ints, trait_sd: float | None) -> RegionalSignals | None:
    """`sites` are those near which the rows were kept, sorted."""
    rows, variants = found.rows, found.variants
    if (unnamed := found.traits["gene_id"].is_null()).any():
        rows = table.ledger.drop(table.name, rows, unnamed.gather(rows["trait"]), "no gene")
    if columns := sorted(fields.factor_columns(table), key=lambda name: int(name.removeprefix("lbf_variable"))):
        usable = pl.any_horizontal(pl.col(columns).is_finite()).fill_null(False)
        rows = table.ledger.drop(table.name, rows, ~usable, "no Bayes factor")
    else:
        rows, _ = effects.without_faults(table, effects.drop_empty_columns(rows))
        # In a small sample p comes from a t distribution, and so rightly differs from the normal's at beta/se.
        z, variance = effects.z_and_variance(rows)
        rows = rows.with_columns(z=z, variance=variance)
    if not rows.height:
        return None
    rows = _without_repeats(table, rows, variants, columns[0] if columns else "z")
    # A protein is tested across the genome, and its signal at one locus says nothing of another.
    stretch_starts = sites[np.diff(sites, prepend=-2 * REACH - 1) > 2 * REACH] - REACH
    stretches = np.searchsorted(stretch_starts, variants["site"].to_numpy(), "right")
    stretches -= stretches[0]
    width = stretches[-1] + 1
    variant = rows["variant"].to_numpy().astype(np.intp)
    region, keys = _dense(rows["trait"].to_numpy() * width + stretches[variant])
    names = found.traits[keys // width].with_columns(
        qtl_study=pl.col("study").fill_null(table.stem), qtl=pl.coalesce("trait", "gene")
    )
    if columns:
        signals, side = _from_susie(rows.select(columns), region, variant, names)
    else:
        directed = bool(sumstats.effect_allele(table) and {"beta", "z"} & table.columns.keys())
        signs = variants.select(sure_sign(pl.lit(float(directed)))).to_series().to_numpy()
        trait_sd = trait_sd or (1 if table.layout.standardised else None)
        signals, side = _from_statistics(rows, region, variant, signs, names, trait_sd)
    return RegionalSignals(signals.with_columns(second=pl.int_range(pl.len())), variants, side)


def _dense(keys: Ints) -> tuple[Ints, Ints]:
    """Small numbers as their ranks, and the distinct ones."""
    used = np.bincount(keys) > 0
    return (np.cumsum(used) - 1)[keys], np.flatnonzero(used)


def _without_repeats(table: Table, rows: pl.DataFrame, variants: pl.DataFrame, strength: str) -> pl.DataFrame:
    """Only rows that share a trait and a site are given their alleles back, for a closer look."""
    site_numbers = variants["site"].rle_id().to_numpy()
    keys = rows["trait"].to_numpy().astype(np.int64) * len(site_numbers) + site_numbers.take(rows["variant"].to_numpy())
    ordered = keys if (keys[1:] >= keys[:-1]).all() else np.sort(keys)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(twice):
        return rows
    shared = pl.Series(keys).is_in(pl.Series(twice).implode())
    suspects = rows.with_row_index("row").filter(shared)
    suspects = suspects.with_columns(*variants[suspects["variant"]], rsid=pl.lit(None, pl.String))
    kept = sumstats.without_repeats(table, suspects, strength, by=["trait"])["row"]
    return rows.filter((~shared).scatter(kept.sort(), True))


def _from_susie(factors: pl.DataFrame, region: Ints, variant: Ints, names: pl.DataFrame) -> tuple[pl.DataFrame, Side]:
    """A signal for each region and column."""
    lbf = factors.to_numpy()
    row, column = np.nonzero(np.abs(lbf) < effects.MAX_Z**2)
    signal, keys = _dense(region[row] * factors.width + column)
    side = Side.of(signal, variant[row], lbf[row, column], np.zeros(len(row), np.int8))
    signals = names[keys // factors.width].with_columns(
        qtl=pl.format("{}_L{}", "qtl", pl.Series(keys % factors.width + 1)),
        method=pl.lit("SuSiE"),
        neglogp=pl.lit(None, pl.Float64),
        real=side.total - np.log(np.bincount(signal)) >= MIN_LOG_FACTOR,
    )
    return signals, side


def _from_statistics(
    rows: pl.DataFrame, signal: Ints, variant: Ints, signs: np.ndarray, names: pl.DataFrame, trait_sd: float | None
) -> tuple[pl.DataFrame, Side]:
    """A signal for each region. `signs` is 1 for each variant whose effect allele can be aligned, and else 0."""
    z, variance = rows["z"].to_numpy(), rows["variance"].to_numpy()
    size = np.abs(z)
    lead_size = greatest(signal, size)
    leads = np.flatnonzero(size == lead_size[signal])
    prior: float | Floats = abf.PRIOR_QUANTITATIVE * (trait_sd or 1)
    if not trait_sd:
        # The units are unknown, and a prior far narrower than the lead's effect would blur the signal.
        lead_effect = greatest(signal[leads], size[leads] * np.sqrt(variance[leads]))
        prior = np.maximum(prior, lead_effect / 5)[signal]
    neglogp = neglogp_from_z(lead_size)
    if "neglogp" in rows.columns:
        stated = rows["neglogp"].to_numpy()
        stated = np.where(np.isfinite(stated), stated, -np.inf)  # p is missing, or was rounded to 0
        lead_has_p = np.isfinite(greatest(signal[leads], stated[leads]))
        neglogp = np.maximum(greatest(signal, stated), np.where(lead_has_p, 0, neglogp))
    side = Side.of(signal, variant, abf.log_abf(z, variance, prior), np.sign(z).astype(np.int8) * signs[variant])
    return names.with_columns(method=pl.lit("ABF"), neglogp=neglogp, real=neglogp >= MIN_NEGLOGP), side
