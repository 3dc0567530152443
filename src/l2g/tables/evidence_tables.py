"""Evidence. Each table is sorted by its first column."""

import polars as pl

from l2g.tables import QTL_KINDS, Schema

QTL_MEMBERS: Schema = {
    "site": pl.Int64,
    "ref": pl.String,
    "alt": pl.String,
    "signal": pl.Int64,  # a key of QTL_SIGNALS
    "pip": pl.Float64,
    "weight": pl.Float64,  # the variant's part of the signal's summed Bayes factors; null without them
    "beta": pl.Float32,  # the effect of alt on the molecular trait; null unless the effect allele is certain
}

QTL_SIGNALS: Schema = {
    "signal": pl.Int64,
    "gene_row": pl.UInt32,
    "kind": pl.Enum(QTL_KINDS),
    "trans": pl.Boolean,
    "total": pl.Float64,  # summed PIP
    "neglogp": pl.Float32,  # of the lead
    "study": pl.String,
    "tissue": pl.String,
}

QTL_PAIRS: Schema = {
    "set": pl.UInt32,
    "gene_row": pl.UInt32,
    "kind": pl.Enum(QTL_KINDS),
    "clpp": pl.Float64,
    "llr": pl.Float64,  # log2(H4 / H3); null unless both sides carry Bayes factors
    "h4": pl.Float64,
    "direction": pl.Int8,  # 1 if the allele that raises the molecular trait raises the GWAS trait, -1 if not, or null
    "neglogp": pl.Float32,  # of the QTL's lead
    "source": pl.String,
    "study": pl.String,  # the QTL's
    "tissue": pl.String,
    "site": pl.Int64,  # the member of the set that adds most to CLPP, in the input's build
}
"""A GWAS credible set against one cis QTL signal."""

LINKS: Schema = {
    "start": pl.Int64,  # sites
    "end": pl.Int64,
    "gene_row": pl.UInt32,
    "score": pl.Float32,
    "quantile": pl.Float32,  # of the score within its source
    "tissue": pl.String,
}

VARIANTS: Schema = {"site": pl.Int64, "ref": pl.String, "alt": pl.String}

CONSEQUENCES: Schema = {
    "site": pl.Int64,
    "ref": pl.String,
    "alt": pl.String,
    "gene_row": pl.UInt32,
    "severity": pl.Float32,
    "term": pl.String,
    "polyphen": pl.Float32,
}

RSIDS: Schema = {"number": pl.Int64, "site": pl.Int64, "ref": pl.String, "alt": pl.String}

GWAS_SETS: Schema = {
    "site": pl.Int64,  # of the lead
    "ref": pl.String,
    "alt": pl.String,
    "confidence": pl.Float32,
    "study": pl.String,
    "locus": pl.String,
    "member_site": pl.Int64,
    "member_ref": pl.String,
    "member_alt": pl.String,
    "pip": pl.Float64,
}

INTERACTIONS: Schema = {"protein": pl.Int64, "partner": pl.UInt32}  # both are a gene_row; each pair is there both ways

ANNOTATIONS: dict[str, Schema] = {
    # trait_ids are the curators' ontology ids, joined by ";"
    "study_traits": dict.fromkeys(("study", "trait", "trait_ids"), pl.String),
    # the phenotypes of mouse mutants
    "gene_sets": dict.fromkeys(("gene_id", "term_id", "term"), pl.String),
    # the strongest assessment for each kind of drug, and the furthest that any drug got, for any disease
    "drug_targets": dict.fromkeys(("gene_id", "tractability", "clinical_stage"), pl.String),
}
"""A reference's small tables, which are read whole."""
