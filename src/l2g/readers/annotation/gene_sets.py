"""Named sets of genes, from GMT files or tables of gene and term."""

import re
from collections.abc import Sequence
from typing import TypeAlias

import polars as pl

from l2g.errors import InputError
from l2g.genome.genes import Genes
from l2g.io import fields, text
from l2g.io.intake import existing_file, is_path, open_table
from l2g.io.layouts import GENE_NAMES, Layout
from l2g.io.ledger import Ledger
from l2g.io.splitting import split_line
from l2g.options import PathLike, TableInput
from l2g.readers.annotation.gene_names import find_genes

GeneSets: TypeAlias = pl.DataFrame
"""gene_id and term, which is the name of a set in words."""

MAX_MEMBERS = 30_000_000
"""In one GMT file. All of MSigDB has about 4 million."""
_SCHEMA = {"gene_id": pl.String, "term": pl.String}
_TERM_NAMES = (
    "term_name|term_label|term|phenotype_name|phenotype_label|modelPhenotypeLabel|hpo_name|phenotype"
    "|gs_name|set_name|gene_set|geneset|set|pathway_name|pathway"
)
_LAYOUT = Layout(
    "gene sets",
    {"gene_id": f"targetFromSourceId|ensembl_gene|{GENE_NAMES}", "term": _TERM_NAMES, "title": "name|description"},
    needs=("gene_id", "term"),
)
_NO_DESCRIPTION = r"(?i)n/?a|none|null|-|https?:.*"
_WHAT = "the columns gene_id (or gene) and term, or a GMT file whose name ends in .gmt"
_ONLY_AN_ID = r"^([A-Za-z]{1,8}:)?[A-Za-z-]{0,12}[:_-]?\d+$"


def read_gene_sets(sources: Sequence[TableInput], genes: Genes, ledger: Ledger) -> GeneSets:
    """Each pair of gene and term once."""
    parts = [pl.DataFrame(schema=_SCHEMA)]
    for source in sources:
        is_gmt = is_path(source) and re.search(r"(?i)\.gmt(\.\w+){0,2}$", str(source))
        name, rows = _read_gmt(source, genes, ledger) if is_gmt else _read_table(source, genes, ledger)
        rows = ledger.drop(name, rows, pl.col("term").is_null(), "no term")
        if not rows.height:
            raise InputError(f"{name}: it holds no named set. Give each gene the name of its set.")
        rows = ledger.drop(name, rows, pl.col("gene_row").is_null(), "unknown gene")
        if not rows.height:
            raise InputError(f"{name}: no set holds a known gene. Give Ensembl gene ids or HGNC symbols.")
        if _are_ids(rows["term"]):
            raise InputError(
                f"{name}: its sets are called {rows['term'][0]!r} and the like. A set counts by how close its name is "
                "to the trait's, so give each a name in words."
            )
        distinct = rows.unique(maintain_order=True)
        ledger.count(name, "repeated row", rows.height - distinct.height)
        parts.append(distinct.select(gene_id=genes.table["gene_id"].gather(distinct["gene_row"]), term="term"))
    return pl.concat(parts).unique(maintain_order=True) if len(sources) > 1 else parts[-1]


def _read_table(source: TableInput, genes: Genes, ledger: Ledger) -> tuple[str, pl.DataFrame]:
    table = open_table(source, [_LAYOUT], what=_WHAT, ledger=ledger)
    frame = table.read()
    terms = fields.present(frame, "term")
    if "title" in frame.columns and _are_ids(terms):
        titles = fields.present(frame, "title")
        # A column "name" may as well be the gene's, and then it differs within a set.
        if pl.DataFrame({"term": terms, "title": titles}).n_unique() == terms.n_unique():
            terms = titles
    return table.name, pl.DataFrame({"gene_row": find_genes(table, frame, genes), "term": terms})


def _are_ids(terms: pl.Series) -> bool:
    return terms.unique().str.contains(_ONLY_AN_ID).all()


def _read_gmt(source: PathLike, genes: Genes, ledger: Ledger) -> tuple[str, pl.DataFrame]:
    """A line is a set: its name, a description and its genes, between tabs."""
    path, count = existing_file(source, ledger), 0
    terms, descriptions, members = [], [], []
    for number, line in text.lines(path):
        if not line.strip() or line.startswith("#"):
            continue
        if "\t" not in line:
            raise InputError(
                f"{path}, line {number}: {line[:60]!r} has no tabs. "
                "A line of GMT is a name, a description and genes, with tabs between."
            )
        name, description, *own = (cell.strip() for cell in [*split_line(line, "\t"), ""])
        if (count := count + len(own)) > MAX_MEMBERS:
            raise InputError(f"{path}: more than the limit of {MAX_MEMBERS:,} genes in all sets. Give fewer sets.")
        if re.fullmatch(_NO_DESCRIPTION, description):
            description = ""
        terms.append((description if description and re.match(_ONLY_AN_ID, name) else name) or None)
        # The targets of a regulator may well be described by its symbol, but then their name holds that too.
        descriptions.append(None if description in name else description)
        members.append("\t".join(filter(None, own)))
    if genes.find(pl.Series(descriptions, dtype=pl.String)).count() * 2 > len(terms):
        raise InputError(f"{path}: its second column holds genes. In GMT it describes the set: add one, even of NA.")
    sets = pl.DataFrame({"gene_id": members, "term": terms}, schema=_SCHEMA)
    sets = ledger.drop(str(path), sets, pl.col("gene_id") == "", "set without genes")
    rows = sets.with_columns(pl.col("gene_id").str.split("\t")).explode("gene_id")
    # Enrichr writes a weight after each gene.
    return str(path), rows.select(genes.find(rows["gene_id"].str.replace(r",[\d.]+$", "")), "term")
