"""Genes and their exons."""

import polars as pl

from l2g.tables import CHROM, Schema

GENES: Schema = {
    "gene_id": pl.String,
    "gene": pl.String,
    "coding": pl.Boolean,
    "chrom": CHROM,
    "start": pl.Int64,  # of the canonical transcript
    "end": pl.Int64,
    "tss": pl.Int64,
    "strand": pl.Int8,
    "cds_start": pl.Int64,  # with the stop codon; null when unknown
    "cds_end": pl.Int64,
    "biotype": pl.String,  # Ensembl's, or "readthrough"; null when unknown
}

EXONS: Schema = {"gene_id": pl.String, "start": pl.Int64, "end": pl.Int64}
