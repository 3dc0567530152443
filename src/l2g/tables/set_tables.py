"""Credible sets, as read and as checked."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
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


BLOCK_SETS = 2000


class Blocks(Protocol):
    """MEMBERS on disk, in groups of BLOCK_SETS sets."""

    def lazy(self, groups: range | None = None) -> pl.LazyFrame: ...


@dataclass(frozen=True)
class Sets:
    """Checked credible sets: `loci` sorted along the genome, and `members` sorted by set and site.

    `set` counts from 0. A locus that has no usable variant comes last, with a null `chrom`.
    """

    loci: pl.DataFrame
    stored: pl.DataFrame | Blocks

    @cached_property
    def members(self) -> pl.DataFrame:
        """All at once. Those of a whole release take gigabytes, so before it is cut into shards use `scan`."""
        return self.stored if isinstance(self.stored, pl.DataFrame) else self.scan().collect()

    @cached_property
    def studies(self) -> pl.Series:
        """Their names, sorted."""
        return self.loci["study"].unique().sort()

    @cached_property
    def study_row(self) -> np.ndarray:
        """Each set's study, by its place among `studies`."""
        return self.loci["study"].replace_strict(self.studies, range(len(self.studies))).cast(pl.Int64).to_numpy()

    def scan(self) -> pl.LazyFrame:
        return self.stored.lazy()

    def between(self, start: int, stop: int) -> pl.LazyFrame:
        """The members of the sets from `start` up to `stop`. Of those on disk, only the columns in use are read."""
        if isinstance(self.stored, pl.DataFrame):
            first, last = self.stored["set"].search_sorted(pl.Series([start, stop], dtype=pl.UInt32))
            return self.stored[first:last].lazy()
        blocks = self.stored.lazy(range(start // BLOCK_SETS, (stop - 1) // BLOCK_SETS + 1))
        members = pl.concat([pl.LazyFrame(schema=MEMBERS), blocks], how="diagonal")
        return members.filter(pl.col("set").is_between(start, stop, closed="left"))

    def members_of(self, wanted: pl.Series, *columns: str) -> pl.DataFrame:
        """Those of some sets, with all their columns or some. Of a release's, only they are ever in memory together."""
        numbers = wanted.to_numpy()
        span = self.between(int(numbers.min()), int(numbers.max()) + 1) if len(numbers) else self.between(0, 0)
        own = span.filter(pl.col("set").is_in(wanted.implode()))
        return own.select(columns or pl.all()).collect(engine="streaming")

    def slice(self, start: int, stop: int) -> "Sets":
        """The sets from `start` up to `stop`, numbered from 0 again, with their members in memory."""
        members = self.between(start, stop).collect(engine="in-memory").rechunk()
        renumber = (pl.col("set") - start).set_sorted()  # which spares each window over sets a hash table
        return Sets(self.loci[start:stop].with_columns(renumber), members.with_columns(renumber))
