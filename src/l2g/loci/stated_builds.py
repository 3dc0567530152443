"""What the input files say of their genome build, and the one build that they must share."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import Fit, check_positions, fit_variants, parse_build, pool_fits, settle_build
from l2g.io import fields
from l2g.io.intake import Table
from l2g.readers.columns.recognition import sample, title_of
from l2g.readers.columns.titles import meaning
from l2g.tables import site

_ID_BUILD = r"(?i)^(?:chr)?\w{1,2}[:_\-](?<pos>\d+)\S*[:_](?<build>b3[78]|grch3[78]|hg19|hg38)$"


@dataclass(frozen=True)
class Claim:
    table: Table
    statements: dict[str, str]
    """Each build that the file states, and where it does."""
    fit: Fit | None = None


def claim_of_rows(table: Table, rows: pl.DataFrame) -> Claim:
    """For the rows of `read_variants`. Positions that are 0-based or of both builds are refused."""
    sites = rows.select(site()).to_series()

    def describe(row: int) -> str:
        return f"{table.unit} {rows['line'][row]} ({rows['chrom'][row]}:{rows['pos'][row]})"

    statements = _statements(table, rows)
    if not sites.count():
        return Claim(table, statements)
    # Catalogues place an indel one base on from where a VCF does, so indels alone would look 0-based.
    indel = (rows["ref"].str.len_bytes() != rows["alt"].str.len_bytes()).fill_null(False)
    check_positions(table.name, sites.set(indel, None), rsids=rows["rsid"], describe=describe)
    placed = sites.is_not_null()
    return Claim(table, statements, fit_variants(sites.filter(placed), rows["rsid"].filter(placed)))


def claim_of_statistics(table: Table) -> Claim:
    """From the header and the first rows. The positions are judged as the file is fine-mapped."""
    columns = {role: name for role, name in table.columns.items() if role in ("pos", "variant", "rsid", "build")}
    return Claim(table, _statements(table, sample(table, columns)))


def shared_build(claims: Sequence[Claim], build: str | None) -> str | None:
    """The build of all the files, given the run's if that is known. None if nothing settles it."""
    for claim in claims:
        for own, source in claim.statements.items():
            if build and own != build:
                raise InputError(
                    f"{claim.table.name} is in {own} according to {source}, but the run is in {build}. "
                    f"Use --build {own}, or lift it over."
                )
            build = own
    fits = _fits(claims)
    if len(clear := {fit.best: name for name, fit in reversed(fits) if fit.best}) > 1:
        both = " and ".join(f"{name} fits {best}" for best, name in clear.items())
        raise InputError(f"The inputs are in different builds: {both}. Score each build in a run of its own.")
    usual = (claim.table.layout.build for claim in claims if claim.fit and claim.table.layout.build)
    build = build or next(iter(clear), None) or next(usual, None)
    for name, fit in fits if build else ():
        settle_build(name, fit, build)
    return build


def ask_for_build(claims: Sequence[Claim]) -> None:
    """Refuse positions whose build nothing settled. Files of rsIDs alone have none."""
    for name, fit in _fits(claims)[-1:]:
        settle_build(name, fit, None)


def _fits(claims: Sequence[Claim]) -> list[tuple[str, Fit]]:
    """Each file's fit, and last that of them all."""
    fits = [(claim.table.name, claim.fit) for claim in claims if claim.fit]
    return [*fits, ("The input", pool_fits([fit for _, fit in fits]))] if len(fits) > 1 else fits


def _statements(table: Table, rows: pl.DataFrame) -> dict[str, str]:
    statements = {}
    if placing := table.columns.get("pos") or table.columns.get("variant"):
        title = title_of(table, placing)
        if (said := meaning(title)) and said.build:
            statements[said.build] = f"its column {title}"
    try:
        names = fields.present(rows, "build").drop_nulls().unique().sort()
        statements |= {parse_build(name): "its build column" for name in names}
    except InputError as error:
        raise InputError(f"{table.name}, column {table.columns['build']}: {error}") from None
    for role in ("variant", "rsid"):
        ids = fields.text(rows, role)
        if not ids.str.contains(r"(?i)(b3|ch3|hg)\d+$").any():
            continue
        spelled = ids.str.extract_groups(_ID_BUILD).struct.unnest().with_columns(id=ids).drop_nulls("id")
        # After a liftover, the ids still spell the old positions.
        if "pos" in rows.columns:
            spelled = spelled.filter(spelled["pos"] == fields.text(rows, "pos").filter(ids.is_not_null()))
        if 2 * spelled["build"].count() > ids.count() or "pos" not in table.columns:
            examples = spelled.drop_nulls().unique("build", keep="first").sort("build")
            statements |= {parse_build(name): f"the id {text!r}" for name, text in examples["build", "id"].rows()}
    if len(statements) > 1:
        both = " and ".join(f"{build} by {source}" for build, source in statements.items())
        raise InputError(f"{table.name} is in both builds: {both}. Lift the rows to one, or split the file.")
    return statements
