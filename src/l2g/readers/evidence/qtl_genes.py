"""Which gene a QTL file measured, where only a molecular trait's name or the file's own name says so."""

import re
from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.genome.genes import embedded_genes
from l2g.io.intake import Table
from l2g.io.layouts import GENE_NAMES

TRAIT_NAMES = (
    "molecular_trait_id|phenotype_id|pheno_id|phe_id|feature_id|probe_id|probe|probe_name|protein_id|protein|"
    "ukbppp_protein_id"
)
TARGET_NAMES = "assay_target|target_gene"
"""Beside one of these, another column of genes is where the variant lies, as in UKB-PPP's tables."""
MEASURED_GENE_NAMES = f"{TARGET_NAMES}|{GENE_NAMES}|gene.exposure"

_UNIPROT = r"(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})"
_PREFIX = r"^(?:[\w.-]*?chr(?:\d+|XY?)_)?"
_ASSAYS = (
    re.compile(rf"{_PREFIX}(?P<gene>[A-Z][\w-]*?)[\W_]{_UNIPROT}(?![A-Za-z\d])"),
    re.compile(rf"{_PREFIX}(?P<gene>[A-Z][\w-]*?)(?:{_UNIPROT}|[\W_]NTproBNP)?[\W_]?OID\d{{5}}"),
)
"""As in discovery_chr1_SORT1:Q99523:OID20213:v1:Cardiometabolic.gz, whose colons some systems replace or remove."""
_NOT_SYMBOLS = {"NTproBNP": "NPPB"}
_FIRST_WORD = re.compile(rf"{_PREFIX}(?P<gene>[A-Za-z\d-]+)")


def gene_of_trait(trait: pl.Expr) -> pl.Expr:
    """The Ensembl id in a molecular trait's name, or else its first word."""
    first_word = trait.str.extract(r"^([^:.]+)").str.replace(rf"_{_UNIPROT}(_.*)?$", "")
    return pl.coalesce(trait.str.extract(r"(ENSG\d+)"), first_word)


def gene_of_assay(path: Path) -> str | None:
    """For a file, or a file in a folder, that is named as UKB-PPP names them."""
    for name in (path.name, path.resolve().parent.name):
        for pattern in _ASSAYS:
            if found := pattern.match(name):
                return _NOT_SYMBOLS.get(found["gene"], found["gene"])
    return None


def gene_of_file(table: Table) -> str:
    """For a QTL table with no column of genes. Its name may also just start with a current symbol."""
    if table.path and (gene := gene_of_assay(table.path)):
        return gene
    word = _FIRST_WORD.match(table.path.name) if table.path else None
    if word and (embedded_genes("GRCh38").table["gene"] == word["gene"]).any():
        return word["gene"]
    raise InputError(
        f"{table.name}: neither a column nor the file's name says which gene was measured. Add a column gene, or "
        "start the name with the gene's symbol, as in SORT1.txt, or keep UKB-PPP's own name, such as "
        "discovery_chr1_SORT1:Q99523:OID20213:v1:Cardiometabolic.gz."
    )
