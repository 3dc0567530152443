"""Choosing loci, and gathering all that is shown of them. A run's tables may not fit in memory; these do."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from l2g.report.terms import PARTIAL_TERMS, TERMS
from l2g.report.words import ARCS, KINDS
from l2g.tables import site_pos, variant_name
from l2g.tables.output_tables import Findings

MOST_VARIANTS = 300
"""Of one set, the most probable."""
LEAST_DRAWN = {"CLPP": 0.01, "log2(H4/H3)": 2.0, "severity": 0.3}
"""By measure. A weaker QTL would look like proof once it had an arc; a milder consequence is an intron's or a UTR's."""
_KEYS = ["study", "locus"]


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
    explained: bool
    nearest: bool
    start: int
    end: int
    tss: int
    strand: int


class Item(NamedTuple):
    """Evidence that is drawn."""

    gene_id: str
    kind: str
    pos: int
    tissue: str | None
    detail: str | None


@dataclass(frozen=True)
class Locus:
    """What its figure shows."""

    summary: dict[str, Any]
    """Its row of the table of loci."""
    variants: list[Variant]
    """The lead, then the most probable."""
    genes: list[Gene]
    """Best first."""
    evidence: list[Item]
    """For each explained gene, at most one of each kind."""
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
    # The filter spares a Parquet file's reader the other columns of the other rows.
    table = table.filter(pl.col("locus").is_in(loci["locus"].implode()))
    return table.join(keys, on=_KEYS, maintain_order="left").drop(_KEYS).collect(engine="streaming")


class Details:
    """The variants, genes and evidence of some loci, each table with their `set`."""

    def __init__(self, findings: Findings, loci: pl.DataFrame) -> None:
        self._findings, self._loci = findings, loci
        self.variants = _variants(findings, loci)
        self.genes = _genes(findings, loci)
        self.evidence = _evidence(findings, loci)

    def each_locus(self) -> Iterator[Locus]:
        points = _points(self._findings, self._loci)
        with_exons = self.genes.filter(pl.col("explained") | pl.col("set").is_in(list(points)))
        exons = _exons(self._findings, with_exons["gene_id"])
        variants = _by_set(self.variants, Variant)
        genes = _by_set(self.genes, Gene)
        evidence = _by_set(self._drawn_evidence(), Item)
        for row in self._loci.iter_rows(named=True):
            number = row["set"]
            yield Locus(row, variants[number], genes[number], evidence[number], points.get(number), exons)

    def _drawn_evidence(self) -> pl.DataFrame:
        least = pl.col("measure").replace_strict(LEAST_DRAWN, default=-math.inf, return_dtype=pl.Float64)
        return (
            self.evidence.filter(pl.col("kind").is_in([*ARCS, "consequence"]), pl.col("value").fill_null(0) >= least)
            .join(self.genes.filter("explained"), on=["set", "gene_id"], how="semi", maintain_order="left")
            .with_columns(pos=pl.col("variant").str.extract(r":(\d+)").cast(pl.Int64))
            .drop_nulls("pos")
            .unique(["set", "gene_id", "kind"], keep="first", maintain_order=True)
        )


def _by_set(frame: pl.DataFrame, record: Any) -> dict[int, list[Any]]:
    """The rows of each set, as a kind of named tuple."""
    groups = defaultdict(list)
    for number, row in zip(frame["set"].to_list(), frame.select(record._fields).iter_rows(), strict=True):
        groups[number].append(record._make(row))
    return groups


def _variants(findings: Findings, loci: pl.DataFrame) -> pl.DataFrame:
    return (
        findings.sets.members_of(loci["set"])
        .lazy()
        .sort("set", "lead", "pip", descending=[False, True, True], maintain_order=True)
        .filter(pl.int_range(pl.len()).over("set") < MOST_VARIANTS)
        .with_columns(pl.col("pip").round_sig_figs(4), _finite("neglogp"), name=variant_name(), pos=site_pos())
        .select("set", *Variant._fields)
        .collect()
    )


def _genes(findings: Findings, loci: pl.DataFrame) -> pl.DataFrame:
    """With `partial` by PARTIAL_TERMS and, if it is explained, `terms`: the base, then by TERMS."""
    # Genes that tie with the locus's nearest gene are nearest too.
    to_nearest = pl.col("distance").filter(pl.col("gene") == pl.col("nearest_gene")).min().over("set")
    terms = pl.concat_list(pl.col("base", *(term.column for term in TERMS)).round(3))
    explained = rows_of(findings.explanations, loci).select("set", "gene_id", terms=terms)
    places = findings.genes.select("gene_id", "start", "end", "tss", "strand").unique("gene_id", keep="first")
    return (
        rows_of(findings.scores, loci)
        .join(explained, on=["set", "gene_id"], how="left")
        .join(places, on="gene_id")
        .join(loci.select("set", "nearest_gene"), on="set")
        .sort("set", "rank")
        .with_columns(
            pl.col("score").round(4),
            pl.col("biotype").replace("protein_coding", None),
            name=pl.coalesce("gene", "gene_id"),
            explained=pl.col("terms").is_not_null(),
            nearest=(pl.col("distance") <= to_nearest).fill_null(False),
            partial=pl.concat_list(pl.col(f"score_{term.column}").round(2) for term in PARTIAL_TERMS),
        )
    )


def _evidence(findings: Findings, loci: pl.DataFrame) -> pl.DataFrame:
    order = pl.col("kind").replace_strict(list(KINDS), range(len(KINDS)), default=len(KINDS))
    # A file that names no tissue has its own name for one, and a data frame has its kind.
    tissue = pl.when(pl.col("tissue").ne_missing(pl.col("source")), pl.col("tissue") != pl.col("kind")).then("tissue")
    return (
        rows_of(findings.evidence, loci)
        .with_columns(pl.col("pip").round_sig_figs(4), _finite("value"), tissue=tissue)
        .sort("set", order, pl.col("tissue").is_null(), maintain_order=True)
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
