"""Regional QTL files: every tested variant of many genes, as statistics or as SuSiE's Bayes factors."""

from collections.abc import Iterator

import polars as pl

from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.layouts import GENE_NAMES, TISSUE_NAMES, Layout
from l2g.readers.statistics import sumstats
from l2g.readers.statistics.sumstats_layouts import USUAL_NAMES

TRAIT = ("study", "tissue", "trait", "gene")
"""The columns that together name one molecular trait. A file has `trait` or `gene`, and perhaps the others."""
_TRAIT_NAMES = "molecular_trait_id|phenotype_id|pheno_id|feature_id|probe_id|protein_id"
_STUDY = {"study": "study|study_id|dataset|dataset_id", "tissue": TISSUE_NAMES + "|qtl_group"}
_PLACE = {"chrom": "chromosome", "pos": "position", "variant": "variant"}
_CROWDED = 5_000
"""Bases between a trait's variants."""

# `standardised`: the traits were inverse-normal transformed, so their standard deviation is 1.
REGIONAL_LAYOUTS: tuple[Layout, ...] = (
    Layout(
        "SuSiE Bayes factors",
        _STUDY
        | _PLACE
        | {"variant": "variant|v|variant_id", "trait": _TRAIT_NAMES + "|trait", "gene": GENE_NAMES, "region": "region"},
        marks=("lbf_variable1",),
        needs=("variant|pos", "trait|gene"),
    ),
    Layout(
        "eQTL Catalogue statistics",
        _STUDY
        | _PLACE
        | {"ref": "ref", "alt": "alt", "trait": "molecular_trait_id", "gene": "gene_id"}
        | {"beta": "beta", "se": "se", "p": "pvalue"},
        marks=("molecular_trait_id", "ma_samples", "beta", "se", "pvalue"),
        needs=("variant|pos",),
        standardised=True,
    ),
    Layout(
        "GTEx all pairs",
        _STUDY
        | {"variant": "variant_id", "trait": "phenotype_id", "gene": "gene_id"}
        | {"beta": "slope", "se": "slope_se", "p": "pval_nominal"},
        marks=("variant_id", "slope", "slope_se", "pval_nominal"),
        needs=("trait|gene",),
        standardised=True,
    ),
    Layout(
        "QTL statistics",
        USUAL_NAMES | _STUDY | {"trait": _TRAIT_NAMES, "gene": GENE_NAMES},
        needs=("pos|variant", "trait|gene", "p|neglogp|z|se", "p|neglogp|z|beta"),
        generic=True,
    ),
)


def read_regional(table: Table) -> Iterator[pl.DataFrame]:
    """Blocks with `line`, `site`, those of TRAIT and sumstats.NAMES that exist, and the statistics still as text."""
    columns = sumstats.needed_columns(table) | {name: name for name in fields.factor_columns(table)}
    if {"ref", "alt"} <= columns.keys():
        columns.pop("rsid", None)
    for batch in table.batches(columns):
        yield batch.with_columns(sumstats.sites(table, batch)).drop("chrom", "pos", strict=False)


def with_numbers(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Some rows of a block, with their statistics parsed."""
    kept = [name for name in ("line", "site", *sumstats.NAMES) if name in rows.columns]
    # Few traits have many rows, so their names are held once.
    names = [fields.text(rows, name).cast(pl.Categorical) for name in (*TRAIT, "region") if name in rows.columns]
    factors = [fields.number(table, rows, name) for name in fields.factor_columns(table)]
    return rows.select(kept).with_columns(*names, *factors, *sumstats.numbers(table, rows))


def gene_names(traits: pl.DataFrame) -> pl.Series:
    """The gene of each trait: its own column, or else the Ensembl id or the first word in the trait's name."""
    trait = fields.text(traits, "trait")
    within = trait.str.extract(r"(ENSG\d+)").fill_null(trait.str.extract(r"^([^:.]+)"))
    return fields.text(traits, "gene").fill_null(within).str.replace(r"^(ENSG\d+)\.\d+$", "$1").alias("gene_id")


def is_regional(table: Table) -> bool:
    """Whether the table holds whole regions, and not a few lead variants for each trait."""
    if fields.factor_columns(table):
        return True
    sample = sumstats.peek(table, read_regional(table))
    if sample is None or not (sample := with_numbers(table, sample.filter(pl.col("site").is_not_null()))).height:
        return False
    traits = [name for name in TRAIT if name in sample.columns]
    sample = sample.with_columns(weak=~sumstats.reaches(sample, 2.0)).unique([*traits, "site"]).sort("site")
    several, weak, gap = sample.select(
        several=(pl.len().over(traits) > 1).mean(),
        weak=pl.col("weak").mean().fill_null(0),
        gap=pl.col("site").diff().over(traits).median(),
    ).row(0)
    # Files of significant pairs alone have no weak rows, but their variants crowd together as leads do not.
    return bool(several > 0.5 and (weak > 0.5 or gap < _CROWDED))
