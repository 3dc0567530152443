"""Credible sets, as read and as checked."""

from dataclasses import dataclass

import polars as pl

from l2g.tables import CHROM, Schema

SET_ROWS: Schema = {
    "study": pl.String,
    "locus": pl.String,
    "chrom": CHROM,
    "pos": pl.Int64,
    "ref": pl.String,  # upper case; null when unknown. The order of ref and alt is not trusted
    "alt": pl.String,  # the allele that beta refers to
    "pip": pl.Float64,
    "rsid": pl.String,
    "beta": pl.Float64,  # null unless it is sure that alt is the effect allele
    "se": pl.Float64,
    "neglogp": pl.Float64,
    "lbf": pl.Float64,  # natural log Bayes factor for this signal
    "method": pl.String,  # of the set: ABF, COJO-ABF, PICS, lead, SuSiE, FINEMAP, supplied...
    "flags": pl.String,  # of the set, joined by ";"; null or "" for none
    "trait": pl.String,  # of the study: a name or an ontology id, if the input gives one
}
"""Credible sets in the plain layout, one row a variant: what readers and fine-mapping return."""

LOCI: Schema = {
    "set": pl.UInt32,
    "study": pl.String,
    "locus": pl.String,
    "chrom": CHROM,
    "lead_pos": pl.Int64,
    "n_variants": pl.UInt32,
    "method": pl.String,
    "confidence": pl.Float32,  # the Platform's credibleSetConfidence
    "flags": pl.String,
    "trait": pl.String,
}

MEMBERS: Schema = {
    "set": pl.UInt32,
    "site": pl.Int64,
    "ref": pl.String,
    "alt": pl.String,
    "pip": pl.Float64,
    "rsid": pl.String,
    "beta": pl.Float32,
    "neglogp": pl.Float32,
    "lbf": pl.Float64,
    "in95": pl.Boolean,
    "lead": pl.Boolean,
}


@dataclass(frozen=True)
class Sets:
    """Checked credible sets: `loci` sorted along the genome, and `members` sorted by set and site.

    `set` counts from 0. A locus that has no usable variant comes last, with a null `chrom`.
    """

    loci: pl.DataFrame
    members: pl.DataFrame

    def slice(self, start: int, stop: int) -> "Sets":
        """The sets from `start` up to `stop`, numbered from 0 again."""
        first, last = self.members["set"].search_sorted(pl.Series([start, stop], dtype=pl.UInt32))
        renumber = pl.col("set") - start
        return Sets(self.loci[start:stop].with_columns(renumber), self.members[first:last].with_columns(renumber))
