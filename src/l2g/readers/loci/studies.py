"""Which rows are one study: by a column that names the study, one that names the trait, or both."""

import polars as pl

from l2g.errors import InputError
from l2g.io import fields

_BETWEEN = "\x1f"
"""Parts a study from its trait in a key. No name holds this control character."""
_SLIP = 0.1
"""A spelling that so small a share of a study's rows have is a slip."""


def study_key(rows: pl.DataFrame) -> pl.Series:
    """What tells studies apart, for a reader that sees a file a block at a time. `name_studies` unpacks it."""
    study, trait = (fields.by_spelling(rows, name).fill_null("") for name in ("study", "trait"))
    return (study + _BETWEEN + trait).alias("study")


def unpack_keys(keys: pl.Series) -> pl.DataFrame:
    """The columns `study` and `trait`."""
    parts = keys.str.splitn(_BETWEEN, 2).struct.rename_fields(["study", "trait"]).struct.unnest()
    return parts.select(pl.all().replace("", None))


def name_studies(name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with a `study` for each trait. It is null where the file names neither."""
    for column in ("study", "trait"):
        rows = _one_spelling(name, rows, column)
    if rows["trait"].null_count() == rows.height:
        return rows
    study, trait = pl.col("study"), pl.col("trait")
    pairs = rows.select("study", "trait").unique()
    several = trait.count().over("study") > 1
    own = trait if pairs["study"].n_unique() == 1 else pl.concat_str(study, trait, separator=":", ignore_nulls=True)
    pairs = pairs.with_columns(
        _study=pl.when(several).then(own.fill_null(study)).otherwise(pl.coalesce(study, trait)),
        _trait=pl.when(several | study.is_null()).then(trait).otherwise(trait.max().over("study")),
    )
    rows = rows.join(pairs, on=["study", "trait"], nulls_equal=True, maintain_order="left")
    return rows.with_columns(study="_study", trait="_trait").drop("_study", "_trait")


def _one_spelling(name: str, rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """`ldlc` beside `LDLC` is a slip, but `Tg` beside `TG` may be another trait."""
    if column == "trait" and rows["study"].n_unique() > 1:
        return rows  # studies spell their traits as they like
    letters = pl.col(column).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s_.]+", " ").str.strip_chars()
    spellings = rows[column].drop_nulls().value_counts(name="rows").with_columns(letters=letters)
    rivals = spellings.filter(pl.col("letters").is_duplicated()).sort("rows", column, descending=[True, False])
    if rivals.is_empty():
        return rows
    rivals = rivals.with_columns(
        usual=pl.col(column).first().over("letters"), total=pl.col("rows").sum().over("letters")
    )
    for odd in rivals.filter(pl.col(column) != pl.col("usual")).iter_rows(named=True):
        if odd["rows"] > max(1, _SLIP * odd["total"]):
            raise InputError(
                f"{name}: {odd['usual']!r} and {odd[column]!r} may be one {column} or two. "
                "Spell them alike, or make their names differ by more than case and spacing."
            )
    return rows.with_columns(pl.col(column).replace(rivals[column], rivals["usual"]))
