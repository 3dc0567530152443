"""Regional QTL files: every tested variant of many genes, as statistics or as SuSiE's Bayes factors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.io import fields
from l2g.io.intake import Table, is_path, open_table
from l2g.io.layouts import TISSUE_NAMES, Layout
from l2g.io.ledger import Ledger
from l2g.options import TableInput
from l2g.readers.evidence.qtl_genes import MEASURED_GENE_NAMES, TRAIT_NAMES, gene_of_assay, gene_of_file, gene_of_trait
from l2g.readers.statistics import sumstats
from l2g.readers.statistics.sumstats_layouts import USUAL_NAMES

TRAIT = ("study", "tissue", "trait", "gene", "region")
"""The columns that together name one molecular trait. A file has `trait` or `gene`, and perhaps the others."""
PLACE = ("chrom", "pos", "alleles", *sumstats.NAMES)
"""The columns that together name one variant."""
_STUDY = {"study": "study|study_id|dataset|dataset_id", "tissue": TISSUE_NAMES + "|qtl_group"}
_TRAIT = _STUDY | {"trait": TRAIT_NAMES, "gene": MEASURED_GENE_NAMES}
_CROWDED = 5_000
"""Bases between a trait's variants."""
_JUDGED_ROWS = 10_000

ANY_STATISTICS = Layout(
    "QTL statistics",
    USUAL_NAMES | _TRAIT,
    needs=("pos|variant", "trait|gene", "p|neglogp|z|se", "p|neglogp|z|beta"),
    generic=True,
)
# People add positions and alleles to these two, so their columns are found as any table's are.
_STANDARDISED = replace(ANY_STATISTICS, standardised=True, effect_in_id=True)
REGIONAL_LAYOUTS: tuple[Layout, ...] = (
    Layout(
        "SuSiE Bayes factors",
        _TRAIT
        | {"chrom": "chromosome", "pos": "position", "variant": "variant|v|variant_id"}
        | {"trait": TRAIT_NAMES + "|trait", "region": "region"},
        marks=("lbf_variable1",),
        needs=("variant|pos", "trait|gene"),
    ),
    replace(
        _STANDARDISED,
        name="eQTL Catalogue statistics",
        marks=("molecular_trait_id", "ma_samples", "beta", "se", "pvalue"),
    ),
    replace(_STANDARDISED, name="GTEx all pairs", marks=("variant_id", "slope", "slope_se", "pval_nominal")),
    Layout(
        "eQTLGen",
        _STUDY
        | {"chrom": "SNPChr", "pos": "SNPPos", "rsid": "SNP", "alt": "AssessedAllele", "ref": "OtherAllele"}
        | {"gene": "Gene|GeneSymbol", "z": "Zscore", "p": "Pvalue", "n": "NrSamples"},
        marks=("SNPChr", "SNPPos", "AssessedAllele", "Zscore"),
        needs=("gene",),
        standardised=True,
    ),
    # UKB-PPP's ID spells the GRCh37 position, beside a GENPOS in GRCh38. Its files have no column for the protein.
    Layout(
        "REGENIE QTL statistics",
        _TRAIT
        | {"chrom": "CHROM", "pos": "GENPOS", "alt": "ALLELE1", "ref": "ALLELE0"}
        | {"beta": "BETA", "se": "SE", "neglogp": "LOG10P"},
        marks=("CHROM", "GENPOS", "ALLELE0", "LOG10P"),
    ),
    ANY_STATISTICS,
)


def regional_columns(table: Table) -> dict[str, str]:
    """The columns to read. Each costs time on every row, so those that add nothing are left out."""
    columns = sumstats.needed_columns(table) | {name: name for name in fields.factor_columns(table)}
    placed = {"chrom", "pos"} <= columns.keys() or "variant" in columns
    unneeded = {"rsid"} if placed and {"ref", "alt"} <= columns.keys() else set()
    if "beta" in columns:
        unneeded |= {"freq", "n"}
    return {ours: theirs for ours, theirs in columns.items() if ours not in unneeded}


def with_other_allele(rows: pl.DataFrame) -> pl.DataFrame:
    """With `ref`, where a file gives only the effect allele and `alleles`, the pair that it is one of."""
    if "ref" in rows.columns or not {"alleles", "alt"} <= set(rows.columns):
        return rows
    first, second = fields.text(rows, "alleles").str.to_uppercase().str.splitn("/", 2).struct.unnest()
    effect = fields.allele(rows, "alt")
    return rows.with_columns(ref=pl.when(effect == first).then(second).when(effect == second).then(first))


def names_genes(source: TableInput, columns: Mapping[str, str]) -> bool:
    """Whether a file says which gene was measured, as a QTL file does and a GWAS does not."""
    if {"gene", "gene_id"} & columns.keys() or (is_path(source) and gene_of_assay(Path(source))):
        return True
    with_gene = Layout("", {"gene": f"{MEASURED_GENE_NAMES}|{TRAIT_NAMES}|molecular_trait_object_id"}, needs=("gene",))
    return has_layout(source, [with_gene, REGIONAL_LAYOUTS[0]])


def has_layout(source: TableInput, layouts: Sequence[Layout]) -> bool:
    """False too for a file that cannot be opened, since whatever reads it next will say why."""
    try:
        open_table(source, layouts, what="", ledger=Ledger())
    except InputError:
        return False
    return True


def trait_names(table: Table, traits: pl.DataFrame) -> pl.DataFrame:
    """The columns of TRAIT, clean, and `gene_id`: the gene, or else the Ensembl id or first word in the trait."""
    names = pl.DataFrame([fields.text(traits, name) for name in TRAIT])
    if not {"trait", "gene"} & table.columns.keys():
        names = names.with_columns(gene=pl.lit(gene_of_file(table), pl.String))
    gene = pl.coalesce("gene", gene_of_trait(pl.col("trait")))
    return names.with_columns(gene_id=gene.str.replace(r"^(ENSG\d+)\.\d+$", "$1"))


def is_regional(table: Table) -> bool:
    """Whether the table holds whole regions, and not a few lead variants for each trait."""
    if fields.factor_columns(table):
        return True
    table = table.sample()
    if (rows := next(table.batches(regional_columns(table)), None)) is None:
        return False
    rows = rows.head(_JUDGED_ROWS)
    traits = [fields.text(rows, name) for name in TRAIT]
    sample = pl.DataFrame([*traits, sumstats.sites(table, rows), *sumstats.numbers(table, rows)])
    sample = sample.drop_nulls("site").unique([*TRAIT, "site"]).sort("site")
    if not sample.height or sample.select((pl.len().over(TRAIT) > 1).mean()).item() <= 0.5:
        return False
    # Files of significant pairs alone have no weak rows, but their variants crowd together as leads do not.
    if sample.select(pl.col("site").diff().over(TRAIT).median()).item() < _CROWDED:
        return True
    return bool(sample.with_columns(weak=~sumstats.reaches(sample, 2.0))["weak"].sum() > sample.height / 2)
