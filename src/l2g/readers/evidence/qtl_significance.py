"""Whether a QTL file's own columns say that a row is not significant.

Mappers write the best variant of every gene that they tested, and most of those are no QTL.
"""

import re

import polars as pl

from l2g.io import fields
from l2g.io.intake import Table

MAX_ADJUSTED_P = 0.05
MAX_NOMINAL_P = 0.01
"""For a lead with no other verdict. The best of a gene's thousands of variants is below this by chance alone."""

_P = r"p_?(val(ue)?)?"
_ADJUSTED = "adj|adjust|adjusted|corrected"
_VERDICTS = (
    # Patterns for a normalised title. The first that a file has decides.
    ("flag", r"(\w+_)?(is_?)?sig(nif(icant)?)?(_\w+)?|(is|has)_?[eps](gene|qtl)|[eps]gene|pass(es|ed)?_fdr\w*"),
    ("adjusted", rf"(\w+_)?(q_?val(ue)?|fdr|lfsr)(_\w+)?|q|{_P}_?({_ADJUSTED}|bh)|({_ADJUSTED}|bh)_?{_P}"),
    ("adjusted", rf"{_P}_?(beta|perm\w*|emp\w*)|(adj_)?(beta|perm\w*|emp\w*)_?{_P}|[bp]pval"),
    ("adjusted", rf"(\w+_)?bonf(erroni)?(_?{_P})?"),
    ("threshold", r"pval_nominal_threshold"),
)
_NO_VERDICT = r"thr(es(hold)?)?|cutoff|log|gwas|num|count"
_YES, _NO = ["true", "t", "yes", "y", "1"], ["false", "f", "no", "n", "0", "ns"]


def verdict_columns(table: Table) -> dict[str, str]:
    """Our name: theirs, for the columns that may judge significance, the most telling first."""
    free = [name for name in table.header if name not in table.columns.values()]
    titles = [
        (role, name)
        for role, pattern in _VERDICTS
        for name in free
        if re.fullmatch(pattern, name) and (role == "threshold" or not re.search(_NO_VERDICT, name))
    ]
    return {f"{role}:{name}": name for role, name in titles}


def not_significant(table: Table, frame: pl.DataFrame, *, leads: bool) -> pl.Series:
    """`frame` has `neglogp` and the `verdict_columns`. A row is judged by the first of them that it has a value in."""
    # A weak marginal p says nothing against a member of a secondary signal's credible set.
    verdicts = [_verdict(table, frame, column) for column in verdict_columns(table)]
    if leads:
        verdicts.append(10.0 ** -frame["neglogp"] > MAX_NOMINAL_P * (1 + 1e-9))
    return frame.with_columns(weak=pl.coalesce(*verdicts, False))["weak"]


def _verdict(table: Table, frame: pl.DataFrame, column: str) -> pl.Series:
    role, _, theirs = column.partition(":")
    spellings = frame[column].head(1000).drop_nulls().unique().to_frame()
    words = fields.present(spellings, column).str.to_lowercase().drop_nulls()
    numeric = words.cast(pl.Float64, strict=False).count() == len(words)
    if words.is_in(_YES + _NO).all() and (role == "flag" or not numeric):
        return fields.present(frame, column).str.to_lowercase().is_in(_NO)
    if role == "flag":  # a name such as eGene may head the genes themselves
        return pl.repeat(None, frame.height, dtype=pl.Boolean, eager=True)
    stated = frame.select("line", pl.col(column).alias(theirs))
    if stated[theirs].dtype == pl.String:
        stated = stated.with_columns(pl.col(theirs).str.strip_chars_start("< "))
    values = fields.number(table, stated, theirs)
    if "bonf" not in theirs:  # which some leave above 1
        table.refuse(stated, (values < 0) | (values > 1 + 1e-6), theirs, "is not a probability. Correct or rename it.")
    return 10.0 ** -frame["neglogp"] > values * 1.01 if role == "threshold" else values > MAX_ADJUSTED_P
