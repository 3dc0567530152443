"""Opening the main input: each file's layout, its columns and its kind."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.io.intake import Table, is_path, open_table
from l2g.io.layouts import Layout, first_present
from l2g.io.ledger import Ledger
from l2g.loci.kinds import Kind, judge_kind, lists_leads
from l2g.loci.study_files import file_labels, names_by_first_rows
from l2g.options import TableInput
from l2g.readers.columns import recognition
from l2g.readers.columns.effect_allele import with_added_effect_allele, with_effect_allele
from l2g.readers.columns.labels import with_labels, with_places
from l2g.readers.columns.unnamed_studies import with_unnamed_studies
from l2g.readers.loci import finemap_files
from l2g.readers.loci.credible_sets import BARE_LIST, LEAD_LAYOUTS, PLAIN_LEADS, PLAIN_SETS, SET_LAYOUTS
from l2g.readers.statistics.sumstats_layouts import SUMSTATS_LAYOUTS

_WHAT = "credible sets or lead variants (at least chrom and pos, or rsIDs), or summary statistics"
*_TOOLS, _PLAIN_STATISTICS = SUMSTATS_LAYOUTS
_PLAIN_TOOLS = [layout for layout in _TOOLS if layout.reader == "plain"]
_CHOICES: dict[str | None, Sequence[Layout]] = {
    None: (*SET_LAYOUTS, *LEAD_LAYOUTS, *_TOOLS, PLAIN_LEADS, BARE_LIST),
    "leads": (*LEAD_LAYOUTS, *_PLAIN_TOOLS, PLAIN_LEADS, BARE_LIST),
    "sumstats": (*_TOOLS, PLAIN_LEADS),
}
_LISTED_BY_AN_INDEX = [layout for layout in SET_LAYOUTS if layout.reader in ("plain", "cred")]
_VAGUE_EFFECTS = "effect|effect_size|estimate"
"""Titles under which some tools write an odds ratio."""


@dataclass(frozen=True)
class InputFile:
    table: Table
    kind: Kind
    label: str
    """Its name, with as much of its path as tells it from the others."""


def open_inputs(
    sources: Sequence[TableInput], kind: str | None, chosen: Mapping[str, str], build: str | None, ledger: Ledger
) -> list[InputFile]:
    """`kind`, the `chosen` columns and `build` are what the user stated."""
    if kind not in _CHOICES:
        raise InputError(f"--kind {kind!r} is not known. Use leads or sumstats.")
    tables = []
    distinct = {os.path.realpath(source) if is_path(source) else id(source): source for source in sources}
    for source in distinct.values():
        if is_path(source) and (Path(source) / "credible_set").is_dir():
            source = Path(source) / "credible_set"
        table = open_table(source, _CHOICES[kind], what=_WHAT, ledger=ledger, columns=chosen)
        if table.layout.reader != "index":
            tables.append(table)
            continue
        for path, locus in finemap_files.indexed_files(table):
            listed = open_table(path, _LISTED_BY_AN_INDEX, what="a credible set", ledger=ledger, columns=chosen)
            tables.append(replace(listed, study=table.stem, locus=locus))
    tables = finemap_files.most_probable_models(tables)
    labels = file_labels(tables)
    shared = {} if kind else _kinds_of_parts(tables, labels, chosen, build)
    files = [
        InputFile(*_identify(table, shared.get(label, kind), chosen, build), label)
        for table, label in zip(tables, labels, strict=True)
    ]
    for layout, count in Counter(_description(file.table) for file in files if file.kind != "sumstats").items():
        ledger.note(f"Read {files[0].table.name if len(files) == 1 else f'{count} of the inputs'} as {layout}.")
    return files


def _kinds_of_parts(
    tables: Sequence[Table], labels: Sequence[str], chosen: Mapping[str, str], build: str | None
) -> dict[str, str]:
    """By label, the kind of files that are one table's chromosomes. Alone, one with few hits would pass for leads."""
    plain = {label: table for label, table in zip(labels, tables, strict=True) if table.layout is PLAIN_LEADS}
    parts = defaultdict(list)
    for label, name in zip(plain, names_by_first_rows(list(plain.values()), list(plain)), strict=True):
        parts[name, *plain[label].header].append(label)
    kinds: dict[str, str] = {}
    for own in (own for own in parts.values() if len(own) > 1):
        first = plain[own[0]]
        columns = {title: name for title, name in zip(first.titles, first.header, strict=True) if name != "line"}
        rows = pl.concat([recognition.sample(plain[label], columns) for label in own], how="diagonal_relaxed")
        whole = open_table(rows.drop("line"), [PLAIN_LEADS], what=_WHAT, ledger=Ledger(), columns=chosen)
        whole = replace(whole, name=f"{first.name} and {len(own) - 1} more files")
        if (kind := _identify(whole, None, chosen, build)[1]) != "sets":
            kinds |= dict.fromkeys(own, kind)
    return kinds


def _description(table: Table) -> str:
    pip = table.columns.get("pip", "pip") if table.layout.generic else "pip"
    return table.layout.name + ("" if pip == "pip" else f", with PIPs from {recognition.title_of(table, pip)}")


def _identify(table: Table, stated: str | None, chosen: Mapping[str, str], build: str | None) -> tuple[Table, Kind]:
    layout = table.layout
    kind: Kind = "sets" if layout in SET_LAYOUTS else "sumstats" if layout in _TOOLS else "leads"
    if stated == "leads":
        kind = "leads"
        table.columns.pop("pip", None)
    if layout is BARE_LIST and stated is None:
        kind, _ = judge_kind(table)
    if layout.reader != "plain" or layout is BARE_LIST:
        return table, kind
    table = with_places(with_labels(table, chosen), build, chosen)
    if layout.generic or layout in LEAD_LAYOUTS:
        table = with_effect_allele(table, chosen)
    else:
        table = with_added_effect_allele(table, chosen)
    if layout.generic:
        table = with_unnamed_studies(table)
    if layout is PLAIN_LEADS and stated is None:
        kind, found = judge_kind(table)
        table = recognition.adopt(table, found)
    elif layout is PLAIN_LEADS and stated == "sumstats":
        kind, table = "sumstats", recognition.with_recognised(table)
    elif layout.generic:
        table = recognition.adopt(table, recognition.recognise_if_clear(table))
    elif layout.may_list_leads and stated is None and lists_leads(table):
        kind = "leads"
    if layout is PLAIN_LEADS and kind != "leads":
        table = _as_statistics(table) if kind == "sumstats" else _as_sets(table)
    elif kind == "leads" and layout in _TOOLS:
        table = replace(table, layout=replace(layout, name=f"lead variants from {layout.name}"))
    if kind == "sets" and table.layout.generic and "cs" not in chosen:
        table = recognition.with_own_sets(table)
    return _with_odds_ratios(table, kind, chosen), kind


def _as_statistics(table: Table) -> Table:
    columns = {role: name for role, name in table.columns.items() if role not in ("locus", "cs", "flags")}
    if not all(columns.keys() & need.split("|") for need in _PLAIN_STATISTICS.needs):
        raise InputError(
            f"{table.name}: none of its columns ({', '.join(table.titles)[:200]}) is known as a p-value, a z-score, or "
            "an effect with its standard error. Name them with --column, as in --column p=NAME."
        )
    return replace(table, layout=_PLAIN_STATISTICS, columns=columns)


def _as_sets(table: Table) -> Table:
    more = {role: first_present(PLAIN_SETS.columns[role], table.header) for role in ("lbf", "method")}
    return replace(
        table, layout=PLAIN_SETS, columns={role: name for role, name in more.items() if name} | table.columns
    )


def _with_odds_ratios(table: Table, kind: Kind, chosen: Mapping[str, str]) -> Table:
    """A column of effects holds odds ratios if its values lie about 1. If they may, it gives no direction."""
    name = table.columns.get("beta", "")
    vague = first_present(_VAGUE_EFFECTS, [name])
    if "beta" in chosen or not (vague or (name and kind == "sumstats" and table.layout.generic)):
        return table
    controls = first_present("num_controls", table.header) if "lci_effect" in table.header else None
    values = recognition.sample_numbers(table, [name, *filter(None, [controls])])
    effects = values[name].drop_nulls()
    if controls:
        sure = likely = bool((values[controls] > 0).any())  # REGENIE counts controls only for a binary trait
    else:
        likely = bool((effects > 0).all()) and 2 * int(effects.is_between(0.7, 1.5).sum()) > len(effects)
        sure = kind == "sumstats" and len(effects) >= 20 and 0.2 < int((effects < 1).sum()) / len(effects) < 0.8
    if not (likely and (sure or vague)):
        return table
    columns = dict(table.columns)
    if sure:
        del columns["beta"]
        return recognition.adopt(replace(table, columns=columns), {"ratio": name})
    if "alt" in columns:
        columns["unsure"] = columns.pop("alt")
    return replace(table, columns=columns)
