"""Choosing loci, and gathering all that is shown of them. A run's tables may not fit in memory; these do."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import polars as pl

from l2g.report.terms import PARTIAL_TERMS, TERMS
from l2g.report.words import KINDS
from l2g.tables import site_pos, variant_name
from l2g.tables.output_tables import Findings

MOST_VARIANTS = 300
"""Of one set, the most probable."""
_KEYS = ["study", "locus"]
_T = TypeVar("_T")


class Variant(NamedTuple):
    name: str
    rsid: str | None
    pos: int
    pip: float


class Gene(NamedTuple):
    gene_id: str
    name: str
    score: float
    distance: int
    partial: list[float | None]
    """By PARTIAL_TERMS."""
    terms: list[float] | None
    """The base, then by TERMS. None for a gene that is not explained."""
    start: int
    end: int
    tss: int
    strand: int


class Item(NamedTuple):
    gene_id: str
    kind: str
    variant: str | None
    rsid: str | None
    pip: float | None
    source: str | None
    tissue: str | None
    measure: str
    value: float | None
    detail: str | None


@dataclass(frozen=True)
class Locus:
    summary: dict[str, Any]
    """Its row of the table of loci."""
    variants: list[Variant]
    """The lead, then the most probable."""
    genes: list[Gene]
    """Best first."""
    evidence: list[Item]


def numbered(findings: Findings) -> pl.LazyFrame:
    return findings.loci.with_row_index("set")


def strongest(findings: Findings, count: int) -> pl.DataFrame:
    """The loci with the highest top scores, best first."""
    scores = findings.loci.select(pl.col("top_score").fill_null(-1)).collect().with_row_index("set")
    chosen = scores.top_k(count, by=["top_score", "set"], reverse=[False, True])["set"]
    loci = numbered(findings).filter(pl.col("set").is_in(chosen.implode())).collect(engine="streaming")
    return loci.sort("top_score", "set", descending=[True, False], nulls_last=True)


def rows_of(table: pl.LazyFrame, loci: pl.DataFrame) -> pl.DataFrame:
    """The rows of a table that belong to some loci, with their `set`."""
    keys = loci.lazy().select("set", *_KEYS)
    return table.join(keys, on=_KEYS, maintain_order="left").drop(_KEYS).collect(engine="streaming")


def gather(findings: Findings, loci: pl.DataFrame) -> Iterator[Locus]:
    variants = _by_set(_variants(findings, loci), Variant._make)
    genes = _by_set(_genes(findings, loci), Gene._make)
    evidence = _by_set(_evidence(findings, loci), Item._make)
    for row in loci.iter_rows(named=True):
        yield Locus(row, variants[row["set"]], genes[row["set"]], evidence[row["set"]])


def _by_set(frame: pl.DataFrame, make: Callable[[Any], _T]) -> dict[int, list[_T]]:
    groups = defaultdict(list)
    for number, row in zip(frame["set"].to_list(), frame.drop("set").iter_rows(), strict=True):
        groups[number].append(make(row))
    return groups


def _variants(findings: Findings, loci: pl.DataFrame) -> pl.DataFrame:
    return (
        findings.sets.members.lazy()
        .filter(pl.col("set").is_in(loci["set"].implode()))
        .sort("set", "lead", "pip", descending=[False, True, True], maintain_order=True)
        .filter(pl.int_range(pl.len()).over("set") < MOST_VARIANTS)
        .select("set", variant_name().alias("name"), "rsid", site_pos(), pl.col("pip").round_sig_figs(4))
        .collect()
    )


def _genes(findings: Findings, loci: pl.DataFrame) -> pl.DataFrame:
    terms = pl.concat_list(pl.col("base", *(term.column for term in TERMS)).round(3))
    explained = rows_of(findings.explanations, loci).select("set", "gene_id", terms=terms)
    places = findings.genes.select("gene_id", "start", "end", "tss", "strand").unique("gene_id", keep="first")
    return (
        rows_of(findings.scores, loci)
        .join(explained, on=["set", "gene_id"], how="left")
        .join(places, on="gene_id")
        .sort("set", "rank")
        .with_columns(
            pl.col("score").round(6),
            name=pl.coalesce("gene", "gene_id"),
            partial=pl.concat_list(pl.col(f"score_{term.column}").round(2) for term in PARTIAL_TERMS),
        )
        .select("set", *Gene._fields)
    )


def _evidence(findings: Findings, loci: pl.DataFrame) -> pl.DataFrame:
    order = pl.col("kind").replace_strict(list(KINDS), range(len(KINDS)), default=len(KINDS))
    # A file that names no tissue has its own name for one.
    tissue = pl.when(pl.col("tissue").ne_missing(pl.col("source"))).then("tissue")
    return (
        rows_of(findings.evidence, loci)
        .with_columns(pl.col("pip").round_sig_figs(4), tissue=tissue)
        .with_columns(value=pl.when(pl.col("value").is_finite()).then("value"))
        .sort("set", order, pl.col("tissue").is_null(), maintain_order=True)
        .select("set", *Item._fields)
    )
