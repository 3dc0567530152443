"""The gene that each row of an evidence file names."""

import polars as pl

from l2g.genome.genes import Genes
from l2g.io import fields
from l2g.io.intake import Table


def find_genes(table: Table, frame: pl.DataFrame, genes: Genes) -> pl.Series:
    """`gene_row` from the column gene_id, or else gene; null where neither is known.

    A file of many genes in which none is known is refused, since it would pass for a search that found nothing.
    """
    names = fields.present(frame, "gene_id")
    # Splicing phenotypes end in their gene: chr1:15947:16607:clu_1:ENSG00000227232.5
    found = genes.find(names.str.replace(r"^.+[:_](ENSG\d+)(\.\d+)?$", "$1"))
    if found.has_nulls() and "gene" in frame.columns:
        found = found.fill_null(genes.find(fields.present(frame, "gene")))
    if found.null_count() == frame.height and names.drop_nulls().n_unique() >= 10:
        problem = "is not a known gene, nor is any other. Give Ensembl gene ids or HGNC symbols."
        table.refuse(frame, names.is_not_null(), "gene_id", problem)
    return found
