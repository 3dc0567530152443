"""A file of summary statistics to credible sets."""

import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import check_positions, fit_variants, parse_build, settle_build
from l2g.genome.liftover import Chain
from l2g.io.intake import Table
from l2g.io.ledger import Ledger, progress
from l2g.io.spill import Spill
from l2g.io.tasks import cores, load_scipy, run_tasks
from l2g.loci.finemapping import effects
from l2g.loci.finemapping.region_points import region_points
from l2g.loci.finemapping.regions import RegionRules, find_signals
from l2g.loci.finemapping.signal_tables import tabulate
from l2g.loci.finemapping.study_survey import Survey, survey_statistics
from l2g.loci.finemapping.susie import read_factors, susie_signals
from l2g.options.gwas import GwasOptions
from l2g.readers.loci.associations import read_associations
from l2g.readers.statistics import sumstats
from l2g.readers.statistics.panel import Panel
from l2g.readers.statistics.sumstats_metadata import read_metadata
from l2g.tables import SPAN, Schema, conform, site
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
_HELD_BYTES = 200e6
"""The regions of some 600 loci."""
_MAX_THREADS = 4
"""Each holds the regions of a chromosome."""


@dataclass(frozen=True)
class Finemapped:
    rows: pl.DataFrame
    """SET_ROWS."""
    build: str
    factors: pl.DataFrame | None
    """FACTORS: each signal's log Bayes factors over its whole region."""
    points: pl.DataFrame | None = None
    """POINTS: what a regional plot shows of each signal."""


@dataclass
class _Found:
    """On one chromosome. Each list has a part for each study with a signal there."""

    ledger: Ledger = field(default_factory=Ledger)
    lost: Counter[str] = field(default_factory=Counter)
    """Significant rows that cannot be used, by reason."""
    members: list[pl.DataFrame] = field(default_factory=list)
    factors: list[pl.DataFrame] = field(default_factory=list)
    points: list[pl.DataFrame] = field(default_factory=list)


def finemap_statistics(
    tables: Table | Sequence[Table],
    options: GwasOptions,
    *,
    build: str | None,
    chains: Sequence[Chain],
    keep_factors: bool,
    study: str | None = None,
) -> Finemapped:
    """Find the loci of a table of SUMSTATS_LAYOUTS and fine-map each.

    Several tables are the parts of one, such as a file for each chromosome. `study` replaces the file's name
    for rows that name no study.
    """
    _check_options(options)
    tables = [tables] if isinstance(tables, Table) else tables
    first = tables[0]
    if first.layout.reader in ("associations", "susie"):
        done = _from_published(tables, study or first.stem, options, build, chains, keep_factors)
    else:
        reach = options.window * (2 if options.ld else 1)
        with Spill(by=pl.col("site") // SPAN, held=_HELD_BYTES, packed=False) as near:
            with ThreadPoolExecutor(1) as aside:
                aside.submit(load_scipy, "special")  # later, it would keep every thread waiting
                survey = survey_statistics(tables, study or first.stem, _threshold(options), reach, near)
            done = _from_survey(tables, survey, options, _settle(tables, survey.sample, build), chains, keep_factors)
    if not done.rows.height and first.layout.reader != "susie":
        first.ledger.note(f"{_name(tables)}: no variant reaches p <= {options.p_threshold:g}, so there are no loci.")
    return done


def _from_published(
    tables: Sequence[Table],
    study: str,
    options: GwasOptions,
    build: str | None,
    chains: Sequence[Chain],
    keep_factors: bool,
) -> Finemapped:
    """Files that come with their signals: the GWAS Catalog's leads, or SuSiE's Bayes factors."""
    if tables[0].layout.reader == "associations":
        leads = pl.concat([read_associations(table, _threshold(options)) for table in tables])
        return Finemapped(_stack([leads], SET_ROWS), _settle(tables, leads.select("rsid", site=site()), build), None)
    parts = [read_factors(table).with_columns(pl.col("study").replace(table.stem, study)) for table in tables]
    build = _settle(tables, pl.concat(part.select("site", "rsid") for part in parts), build)
    panel = Panel(options.ld, build, chains, tables[0].ledger) if options.ld else None
    found = [region for table, rows in zip(tables, parts, strict=True) for region in susie_signals(table, rows, panel)]
    tables[0].ledger.note(f"{_name(tables)}: {tables[0].layout.name}, {build}; {len(found):,} signals.")
    members = _stack([region.filter("member") for region in found], SET_ROWS)
    return Finemapped(members, build, _stack(found, FACTORS) if keep_factors else None)


def _from_survey(
    tables: Sequence[Table],
    survey: Survey,
    options: GwasOptions,
    build: str,
    chains: Sequence[Chain],
    keep_factors: bool,
) -> Finemapped:
    ledger = tables[0].ledger
    _describe(tables, build, survey, options)
    panel = Panel(options.ld, build, chains, ledger) if options.ld else None
    chromosomes = survey.chromosomes()
    finemap = partial(_finemap_chromosome, tables=tables, options=options, panel=panel, keep_factors=keep_factors)
    # A panel holds one chromosome's variants at a time.
    results = run_tasks(finemap, chromosomes, shared=survey, threads=1 if panel else min(cores(), _MAX_THREADS))
    whole = _Found(lost=Counter({"no position": survey.hits["site"].null_count()}))
    for found in progress(results, "Fine-mapping, chromosomes done", len(chromosomes)):
        ledger.absorb(found.ledger)
        whole.lost += found.lost
        whole.members += found.members
        whole.factors += found.factors
        whole.points += found.points
    _check_losses(_name(tables), +whole.lost, survey.hits.height, ledger)
    factors = _stack(whole.factors, FACTORS) if keep_factors else None
    return Finemapped(
        _stack(whole.members, SET_ROWS), build, factors, pl.concat(whole.points) if whole.points else None
    )


def _finemap_chromosome(
    survey: Survey,
    hits: pl.DataFrame,
    *,
    tables: Sequence[Table],
    options: GwasOptions,
    panel: Panel | None,
    keep_factors: bool,
) -> _Found:
    found, chromosome, neglogp = _Found(), hits["chromosome"][0], _threshold(options)
    table = replace(tables[hits["file"][0]], ledger=found.ledger)
    for study, rows in survey.stretches(hits):
        about = read_metadata(table, study)
        variants, faulty = _prepare(table, rows, neglogp, options.sample_size or about.sample_size)
        found.lost.update(faulty["fault"])
        if not variants.height:
            continue
        files = panel.fileset(chromosome) if panel else None
        if panel and files:
            variants = variants.with_columns(panel.find(chromosome, variants))
        binary = options.trait_type == "binary" if options.trait_type else about.binary
        rules = RegionRules(neglogp, options.window, binary, options.prior_sd, options.trait_sd)
        if not (signals := list(find_signals(variants, rules, files))):
            continue
        if not sumstats.effect_allele(table):
            variants = variants.with_columns(beta=pl.lit(None, pl.Float64))
        flags = ["thinned"] * survey.thinned + ["not_in_panel"] * bool(panel and not files)
        sets, regions = tabulate(variants, signals, faulty["site"].to_numpy(), flags, options.window, keep_factors)
        found.members.append(sets.with_columns(study=pl.lit(study)))
        found.factors.append(regions.with_columns(study=pl.lit(study)))
        found.points.append(region_points(study, variants, sets, files))
    return found


def _check_options(options: GwasOptions) -> None:
    if not 0 < options.p_threshold < 1:
        raise InputError(f"The p threshold {options.p_threshold:g} is not between 0 and 1. Give one such as 5e-8.")
    if options.trait_type not in (None, *TRAIT_TYPES):
        raise InputError(f"{options.trait_type!r} is not a trait type. Use {' or '.join(TRAIT_TYPES)}.")
    for name in ("window", "sample_size", "trait_sd", "prior_sd"):
        value = getattr(options, name)
        if value is not None and not 0 < value < 1e9:
            raise InputError(f"--{name.replace('_', '-')} is {value:g}. Give a number above 0 and below 1e9.")


def _threshold(options: GwasOptions) -> float:
    return -math.log10(options.p_threshold)


def _name(tables: Sequence[Table]) -> str:
    return tables[0].name + (f" and {len(tables) - 1} more" if len(tables) > 1 else "")


def _stack(parts: Sequence[pl.DataFrame], schema: Schema) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=schema), *(conform(part, schema) for part in parts)])


def _settle(tables: Sequence[Table], sample: pl.DataFrame, option: str | None) -> str:
    """The build, from the option, the files' own word, and the `site` and `rsid` of a sample of their rows."""
    stated = parse_build(option) if option else None
    for table in tables:
        metadata = read_metadata(table)
        if stated and metadata.build and metadata.build != stated:
            raise InputError(
                f"{table.name} is {metadata.build} according to {metadata.source}, but "
                f"{'--build' if option else 'an earlier file'} says {stated}. Correct whichever is wrong."
            )
        stated = stated or metadata.build
    check_positions(_name(tables), sample["site"], rsids=sample["rsid"])
    fit = fit_variants(sample["site"], sample["rsid"])
    return settle_build(_name(tables), fit, stated or fit.best or tables[0].layout.build)


def _describe(tables: Sequence[Table], build: str, survey: Survey, options: GwasOptions) -> None:
    table = tables[0]
    allele = sumstats.effect_allele(table) or "unclear, so no direction is reported (name it with --column alt=NAME)"
    table.ledger.note(f"{_name(tables)}: {table.layout.name}, {survey.rows:,} rows, {build}; effect allele {allele}.")
    if not options.ld and survey.hits.height:
        table.ledger.note("Without --ld, each region is taken to hold one signal.")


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
    in_order = (np.diff(rows["site"].to_numpy()) > 0).all()
    return rows if in_order else rows.sort("site", "ref", "alt"), faulty.filter("significant")


def _check_losses(name: str, lost: Counter[str], significant: int, ledger: Ledger) -> None:
    reasons = "; ".join(f"{reason}: {rows:,}" for reason, rows in lost.most_common())
    message = f"{name}: {lost.total():,} of its {significant:,} significant rows cannot be used ({reasons})."
    if lost.total() > significant / 2:
        raise InputError(f"{message} Correct them, or remove a faulty column of standard errors to work from p.")
    if lost:
        ledger.note(message)
