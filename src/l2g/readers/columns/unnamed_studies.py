"""A column that parts a table into studies, under a title that does not say so."""

import re

import polars as pl

from l2g.io import fields
from l2g.io.intake import Table
from l2g.readers.columns.recognition import adopt, is_single, sample

_PLACING = ("chrom", "pos", "variant", "rsid")
_NAMING = (*_PLACING, "ref", "alt", "spare", "unsure")
_RESULTS = ("pip", "p", "neglogp", "beta", "ratio", "z")
_ANNOTATION = re.compile(r"(^|_)(genes?|symbol|conseq\w*|annot\w*|func\w*|impact|biotype|tissue|test|term|model)($|_)")
"""Titles of what one study may say of a variant on several rows."""
_NO_STUDY = r"(?i)^([ACGT]+|[DI]|snp|snv|indel|imputed|genotyped|true|false|(L|cs|set|signal)[ _]?\d+|[\W\d]+)$"
"""Alleles, kinds of variant, sets' numbers and strings of signs."""
_LEAST_REPEATS = 2
_LEAST_ROWS = 3
"""Of a study, on average."""


def with_unnamed_studies(table: Table) -> Table:
    """One study lists a variant once. Where variants recur, the column that tells their rows apart names studies."""
    own = {role: name for role, name in table.columns.items() if is_single(table, name)}
    if {"study", "trait"} & table.columns.keys() or not own.keys() & _PLACING:
        return table
    naming = [role for role in _NAMING if role in own]
    if (repeats := _repeats(sample(table, {role: own[role] for role in naming}), naming)) < _LEAST_REPEATS:
        return table
    results = [role for role in _RESULTS if role in own]
    unused = {f"column{number}": name for number, name in enumerate(table.header) if name not in own.values()}
    rows = sample(table, {role: own[role] for role in (*naming, *results)} | unused)
    rows = rows.drop(name for name, dtype in rows.schema.items() if dtype.is_nested())
    # A variant that is repeated for each of its genes or transcripts keeps its result.
    if results and 2 * _repeats(rows, [*naming, *results]) > repeats:
        return table
    # Lists of signals share a few variants, but the statistics of several studies share most.
    if "pip" not in own and not _mostly_strong(table, rows) and 5 * repeats < rows.height:
        return table
    labels = [key for key, name in unused.items() if key in rows.columns and not _ANNOTATION.search(name)]
    fitting = [key for key in labels if _may_name_studies(rows, key) and 10 * _repeats(rows, [*naming, key]) <= repeats]
    if not results and len(unused) > 1:
        # With no results to differ, only a table that was joined from one list a label is sure enough.
        fitting = [key for key in fitting if len(rows[key].rle()) == rows[key].n_unique()]
    if not fitting:
        return table
    coarsest = min(fitting, key=lambda key: (rows[key].n_unique(), unused[key]))
    return adopt(table, {"study": unused[coarsest]})


def _repeats(rows: pl.DataFrame, columns: list[str]) -> int:
    """Rows that are like an earlier one in `columns`, not counting those that name no variant."""
    cells = pl.DataFrame([fields.present(rows, name) for name in columns])
    named = cells.filter(pl.any_horizontal(pl.col("^(pos|variant|rsid)$").is_not_null(), False))
    return named.height - named.n_unique()


def _mostly_strong(table: Table, rows: pl.DataFrame) -> bool:
    """True too where no column tells."""
    neglogp = fields.significance(table, rows, strict=False).abs()
    return 2 * int((neglogp < 2).sum()) <= neglogp.count()


def _may_name_studies(rows: pl.DataFrame, key: str) -> bool:
    labels = fields.present(rows, key)
    if labels.has_nulls() or labels.cast(pl.Float64, strict=False).count():
        return False
    if labels.n_unique() * _LEAST_ROWS > len(labels) or labels.str.contains(_NO_STUDY).all():
        return False
    # A gene or a signal keeps to one chromosome.
    in_ids = (fields.parse_variant_ids(fields.text(rows, name))["chrom"].alias(name) for name in _PLACING[1:])
    places = pl.DataFrame([fields.text(rows, "chrom"), *in_ids]).select(chrom=pl.coalesce(_PLACING), label=labels)
    spread = places.select(pl.col("chrom").n_unique().over("label") > 1).to_series()
    return not places["chrom"].count() or 2 * int(spread.sum()) > len(labels)
