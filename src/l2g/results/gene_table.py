"""genes.tsv: the calls of a study, gathered by gene."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from l2g.genome.genes import Genes
from l2g.io.batches import Batches
from l2g.results.independence import signal_numbers
from l2g.results.support import BEST_TISSUE_FIRST, effect_in_words, support_in_words
from l2g.tables import conform
from l2g.tables.output_tables import GENES_OUT
from l2g.tables.set_tables import Sets

_GENE = ["study", "gene_row"]


def gene_table(
    calls: Iterable[pl.DataFrame], sets: Sets, genes: Genes, *, ld_checked: bool, scratch: Path | None
) -> Iterator[pl.DataFrame]:
    """GENES_OUT in parts, at least one: by study, and best first. Each part of `calls` holds whole chromosomes."""
    by_study = Batches(sets.study_row, scratch)
    for part in calls:
        by_study.add(_by_gene(part.with_columns(study=sets.study_row[part["set"].to_numpy()]), sets, ld_checked))
    yield pl.DataFrame(schema=GENES_OUT)
    for part in by_study.drain():
        rows = part.sort("study", -pl.col("combined_score"), -pl.col("best_score"), "gene_row")
        names = sets.loci.select("study", best_locus="locus")[rows["set"]]
        gene_names = genes.table.select("gene_id", "gene")[rows["gene_row"]]
        yield conform(rows.with_columns(*names, *gene_names, support_in_words(), effect_in_words()), GENES_OUT)


def _by_gene(calls: pl.DataFrame, sets: Sets, ld_checked: bool) -> pl.DataFrame:
    """A row for each study and gene, with the `set` at which it scores best.

    A signal counts once, with its best score. The combined score is the chance that any of them acts through the gene.
    """
    repeated = calls.filter(pl.len().over(_GENE) > 1)["set"].unique().sort()
    calls = calls.join(signal_numbers(sets, repeated, ld_checked=ld_checked), on="set", how="left")
    calls = calls.sort(-pl.col("score"), "set").with_columns(counts=pl.struct(*_GENE, "signal").is_first_distinct())
    genes = calls.group_by(_GENE).agg(
        pl.col("set").first(),
        pl.col("support", "effect").bitwise_or(),
        best_score=pl.col("score").first(),
        n_signals=pl.col("counts").sum(),
        log_of_none=((-pl.col("score")).log1p() * pl.col("counts")).sum(),
    )
    # Rounding hides the order of the sum, but must not make a gene certain.
    of_several = pl.max_horizontal((1 - pl.col("log_of_none").exp()).round(12).clip(0, 1 - 1e-12), "best_score")
    combined = pl.when(pl.col("n_signals") > 1).then(of_several).otherwise("best_score")
    tissues = calls.drop_nulls("tissue").sort(BEST_TISSUE_FIRST, descending=True, nulls_last=True)
    tissues = tissues.unique(_GENE, keep="first").select(*_GENE, "tissue")
    return genes.with_columns(combined_score=combined).drop("log_of_none").join(tissues, on=_GENE, how="left")
