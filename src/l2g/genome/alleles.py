"""Telling whether two rows are the same variant."""

import polars as pl


def match_variants(query: pl.DataFrame, known: pl.DataFrame, *, key: str = "variant_row") -> pl.DataFrame:
    """Join two tables that have site, ref and alt. `key` identifies a variant of `query`.

    Alleles match in either order, and an unknown allele matches any. TG/T and T/TG can be different
    variants, so where `known` has an indel in the query's order, the other order is left out.

    The result has the query's columns, the other columns of `known`, and `swapped`.
    """
    pairs = query.join(known.rename({"ref": "_ref", "alt": "_alt"}), on="site")

    def same(ours: str, theirs: str) -> pl.Expr:
        return (pl.col(ours) == pl.col(theirs)).fill_null(True)

    pairs = pairs.with_columns(_exact=same("ref", "_ref") & same("alt", "_alt"))
    if not pairs["_exact"].all():
        pairs = pairs.filter(pl.col("_exact") | (same("ref", "_alt") & same("alt", "_ref")))
        known_alleles = pl.all_horizontal(pl.col("ref", "alt", "_ref", "_alt").is_not_null())
        indel = known_alleles & (pl.col("ref").str.len_bytes() != pl.col("alt").str.len_bytes())
        settled = pairs.filter(indel & pl.col("_exact"))[key]
        pairs = pairs.filter(pl.col("_exact") | ~indel | ~pl.col(key).is_in(settled.implode()))
    return pairs.with_columns(swapped=~pl.col("_exact")).drop("_ref", "_alt", "_exact")


def mask_indels(variants: pl.DataFrame) -> pl.DataFrame:
    """With each indel's alleles as runs of N that keep only its change in length."""
    change = pl.col("ref").str.len_bytes().cast(pl.Int64) - pl.col("alt").str.len_bytes()
    return variants.with_columns(
        pl.when(change != 0).then(pl.lit("N").str.pad_end(extra.clip(0) + 1, "N")).otherwise(name).alias(name)
        for name, extra in (("ref", change.fill_null(0)), ("alt", -change.fill_null(0)))
    )
