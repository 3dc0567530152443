"""The signals in a chromosome's rows of a regional QTL file, as log Bayes factors."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.colocalisation.direction import sure_sign
from l2g.colocalisation.hypotheses import Side
from l2g.colocalisation.qtl_rows import REACH, QtlRows
from l2g.io import fields
from l2g.io.intake import Table
from l2g.loci.finemapping import abf, effects
from l2g.loci.finemapping.abf import Floats
from l2g.loci.finemapping.susie import MIN_LOG_FACTOR
from l2g.readers.pvalues import neglogp_from_z
from l2g.readers.statistics import sumstats
from l2g.tables.grouping import Ints, Runs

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
        rows = rows.select("line", "trait", "variant", "^neglogp$").with_columns(z=z, variance=variance)
    if not rows.height:
        return None
    rows = _in_order(table, rows, variants, columns[0] if columns else "z")
    # A protein is tested across the genome, and its signal at one locus says nothing of another.
    stretch_starts = sites[np.diff(sites, prepend=-2 * REACH - 1) > 2 * REACH] - REACH
    stretches = np.searchsorted(stretch_starts, variants["site"].to_numpy(), "right").astype(np.int32)
    trait, variant = rows["trait"].to_numpy(), rows["variant"].to_numpy()
    regions = Runs.of(trait, stretches.take(variant))
    names = found.traits[trait[regions.starts]].with_columns(
        qtl_study=pl.col("study").fill_null(table.stem), qtl=pl.coalesce("trait", "gene")
    )
    if columns:
        signals, side = _from_susie(rows.select(columns), regions, variant, names)
    else:
        directed = bool(("alt" in table.columns or table.layout.effect_in_id) and {"beta", "z"} & table.columns.keys())
        alignable = variants.select(sure_sign(pl.lit(float(directed)))).to_series().to_numpy()
        trait_sd = trait_sd or (1 if table.layout.standardised else None)
        signals, side = _from_statistics(rows, regions, alignable, names, trait_sd)
    return RegionalSignals(signals.with_columns(second=pl.int_range(pl.len())), variants, side)


def _in_order(table: Table, rows: pl.DataFrame, variants: pl.DataFrame, strength: str) -> pl.DataFrame:
    """By trait and site, without repeats. Only rows that share both are given their alleles back to tell."""
    trait = rows["trait"].to_numpy()
    if (trait[1:] < trait[:-1]).any():
        # A stable sort of small numbers is quick, and enough for a file in the order of positions.
        rows = rows[np.argsort((trait - trait.min()).astype(np.min_scalar_type(np.ptp(trait))), kind="stable")]
    site_numbers = variants["site"].rle_id().to_numpy()
    trait, site = rows["trait"].to_numpy(), site_numbers.take(rows["variant"].to_numpy())
    same_trait = trait[1:] == trait[:-1]
    if (same_trait & (site[1:] < site[:-1])).any():
        return _in_order(table, rows.sort("trait", "variant"), variants, strength)
    if not (again := same_trait & (site[1:] == site[:-1])).any():
        return rows
    shared = pl.Series(np.append(again, False) | np.append(False, again))
    suspects = rows.with_row_index("row").filter(shared)
    suspects = suspects.with_columns(*variants[suspects["variant"]], rsid=pl.lit(None, pl.String))
    kept = sumstats.without_repeats(table, suspects, strength, by=["trait"])["row"]
    return rows.filter((~shared).scatter(kept.sort(), True))


def _from_susie(factors: pl.DataFrame, regions: Runs, variant: Ints, names: pl.DataFrame) -> tuple[pl.DataFrame, Side]:
    """A signal for each column and region."""
    lbf = factors.to_numpy().T
    column, row = np.nonzero(np.abs(lbf) < effects.MAX_Z**2)
    region = regions.holding(row)
    runs = Runs.of(column, region)
    side = Side.of(runs, variant[row], lbf[column, row], np.zeros_like)
    signals = names[region[runs.starts]].with_columns(
        qtl=pl.format("{}_L{}", "qtl", pl.Series(column[runs.starts] + 1)),
        method=pl.lit("SuSiE"),
        neglogp=pl.lit(None, pl.Float64),
        real=side.total - np.log(runs.sizes) >= MIN_LOG_FACTOR,
    )
    return signals, side


def _from_statistics(
    rows: pl.DataFrame, regions: Runs, alignable: np.ndarray, names: pl.DataFrame, trait_sd: float | None
) -> tuple[pl.DataFrame, Side]:
    """A signal for each region. `alignable` is 1 for each variant whose effect allele is sure, and else 0."""
    z, variance, variant = (rows[name].to_numpy() for name in ("z", "variance", "variant"))
    leads = regions.arg_max(np.abs(z))
    prior: float | Floats = abf.PRIOR_QUANTITATIVE * (trait_sd or 1)
    if not trait_sd:
        # The units are unknown, and a prior far narrower than the lead's effect would blur the signal.
        prior = regions.spread(np.maximum(prior, np.abs(z[leads]) * np.sqrt(variance[leads]) / 5))
    neglogp = neglogp_from_z(z[leads])
    if "neglogp" in rows.columns:
        stated = rows["neglogp"].to_numpy()
        known = np.isfinite(stated)  # p may be missing, or rounded to 0
        neglogp = np.maximum(regions.max(np.where(known, stated, 0)), np.where(known[leads], 0, neglogp))
    side = Side.of(
        regions, variant, abf.log_abf(z, variance, prior), lambda at: np.sign(z[at]) * alignable[variant[at]]
    )
    return names.with_columns(method=pl.lit("ABF"), neglogp=neglogp, real=neglogp >= MIN_NEGLOGP), side
