"""The columns that name a row's variant, locus, study and trait."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.layouts import first_present
from l2g.readers.columns.recognition import adopt, recognise, sample, title_of, titled
from l2g.readers.columns.titles import by_build, meaning, names_a_lead
from l2g.readers.statistics.sumstats_layouts import STUDY_NAMES

_ID_ROLES = ("rsid", "variant")
_REMARKS = {"reported", "mapped", "associated"}
"""A trait that is called so may be one that a few of the leads are also known for."""


def with_places(table: Table, build: str | None, chosen: Mapping[str, str]) -> Table:
    """The table with the columns that name each row's own variant, in the run's build if it has both."""
    columns = dict(table.columns)
    for role in ("chrom", "pos"):
        names = by_build(table.header, role)
        if build and build in names and role not in chosen:
            columns[role] = names[build]
    table = replace(table, columns=columns)
    if not table.layout.generic or chosen.keys() & _ID_ROLES:
        return table
    return _with_index_variant(_with_usable_ids(table))


def with_labels(table: Table, chosen: Mapping[str, str]) -> Table:
    roles = ["study", "trait", *(["locus", "cs"] if table.layout.generic else [])]
    if "study" in chosen and "trait" not in chosen:
        # The user has said what a study is, so no other column divides one.
        roles.remove("trait")
        table = replace(table, columns={role: name for role, name in table.columns.items() if role != "trait"})
    found = recognise(table, roles)
    remarks = [role for role in ("study", "trait") if role in found and _is_remark(table, found[role])]
    return adopt(table, {role: name for role, name in found.items() if role not in remarks})


def _is_remark(table: Table, name: str) -> bool:
    """Whether a column says only of some variants what else they are known for, and so names no study."""
    if first_present("|".join(STUDY_NAMES.values()), [name]):
        return False
    labels = fields.present(sample(table, {"label": name}), "label")
    if labels.null_count() <= 0.1 * len(labels):
        return False
    # A printed table gives each trait once, on its first row.
    heads_blocks = labels[0] is not None and labels.drop_nulls().is_unique().all()
    said = meaning(title_of(table, name))
    return not heads_blocks or bool(said and said.qualifier & _REMARKS)


def _with_usable_ids(table: Table) -> Table:
    """A column named ID may only number the rows, while another names the variants."""
    offers = [name for role in _ID_ROLES for name in titled(table, role) if name != "id"]
    if table.columns.get("rsid") != "id" or not offers or _are_ids(fields.text(sample(table, {"id": "id"}), "id")):
        return table
    return replace(table, columns=table.columns | {"rsid": offers[0], "variant": offers[-1]})


def _with_index_variant(table: Table) -> Table:
    """A column such as `Lead SNP` that many variants share names their signal, and not them."""
    ids = [name for role in _ID_ROLES for name in titled(table, role)]
    leads = [name for name in ids if names_a_lead(title_of(table, name))]
    others = [name for name in ids if name not in leads]
    own = table.columns.get("pos") or next(iter(others), None)
    if not leads or not own:
        return table
    rows = sample(table, {"lead": leads[0], "own": own})
    pairs = pl.DataFrame([fields.present(rows, "lead"), fields.text(rows, "own")]).drop_nulls()
    if pairs["lead"].n_unique() >= 0.9 * pairs["own"].n_unique():
        return table
    columns = {role: name for role, name in table.columns.items() if name != leads[0]}
    columns = dict.fromkeys(_ID_ROLES, others[0]) | columns if others else columns
    label = next((role for role in ("locus", "cs") if role not in columns), None)
    signals = {label: leads[0]} if label and "cs" not in columns and _are_ids(pairs["lead"]) else {}
    return adopt(replace(table, columns=columns), signals)


def _are_ids(values: pl.Series) -> bool:
    return bool(values.str.contains(r"(?i)^(rs\d|(chr)?(\d{1,2}|[XY])[:_\-]\d)").any())
