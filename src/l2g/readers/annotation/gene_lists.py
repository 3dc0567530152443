"""A list of genes, with or without a header."""

import polars as pl

from l2g.errors import InputError
from l2g.genome.genes import Genes
from l2g.io import fields
from l2g.io.intake import open_table
from l2g.io.layouts import GENE_NAMES, PLACE, Layout, normalise
from l2g.io.ledger import Ledger
from l2g.options import TableInput
from l2g.readers.annotation.gene_names import find_genes
from l2g.readers.columns.titles import place_columns

_LAYOUTS = (
    Layout(
        "a list of genes",
        {"gene_id": f"{GENE_NAMES}|genes", "study": "study", **PLACE},
        needs=["gene_id"],
        guess=place_columns,
    ),
    Layout("a list of genes", {"gene_id": "1"}, pattern=r"(?!rs\d+$)[A-Z][A-Z0-9.\-]+"),
)
_PLACES = ("pos", "variant", "rsid")


def read_gene_list(source: TableInput, genes: Genes, ledger: Ledger) -> pl.DataFrame | None:
    """study and gene_row, each pair once. None if the table has no column of genes, or has variants too."""
    try:
        table = open_table(source, _LAYOUTS, what="genes", ledger=Ledger())
    except InputError:
        return None
    if table.columns.keys() & set(_PLACES) or normalise(next(iter(table.preamble), "")) in ("rsid", "snp", "variant"):
        return None
    table = open_table(source, _LAYOUTS, what="genes", ledger=ledger)
    frame = table.read()
    rows = pl.DataFrame([fields.text(frame, "study").fill_null(table.stem), find_genes(table, frame, genes)])
    if rows["gene_row"].count() * 2 < rows.height:
        table.refuse(frame, rows["gene_row"].is_null(), "gene_id", "is not a known gene. Give Ensembl ids or symbols.")
    rows = ledger.drop(table.name, rows, pl.col("gene_row").is_null(), "unknown gene")
    return ledger.drop(table.name, rows, ~pl.struct(pl.all()).is_first_distinct(), "repeated gene")
