"""Choosing loci, and gathering all that is shown of them. A run's tables may not fit in memory; these do."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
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
    pip: float
    pos: int
    neglogp: float | None


class Gene(NamedTuple):
    gene_id: str
    name: str
    score: float
    distance: int
    biotype: str | None
    """None for a protein-coding gene."""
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
    gene: str
    category: str
    kind: str
    variant: str | None
    rsid: str | None
    pip: float | None
    source: str | None
    tissue: str | None
    measure: str
    value: float | None
    detail: str | None
    direction: str | None


@dataclass(frozen=True)
class Locus:
    summary: dict[str, Any]
    """Its row of the table of loci."""
    variants: list[Variant]
    """The lead, then the most probable."""
    genes: list[Gene]
    """Best first."""
    evidence: list[Item]
    points: pl.DataFrame | None
    """pos, neglogp and r2 of the variants around it, if it came from summary statistics."""
    exons: Mapping[str, tuple[list[int], list[int]]]
    """By gene id, the starts and the ends: for explained genes, and for every candidate where there are points."""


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


def members_of(findings: Findings, loci: pl.DataFrame) -> pl.LazyFrame:
    return findings.sets.members.lazy().filter(pl.col("set").is_in(loci["set"].implode()))


def gather(findings: Findings, loci: pl.DataFrame) -> Iterator[Locus]:
    candidates, points = _genes(findings, loci), _points(findings, loci)
    with_exons = candidates.filter(pl.col("terms").is_not_null() | pl.col("set").is_in(list(points)))
    exons = _exons(findings, with_exons["gene_id"])
    variants = _by_set(_variants(findings, loci), Variant._make)
    genes = _by_set(candidates, Gene._make)
    evidence = _by_set(_evidence(findings, loci), Item._make)
    for row in loci.iter_rows(named=True):
        number = row["set"]
        yield Locus(row, variants[number], genes[number], evidence[number], points.get(number), exons)


def _by_set(frame: pl.DataFrame, make: Callable[[Any], _T]) -> dict[int, list[_T]]:
    groups = defaultdict(list)
    for number, row in zip(frame["set"].to_list(), frame.drop("set").iter_rows(), strict=True):
        groups[number].append(make(row))
    return groups


def _variants(findings: Findings, loci: pl.DataFrame) -> pl.DataFrame:
    return (
        members_of(findings, loci)
        .sort("set", "lead", "pip", descending=[False, True, True], maintain_order=True)
        .filter(pl.int_range(pl.len()).over("set") < MOST_VARIANTS)
        .with_columns(pl.col("pip").round_sig_figs(4), _finite("neglogp"), name=variant_name(), pos=site_pos())
        .select("set", *Variant._fields)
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
            pl.col("score").round(4),
            pl.col("biotype").replace("protein_coding", None),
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
        .with_columns(pl.col("pip").round_sig_figs(4), _finite("value"), tissue=tissue)
        .sort("set", order, pl.col("tissue").is_null(), maintain_order=True)
        .select("set", *Item._fields)
    )


def _points(findings: Findings, loci: pl.DataFrame) -> dict[int, pl.DataFrame]:
    if findings.points is None:
        return {}
    parts = rows_of(findings.points.lazy(), loci).partition_by("set", as_dict=True)
    return {number: part for (number,), part in parts.items()}


def _exons(findings: Findings, gene_ids: pl.Series) -> dict[str, tuple[list[int], list[int]]]:
    own = findings.exons.filter(pl.col("gene_id").is_in(gene_ids.implode())).sort("start")
    return {gene_id: (starts, ends) for gene_id, starts, ends in own.group_by("gene_id").agg("start", "end").rows()}


def _finite(column: str) -> pl.Expr:
    """JSON has no word for the rest."""
    return pl.when(pl.col(column).is_finite()).then(column)
