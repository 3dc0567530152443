"""The evidence matrix and the list of each study."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from l2g.results.peg.methods_text import categories_read
from l2g.results.peg.streams import STREAMS, Stream
from l2g.tables.categories import CATEGORIES, PARTIAL
from l2g.tables.output_tables import Findings

CONCLUSION = "INT_TopGene_author_conclusion"
SCORE = "INT_L2G_Score"
UNKNOWN_ALLELES = ":N:N"
PARTIAL_SCORES = {f"INT_L2G{each.name.title()}_Score": each for each in CATEGORIES if each.partial}
_PAIR = ["locus", "gene_id"]


@dataclass(frozen=True)
class StudyMatrix:
    study: str
    trait: str | None
    table: pl.DataFrame
    considered: dict[Stream, pl.Series]
    """For each stream that has columns, the rows at which it counted towards the score."""


def study_matrices(findings: Findings, studies: Sequence[str]) -> Iterator[StudyMatrix]:
    """Each of the studies must have a locus with candidates."""
    wanted = pl.col("study").is_in(pl.Series(studies, dtype=pl.String).implode())
    loci = _loci(findings).filter(wanted)
    spans = findings.genes.lazy().select("gene_id", "start", "end")
    pairs = (
        findings.scores.filter(wanted)
        .join(loci.drop("chrom", "lead_pos"), on=["study", "locus"], maintain_order="left")
        .join(spans, on="gene_id", how="left", maintain_order="left")
        .collect()
    )
    evidence = findings.evidence.filter(wanted).collect()
    of_study = evidence.partition_by("study", as_dict=True)
    for key, own in pairs.partition_by("study", as_dict=True).items():
        yield _study_matrix(own, of_study.get(key, evidence.clear()), findings.run)


def top_genes(matrix: StudyMatrix) -> pl.DataFrame:
    """The list. By the standard, a category is true where it was considered, whether or not it favours the gene."""
    by_category: dict[str, list[pl.Expr]] = {"PROX": [pl.lit(True)]}
    for stream, where in matrix.considered.items():
        by_category.setdefault(stream.abbreviation, []).append(pl.lit(where))
    considered = {name: pl.any_horizontal(wheres) for name, wheres in by_category.items()}
    tops = matrix.table.with_columns(**considered).filter(CONCLUSION)
    return tops.select("PrimaryVariantID", "GeneSymbol", *considered, SCORE, CONCLUSION)


def _loci(findings: Findings) -> pl.LazyFrame:
    leads = findings.sets.scan().filter("lead").select("set", lead_pip="pip")
    return findings.loci.with_row_index("set").join(leads, on="set", how="left").drop("set")


def _study_matrix(pairs: pl.DataFrame, evidence: pl.DataFrame, run: Mapping[str, Any]) -> StudyMatrix:
    considered, cells, read = {}, [], categories_read(run)
    for stream in STREAMS:
        rows = _strongest(evidence, stream)
        known = _where_known(pairs, stream, found=rows.height > 0)
        if rows.height or _was_searched(stream, run, known.any()):
            considered[stream] = known & (stream.category in read and stream.kind not in run.get("unscored", ()))
            cells += rows.columns[len(_PAIR) :]
            pairs = pairs.join(rows, on=_PAIR, how="left", maintain_order="left")
    table = pairs.select(*_identifiers(), *_statistics(pairs), *_proximity(), *cells, *_scores(pairs))
    return StudyMatrix(pairs["study"][0], pairs["trait"][0], table, considered)


def _where_known(pairs: pl.DataFrame, stream: Stream, *, found: bool) -> pl.Series:
    """A category's partial score is null at the loci that went without it. One that has none shows by its rows."""
    if stream.category in PARTIAL and (partial := pairs[f"score_{stream.category}"]).count():
        return partial.is_not_null()
    return pl.repeat(found or stream.kind == "consequence", pairs.height, eager=True)


def _strongest(evidence: pl.DataFrame, stream: Stream) -> pl.DataFrame:
    rows = evidence.filter(category=stream.category, kind=stream.kind)
    if stream.measure:
        rows = rows.filter(measure=stream.measure)
    if stream.least is not None:
        rows = rows.filter(pl.col("value") >= stream.least)
    best = rows.sort("value", "pip", descending=True, nulls_last=True, maintain_order=True).unique(_PAIR, keep="first")
    best = best.with_columns(variant="chr" + pl.col("variant"))
    return best.select(*_PAIR, **{stream.header(field): column for field, (column, _) in stream.fields.items()})


def _was_searched(stream: Stream, run: Mapping[str, Any], known: bool) -> bool:
    """Evidence that was looked for keeps its columns though none was found, unless only its rows could show that."""
    if stream.measure == "log2(H4/H3)" or stream.source == "gene_sets":
        return False
    return stream.kind == "consequence" or bool(run["evidence"].get(stream.source, known))


def _identifiers() -> list[pl.Expr]:
    place = pl.format("chr{}:{}", "chrom", "lead_pos")
    alleles = pl.col("lead_variant").str.extract(r"(:[ACGT]+:[ACGT]+)$").fill_null(UNKNOWN_ALLELES)
    first = pl.min_horizontal("start", "lead_pos").min().over("locus")
    last = pl.max_horizontal("end", "lead_pos").max().over("locus")
    columns = {
        "PrimaryVariantID": place + alleles,
        "rsID": pl.col("rsid").str.extract(r"^(rs\d+)$"),
        "GeneID": pl.col("gene_id"),
        "GeneSymbol": pl.coalesce("gene", "gene_id"),
        "LocusRange": pl.format("chr{}:{}-{}", "chrom", first, last),
        "LocusID": pl.col("locus"),
        "Var_PIP": pl.when(pl.col("method") != "lead").then(pl.col("lead_pip").round_sig_figs(6)),
        "Gene_Biotype": pl.col("biotype"),
        "Locus_Method": pl.col("method"),
        "Locus_Variants": pl.col("n_variants"),
        "Locus_Flags": pl.col("flags").replace("", None),
    }
    return [column.alias(header) for header, column in columns.items()]


def _statistics(pairs: pl.DataFrame) -> list[pl.Expr]:
    headers = {"neglogp": "GWAS_NegLog10P", "beta": "GWAS_Beta"}
    return [pl.col(name).alias(header) for name, header in headers.items() if pairs[name].count()]


def _proximity() -> list[pl.Expr]:
    distance = pl.col("distance")
    to_nearest = distance.filter(pl.col("gene") == pl.col("nearest_gene")).min().over("locus")
    return [distance.alias("PROX_Distance"), (distance <= to_nearest).fill_null(False).alias("PROX_NearestGene")]


def _scores(pairs: pl.DataFrame) -> list[pl.Expr]:
    names = {header: f"score_{category.name}" for header, category in PARTIAL_SCORES.items()} | {SCORE: "score"}
    scores = [pl.col(name).round_sig_figs(6).alias(header) for header, name in names.items() if pairs[name].count()]
    return [*scores, pl.col("rank").alias("INT_L2GRank"), (pl.col("rank") == 1).alias(CONCLUSION)]
