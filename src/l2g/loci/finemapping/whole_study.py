"""A file of summary statistics to credible sets."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import fit_variants, parse_build, settle_build
from l2g.genome.intervals import Ints
from l2g.genome.liftover import Chain
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.ledger import progress
from l2g.io.spill import Spill, within
from l2g.loci.finemapping import abf, effects
from l2g.loci.finemapping.regions import RegionRules, Signal, find_signals
from l2g.loci.finemapping.susie import read_factors, susie_signals
from l2g.options.gwas import GwasOptions
from l2g.readers.loci.associations import read_associations
from l2g.readers.statistics import sumstats
from l2g.readers.statistics.panel import Panel
from l2g.readers.statistics.sumstats_metadata import Metadata, read_metadata
from l2g.tables import SPAN, Schema, conform, site, site_chrom, site_pos, variant_name
from l2g.tables.set_tables import SET_ROWS

FACTORS: Schema = {
    "study": pl.String,
    "locus": pl.String,
    "site": pl.Int64,
    "ref": pl.String,
    "alt": pl.String,
    "lbf": pl.Float64,
    "beta": pl.Float64,  # or z, in a file without effects; null if the direction is unknown
}
TRAIT_TYPES = ("quantitative", "binary")
_SAMPLED = 200_000
"""Positions that judge the build."""


@dataclass(frozen=True)
class Finemapped:
    rows: pl.DataFrame
    """SET_ROWS."""
    build: str
    factors: pl.DataFrame | None
    """FACTORS: each signal's log Bayes factors over its whole region."""


@dataclass(frozen=True)
class _Survey:
    hits: pl.DataFrame
    """`study` and `site` of each significant row. `site` is null if it has no position."""
    sample: Ints
    rows: int
    thinned: bool


def finemap_statistics(
    table: Table, options: GwasOptions, *, build: str | None, chains: Sequence[Chain], keep_factors: bool
) -> Finemapped:
    """Find the loci of a table of SUMSTATS_LAYOUTS and fine-map each. docs/summary-statistics.md has the options."""
    _check_options(options)
    ld, window, p_threshold = str(options.ld) if options.ld else None, options.window, options.p_threshold
    neglogp, metadata = -math.log10(p_threshold), read_metadata(table)
    members, factors = [pl.DataFrame(schema=SET_ROWS)], [pl.DataFrame(schema=FACTORS)]
    if table.layout.reader == "associations":
        members.append(read_associations(table, neglogp))
        build = _settle(table, members[1].select(site()).to_series().to_numpy(), build, metadata)
        return _finish(table, members, build, None, p_threshold)
    if table.layout.reader == "susie":
        rows = read_factors(table)
        build, found = _settle(table, rows["site"].to_numpy(), build, metadata), susie_signals(table, rows)
        table.ledger.note(f"{table.name}: {table.layout.name}, {build}; {len(found):,} signals.")
        members += [conform(region.filter("member"), SET_ROWS) for region in found]
        factors += [conform(region, FACTORS) for region in found]
        return Finemapped(pl.concat(members), build, pl.concat(factors) if keep_factors else None)
    with Spill(by=pl.col("site") // SPAN) as spill:
        survey = _survey(table, spill, neglogp, metadata)
        build = _settle(table, survey.sample, build, metadata)
        _describe(table, build, survey, ld)
        panel = Panel(ld, build, chains, table.ledger) if ld else None
        lost = Counter({"no position": survey.hits["site"].null_count()})
        for study, chromosome, rows in _stretches(table, spill, survey.hits, window * (2 if panel else 1)):
            about = read_metadata(table, study) if table.layout.reader == "vcf" else metadata
            binary = options.trait_type == "binary" if options.trait_type else about.binary
            variants, faulty = _prepare(table, rows, neglogp, options.sample_size or about.sample_size)
            lost.update(faulty["fault"])
            if not variants.height:
                continue
            files = panel.fileset(chromosome) if panel else None
            if panel and files:
                variants = variants.with_columns(panel.find(chromosome, variants))
            flags = ["thinned"] * survey.thinned + ["not_in_panel"] * bool(panel and not files)
            signals = list(
                find_signals(variants, RegionRules(neglogp, window, binary, options.prior_sd, options.trait_sd), files)
            )
            if signals:
                if not sumstats.effect_allele(table):
                    variants = variants.with_columns(beta=pl.lit(None, pl.Float64))
                sets, regions = _tabulate(variants, signals, faulty["site"].to_numpy(), flags, window, keep_factors)
                members.append(conform(sets.with_columns(study=pl.lit(study)), SET_ROWS))
                factors.append(conform(regions.with_columns(study=pl.lit(study)), FACTORS))
    _check_losses(table, +lost, survey.hits.height)
    return _finish(table, members, build, pl.concat(factors) if keep_factors else None, p_threshold)


def _check_options(options: GwasOptions) -> None:
    if not 0 < options.p_threshold < 1:
        raise InputError(f"The p threshold {options.p_threshold:g} is not between 0 and 1. Give one such as 5e-8.")
    if options.trait_type not in (None, *TRAIT_TYPES):
        raise InputError(f"{options.trait_type!r} is not a trait type. Use {' or '.join(TRAIT_TYPES)}.")
    for name in ("window", "sample_size", "trait_sd", "prior_sd"):
        value = getattr(options, name)
        if value is not None and not 0 < value < 1e9:
            raise InputError(f"--{name.replace('_', '-')} is {value:g}. Give a number above 0 and below 1e9.")


def _survey(table: Table, spill: Spill, neglogp: float, metadata: Metadata) -> _Survey:
    """Read the file once, into the spill."""
    hits, sample, rows, placed, weak, tested = [], [], 0, 0, 0, 0
    for batch in sumstats.read_statistics(table):
        if metadata.zero_based:
            batch = batch.with_columns(pl.col("site") + 1)
        study = pl.col("study") if "study" in batch.columns else pl.lit(table.stem)
        significant = batch.with_columns(_=sumstats.reaches(batch, neglogp))["_"]
        hits.append(batch.filter(significant).with_columns(study=study).select("study", "site"))
        rows, tested = rows + batch.height, tested + significant.count()
        weak = weak or batch.select((~sumstats.reaches(batch, 1.0)).sum()).item()
        if batch["site"].has_nulls():
            batch = table.ledger.drop(table.name, batch, pl.col("site").is_null(), "no position")
        if placed < 10 * _SAMPLED:
            sample.append(batch["site"].to_numpy()[:: 10 if placed > _SAMPLED else 1])
        placed += batch.height
        spill.add(batch)
    if not rows:
        raise InputError(f"{table.name}: there is a header but no rows. Check that the file is complete.")
    fields.need_positions(table, placed)
    if not tested:
        raise InputError(
            f"{table.name}: no row has a p-value, a z-score, or an effect with its standard error. Add one."
        )
    return _Survey(pl.concat(hits), np.concatenate(sample), rows, thinned=not weak and rows >= 100)


def _settle(table: Table, sites: Ints, option: str | None, metadata: Metadata) -> str:
    stated = parse_build(option) if option else metadata.build
    if metadata.build and metadata.build != stated:
        raise InputError(
            f"{table.name} is {metadata.build} according to {metadata.source}, but --build says {stated}. "
            "Correct whichever is wrong."
        )
    fit = fit_variants(sites)
    return settle_build(table.name, fit, stated or fit.best or table.layout.build)


def _describe(table: Table, build: str, survey: _Survey, ld: str | None) -> None:
    allele = sumstats.effect_allele(table) or "unclear, so no direction is reported (name it with --column alt=NAME)"
    table.ledger.note(f"{table.name}: {table.layout.name}, {survey.rows:,} rows, {build}; effect allele {allele}.")
    if not ld and survey.hits.height:
        table.ledger.note("Without --ld, each region is taken to hold one signal.")


def _stretches(table: Table, spill: Spill, hits: pl.DataFrame, reach: int) -> Iterator[tuple[str, int, pl.DataFrame]]:
    """For each chromosome and study, the rows within `reach` of a significant one."""
    chromosomes = hits.drop_nulls().sort("site").with_columns(number=pl.col("site") // SPAN).partition_by("number")
    for here in progress(chromosomes, "Fine-mapping, chromosomes done", len(chromosomes)):
        sites, number = here["site"].to_numpy(), here["number"][0]
        rows = spill.near(number, sites - reach, sites + reach)
        assert rows is not None
        rows = sumstats.with_alleles(rows)
        if "study" not in rows.columns:
            yield table.stem, number, rows
            continue
        studies = rows.partition_by("study", as_dict=True)
        for (study,), own in here.sort("study").group_by("study", maintain_order=True):
            rows, sites = studies[(study,)], own["site"].to_numpy()
            yield study, number, rows.filter(within(rows["site"].to_numpy(), sites - reach, sites + reach))


def _prepare(table: Table, rows: pl.DataFrame, neglogp: float, size: float | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The variants that `find_signals` takes, and the significant rows that are unusable, with their `fault`."""
    rows = rows.with_columns(significant=sumstats.reaches(rows, neglogp).fill_null(False))
    rows = effects.drop_empty_columns(rows)
    rows, faulty = effects.without_faults(table, rows)
    if size:
        rows = rows.with_columns(n=pl.col("n").fill_null(size) if "n" in rows.columns else pl.lit(size))
    # The standard error beside an odds ratio may be of the ratio or of its logarithm.
    unclear = table.layout.generic and "ratio" in table.columns and "beta" not in table.columns
    signed = pl.col("alt").is_not_null() & ("beta" in rows.columns or "z" in rows.columns)
    rows = effects.with_effects(rows, prefer_p=unclear or table.layout.z_from_p).with_columns(signed=signed)
    rows = sumstats.without_repeats(table, rows, "z")
    return rows.sort(["site", "ref", "alt"] if rows["site"].n_unique() < rows.height else "site"), faulty.filter(
        "significant"
    )


def _tabulate(
    variants: pl.DataFrame, signals: list[Signal], faulty: Ints, flags: list[str], window: int, keep_factors: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The signals' 95% sets, and if wanted their whole regions."""
    sites, doubts = variants["site"].to_numpy(), variants["doubt"]
    doubtful = (variants["significant"] & doubts.is_not_null()).to_numpy()
    members, loci = [], []
    for number, signal in enumerate(signals):
        pip = abf.posterior(signal.lbf)
        kept = abf.credible_set(pip)
        lead = signal.rows[kept[0]]
        own = {*flags, *signal.flags, *doubts.gather(signal.rows[doubtful[signal.rows]])}
        if (np.abs(faulty - sites[lead]) <= window).any():
            own.add("significant_rows_dropped")
        loci.append((int(lead), signal.method, ";".join(sorted(own))))
        members.append((np.full(len(kept), number), signal.rows[kept], pip[kept], signal.lbf[kept]))
    named = pl.DataFrame(loci, schema=["lead", "method", "flags"], orient="row")
    named = named.with_columns(variants[named["lead"]].select(locus=variant_name()))
    # Two signals can, rarely, have the same most probable variant.
    repeat = pl.int_range(pl.len()).over("locus")
    named = named.with_columns(
        locus=pl.when(repeat > 0).then(pl.format("{}#{}", "locus", repeat + 1)).otherwise("locus")
    )
    numbers, rows, pip, lbf = map(np.concatenate, zip(*members, strict=True))
    sets = variants[rows].with_columns(*named[numbers], pip=pip, lbf=lbf, chrom=site_chrom(), pos=site_pos())
    if not keep_factors:
        return sets, sets.clear()
    effect = pl.when("signed").then(pl.col("beta" if "beta" in variants.columns else "z"))
    regions = variants.select("site", "ref", "alt", beta=effect)[np.concatenate([signal.rows for signal in signals])]
    return sets, regions.with_columns(
        locus=named["locus"].gather(np.repeat(np.arange(len(signals)), [len(signal.rows) for signal in signals])),
        lbf=np.concatenate([signal.lbf for signal in signals]),
    )


def _check_losses(table: Table, lost: Counter[str], significant: int) -> None:
    reasons = "; ".join(f"{reason}: {rows:,}" for reason, rows in lost.most_common())
    message = f"{table.name}: {lost.total():,} of its {significant:,} significant rows cannot be used ({reasons})."
    if lost.total() > significant / 2:
        raise InputError(f"{message} Correct them, or remove a faulty column of standard errors to work from p.")
    if lost:
        table.ledger.note(message)


def _finish(
    table: Table, members: list[pl.DataFrame], build: str, factors: pl.DataFrame | None, p_threshold: float
) -> Finemapped:
    rows = pl.concat(members)
    if not rows.height:
        table.ledger.note(f"{table.name}: no variant reaches p <= {p_threshold:g}, so there are no loci.")
    return Finemapped(rows, build, factors)
