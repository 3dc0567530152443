"""The QTL signals near some sites, as log Bayes factors, from one pass over a regional file."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import check_build, fit_variants
from l2g.genome.intervals import Ints
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.ledger import progress
from l2g.io.spill import Spill, within
from l2g.loci.finemapping import abf, effects
from l2g.loci.finemapping.susie import MIN_LOG_FACTOR
from l2g.readers.evidence import qtl_statistics
from l2g.readers.statistics import sumstats
from l2g.tables import SPAN

REACH = 2_500_000
"""A trait is tested 1 Mb either side of its gene, so this holds the whole of any region that holds the site."""
MIN_NEGLOGP = 5.0
"""For the lead of a real cis signal: about 1% after allowing for a thousand independent variants."""


@dataclass(frozen=True)
class QtlSignals:
    signals: pl.DataFrame
    """A row a signal, numbered by `second`: qtl_study, tissue, qtl, gene_id, method, neglogp, `real`."""
    variants: pl.DataFrame
    """site, ref and alt, numbered by `variant`."""
    factors: pl.DataFrame
    """second, variant, lbf, sign."""


def qtl_signals(table: Table, sites: Ints, build: str, trait_sd: float | None = None) -> Iterator[QtlSignals]:
    """A chromosome at a time, what the table holds within REACH of the sites, which are in its `build`."""
    sites = np.unique(sites)
    with Spill(by=pl.col("site") // SPAN) as spill:
        sample: list[Ints] = []
        rows = 0
        for block in qtl_statistics.read_regional(table):
            rows += block.height
            block = table.ledger.drop(table.name, block, pl.col("site").is_null(), "no position")
            if block.height and len(sample) < 10:
                sample.append(block["site"].to_numpy())
            near = block.filter(within(block["site"].to_numpy(), sites - REACH, sites + REACH))
            spill.add(qtl_statistics.with_numbers(table, near))
        if not rows:
            raise InputError(f"{table.name}: there is a header but no rows. Check that the file is complete.")
        fields.need_positions(table, sum(map(len, sample)))
        check_build(table.name, fit_variants(np.concatenate(sample)), build)
        numbers = np.unique(sites // SPAN).tolist()
        for number in progress(numbers, f"{table.name}, chromosomes done", len(numbers)):
            kept = spill.near(number, sites - REACH, sites + REACH)
            if kept is not None and (found := _signals(table, kept, trait_sd)):
                yield found


def _signals(table: Table, rows: pl.DataFrame, trait_sd: float | None) -> QtlSignals | None:
    by = [name for name in (*qtl_statistics.TRAIT, "region") if name in rows.columns]
    unnamed = pl.all_horizontal(pl.col(name).is_null() for name in ("trait", "gene") if name in by)
    rows = table.ledger.drop(table.name, rows, unnamed, "no gene")
    if not rows.height:
        return None
    traits = rows.select(by).unique().sort(pl.col(by).cast(pl.String)).with_row_index("t")
    rows = rows.join(traits, on=by, nulls_equal=True, maintain_order="left").drop(by)
    # Each variant recurs for every gene, so its alleles are parsed once.
    spelling = ["site", *(name for name in sumstats.NAMES if name in rows.columns)]
    spelled = rows.select(spelling).unique()
    clean = sumstats.with_alleles(spelled).select("site", "ref", "alt")
    variants = clean.unique().sort("site", "ref", "alt").with_row_index("variant")
    numbers = clean.join(variants, on=["site", "ref", "alt"], nulls_equal=True, maintain_order="left")
    spelled = spelled.with_columns(_variant=numbers["variant"], _ref=numbers["ref"], _alt=numbers["alt"])
    rows = rows.join(spelled, on=spelling, nulls_equal=True, maintain_order="left").drop(spelling[1:])
    rows = rows.rename({"_variant": "variant", "_ref": "ref", "_alt": "alt"}).with_columns(rsid=pl.lit(None, pl.String))
    susie = fields.factor_columns(table)
    factors = _from_susie(table, rows, susie) if susie else _from_statistics(table, rows, trait_sd)
    if not factors.height:
        return None
    keys = factors["key"].to_numpy()
    factors = factors.with_columns(second=(np.cumsum(np.bincount(keys) > 0) - 1)[keys])
    top = pl.col("lbf").max()
    signals = factors.group_by("second").agg(
        pl.col("t", "key").first(),
        pl.col("neglogp").max(),
        mean=top + (pl.col("lbf") - top).exp().mean().log(),
    )
    names = traits.with_columns(pl.lit(None, pl.String).alias(name) for name in qtl_statistics.TRAIT if name not in by)
    names = names.cast(dict.fromkeys(qtl_statistics.TRAIT, pl.String))
    name = pl.coalesce("trait", "gene")
    signals = signals.join(names.with_columns(qtl_statistics.gene_names(names)), on="t").sort("second")
    signals = signals.select(
        "second",
        "tissue",
        "gene_id",
        "neglogp",
        qtl_study=pl.col("study").fill_null(table.stem),
        qtl=pl.format("{}_L{}", name, pl.col("key") % len(susie) + 1) if susie else name,
        method=pl.lit("SuSiE" if susie else "ABF"),
        real=pl.col("mean") >= MIN_LOG_FACTOR if susie else pl.col("neglogp") >= MIN_NEGLOGP,
    )
    return QtlSignals(signals, variants, factors.select("second", "variant", "lbf", "sign"))


def _from_susie(table: Table, rows: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    usable = pl.any_horizontal(pl.col(columns).is_finite())
    rows = table.ledger.drop(table.name, rows, ~usable.fill_null(False), "no Bayes factor")
    rows = sumstats.without_repeats(table, rows, columns[0], by=["t"])
    parts = (
        rows.select("t", "variant", lbf=name, key=pl.col("t").cast(pl.Int64) * len(columns) + number)
        for number, name in enumerate(sorted(columns, key=lambda name: int(name.removeprefix("lbf_variable"))))
    )
    factors = pl.concat(parts).filter(pl.col("lbf").abs() < effects.MAX_Z**2)
    return factors.with_columns(sign=0.0, neglogp=pl.lit(None, pl.Float64))


def _from_statistics(table: Table, rows: pl.DataFrame, trait_sd: float | None) -> pl.DataFrame:
    rows, _ = effects.without_faults(table, effects.drop_empty_columns(rows))
    # In a small sample p comes from a t distribution, and so rightly differs from the normal's at beta/se.
    rows = sumstats.without_repeats(table, effects.with_effects(rows, prefer_p=False, check_p=False), "z", by=["t"])
    prior = pl.lit(abf.PRIOR_QUANTITATIVE * (trait_sd or 1))
    if not trait_sd and not table.layout.standardised:
        # The units are unknown, and a prior far narrower than the lead's effect would blur the signal.
        effect = (pl.col("z").abs() * pl.col("variance").sqrt()).get(pl.col("z").abs().arg_max()).over("t")
        prior = pl.max_horizontal(prior, effect / 5)
    z, variance, prior_sd = (
        column.to_numpy() for column in rows.with_columns(prior=prior).select("z", "variance", "prior")
    )
    directed = bool(sumstats.effect_allele(table) and {"beta", "z"} & table.columns.keys())
    signed = pl.col("alt").is_not_null() & directed
    return rows.select(
        "t",
        "variant",
        "neglogp",
        key=pl.col("t"),
        lbf=pl.Series(abf.log_abf(z, variance, prior_sd)),
        sign=pl.col("z").sign() * signed,
    )
