"""The output of `score`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from l2g.tables import Schema
from l2g.tables.categories import PARTIAL
from l2g.tables.set_tables import Sets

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
    **{f"score_{category}": pl.Float64 for category in PARTIAL},
    "biotype": pl.String,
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
    "trait": pl.String,
    "lead_variant": pl.String,  # chrom:pos:ref:alt in the input's build
    "rsid": pl.String,
    "beta": pl.Float64,  # of alt
    "p": pl.Float64,
    "support": pl.String,  # of the top gene
    "neglogp": pl.Float64,  # since p is 0 below about 1e-308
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
    "direction": pl.String,  # what more of the gene's product does to the trait: raises or lowers
}

GENES_OUT: Schema = {
    "study": pl.String,
    "gene_id": pl.String,
    "gene": pl.String,
    "n_signals": pl.Int64,
    "best_score": pl.Float64,
    "combined_score": pl.Float64,
    "best_locus": pl.String,
    "support": pl.String,
    "effect": pl.String,  # raises, lowers or mixed
    "tissue": pl.String,
}
"""With a reference that has them, tractability and clinical_stage follow."""


@dataclass(frozen=True)
class Findings:
    """All that a report, a figure or an export shows. The rows of `loci` are those of `sets.loci`, in order."""

    scores: pl.LazyFrame
    loci: pl.LazyFrame
    explanations: pl.LazyFrame
    evidence: pl.LazyFrame
    targets: pl.LazyFrame
    """genes.tsv."""
    sets: Sets
    genes: pl.DataFrame
    """GENES, for those in `scores` and `evidence`."""
    exons: pl.DataFrame
    """Their EXONS."""
    points: pl.DataFrame | None
    """The statistics around each locus, if the input had them: study, locus, pos, neglogp and r2."""
    run: Mapping[str, Any]
