"""Scoring, a shard at a time.

A shard is a run of neighbouring loci. Scoring it is a pure function that reads only its own stretch of
the evidence, so the same function runs in threads here and on the workers of a cluster.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.evidence.search import Search
from l2g.evidence.source import Source
from l2g.genome.genes import Genes
from l2g.genome.liftover import Chain
from l2g.matrix.assemble import Matrix, assemble
from l2g.matrix.grid import Grid
from l2g.matrix.platform import platform_features
from l2g.matrix.qtl import Regional
from l2g.model.scorer import Model
from l2g.tables import add_flag, conform, variant_name
from l2g.tables.output_tables import EVIDENCE, LOCI_OUT, SCORES
from l2g.tables.set_tables import Sets

SHARD_LOCI = 5000
SHARD_MEMBERS = 250_000
EXPLAINED = 0.05
"""A gene is explained if it ranks first or scores this much."""
MHC = {"GRCh37": (28_477_797, 33_448_354), "GRCh38": (28_510_120, 33_480_577)}
"""On chromosome 6, as the Genome Reference Consortium bounds it."""


@dataclass(frozen=True)
class Setting:
    """What every shard shares."""

    genes: Genes
    sources: Sequence[Source]
    chain: Chain | None
    features: Sequence[str]
    gene_scores: pl.DataFrame | None = None
    model: Model | None = None
    interactions: pl.DataFrame | None = None


@dataclass(frozen=True)
class Shard:
    first: int
    """The number that its first set has in the whole input."""
    sets: Sets
    pairs: pl.DataFrame
    """Its candidates, with their context features."""
    regional: Regional


@dataclass(frozen=True)
class ShardTables:
    """The output tables of one shard. Explanations and evidence also have `set` (in the whole input) and `gene_row`."""

    scores: pl.DataFrame
    loci: pl.DataFrame
    explanations: pl.DataFrame
    evidence: pl.DataFrame


def shard_bounds(sets: Sets) -> list[tuple[int, int]]:
    """Shards of about equal work, at least one."""
    work = np.cumsum(1 / SHARD_LOCI + sets.loci["n_variants"].to_numpy() / SHARD_MEMBERS)
    count = int(np.ceil(work[-1])) if len(work) else 1
    cuts = np.unique(np.searchsorted(work, np.arange(count) * (work[-1] / count if len(work) else 0))).tolist()
    return list(zip(cuts, [*cuts[1:], sets.loci.height], strict=True))


def make_shards(sets: Sets, pairs: pl.DataFrame, regional: Regional) -> Iterator[Shard]:
    for start, stop in shard_bounds(sets):
        first, last = pairs["set"].search_sorted(pl.Series([start, stop], dtype=pl.UInt32), "left")
        own = pairs[first:last].with_columns(pl.col("set") - start)
        yield Shard(start, sets.slice(start, stop), own, regional.slice(start, stop))


def shard_features(setting: Setting, shard: Shard) -> pl.DataFrame:
    matrix = _matrix(setting, shard)[0].frame
    return _named(setting, shard, matrix).select(*list(SCORES)[:6], "distance", *setting.features)


def shard_platform_features(setting: Setting, shard: Shard) -> pl.DataFrame:
    search = Search(shard.sets, setting.genes, setting.sources, setting.chain)
    matrix = platform_features(shard.sets, search, setting.interactions)
    names = {"studyId": "study", "studyLocusId": "locus", "geneId": "gene_id"}
    return _named(setting, shard, matrix).select(
        *(pl.col(ours).alias(name) for name, ours in names.items()), *matrix.columns[2:]
    )


def shard_contributions(setting: Setting, shard: Shard) -> pl.DataFrame:
    """The log-odds contribution of each feature, for the explained genes."""
    rows, _, terms = _by_feature(setting, shard)
    return rows.select("study", "locus", "gene_id").hstack(terms)


def shard_predictions(setting: Setting, shard: Shard) -> pl.DataFrame:
    """The Platform's l2g_prediction table. Contributions are log-odds, and the base holds those of no one feature."""
    rows, values, terms = _by_feature(setting, shard)
    names = [name for name in setting.features if name in terms.columns]
    entries = (
        pl.struct(name=pl.lit(name), value=values[name], shapValue=terms[name].cast(pl.Float32)) for name in names
    )
    measured = pl.element().struct.field("value").is_not_null()
    listed = pl.sum_horizontal(terms[name] * values[name].is_not_null() for name in names)
    return rows.select(
        studyLocusId="locus",
        geneId="gene_id",
        score="score",
        features=pl.concat_list(entries).list.filter(measured),
        shapBaseValue=(pl.lit(terms.sum_horizontal()) - listed).cast(pl.Float32),
    ).filter(pl.col("score") >= EXPLAINED)


def _by_feature(setting: Setting, shard: Shard) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The explained rows, their features and their contributions."""
    assert setting.model is not None
    matrix = _matrix(setting, shard)[0].frame
    scored = setting.model.score(matrix)
    rows = _explained(_ranked(setting, shard, matrix, scored.table))
    return rows, matrix[rows["row"]], scored.explain(rows["row"].to_numpy(), by_feature=True)


def score_shard(setting: Setting, shard: Shard) -> ShardTables:
    assert setting.model is not None
    matrix, search = _matrix(setting, shard)
    scored = setting.model.score(matrix.frame)
    ranked = _ranked(setting, shard, matrix.frame, scored.table)
    explained = _explained(ranked).select(
        pl.col("set") + shard.first, "gene_row", "row", "study", "locus", "gene_id", "gene"
    )
    explanations = explained.drop("row", "gene").hstack(scored.explain(explained["row"].to_numpy()))
    items = matrix.items(explained["row"])
    about = search.members[items["member_row"].fill_null(0)].select("rsid", "pip", variant=variant_name())
    items = items.with_columns(
        pl.when(items["member_row"].is_not_null()).then(column).alias(column.name) for column in about
    )
    evidence = explained.join(items, on="row", maintain_order="left_right")
    evidence = conform(evidence, {"set": pl.UInt32, "gene_row": pl.UInt32, **EVIDENCE})
    return ShardTables(conform(ranked, SCORES), _summary(shard, ranked, search), explanations, evidence)


def _matrix(setting: Setting, shard: Shard) -> tuple[Matrix, Search]:
    search = Search(shard.sets, setting.genes, setting.sources, setting.chain)
    grid = Grid(shard.sets, setting.genes, shard.pairs)
    return assemble(grid, search, shard.regional, setting.gene_scores, setting.features), search


def _named(setting: Setting, shard: Shard, frame: pl.DataFrame) -> pl.DataFrame:
    loci = shard.sets.loci.select("study", "locus", pl.col("chrom").cast(pl.String), "lead_pos")
    return frame.with_columns(*loci[frame["set"]], *setting.genes.table.select("gene_id", "gene")[frame["gene_row"]])


def _ranked(setting: Setting, shard: Shard, matrix: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """Best first within each locus. Equal scores go to the nearer gene, then to the one further left."""
    rows = matrix.select("set", "gene_row", "distance").hstack(scores).with_row_index("row")
    rows = rows.sort("set", -pl.col("score"), "distance", "gene_row")
    rank, share = pl.int_range(1, pl.len() + 1), pl.col("score") / pl.col("score").sum()
    return _named(setting, shard, rows.with_columns(rank=rank.over("set"), share=share.over("set")))


def _explained(ranked: pl.DataFrame) -> pl.DataFrame:
    return ranked.filter((pl.col("rank") == 1) | (pl.col("score") >= EXPLAINED))


def _summary(shard: Shard, ranked: pl.DataFrame, search: Search) -> pl.DataFrame:
    tops = ranked.group_by("set").agg(
        n_genes=pl.len(), top_gene=pl.col("gene").first(), top_score=pl.col("score").first()
    )
    # Among genes that all hold the lead, the nearest is the one whose start is.
    nearest = ranked.filter(pl.col("distance") == pl.col("distance").min().over("set"))
    to_start = (search.genes.table["tss"].gather(nearest["gene_row"]) - nearest["lead_pos"]).abs()
    nearest = nearest.sort(pl.lit(to_start), "gene_row").unique("set", keep="first").select("set", nearest_gene="gene")
    loci = shard.sets.loci
    for more in (tops, nearest, search.unlifted()):
        loci = loci.join(more, on="set", how="left", maintain_order="left")
    for where, flag in (
        ((pl.col("method") == "lead") & (pl.col("n_variants") > 0), "lead_only"),
        ((pl.col("chrom") == "6") & pl.col("lead_pos").is_between(*MHC[search.genes.build]), "mhc"),
        (pl.col("n_genes").is_null() & pl.col("chrom").is_not_null(), "no_gene_within_500kb"),
        (pl.col("unlifted").is_not_null(), pl.format("unlifted={}", pl.col("unlifted").round_sig_figs(3))),
    ):
        loci = loci.with_columns(add_flag(where, flag))
    return conform(loci.with_columns(pl.col("n_genes").fill_null(0)), LOCI_OUT)
