"""A column that parts a table into studies, under a title that does not say so."""

import re

import polars as pl

from l2g.io import fields
from l2g.io.intake import Table
from l2g.readers.columns.recognition import adopt, is_single, sample

_RESULTS = ("pip", "p", "neglogp", "beta", "ratio", "z")
_ANNOTATION = re.compile(r"(^|_)(genes?|symbol|conseq\w*|annot\w*|func\w*|impact|biotype|tissue|test|term|model)($|_)")
"""Titles of what one study may say of a variant on several rows."""
_LEAST_REPEATS = 2
_LEAST_ROWS = 3
"""Of a study, on average."""


def with_unnamed_studies(table: Table) -> Table:
    """One study lists a variant once. Where variants recur, the column that tells their rows apart names studies."""
    if {"study", "trait"} & table.columns.keys():
        return table
    own = {role: name for role, name in table.columns.items() if is_single(table, name)}
    placing = ["chrom", "pos"] if {"chrom", "pos"} <= own.keys() else list({"variant", "rsid", "pos"} & own.keys())
    naming = [*placing, *({"ref", "alt"} & own.keys())]
    results = [role for role in _RESULTS if role in own]
    if not placing or _repeats(sample(table, {role: own[role] for role in naming}), naming) < _LEAST_REPEATS:
        return table
    unused = {f"column{number}": name for number, name in enumerate(table.header) if name not in own.values()}
    rows = sample(table, {role: own[role] for role in (*naming, *results)} | unused)
    rows = rows.drop(name for name, dtype in rows.schema.items() if dtype.is_nested())
    # A variant that is repeated for each of its genes or transcripts keeps its result.
    if results and 2 * _repeats(rows, [*naming, *results]) > _repeats(rows, naming):
        return table
    labels = [key for key, name in unused.items() if key in rows.columns and not _ANNOTATION.search(name)]
    fitting = [key for key in labels if _parts_studies(rows, key, naming)]
    if not results and len(unused) > 1:
        # With no results to differ, only a table that was joined from one list a label is sure enough.
        fitting = [key for key in fitting if len(rows[key].rle()) == rows[key].n_unique()]
    if not fitting:
        return table
    coarsest = min(fitting, key=lambda key: (rows[key].n_unique(), unused[key]))
    return adopt(table, {"study": unused[coarsest]})


def _repeats(rows: pl.DataFrame, columns: list[str]) -> int:
    if rows.is_empty():
        return 0
    named = rows.select(fields.present(rows, name) for name in columns).drop_nulls(columns[0])
    return named.height - named.n_unique()


def _parts_studies(rows: pl.DataFrame, key: str, naming: list[str]) -> bool:
    labels = fields.present(rows, key)
    if labels.has_nulls() or labels.cast(pl.Float64, strict=False).count():
        return False
    if labels.n_unique() * _LEAST_ROWS > len(labels) or 10 * _repeats(rows, [*naming, key]) > _repeats(rows, naming):
        return False
    # A gene or a signal keeps to one chromosome.
    chromosomes = fields.text(rows, "chrom")
    if "chrom" not in rows.columns:
        ids = pl.DataFrame([fields.text(rows, name) for name in naming if name not in ("ref", "alt")])
        chromosomes = ids.select(pl.coalesce(pl.all().str.extract(r"^(\w+?)[:_]\d"))).to_series()
    spread = pl.DataFrame({"label": labels, "chrom": chromosomes}).select(pl.col("chrom").n_unique().over("label") > 1)
    return not chromosomes.count() or 2 * int(spread.to_series().sum()) > len(labels)
