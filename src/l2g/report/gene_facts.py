"""What lies behind the gene prior, in words. The other categories have rows of evidence to speak for them."""

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.matrix.catalog import gene_features
from l2g.tables.output_tables import Findings


def _specificity(name: str) -> pl.Expr:
    fold = pl.lit(2.0).pow(pl.col(name)).round_sig_figs(2).cast(pl.String).str.strip_suffix(".0")
    return pl.format("Expression in its top tissue is {} times its usual level", fold)


_WORDS = {
    "gene_is_coding": pl.when(pl.col("gene_is_coding") == 0).then(pl.lit("It codes for no protein")),
    "gene_specificity": _specificity("gene_specificity"),
    "gene_somatic_specificity": _specificity("gene_somatic_specificity"),
    "gene_go_terms": pl.format("It has {} GO terms", pl.col("gene_go_terms").cast(pl.Int64)),
}


def gene_facts(findings: Findings, gene_ids: pl.Series) -> pl.DataFrame:
    """gene_id and `facts` for some genes, from the features that the run's model reads."""
    table = findings.genes.filter(pl.col("gene_id").is_in(gene_ids.implode())).unique("gene_id", keep="first")
    names = [name for name in _WORDS if name in findings.run["model"]["features"]]
    if findings.run["knowledge"]:  # how well a gene is annotated counts only where no trait is known
        names = [name for name in names if name != "gene_go_terms"]
    values = gene_features(Genes("", findings.run["build"], table), np.arange(table.height), names)
    facts = pl.concat_str(pl.lit(None, pl.String), *(_WORDS[name] for name in names), separator=". ", ignore_nulls=True)
    return table.select("gene_id").with_columns(values).select("gene_id", facts=facts)
