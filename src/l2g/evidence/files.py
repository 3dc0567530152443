"""Sources from the user's own evidence files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from l2g.evidence.source import Source
from l2g.evidence.store import MemoryStore
from l2g.genome.builds import split_build
from l2g.genome.genes import Genes
from l2g.io.intake import Table, as_list, file_stem, is_path, open_table
from l2g.io.layouts import Layout
from l2g.io.ledger import Ledger


@dataclass
class Files:
    sources: list[Source] = field(default_factory=list)
    regional: list[tuple[Table, str, str | None]] = field(default_factory=list)
    """Regional QTL statistics, unread, each with its kind and stated build. They mean nothing without a GWAS."""
    regional_names: list[str] = field(default_factory=list)
    """What evidence calls each of them."""


def read_files(
    options: Mapping[str, Any],
    genes: Genes,
    build: str | None,
    columns: Mapping[str, str],
    ledger: Ledger,
    *,
    sites: pl.Series | None = None,
) -> Files:
    """`options` holds the files of eqtl, pqtl, sqtl, links and vep.

    They are in `build` unless they say otherwise. Without one, their positions must settle it.
    If only some `sites` will be searched for, a source may leave out what is not at them.
    """
    files = Files()
    for option, given in options.items():
        items = [split_build(item) for item in as_list(given)]
        for name, (file, stated) in zip(_names([file for file, _ in items], option), items, strict=True):
            if option == "links":
                files.sources.append(_links(name, file, genes, stated or build, columns, ledger))
            elif option == "vep":
                from l2g.readers.evidence.vep import read_vep

                found = read_vep(file, genes, stated=stated, assumed=build, ledger=ledger, columns=columns)
                kinds = frozenset({"vep", "polyphen"} if found.has_polyphen else {"vep"})
                stores = {"consequences": MemoryStore.of(found.consequences)}
                files.sources.append(Source(name, found.build, kinds, stores))
            else:
                table, regional = open_qtl(file, columns, ledger)
                if regional:
                    files.regional.append((table, option, stated))
                    files.regional_names.append(name)
                else:
                    files.sources.append(_qtls(name, table, option, genes, stated or build, sites))
    return files


def _names(files: Sequence[Any], option: str) -> list[str]:
    """A name for each file of one option: its own, then with its folder, then numbered, until they differ."""
    plain = [file_stem(Path(file)) if is_path(file) else option for file in files]
    names = [
        f"{Path(file).resolve().parent.name}/{name}" if is_path(file) and plain.count(name) > 1 else name
        for file, name in zip(files, plain, strict=True)
    ]
    return [f"{plain[i]} {i + 1}" if names.count(name) > 1 else name for i, name in enumerate(names)]


def open_qtl(file: Any, columns: Mapping[str, str], ledger: Ledger) -> tuple[Table, bool]:
    """A QTL table, and whether it holds regional statistics rather than credible sets or leads."""
    from l2g.readers.evidence.qtl_kinds import QTL_LAYOUTS, open_qtl_table

    return open_qtl_table(file, _own(columns, QTL_LAYOUTS), ledger)


def _qtls(name: str, table: Table, kind: str, genes: Genes, build: str | None, sites: pl.Series | None) -> Source:
    from l2g.readers.evidence.qtl_sets import read_qtl_file

    found = read_qtl_file(table, kind, genes, build, sites)
    kinds = {kind, f"{kind}_factors"} if found.has_factors else {kind}
    named = "tissue" in table.columns
    signals = found.signals.drop("qtl").with_columns(tissue="tissue" if named else pl.lit(name))
    stores = {"qtl_members": MemoryStore.of(found.members), "qtl_signals": MemoryStore.of(signals)}
    return Source(name, found.build, frozenset(kinds), stores, names_tissues=named)


def _links(name: str, file: Any, genes: Genes, build: str | None, columns: Mapping[str, str], ledger: Ledger) -> Source:
    from l2g.readers.evidence.links import LINK_LAYOUTS, names_tissues, read_links

    what = "links: chrom, start, end and gene_id, or a layout such as ABC, ENCODE-rE2G or BEDPE"
    table = open_table(file, LINK_LAYOUTS, what=what, ledger=ledger, columns=_own(columns, LINK_LAYOUTS))
    kinds = frozenset({"link", table.layout.link_family})
    links, build = read_links(table, genes, build)
    named = names_tissues(table)
    links = links.with_columns(tissue="tissue" if named else pl.lit(name))
    return Source(name, build, kinds, {"links": MemoryStore.of(links)}, names_tissues=named)


def _own(columns: Mapping[str, str], layouts: Sequence[Layout]) -> dict[str, str]:
    """The part of the user's naming that can be meant for this kind of file."""
    return {ours: theirs for ours, theirs in columns.items() if any(ours in layout.columns for layout in layouts)}
