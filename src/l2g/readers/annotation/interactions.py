"""Pairs of interacting genes, from STRING's own files or an edge table."""

from collections.abc import Sequence

import polars as pl

from l2g.errors import InputError
from l2g.genome.genes import Genes
from l2g.io import fields
from l2g.io.intake import Table, open_table
from l2g.io.layouts import Layout
from l2g.io.ledger import Ledger
from l2g.options import TableInput

THRESHOLD = 0.7
_ALIASES = Layout(
    "STRING's names",
    {"protein": "string_protein_id|protein_external_id", "name": "alias|preferred_name", "source": "source"},
    needs=("protein", "name"),
)
_EDGES = Layout(
    "an edge table",
    {
        "a": "protein1|gene1|gene_a|targetA|node1|from|a",
        "b": "protein2|gene2|gene_b|targetB|node2|to|b",
        "score": "combined_score|scoring|score|weight",
        "database": "sourceDatabase",
    },
    needs=("a", "b"),
)


def read_interactions(sources: Sequence[TableInput], genes: Genes, ledger: Ledger) -> pl.DataFrame:
    """gene_id and partner, both ways round, for edges that score THRESHOLD or more, or have no score column."""
    what = "an edge table (protein1, protein2, combined_score), or STRING's protein.aliases or protein.info"
    tables = [open_table(source, (_ALIASES, _EDGES), what=what, ledger=ledger) for source in sources]
    aliases = [_aliases(table) for table in tables if table.layout is _ALIASES]
    names = pl.concat(aliases).unique("protein", keep="first", maintain_order=True) if aliases else None
    found = [_edges(table, names, genes) for table in tables if table.layout is _EDGES]
    if not found:
        raise InputError(f"{tables[0].name} holds only names. Give STRING's protein.links file as well.")
    edges = pl.concat(found)
    return pl.concat([edges, edges.select(gene_id="partner", partner="gene_id")]).unique()


def _aliases(table: Table) -> pl.DataFrame:
    wanted = pl.col("source") == "Ensembl_gene" if "source" in table.columns else pl.lit(True)
    parts = [batch.filter(wanted).select("protein", "name") for batch in table.batches()]
    return pl.concat([pl.DataFrame(schema={"protein": pl.String, "name": pl.String}), *parts])


def _edges(table: Table, names: pl.DataFrame | None, genes: Genes) -> pl.DataFrame:
    edges = table.read()
    if "database" in edges.columns:
        edges = table.ledger.drop(table.name, edges, pl.col("database") != "string", "not from STRING")
    if "score" in edges.columns:
        score = fields.number(table, edges, "score")
        table.refuse(edges, ~score.is_between(0, 1000), "score", "is not a score from 0 to 1, or to 1000. Correct it.")
        weak = (score < (THRESHOLD * 1000 if (score > 1).any() else THRESHOLD)).fill_null(True)
        edges = table.ledger.drop(table.name, edges, weak, f"score below {THRESHOLD}")
    ends = [fields.present(edges, end) for end in "ab"]
    if names is not None:
        ends = [end.replace(names["protein"], names["name"]) for end in ends]
    a, b = (genes.table["gene_id"].gather(genes.find(end)) for end in ends)
    known = pl.DataFrame({"gene_id": a, "partner": b}).drop_nulls()
    if not known.height:
        remedy = "For STRING's protein ids, give its protein.aliases or protein.info file as well."
        table.refuse(edges, a.is_null() | b.is_null(), "a", f"is in no edge between known genes. {remedy}")
    table.ledger.count(table.name, "unknown gene", edges.height - known.height)
    return known
