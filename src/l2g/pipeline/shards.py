"""Scoring, a shard at a time.

A shard is a run of neighbouring loci. Scoring it is a pure function that reads only its own stretch of
the evidence, so the same function runs in threads here and on the workers of a cluster.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from l2g.evidence.search import Search
from l2g.evidence.source import Source
from l2g.genome.genes import Genes
from l2g.genome.intervals import distinct
from l2g.genome.liftover import Chain
from l2g.io.spill import Spill
from l2g.matrix.assemble import assemble
from l2g.matrix.candidates import PAIRS, Reach
from l2g.matrix.grid import Grid
from l2g.matrix.noncoding import with_noncoding
from l2g.matrix.platform import platform_features
from l2g.matrix.qtl import Regional
from l2g.model.scorer import Model
from l2g.results.predictions import platform_predictions
from l2g.results.ranking import explained_genes, rank_genes, with_names
from l2g.results.run_tables import ShardTables, shard_tables
from l2g.tables.grouping import stable_order
from l2g.tables.output_tables import SCORES
from l2g.tables.set_tables import Sets

SHARD_LOCI = 10_000
SHARD_MEMBERS = 500_000
_WORTH_HALVING = 0.3
"""Of a shard's work. With less, what each shard costs to start outweighs a second core."""


@dataclass(frozen=True)
class Setting:
    """What every shard shares."""

    genes: Genes
    sources: Sequence[Source]
    chain: Chain | None
    reach: Reach
    features: Sequence[str] = ()
    gene_scores: pl.DataFrame | None = None
    model: Model | None = None
    interactions: pl.DataFrame | None = None


@dataclass(frozen=True)
class Shard:
    first: int
    """The number that its first set has in the whole input."""
    sets: Sets
    pairs: pl.DataFrame
    """Its protein-coding candidates, with the features that need their whole study."""
    regional: Regional


def shard_bounds(sets: Sets) -> list[tuple[int, int]]:
    """Shards of about equal work: one, or an even number."""
    work = np.cumsum(1 / SHARD_LOCI + sets.loci["n_variants"].to_numpy() / SHARD_MEMBERS)
    total = work[-1] if len(work) else 0
    count = 2 * int(np.ceil(total / 2)) if total > _WORTH_HALVING else 1
    cuts = distinct(np.searchsorted(work, np.arange(count) * (total / count))).tolist()
    return list(zip(cuts, [*cuts[1:], sets.loci.height], strict=True))


def store_pairs(sets: Sets, parts: Iterable[pl.DataFrame], scratch: Path | None) -> Spill:
    """The candidates, which arrive study by study, kept shard by shard."""
    starts = pl.Series([start for start, _ in shard_bounds(sets)], dtype=pl.UInt32)
    pairs = Spill(scratch, by=pl.lit(starts).search_sorted(pl.col("set"), "right") - 1)
    for part in parts:
        pairs.add(part)
    return pairs


def make_shards(sets: Sets, pairs: Spill, regional: Regional) -> Iterator[Shard]:
    for number, (start, stop) in enumerate(shard_bounds(sets)):
        parts = list(pairs.parts(number)) or [pl.DataFrame(schema=PAIRS)]
        own = pl.concat(parts, how="diagonal", rechunk=True)
        own = own[stable_order(own["set"].to_numpy())].with_columns(pl.col("set") - start)
        yield Shard(start, sets.slice(start, stop), own, regional.slice(start, stop))


def shard_features(setting: Setting, shard: Shard) -> pl.DataFrame:
    matrix = with_names(_matrix(setting, shard, _search(setting, shard)), shard.sets, setting.genes)
    return matrix.select(*list(SCORES)[:6], "distance", *setting.features)


def shard_platform_features(setting: Setting, shard: Shard) -> pl.DataFrame:
    matrix = platform_features(shard.sets, _search(setting, shard), setting.interactions)
    named = with_names(matrix, shard.sets, setting.genes)
    return named.select(studyId="study", studyLocusId="locus", geneId="gene_id").hstack(matrix.drop("set", "gene_row"))


def shard_contributions(setting: Setting, shard: Shard) -> pl.DataFrame:
    """The log-odds contribution of each feature, for the explained genes."""
    rows, _, terms = _by_feature(setting, shard)
    return rows.select("study", "locus", "gene_id").hstack(terms)


def shard_predictions(setting: Setting, shard: Shard) -> pl.DataFrame:
    return platform_predictions(*_by_feature(setting, shard))


def score_shard(setting: Setting, shard: Shard) -> ShardTables:
    assert setting.model is not None
    search = _search(setting, shard)
    matrix = _matrix(setting, shard, search)
    return shard_tables(setting.model, matrix, shard.sets, search, shard.regional.pairs, shard.first)


def _by_feature(setting: Setting, shard: Shard) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The explained rows, their features and their contributions."""
    assert setting.model is not None
    matrix = _matrix(setting, shard, _search(setting, shard))
    scored = setting.model.score(matrix)
    rows = explained_genes(rank_genes(matrix, scored.table, shard.sets, setting.genes))
    return rows, matrix.select(setting.features)[rows["row"]], scored.explain(rows["row"].to_numpy(), by_feature=True)


def _search(setting: Setting, shard: Shard) -> Search:
    return Search(shard.sets, setting.genes, setting.sources, setting.chain)


def _matrix(setting: Setting, shard: Shard, search: Search) -> pl.DataFrame:
    pairs = with_noncoding(shard.pairs, shard.sets, search, shard.regional, setting.reach)
    grid = Grid(shard.sets, setting.genes, pairs)
    return assemble(grid, search, shard.regional, setting.gene_scores, setting.features)
