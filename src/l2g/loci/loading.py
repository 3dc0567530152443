"""From whatever the user has (credible sets, lead variants, summary statistics) to checked sets."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import Fit, fit_variants, parse_build, pool_fits, settle_build, split_build
from l2g.genome.liftover import Chain
from l2g.io.intake import Table, as_list, is_path, open_table, with_layout
from l2g.io.ledger import Ledger
from l2g.loci.checking import check_sets, merge_sets, sets_from_rows
from l2g.options import TableInput
from l2g.options.gwas import GwasOptions
from l2g.readers.evidence import release_datasets
from l2g.readers.loci import finemap_files
from l2g.readers.loci.credible_sets import LEAD_LAYOUT, SET_LAYOUTS, RsidLookup, SetFile, read_sets
from l2g.readers.statistics.sumstats_layouts import SUMSTATS_LAYOUTS
from l2g.tables import site
from l2g.tables.set_tables import SET_ROWS, Sets

_ONE_REGION = 10_000_000
_WHAT = "credible sets or lead variants (at least chrom and pos), or summary statistics"


@dataclass(frozen=True)
class Input:
    sets: Sets
    build: str
    rows: pl.DataFrame
    """SET_ROWS as read or fine-mapped, before checking. The sets of a release are not among them."""
    factors: pl.DataFrame | None
    """Log Bayes factors over the whole region of each signal that was fine-mapped here, if asked for."""


def load_input(
    inputs: TableInput,
    options: GwasOptions,
    *,
    ledger: Ledger,
    chains: Sequence[Chain] = (),
    keep_factors: bool = False,
    lookup: RsidLookup | None = None,
    borrow: Callable[[pl.DataFrame, str], pl.DataFrame] | None = None,
) -> Input:
    """`borrow` may give bare leads a credible set."""
    ld = os.fspath(options.ld) if options.ld else None
    sources = [split_build(source) for source in as_list(inputs)]
    stated = {parse_build(name) for name in (options.build, *(name for _, name in sources)) if name}
    if not sources or len(stated) > 1:
        raise InputError("Give at least one input, and all in one build. Score each build in a run of its own.")
    build = stated.pop() if stated else None
    tables = _open_all([source for source, _ in sources], options.kind, options.column_names, ledger)
    statistics = [table for table in tables if table.layout in SUMSTATS_LAYOUTS]
    releases = [table for table in tables if table.layout.reader == "platform"]
    listed = [table for table in tables if table.layout not in SUMSTATS_LAYOUTS and table.layout.reader != "platform"]
    files = [(table, read_sets(table, lookup)) for table in listed]

    claims = [
        (table, file.build, fit_variants(file.rows.select(site().drop_nulls()).to_series())) for table, file in files
    ]
    build = _settle([*claims, *((table, "GRCh38", None) for table in releases)], build, last=not statistics)
    factors = []
    for table, study in zip(statistics, _study_names(statistics), strict=True):
        from l2g.loci.finemapping.whole_study import finemap_statistics

        done = finemap_statistics(table, options, build=build, chains=chains, keep_factors=keep_factors)
        build = _settle(claims, done.build, last=True)
        rename = pl.col("study").replace(table.stem, study)
        files.append((table, SetFile(done.rows.with_columns(rename), build, named=True)))
        if done.factors is not None:
            factors.append(done.factors.with_columns(rename))
    assert build is not None

    rows = _pool(files)
    if ld and (rows["method"] == "lead").any():
        from l2g.loci.finemapping.pics import expand_leads

        rows = expand_leads(rows, build=build, ld=ld, chains=chains, ledger=ledger)
    if borrow and (rows["method"] == "lead").any():
        rows = borrow(rows, build)
    parts = [sets_from_rows(rows, files[0][0].name if len(files) == 1 else "input", ledger)] if files else []
    parts += [
        check_sets(*batch, table.name, ledger) for table in releases for batch in release_datasets.gwas_sets(table)
    ]
    sets = merge_sets(parts or [sets_from_rows(rows, "input", ledger)])
    names = sets.loci.select("study", "locus")
    if (repeated := names.filter(names.is_duplicated())).height:
        study, locus = repeated.row(0)
        raise InputError(f"The locus {locus!r} of {study!r} is in the input twice. Give each credible set once.")
    return Input(sets, build, rows, pl.concat(factors) if factors else None)


def _open_all(sources: Sequence[Any], kind: str | None, columns: Mapping[str, str], ledger: Ledger) -> list[Table]:
    choices = {
        None: (*SET_LAYOUTS, *SUMSTATS_LAYOUTS, LEAD_LAYOUT),
        "leads": (LEAD_LAYOUT,),
        "sumstats": SUMSTATS_LAYOUTS,
    }
    if kind not in choices:
        raise InputError(f"--kind {kind!r} is not known. Use leads or sumstats.")
    tables = []
    distinct = {os.path.realpath(source) if is_path(source) else id(source): source for source in sources}
    for source in distinct.values():
        if is_path(source) and (Path(source) / "credible_set").is_dir():
            source = Path(source) / "credible_set"
        table = open_table(source, choices[kind], what=_WHAT, ledger=ledger, columns=columns)
        if table.layout.reader == "index":
            for path, locus in finemap_files.indexed_files(table):
                listed = open_table(path, SET_LAYOUTS[2:], what="a credible set", ledger=ledger, columns=columns)
                tables.append(replace(listed, study=table.stem, locus=locus))
            continue
        if kind is None and table.layout.generic:
            from l2g.readers.statistics.sumstats import holds_leads

            as_leads = with_layout(table, LEAD_LAYOUT, columns)
            if {"locus", "cs"} & as_leads.columns.keys() or holds_leads(table):
                table = as_leads
        if kind == "leads":
            table.columns.pop("pip", None)
        tables.append(table)
    tables = finemap_files.most_probable_models(tables)
    for layout, count in Counter(table.layout.name for table in tables if table.layout not in SUMSTATS_LAYOUTS).items():
        ledger.note(f"Read {tables[0].name if len(tables) == 1 else f'{count} of the inputs'} as {layout}.")
    return tables


def _settle(claims: Sequence[tuple[Table, str | None, Fit | None]], build: str | None, *, last: bool) -> str | None:
    """One build for all the files. Unless this is the `last` chance, it may stay open."""
    for table, own, _ in claims:
        if own and build and own != build:
            raise InputError(
                f"{table.name} is in {own}, but the run is in {build}. Use --build {own}, or lift it over."
            )
        build = build or own
    fits = [(table.name, fit) for table, _, fit in claims if fit]
    if len(clear := {fit.best: name for name, fit in fits if fit.best}) > 1:
        both = " and ".join(f"{name} fits {best}" for best, name in clear.items())
        raise InputError(f"The inputs are in different builds: {both}. Score each build in a run of its own.")
    if len(fits) > 1:
        fits.append(("The input", pool_fits([fit for _, fit in fits])))
    build = build or next((fit.best for _, fit in fits if fit.best), None)
    build = build or next((table.layout.build for table, _, _ in claims if table.layout.build), None)
    for name, fit in reversed(fits) if build or last else ():
        settle_build(name, fit, build)
    return build


def _study_names(tables: Sequence[Table]) -> list[str]:
    """The files' names, with as much of the path as tells them apart."""
    stems = [table.stem for table in tables]
    paths = [f"{table.path.parent.name}/{table.stem}" if table.path else table.stem for table in tables]
    numbered = [f"{stem}_{i + 1}" for i, stem in enumerate(stems)]
    return next(names for names in (stems, paths, numbered) if len(set(names)) == len(tables))


def _pool(files: Sequence[tuple[Table, SetFile]]) -> pl.DataFrame:
    """The rows of all files, with a study for each and with sets from different files kept apart."""
    anonymous = [table for table, file in files if file.rows["study"].has_nulls()]
    spans = [
        file.rows.select(site().max() - site().min()).item() for _, file in files if file.rows["study"].has_nulls()
    ]
    together = len(anonymous) > 1 and all(span <= _ONE_REGION for span in spans)
    labels = _study_names([table for table, _ in files])
    parts = [pl.DataFrame(schema=SET_ROWS).with_columns(file=pl.lit(""))]
    for (table, file), label in zip(files, labels, strict=True):
        study, rows = label, file.rows
        if together:
            study = table.path.resolve().parent.name if table.path else "study"
        if table.layout.reader == "cred":
            label = finemap_files.without_suffix(label)
            study = study if together else label
        if table.study or table.layout.reader == "cred" or (together and not file.named):
            own = table.locus or label
            several = rows["locus"].n_unique() > 1
            rows = rows.with_columns(locus=pl.lit(f"{own}:") + pl.col("locus") if several else pl.lit(own))
        parts.append(rows.with_columns(pl.col("study").fill_null(table.study or study), file=pl.lit(label)))
    rows = pl.concat(parts)
    if len(files) > 1:
        clash = pl.col("file").n_unique().over("study", "locus") > 1
        rows = rows.with_columns(locus=pl.when(clash).then(pl.format("{}:{}", "file", "locus")).otherwise("locus"))
    return rows.drop("file")
