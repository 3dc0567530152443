"""The output of `score`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from l2g.tables import Schema
from l2g.tables.set_tables import Sets

CATEGORIES = ("distance", "qtl", "chromatin", "pathogenicity", "context")

SCORES: Schema = {
    "study": pl.String,
    "locus": pl.String,
    "chrom": pl.String,
    "lead_pos": pl.Int64,
    "gene_id": pl.String,
    "gene": pl.String,
    "score": pl.Float64,
    "rank": pl.Int64,
    "share": pl.Float64,
    "distance": pl.Int64,
    **{f"score_{category}": pl.Float64 for category in CATEGORIES},
}

LOCI_OUT: Schema = {
    "study": pl.String,
    "locus": pl.String,
    "chrom": pl.String,
    "lead_pos": pl.Int64,
    "n_variants": pl.Int64,
    "method": pl.String,
    "n_genes": pl.Int64,
    "top_gene": pl.String,
    "top_score": pl.Float64,
    "nearest_gene": pl.String,
    "flags": pl.String,
}

EVIDENCE: Schema = {
    "study": pl.String,
    "locus": pl.String,
    "gene_id": pl.String,
    "gene": pl.String,
    "category": pl.String,
    "kind": pl.String,  # eqtl, pqtl, sqtl, link, consequence, polyphen, distance, partners, pathway, expression
    "variant": pl.String,  # chrom:pos:ref:alt in the input's build
    "rsid": pl.String,
    "pip": pl.Float64,
    "source": pl.String,
    "tissue": pl.String,
    "measure": pl.String,  # what `value` is: CLPP, log2(H4/H3), link score, severity, PolyPhen, bp, z
    "value": pl.Float64,
    "detail": pl.String,  # the QTL's study, the consequence term, the interval, the partner genes
}


@dataclass(frozen=True)
class Findings:
    """All that a report shows. The rows of `loci` are those of `sets.loci`, in order."""

    scores: pl.LazyFrame
    loci: pl.LazyFrame
    explanations: pl.LazyFrame
    evidence: pl.LazyFrame
    sets: Sets
    genes: pl.DataFrame
    run: Mapping[str, Any]
