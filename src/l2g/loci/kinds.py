"""What a table of variants holds, where no tool's header says: credible sets, lead variants or summary statistics.

Each needs evidence. Sets need probabilities that add up; leads need rows that lie apart and are not null results;
statistics need a test. With none of these the table is refused.
"""

from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from l2g.errors import InputError
from l2g.genome.rsids import place_rsids
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.ledger import Ledger
from l2g.readers.columns import recognition
from l2g.readers.columns.titles import is_explained, names_a_lead, words_of
from l2g.readers.loci import variant_rows
from l2g.readers.loci.locus_names import APART, FAR
from l2g.readers.loci.studies import study_key
from l2g.tables import site

Kind = Literal["sets", "leads", "sumstats"]

_NEAR = 25_000
"""Bases within which two strong variants more likely show one signal than two."""
_STRONG, _NULL = 5.0, 2.0
"""In -log10 p: a suggestive association, and one that nobody would list as a signal."""
_FEW_NEAR = 3
"""A short list may be of close leads, such as APOE's two."""
_MOST_SIGNALS = 15
"""In one region. Larger sums are not of PIPs."""
_MAY_BE_A_PART = 500
"""Rows in a sample that may not be the whole table."""
_MOST_LISTED = 2000
"""Leads under a header of statistics. A sample holds more rows than this."""
_FRACTION_WORDS = {"info", "r2", "rsq", "quality", "i2", "isq", "rate", "percentile", "ld", "cm", "l2g", "h4"}
_NULL_QUARTILES = {
    "p": (0.25, 0.5, 0.75),
    "neglogp": (0.125, 0.301, 0.602),
    "z": (0.319, 0.674, 1.150),
    "chi-square": (0.102, 0.455, 1.323),
}
_ASK = "Add --kind leads if each row is a signal of its own"


@dataclass(frozen=True)
class _Evidence:
    """From a table's first rows. Shares are of the rows that tell."""

    rows: int
    near: int
    """Variants that lie close after another of the same study."""
    crowded: float
    """The share of variants that do."""
    weak: float | None
    """The share of rows that are less than _STRONG. None without a test."""
    null: float | None
    """The share that are less than _NULL."""
    per_label: float
    """The median number of variants in a row's locus or set; 0 if the table names none."""
    groups: pl.Series
    """For each row, a number for its locus or set, or else for its stretch of the genome."""
    places: pl.Series
    """Where those rows are in the sample."""


def judge_kind(table: Table) -> tuple[Kind, dict[str, str]]:
    """The kind of a table that was opened as lead variants, and the columns that were recognised to tell it."""
    unclear = None
    try:
        found = recognition.recognise(table, recognition.STATISTICS)
    except recognition.UnclearColumnsError as error:
        found, unclear = {}, error
    known = replace(table, columns=table.columns | found)
    first = recognition.sample(table, known.columns)
    evidence = _gather(known, first)
    if pip := _pip_column(table, evidence):
        return "sets", found | {"pip": pip}
    if unclear and (evidence.crowded >= 0.5 or _mostly_null(table)):
        raise unclear
    kind = _leads_or_statistics(known, evidence, found)
    if kind == "leads" and first.height >= _MAY_BE_A_PART:
        # A part of a shuffled file is sparser than the whole.
        columns = {role: name for role, name in known.columns.items() if recognition.is_single(table, name)}
        if (rows := replace(known, ledger=Ledger()).read(columns)).height > first.height:
            whole = replace(_gather(known, rows), groups=evidence.groups, places=evidence.places)
            kind = _leads_or_statistics(known, whole, found)
    return kind, found


def lists_leads(table: Table) -> bool:
    """Whether a tool's statistics were cut down to their leads: few rows, all apart, and none null."""
    rows = recognition.sample(table, table.columns)
    if not 0 < rows.height < _MOST_LISTED:
        return False
    evidence = _gather(table, rows)
    return evidence.null == 0 and (evidence.weak or 0) <= 0.5 and evidence.crowded < 0.25


def _leads_or_statistics(table: Table, evidence: _Evidence, found: dict[str, str]) -> Kind:
    roles = table.columns.keys()
    if {"p", "neglogp", "z"} & roles or ("se" in roles and {"beta", "ratio"} & roles):
        return _with_test(table, evidence, found)
    _check_bare_leads(table, evidence)
    return "leads"


def _with_test(table: Table, evidence: _Evidence, found: dict[str, str]) -> Kind:
    weak, null = evidence.weak or 0.0, evidence.null or 0.0
    if not evidence.rows:
        return "sumstats" if weak > 0.5 else "leads"  # either reader says that positions are needed
    if _shares_labels(evidence) and (null < 0.25 or "cs" in table.columns):
        _refuse_sets_without_pips(table, evidence)
    if null < 0.25:
        _refuse_hidden_pips(table, evidence)
    called_leads = _called_leads(table) or evidence.per_label == 1
    if evidence.crowded >= 0.5:
        if evidence.weak is None or weak > 0.5 or null >= 0.25:
            return "sumstats"
        if called_leads and (evidence.crowded < 0.75 or evidence.near <= _FEW_NEAR or _called_leads(table)):
            return "leads"
        if evidence.crowded >= 0.75 and not (called_leads and evidence.rows < 20):
            return "sumstats"
        raise InputError(
            f"{table.name}: its rows are significant, and {evidence.near:,} of {evidence.rows:,} lie within "
            f"{_NEAR // 1000} kb of another. {_ASK}, or --kind sumstats to find the signals among them."
        )
    if weak <= 0.5 and null < 0.25:
        return "leads"
    # A list may show a p-value that is not the one for which its variants were chosen, such as one cohort's.
    if _called_leads(table) or (evidence.per_label and (null < 0.25 or evidence.rows < 20)):
        return "leads"
    guessed = bool({"p", "neglogp"} & found.keys()) and "se" not in table.columns
    selected = null == 0 and evidence.rows >= 5
    if called_leads or ((guessed or selected) and evidence.rows < 1000):
        raise InputError(
            f"{table.name}: its rows lie apart as lead variants do, but {weak:.0%} have p > 1e-{_STRONG:g}. "
            f"{_ASK}, or --kind sumstats to keep only the significant ones."
        )
    return "sumstats"


def _check_bare_leads(table: Table, evidence: _Evidence) -> None:
    """With no test, only their spacing and the lack of anything like a p-value or PIP show that rows are leads."""
    _refuse_hidden_pips(table, evidence)
    dense = evidence.crowded >= 0.5 and evidence.near > _FEW_NEAR and not _called_leads(table)
    for name, values in _unexplained(table).items():
        if role := _resembles_a_test(values.drop_nulls(), dense):
            title = recognition.title_of(table, name)
            remedy = "Add a column of p-values" if role == "chi-square" else f"If it is, add --column {role}={title}"
            raise InputError(
                f"{table.name}: no column is known as a test, but {title} looks like {role}, and not all its rows are "
                f"significant. {remedy}. {_ASK}."
            )
    if _shares_labels(evidence):
        _refuse_sets_without_pips(table, evidence)
    if dense:
        raise InputError(
            f"{table.name}: {evidence.near:,} of {evidence.rows:,} variants lie within {_NEAR // 1000} kb of another, "
            f"as lead variants do not, and none of its columns ({', '.join(table.titles)[:200]}) is known as a "
            f"p-value or PIP. Name one with --column p=NAME or --column pip=NAME. {_ASK}."
        )


def _resembles_a_test(values: pl.Series, dense: bool) -> str | None:
    """The statistic that the values are spread like, where most rows are null."""
    fractions = values.is_between(0, 1).all()
    if fractions and values.is_between(0, 1e-6, "right").any() and 4 * int((values > 0.01).sum()) >= len(values):
        return "p"
    # Frequencies are spread evenly too, so a list of leads needs to be very long to be doubted for that.
    if len(values) < (20 if dense else 1000 if fractions else 100):
        return None
    for role, quartiles in _NULL_QUARTILES.items():
        sizes = values.abs() if role == "z" else values
        below = [int((sizes < limit).sum()) / len(sizes) for limit in quartiles]
        misses = [abs(share - rank / 4) for rank, share in enumerate(below, start=1)]
        if max(misses) < 0.1 and fractions == (role == "p") and (values < 0).any() == (role == "z"):
            return role
    return None


def _shares_labels(evidence: _Evidence) -> bool:
    """Whether a locus's name is on several variants, as a credible set's is."""
    close = evidence.per_label >= 2 and evidence.crowded >= 0.5 and evidence.near >= 2
    return close or (evidence.per_label >= 5 and evidence.rows >= 10)


def _refuse_sets_without_pips(table: Table, evidence: _Evidence) -> None:
    _refuse_hidden_pips(table, evidence)
    raise InputError(
        f"{table.name}: its loci have several variants each, but no column is known as their PIP (it has "
        f"{', '.join(table.titles)[:200]}). Name it with --column pip=NAME. {_ASK}, "
        "or --kind sumstats to fine-map them."
    )


def _refuse_hidden_pips(table: Table, evidence: _Evidence) -> None:
    """Refuse a table with a column that sums to 1 over each group of variants, whatever it is called."""
    if evidence.groups.n_unique() >= 0.75 * len(evidence.groups):
        return
    for name, values in _unexplained(table).items():
        whole = _sums(values, evidence).is_between(0.9, 1.01)
        if values.is_between(0, 1).all() and whole.sum() >= 0.75 * len(whole):
            title = recognition.title_of(table, name)
            raise InputError(
                f"{table.name}: no column is known as a PIP, but {title} sums to 1 within loci. "
                f"If it is one, add --column pip={title}. {_ASK}."
            )


def _pip_column(table: Table, evidence: _Evidence) -> str | None:
    """A column that is called a PIP, unless it only annotates leads or is too large in sum to be one."""
    if evidence.groups.n_unique() > 0.75 * evidence.rows > 0 and evidence.crowded < 0.25:
        return None
    if not (name := recognition.recognise(table, ["pip"]).get("pip")):
        return None
    values = recognition.sample_numbers(table, [name])[name]
    sums = _sums(values, evidence)
    if (values > 1).any() or sums.is_empty():
        return name  # the reader says what is wrong
    # The PIPs of leads, each of its own signal, sum to anything.
    plausible = evidence.crowded >= 0.5 or 2 * int(sums.is_between(0.8, 1.05).sum()) > len(sums)
    return name if plausible and 2 * int((sums < _MOST_SIGNALS).sum()) > len(sums) else None


def _mostly_null(table: Table) -> bool:
    """Whether most rows are weak by every column that may be the p-value."""
    p, neglogp = (recognition.sample_numbers(table, recognition.titled(table, role)) for role in ("p", "neglogp"))
    strengths = [*(-values.log10() for values in p.values()), *(values.abs() for values in neglogp.values())]
    if not strengths or len({len(values) for values in strengths}) > 1:
        return False
    best = pl.DataFrame({str(number): values for number, values in enumerate(strengths)}).max_horizontal()
    return 2 * int((best < _STRONG).sum()) > best.count()


def _called_leads(table: Table) -> bool:
    names = [table.columns[role] for role in ("variant", "rsid", "pos") if role in table.columns]
    return any(names_a_lead(recognition.title_of(table, name)) for name in names)


def _unexplained(table: Table) -> dict[str, pl.Series]:
    """The columns of numbers whose titles do not say what they are."""
    unexplained = [
        name
        for name, title in zip(table.header, table.titles, strict=True)
        if name not in table.columns.values()
        and not is_explained(title)
        and not _FRACTION_WORDS.intersection(words_of(title).split())
    ]
    columns = recognition.sample_numbers(table, unexplained)
    return {name: values for name, values in columns.items() if values.count()}


def _sums(values: pl.Series, evidence: _Evidence) -> pl.Series:
    rows = pl.DataFrame({"group": evidence.groups, "value": values.gather(evidence.places)})
    return rows.group_by("group").agg(pl.col("value").sum())["value"]


def _gather(table: Table, rows: pl.DataFrame) -> _Evidence:
    rows = rows.with_row_index("place")
    rows = variant_rows.only_variants(replace(table, ledger=Ledger()), rows)
    strength = variant_rows.statistics(table, rows)[2]
    located = fields.locate(table, rows, rare_exponents=True).select("place", site=site())
    if not located["site"].count():
        rsids = variant_rows.rsids(rows)
        located = rsids.to_frame("rsid").join(
            place_rsids(rsids, "GRCh38"), on="rsid", how="left", maintain_order="left"
        )
    variants = rows.select("place").with_columns(
        located["site"], study=study_key(rows), label=fields.text(rows, "locus"), cs=fields.text(rows, "cs")
    )
    variants = variants.drop_nulls("site").unique(["study", "site"], keep="first").sort("study", "site")
    gap, labelled = pl.col("site").diff().over("study"), "locus" in rows.columns or "cs" in rows.columns
    stretch = (gap > (FAR if labelled else APART)).fill_null(True).cum_sum()
    variants = variants.with_columns(gap=gap, stretch=stretch)
    variants = variants.with_columns(group=pl.col("place").min().over("stretch", "label", "cs"))
    near, tested = int((variants["gap"] < _NEAR).sum()), strength.count()
    return _Evidence(
        rows=variants.height,
        near=near,
        crowded=near / max(variants["gap"].count(), 1),
        weak=int((strength < _STRONG).sum()) / tested if tested else None,
        null=int((strength < _NULL).sum()) / tested if tested else None,
        per_label=(variants.select(pl.len().over("group").median()).item() or 0) if labelled else 0,
        groups=variants["group"],
        places=variants["place"],
    )
