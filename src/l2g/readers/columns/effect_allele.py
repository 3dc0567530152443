"""Which allele an effect is for.

In a table's columns `alt` is the effect allele and `ref` the other. `spare` is ALT where another column names the
effect allele, and `unsure` is an allele that may or may not carry the effect.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.layouts import first_present
from l2g.readers.columns.recognition import adopt, sample, title_of, titled
from l2g.readers.columns.titles import meaning, words_of

_ONLY_BY_CUSTOM = "alt|alternate_allele|alt_allele|a1"
"""Titles that mean the effect allele unless another column says that it is."""
_DOUBTS_OF_ALT = "allele1|allele|allele_a"
"""Titles that may be the effect allele's, so that ALT beside them may not be."""
_OF_AN_EFFECT = {"effect", "beta", "or", "af", "freq", "frq", "frequency"}
"""A file gives the frequency of its effect allele, as a rule."""
_MUNGED_START = ["SNP", "CHR", "BP", "A1", "A2"]
_MUNGED_MARKS = "frq|n_cas|n_con|lp|flipped|imputation_snp|imputation_beta|imputation_se|imputation_z_score"
"""MungeSumstats starts its header so, and has these names for further columns. Its effect allele is A2."""


def with_effect_allele(table: Table, chosen: Mapping[str, str]) -> Table:
    """A table of USUAL_NAMES, in which a column that is called the effect allele in any words outranks ALT."""
    columns = dict(table.columns)
    customary = first_present(_ONLY_BY_CUSTOM, [columns.get("alt", "")])
    if "alt" in chosen and "ref" not in columns and "spare" in columns:
        return replace(table, columns=columns | {"ref": columns["spare"]})
    if "alt" in chosen or ("alt" in columns and not customary):
        return table
    effect, other = _holding_alleles(table, "effect"), _holding_alleles(table, "other")
    found = {}
    if len(effect) == 1:
        found = {"alt": effect[0]} | ({"ref": other[0]} if len(other) == 1 and "ref" not in columns else {})
    elif columns.get("unsure") == "allele1" and first_present("allele0", table.header) and customary != "a1":
        columns["alt"] = "allele1"  # as in BOLT-LMM and REGENIE
    elif customary == "a1" and not effect and _may_be_munged(table):
        columns["unsure"] = columns.pop("alt")
        table.ledger.note(
            f"{table.name} may be from MungeSumstats, whose effect allele is A2 and not A1. "
            "For a direction of effect, add --column alt=A2 or --column alt=A1."
        )
    elif customary and (effect or _custom_is_doubtful(table, customary)):
        columns["unsure"] = columns.pop("alt")
    return adopt(replace(table, columns=columns), found)


def with_added_effect_allele(table: Table, chosen: Mapping[str, str]) -> Table:
    """A tool's table, in which a column of effect alleles that was added later outranks the tool's custom."""
    added, own = first_present("effect_allele|ea", table.header), table.columns.get("alt")
    said = meaning(title_of(table, own)) if own else None
    if not own or "alt" in chosen or (said and said.role == "effect") or added not in _holding_alleles(table, "effect"):
        return table
    return adopt(replace(table, columns={"spare": own} | table.columns), {"alt": str(added)})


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


def _custom_is_doubtful(table: Table, customary: str) -> bool:
    if customary != "a1":
        return first_present(_DOUBTS_OF_ALT, table.header) is not None
    about_effects = [words for title in table.titles if (words := set(words_of(title).split())) & _OF_AN_EFFECT]
    return any("a2" in words for words in about_effects) or bool(first_present("freq2|a2freq", table.header))


def _may_be_munged(table: Table) -> bool:
    """Other files start as MungeSumstats' do, so its other titles must be there, or A1 look like the reference."""
    if table.titles[:5] != _MUNGED_START or first_present("pip|mtag_beta", table.header):
        return False
    if first_present(_MUNGED_MARKS, table.header):
        return True
    rows = sample(table, {"first": "a1", "second": "a2"})
    changes = fields.allele(rows, "first") + ">" + fields.allele(rows, "second")
    # Mutation favours C>T, so the reference has the C more often than the T. Minor and ALT alleles do not.
    forward, backward = (int(changes.is_in(pair).sum()) for pair in (["C>T", "G>A"], ["T>C", "A>G"]))
    return backward > 0 and forward - backward > 3 * math.sqrt(forward + backward)


def _holding_alleles(table: Table, role: str) -> list[str]:
    names = {f"column{number}": name for number, name in enumerate(titled(table, role))}
    rows = sample(table, names) if names else pl.DataFrame()
    return [name for key, name in names.items() if 2 * fields.allele(rows, key).count() > rows.height]
