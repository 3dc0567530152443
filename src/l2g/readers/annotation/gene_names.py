"""The gene that each row of an evidence file names."""

import polars as pl

from l2g.genome.genes import Genes
from l2g.io import fields
from l2g.io.intake import Table


def find_genes(table: Table, frame: pl.DataFrame, genes: Genes) -> pl.Series:
    """`gene_row` from the column gene_id, or else gene; null where neither is known.

    A file of many genes in which none is known is refused, since it would pass for a search that found nothing.
    """
    found = _find_in(frame, "gene_id", genes)
    if found.has_nulls() and "gene" in frame.columns:
        found = found.fill_null(_find_in(frame, "gene", genes))
    if found.null_count() == frame.height:
        names = fields.present(frame, "gene_id")
        if names.drop_nulls().n_unique() >= 10:
            problem = "is not a known gene, nor is any other. Give Ensembl gene ids or HGNC symbols."
            table.refuse(frame, names.is_not_null(), "gene_id", problem)
    return found


def _find_in(frame: pl.DataFrame, column: str, genes: Genes) -> pl.Series:
    """Each distinct cell is looked up once: a file has many rows for each gene."""
    cells = frame[column] if frame.schema.get(column) == pl.String else fields.text(frame, column)
    distinct = cells.unique().drop_nulls()
    # Splicing phenotypes end in their gene: chr1:15947:16607:clu_1:ENSG00000227232.5
    names = fields.present(distinct.to_frame(), column).str.replace(r"^.+[:_](ENSG\d+)(\.\d+)?$", "$1")
    return cells.replace_strict(distinct, genes.find(names), default=None, return_dtype=pl.UInt32).alias("gene_row")
