"""The output tables: those of one shard, and how a run's are put together from them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from l2g.evidence.search import Search
from l2g.genome.genes import Genes
from l2g.io.batches import Batches
from l2g.io.ledger import progress
from l2g.io.long_table import LongTable
from l2g.io.spill import Spill
from l2g.io.tasks import run_tasks
from l2g.matrix.context import BY_CHANNEL
from l2g.model.scorer import Model
from l2g.results.evidence_rows import evidence_table, local_evidence, loci_reached, with_variants
from l2g.results.gene_table import gene_table
from l2g.results.locus_table import locus_table
from l2g.results.ranking import PAIR, explained_genes, rank_genes, winners
from l2g.results.support import find_calls
from l2g.tables import conform
from l2g.tables.output_tables import SCORES
from l2g.tables.set_tables import Sets


@dataclass(frozen=True)
class ShardTables:
    """`set` is a locus's number in the whole input."""

    scores: pl.DataFrame
    loci: pl.DataFrame
    explanations: pl.DataFrame
    explained: pl.DataFrame
    """set, gene_row, rank and the z-scores of context, for the rows of `explanations`."""
    evidence: pl.DataFrame
    """What the loci's own variants show, by set, gene_row and rank."""
    calls: pl.DataFrame
    gene_rows: list[int]
    """The genes that any of these names."""
    reached: Counter[tuple[str, str]]


@dataclass(frozen=True)
class RunTables:
    tables: dict[str, LongTable]
    """By the name of their file."""
    gene_rows: list[int]
    reached: Counter[tuple[str, str]]


def shard_tables(
    model: Model, matrix: pl.DataFrame, sets: Sets, search: Search, regional: pl.DataFrame, first: int
) -> ShardTables:
    """`regional` is the shard's QTL_PAIRS, and `first` the number of its first set in the whole input."""
    scored = model.score(matrix)
    ranked = rank_genes(matrix, scored.table, sets, search.genes)
    explained = explained_genes(ranked)
    terms = scored.explain(explained["row"].to_numpy())
    items = local_evidence(explained, search, regional)
    calls = find_calls(explained, terms, items)
    local_winners = winners(matrix, pl.Series(scored.local_scores()))
    evidence = with_variants(items, search.members)
    evidence = evidence.join(ranked.select(*PAIR, "rank"), on=PAIR, how="left", maintain_order="left")
    z_scores = (matrix[name].gather(explained["row"]) for name in BY_CHANNEL if name in matrix.columns)
    in_whole_input = pl.col("set") + first
    return ShardTables(
        scores=conform(ranked, SCORES),
        loci=locus_table(sets.loci, ranked, calls, local_winners, search),
        explanations=explained.select("study", "locus", "gene_id").hstack(terms),
        explained=explained.select(in_whole_input, "gene_row", "rank", *z_scores),
        evidence=evidence.with_columns(in_whole_input),
        calls=calls.with_columns(in_whole_input),
        gene_rows=pl.concat([ranked["gene_row"], evidence["gene_row"]]).unique().to_list(),
        reached=loci_reached(search, regional),
    )


def run_tables(
    shards: Iterable[ShardTables],
    sets: Sets,
    genes: Genes,
    *,
    study_evidence: Callable[[pl.DataFrame], pl.DataFrame],
    ld_checked: bool,
    drug_targets: pl.DataFrame | None,
    scratch: Path | None,
    threads: int,
) -> RunTables:
    """`study_evidence` says what the trait and the study's other loci show of some pairs (set, gene_row)."""
    tables = {name: LongTable(scratch) for name in ("scores", "loci", "explanations", "evidence", "genes")}
    chromosome = sets.loci["chrom"].to_physical().fill_null(0).to_numpy()
    explained, calls = Batches(sets.study_row, scratch, threads), Batches(chromosome, scratch)
    gene_rows, reached = set[int](), Counter[tuple[str, str]]()
    with Spill(scratch) as local, ThreadPoolExecutor(1) as aside:
        for number, shard in enumerate(shards):
            tables["scores"].add(shard.scores)
            tables["loci"].add(shard.loci)
            tables["explanations"].add(shard.explanations)
            local.add(shard.evidence, number)
            explained.add(shard.explained.with_columns(shard=number))
            calls.add(shard.calls)
            gene_rows.update(shard.gene_rows)
            reached += shard.reached
        by_gene = gene_table(calls.drain(), sets, genes, ld_checked=ld_checked, scratch=scratch)
        gathering = aside.submit(tables["genes"].extend, (_with_drugs(part, drug_targets) for part in by_gene))
        tables["evidence"].extend(_all_evidence(local, explained, study_evidence, sets, genes, scratch, threads))
    gathering.result()
    return RunTables(tables, sorted(gene_rows), reached)


def _with_drugs(targets: pl.DataFrame, drug_targets: pl.DataFrame | None) -> pl.DataFrame:
    if drug_targets is None:
        return targets
    return targets.join(drug_targets, on="gene_id", how="left", maintain_order="left")


def _all_evidence(
    local: Spill,
    explained: Batches,
    study_evidence: Callable[[pl.DataFrame], pl.DataFrame],
    sets: Sets,
    genes: Genes,
    scratch: Path | None,
    threads: int,
) -> Iterator[pl.DataFrame]:
    """EVIDENCE, shard by shard. Partner genes lie in other shards, so they are found afterwards, study by study."""

    def with_ranks(_: None, pairs: pl.DataFrame) -> pl.DataFrame:
        return study_evidence(pairs).join(pairs.select(*PAIR, "rank", "shard"), on=PAIR, maintain_order="left")

    def of_shard(of_studies: Spill, number: int) -> pl.DataFrame:
        rows = pl.concat([*local.parts(number), *of_studies.parts(number)], how="diagonal_relaxed")
        return evidence_table(rows, sets, genes)

    with Spill(scratch, by=pl.col("shard")) as of_studies:
        found = run_tasks(with_ranks, explained.drain(), shared=None, threads=threads)
        for rows in progress(found, "Evidence from studies, batches done"):
            of_studies.add(rows)
        shards = local.groups()
        done = run_tasks(of_shard, shards, shared=of_studies, threads=threads)
        yield from progress(done, "Evidence, shards done", len(shards))
