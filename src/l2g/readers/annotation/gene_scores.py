"""The user's own values for each gene: PoPS, MAGMA, protein attenuation."""

import re
from collections.abc import Callable, Sequence

import polars as pl

from l2g.errors import InputError
from l2g.genome.genes import Genes
from l2g.io import fields
from l2g.io.intake import Table, open_table
from l2g.io.layouts import GENE_NAMES, Layout, normalise
from l2g.io.ledger import Ledger
from l2g.options import TableInput
from l2g.readers.annotation.gene_names import find_genes

_LAYOUTS = (
    Layout("PoPS", {"gene_id": "ensgid"}, marks=("pops_score",), needs=("gene_id",), only_score="pops_score"),
    Layout("MAGMA", {"gene_id": "gene"}, marks=("nsnps", "zstat"), needs=("gene_id",), only_score="zstat"),
    Layout("gene scores", {"gene_id": GENE_NAMES}, needs=("gene_id",)),
)
_NOT_A_SCORE = rf"{GENE_NAMES}|chr|chrom|chromosome|start|stop|end|pos|tss|strand|entrez.*|hgnc.*|"
"""A model that could read a gene's place or number could memorise the labelled genes."""
_ATTENUATION = "proteinAttenuation"


def read_gene_scores(
    sources: Sequence[TableInput], genes: Genes, ledger: Ledger, rename: Callable[[str], str] = str
) -> pl.DataFrame:
    """`gene_row`, and a Float32 column for each score. A gene that a file lacks is null there.

    `rename` keeps the scores' names apart from those of other columns.
    """
    scores = pl.DataFrame(schema={"gene_row": pl.UInt32})
    for source in sources:
        table = open_table(source, _LAYOUTS, what="a gene (gene_id or gene) and columns of numbers", ledger=ledger)
        own = _read(table, genes, rename)
        if twice := sorted(set(own.columns[1:]) & set(scores.columns)):
            raise InputError(f"{table.name}: the score {twice[0]!r} is in an earlier file too. Rename one column.")
        scores = scores.join(own, on="gene_row", how="full", coalesce=True)
    return scores.sort("gene_row")


def _read(table: Table, genes: Genes, rename: Callable[[str], str]) -> pl.DataFrame:
    only = table.layout.only_score
    titles = {
        name: title.strip()
        for name, title in zip(table.header, table.titles, strict=True)
        if name == only or not (only or re.fullmatch(_NOT_A_SCORE, name))
    }
    table.columns |= {f"score {name}": name for name in titles}
    frame = table.read()
    values = {}
    for name, title in titles.items():
        cells = fields.present(frame, f"score {name}").drop_nulls()
        if cells.str.contains(r"^[+\-\u2212]?[.,]?\d").sum() * 2 > len(cells):
            numbers = fields.number(table, frame, f"score {name}").cast(pl.Float32)
            table.refuse(frame, numbers.is_infinite(), f"score {name}", "is not finite. Cap it, or leave it empty.")
            values[_feature_name(title, rename)] = numbers
    if not values:
        raise InputError(f"{table.name}: no column of {', '.join(table.titles)[:200]!r} holds scores. Add one.")
    rows = pl.DataFrame({"gene_row": find_genes(table, frame, genes), **values})
    known = table.ledger.drop(table.name, rows, pl.col("gene_row").is_null(), "unknown gene")
    distinct = known.unique(maintain_order=True)
    table.ledger.count(table.name, "repeated row", known.height - distinct.height)
    clash = distinct.filter(pl.col("gene_row").is_duplicated())["gene_row"]
    if clash.n_unique() * 20 > distinct["gene_row"].n_unique():
        problem = "has several different scores. Give one row a gene, for one trait."
        table.refuse(frame, rows["gene_row"].is_in(clash.implode()), "gene_id", problem)
    # A few clashes come from old symbols that now name one gene. Neither value can be trusted.
    return table.ledger.drop(table.name, distinct, pl.col("gene_row").is_duplicated(), "conflicting rows for one gene")


def _feature_name(title: str, rename: Callable[[str], str]) -> str:
    if normalise(title).replace("_", "") == _ATTENUATION.lower():
        return _ATTENUATION
    return rename(re.sub(r"\W+", "_", title))
