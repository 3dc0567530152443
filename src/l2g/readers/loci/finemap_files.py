"""FINEMAP's .cred files, which FLAMES also takes, and the files that go with them."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.io import fields
from l2g.io.intake import Table, open_table
from l2g.io.layouts import Layout

_VARIANT_LIST = Layout(
    "FINEMAP .snp or .z",
    {"variant": "rsid", "chrom": "chromosome", "pos": "position", "ref": "allele2", "alt": "allele1"},
    needs=["variant", "chrom", "pos"],
)


def without_suffix(name: str) -> str:
    return re.sub(r"\.cred\d*$", "", name)


def unfold_cred(table: Table) -> pl.DataFrame:
    """One row a variant and set, from the pairs of columns credN and probN."""
    numbers = [found[1] for name in table.header if (found := re.fullmatch(r"cred(\d+)", name))]
    if lacking := [number for number in numbers if f"prob{number}" not in table.header]:
        raise InputError(f"{table.name}: column cred{lacking[0]} has no prob{lacking[0]}. Give FINEMAP's whole file.")
    wide = table.read({f"{kind}{number}": f"{kind}{number}" for number in numbers for kind in ("cred", "prob")})
    frame = pl.concat(
        wide.select(
            "line",
            variant=fields.present(wide, f"cred{number}"),
            pip=fields.number(table, wide, f"prob{number}"),
            cs=pl.lit(number),
        )
        for number in numbers
    ).filter(pl.col("variant").is_not_null() | pl.col("pip").is_not_null())  # shorter sets are padded
    frame = frame.with_columns(rsid=pl.col("variant").str.extract(r"^(rs\d+)"))
    if table.path and fields.parse_variant_ids(frame["variant"])["pos"].has_nulls():
        for suffix in (".snp", ".z"):
            if (beside := table.path.with_name(without_suffix(table.stem) + suffix)).is_file():
                places = open_table(beside, [_VARIANT_LIST], what="FINEMAP's variants", ledger=table.ledger).read()
                return frame.join(places.drop("line").filter(pl.col("variant").is_unique()), on="variant", how="left")
    return frame


def most_probable_models(tables: Sequence[Table]) -> list[Table]:
    """FINEMAP writes x.cred1, x.cred2... for each number of signals. Keep the most probable of each region."""

    def posterior(table: Table) -> float:
        found = re.search(r"Post-Pr.*=\s*(\d*\.?\d+(?:[eE][+-]?\d+)?)\s*$", "\n".join(table.preamble), re.MULTILINE)
        return float(found[1]) if found else -1.0

    def region(table: Table) -> object:
        rival = table.path and table.layout.reader == "cred" and posterior(table) >= 0
        return table.path.with_name(without_suffix(table.stem)) if table.path and rival else id(table)

    best: dict[object, Table] = {}
    for table in sorted(tables, key=posterior, reverse=True):
        if (chosen := best.setdefault(region(table), table)) is not table:
            table.ledger.note(f"{table.name} is left out: FINEMAP found {chosen.name} more probable.")
    return [table for table in tables if best[region(table)] is table]


def indexed_files(table: Table) -> list[tuple[Path, str | None]]:
    """The credible-set files that a FLAMES index lists, each with its locus name."""
    frame = table.read()
    folder = table.path.parent if table.path else Path()
    files = []
    for name, locus in zip(fields.text(frame, "file").fill_null(""), fields.text(frame, "locus"), strict=True):
        places = (folder / name, Path(name), folder / Path(name).name)
        files.append((next((path for path in places if path.is_file()), places[0]), locus))
    return files
