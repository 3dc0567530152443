"""A simulated GWAS and QTLs in several layouts, and short ways to compare them."""

import numpy as np
import polars as pl
from gwas_samples import genotypes, simulated, statistics

import l2g
from l2g.colocalisation.regional import regional_pairs
from l2g.genome.genes import embedded_genes
from l2g.io.intake import open_table
from l2g.io.ledger import Ledger
from l2g.loci.loading import load_input
from l2g.options.gwas import GwasOptions
from l2g.readers.evidence.qtl_statistics import REGIONAL_LAYOUTS

SORT1, PSRC1, CELSR2, LDLR = "ENSG00000134243", "ENSG00000134222", "ENSG00000143126", "ENSG00000130164"
H = ["h0", "h1", "h2", "h3", "h4"]
COUNTS = genotypes()
GWAS = statistics(simulated(COUNTS, {20: 7}))


def qtl_of(gene, effects, seed):
    return statistics(simulated(COUNTS, effects, seed), n=500).with_columns(gene_id=pl.lit(gene))


# One gene shares the GWAS's causal variant, one has its own, and one has none.
QTL = pl.concat([qtl_of(SORT1, {20: -6.5}, 1), qtl_of(PSRC1, {70: 7}, 2), qtl_of(CELSR2, {}, 3)])
_ID = pl.format("chr{}_{}_{}_{}", "chrom", "pos", "ref", "alt")
CATALOGUE = QTL.select(
    "ref", "alt", "beta", "se", "gene_id", molecular_trait_id="gene_id", chromosome="chrom", position="pos",
    variant=_ID, ma_samples=9, pvalue="p",
)  # fmt: skip
GTEX = QTL.select(
    phenotype_id="chr1:5:9:clu_1:" + pl.col("gene_id") + ".7", variant_id=_ID + "_b38", pval_nominal="p",
    slope="beta", slope_se="se",
)  # fmt: skip


def coloc(gwas=GWAS, qtl=QTL, **options):
    return l2g.coloc(gwas, qtl, **{"build": "GRCh38", "trait_sd": 1, "qtl_sd": 1} | options)


def opened(source):
    return open_table(source, REGIONAL_LAYOUTS, what="QTL statistics", ledger=Ledger())


def for_scoring(gwas, table):
    given = load_input(gwas, GwasOptions(build="GRCh38"), ledger=Ledger(), keep_factors=True)
    genes = embedded_genes("GRCh38")
    pairs = regional_pairs(
        table, kind="eqtl", table_build=None, sets=given.sets, factors=given.factors, build="GRCh38", genes=genes,
        chains=[],
    )  # fmt: skip
    return {genes.table["gene"][row["gene_row"]]: row for row in pairs.to_dicts()}


def susie(*signals, **columns):
    """A table of log Bayes factors, given each signal's {variant: expected z}."""
    factors = {
        f"lbf_variable{i + 1}": simulated(COUNTS, effects, 5 + i) ** 2 / 2 - 2 if effects else np.full(120, -0.1)
        for i, effects in enumerate(signals)
    }
    return GWAS.select(variant=_ID, **{name: pl.lit(value) for name, value in columns.items()}).with_columns(**factors)
