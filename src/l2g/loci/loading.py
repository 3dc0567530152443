"""From whatever the user has (credible sets, lead variants, summary statistics) to checked sets."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import parse_build, split_build
from l2g.genome.liftover import Chain
from l2g.io.intake import Table, as_list
from l2g.io.ledger import Ledger, progress
from l2g.io.tasks import cores, run_tasks
from l2g.loci import pooling
from l2g.loci.checking import check_sets, sets_from_rows
from l2g.loci.merging import merge_sets
from l2g.loci.opening import InputFile, open_inputs
from l2g.loci.placing import RsidLookup, RsidSources, check_losses, look_up_rsids, place_rows
from l2g.loci.pooling import FileSets
from l2g.loci.stated_builds import Claim, ask_for_build, claim_of_rows, claim_of_statistics, shared_build
from l2g.options import TableInput
from l2g.options.gwas import GwasOptions
from l2g.readers.evidence import release_sets
from l2g.readers.loci.locus_names import as_set_rows
from l2g.readers.loci.variant_rows import read_variants
from l2g.tables.set_tables import SET_ROWS, Sets

if TYPE_CHECKING:
    from l2g.loci.finemapping.whole_study import Finemapped


@dataclass(frozen=True)
class Input:
    sets: Sets
    build: str
    rows: pl.DataFrame
    """SET_ROWS as read or fine-mapped, before checking. The sets of a release are not among them."""
    factors: pl.DataFrame | None
    """Log Bayes factors over the whole region of each signal that was fine-mapped here, if asked for."""
    points: pl.DataFrame | None = None
    """For regional plots, the p-values around each signal that was fine-mapped here."""


def load_input(
    inputs: TableInput,
    options: GwasOptions,
    *,
    ledger: Ledger,
    chains: Sequence[Chain] = (),
    keep_factors: bool = False,
    lookup: RsidLookup | None = None,
    borrow: Callable[[pl.DataFrame, str], pl.DataFrame] | None = None,
    scratch: Path | None = None,
) -> Input:
    """`lookup` finds rsIDs in a reference, and `borrow` may give bare leads a credible set."""
    ld = os.fspath(options.ld) if options.ld else None
    sources, build = _split_builds(inputs, options.build)
    opened = open_inputs(sources, options.kind, options.column_names, build, ledger)
    releases = [file.table for file in opened if file.table.layout.reader == "platform"]
    statistics = [file for file in opened if file.kind == "sumstats"]
    lists = [file for file in opened if file.kind != "sumstats" and file.table.layout.reader != "platform"]
    frames = [read_variants(file.table) for file in lists]

    claims = [claim_of_rows(file.table, frame) for file, frame in zip(lists, frames, strict=True)]
    claims += [claim_of_statistics(file.table) for file in statistics]
    claims += [Claim(table, {"GRCh38": "its layout"}) for table in releases]
    build = shared_build(claims, build)
    mapped = []
    if statistics:
        from l2g.loci.statistics_files import fine_map_files

        mapped = fine_map_files(statistics, options, build, chains, keep_factors)
        build = shared_build(claims, mapped[0][1].build)

    # A file that cannot be placed is told so before it is asked for a build.
    found, rsid_build = look_up_rsids(frames, build, RsidSources(lookup, ld, chains, ledger))
    listed = [_listed_sets(file, place_rows(frame, found)) for file, frame in zip(lists, frames, strict=True)]
    if build is None:
        ask_for_build(claims)
        build = rsid_build
        ledger.note(f"The input has only rsIDs, which were placed in {build}.")

    files = [*(FileSets(file.table, file.label, done.rows) for file, done in mapped), *listed]
    rows, factors, points = _pooled(files, [done for _, done in mapped], ledger)
    traits = rows.select("study", "trait").drop_nulls().sort("trait").unique("study", keep="first")
    if ld and (rows["method"] == "lead").any():
        from l2g.loci.finemapping.pics import expand_leads

        rows = expand_leads(rows, build=build, ld=ld, chains=chains, ledger=ledger)
    if borrow and (rows["method"] == "lead").any():
        rows = borrow(rows, build)
    if traits.height:
        rows = rows.with_columns(trait=pl.col("study").replace_strict(traits["study"], traits["trait"], default=None))
    name = files[0].table.name if len(files) == 1 else "input"
    return Input(_checked(rows, name, releases, ledger, scratch), build, rows, factors, points)


def _split_builds(inputs: TableInput, option: str | None) -> tuple[list[TableInput], str | None]:
    """The sources without their @BUILD, and the build that the user stated."""
    sources = [split_build(source) for source in as_list(inputs)]
    stated = {parse_build(name) for name in (option, *(name for _, name in sources)) if name}
    if not sources or len(stated) > 1:
        raise InputError("Give at least one input, and all in one build. Score each build in a run of its own.")
    return [source for source, _ in sources], next(iter(stated), None)


def _listed_sets(file: InputFile, frame: pl.DataFrame) -> FileSets:
    rows = as_set_rows(file.table, frame)
    check_losses(file.table, frame, rows)
    return FileSets(file.table, file.label, rows)


def _pooled(
    files: Sequence[FileSets], mapped: Sequence["Finemapped"], ledger: Ledger
) -> tuple[pl.DataFrame, pl.DataFrame | None, pl.DataFrame | None]:
    """The rows, Bayes factors and points of all the files. Those that were `mapped` come first among `files`."""
    if not files:
        return pl.DataFrame(schema=SET_ROWS), None, None
    names = pooling.final_names(files, ledger)
    rows = pooling.pool([file.rows for file in files], names)
    assert rows is not None
    factors = pooling.pool([done.factors for done in mapped], names)
    return rows, factors, pooling.pool([done.points for done in mapped], names)


def _release_sets(table: Table) -> Iterator[Sets]:
    def check(_: None, batch: pl.DataFrame) -> tuple[Ledger, Sets]:
        own = Ledger()
        return own, check_sets(*release_sets.loci_and_members(batch, table.name, own), table.name, own)

    checked = run_tasks(check, release_sets.gwas_batches(table), shared=None, threads=cores())
    for own, sets in progress(checked, f"{table.name}, sets read", size=lambda done: done[1].loci.height):
        table.ledger.absorb(own)
        yield sets


def _checked(rows: pl.DataFrame, name: str, releases: Sequence[Table], ledger: Ledger, scratch: Path | None) -> Sets:
    own = [sets_from_rows(rows, name, ledger)] if rows.height else []
    sets = merge_sets(chain(own, *map(_release_sets, releases)), scratch)
    names = sets.loci.select("study", "locus")
    if (repeated := names.filter(names.is_duplicated())).height:
        study, locus = repeated.row(0)
        raise InputError(f"The locus {locus!r} of {study!r} is in the input twice. Give each credible set once.")
    return sets
