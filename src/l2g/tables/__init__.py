"""The columns and types of the tables that pass between modules.

Positions are 1-based and intervals include both ends. A `site` is a chromosome and a position in one
integer, so that the whole genome sorts and searches as one array. `set` is a row number in a table of
LOCI, and `gene_row` a row number in a table of GENES.
"""

from collections.abc import Mapping
from typing import Any

import polars as pl

Schema = Mapping[str, Any]

CHROMOSOMES = (*(str(number) for number in range(1, 23)), "X", "Y", "MT")
CHROM = pl.Enum(CHROMOSOMES)
SPAN = 1 << 32
"""Sites to a chromosome."""
WINDOW = 500_000
"""A gene is a candidate when it lies this near a variant of the set."""
QTL_KINDS = ("eqtl", "pqtl", "sqtl")
LINK_FAMILIES = ("pchic", "pchicJung", "enhc_tss", "dhs_prmtr")
WITHOUT_STATISTICS = ("lead", "PICS", "borrowed")
"""The values of `method` for sets that were not made from summary statistics."""


def conform(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """The schema's columns, in its order and types. Those that the frame lacks are null."""
    return frame.with_columns(pl.lit(None).alias(name) for name in schema if name not in frame.columns).select(
        pl.col(name).cast(dtype) for name, dtype in schema.items()
    )


def site(pos: str = "pos", chrom: str = "chrom") -> pl.Expr:
    return pl.col(chrom).to_physical().cast(pl.Int64) * SPAN + pl.col(pos)


def site_chrom(column: str = "site") -> pl.Expr:
    return pl.lit(pl.Series(CHROMOSOMES, dtype=CHROM)).gather(pl.col(column) // SPAN)


def site_pos(column: str = "site") -> pl.Expr:
    return pl.col(column) % SPAN


def variant_name() -> pl.Expr:
    """chrom:pos:ref:alt from the columns site, ref and alt, without the alleles that are unknown."""
    return pl.concat_str(site_chrom(), site_pos(), "ref", "alt", separator=":", ignore_nulls=True)


def add_flag(where: pl.Expr, flag: str | pl.Expr) -> pl.Expr:
    """The `flags` column with one more flag on some rows."""
    flags = pl.col("flags").fill_null("")
    text = pl.lit(flag) if isinstance(flag, str) else flag
    longer = pl.when(flags == "").then(text).otherwise(flags + ";" + text)
    return pl.when(where).then(longer).otherwise(flags).alias("flags")
