"""Which allele an effect is for.

In a table's columns `alt` is the effect allele and `ref` the other. `spare` is ALT where another column names the
effect allele, and `unsure` is an allele that may or may not carry the effect.
"""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.layouts import first_present
from l2g.readers.columns.recognition import adopt, sample, titled

_ONLY_BY_CUSTOM = "alt|alternate_allele|alt_allele|a1"
"""Titles that mean the effect allele unless another column says that it is."""
_DOUBTS_OF_ALT = "allele1|allele|allele_a"
"""Titles that may be the effect allele's, so that ALT beside them may not be."""
_DOUBTS_OF_A1 = "af_a2|a2_af|freq_a2|a2_freq|frq_a2|a2_frq|freq2"
"""A file gives the frequency of its effect allele, as a rule."""


def with_effect_allele(table: Table, chosen: Mapping[str, str]) -> Table:
    """A table of USUAL_NAMES, in which a column that is called the effect allele in any words outranks ALT."""
    columns = dict(table.columns)
    customary = first_present(_ONLY_BY_CUSTOM, [columns.get("alt", "")])
    if "alt" in chosen or ("alt" in columns and not customary):
        return table
    effect, other = _holding_alleles(table, "effect"), _holding_alleles(table, "other")
    found = {}
    if len(effect) == 1:
        found = {"alt": effect[0]} | ({"ref": other[0]} if len(other) == 1 and "ref" not in columns else {})
    elif columns.get("unsure") == "allele1" and first_present("allele0", table.header) and customary != "a1":
        columns["alt"] = "allele1"  # as in BOLT-LMM and REGENIE
    elif customary and (effect or first_present(_DOUBTS_OF_A1 if customary == "a1" else _DOUBTS_OF_ALT, table.header)):
        columns["unsure"] = columns.pop("alt")
    return adopt(replace(table, columns=columns), found)


def aligned_alleles(table: Table, frame: pl.DataFrame, beta: pl.Series) -> pl.DataFrame:
    """`ref`, `alt` and `beta` for rows as they were read. `beta` is for `alt`, or null if its allele is not sure.

    Where the file has REF and ALT, or an id that spells them, their order is kept: it tells TG/T from T/TG.
    """
    effect, other, spare = (fields.allele(frame, name) for name in ("alt", "ref", "spare"))
    sure = "alt" in frame.columns or table.layout.effect_in_id
    if "alt" not in frame.columns:
        effect = fields.allele(frame, "unsure")
    first, second = other, spare.set((spare == effect).fill_null(False), None)
    if "ref" not in frame.columns or effect.null_count() == frame.height:
        names = [name for name in ("variant", "rsid", "pos") if name in frame.columns]
        spelled = (fields.parse_variant_ids(fields.text(frame, name)) for name in names)
        if (ids := next((ids for ids in spelled if ids["ref"].count()), None)) is not None:
            first, second = fields.allele(ids, "ref"), fields.allele(ids, "alt")
            effect = effect.fill_null(second) if table.layout.effect_in_id else effect
    alleles = pl.DataFrame({"effect": effect, "first": first, "second": second.fill_null(effect), "beta": beta})
    ref = pl.when(pl.col("first").ne_missing(pl.col("second"))).then("first")
    alleles = alleles.with_columns(
        ref=ref.when(pl.col("effect") != pl.col("second")).then("effect"), alt=pl.col("second")
    )
    sign = pl.when(pl.col("effect") == pl.col("alt")).then(1).when(pl.col("effect") == pl.col("ref")).then(-1)
    return alleles.select("ref", "alt", beta=pl.when(sure).then(sign * pl.col("beta")))


def _holding_alleles(table: Table, role: str) -> list[str]:
    names = {f"column{number}": name for number, name in enumerate(titled(table, role))}
    rows = sample(table, names) if names else pl.DataFrame()
    return [name for key, name in names.items() if 2 * fields.allele(rows, key).count() > rows.height]
