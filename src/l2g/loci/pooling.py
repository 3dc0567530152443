"""Several files' sets as one table, in which each has a name of its own and no signal is listed by two files."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from l2g.io.intake import Table
from l2g.io.ledger import Ledger
from l2g.loci.study_files import folder_name, study_names, without_digits
from l2g.readers.loci.locus_names import FAR
from l2g.tables import site
from l2g.tables.grouping import numbered

_KEYS = ("file", "study", "locus")
_SAME_SIGNAL = 0.5
"""The probability that two sets must share."""


@dataclass(frozen=True)
class FileSets:
    table: Table
    label: str
    rows: pl.DataFrame
    """SET_ROWS. `study` is null if the file names none."""


def final_names(files: Sequence[FileSets], ledger: Ledger) -> pl.DataFrame:
    """For each `file` (a number), `study` and `locus` that is kept, its `final_study` and `final_locus`."""
    unnamed = {number: file for number, file in enumerate(files) if file.rows["study"].has_nulls()}
    # FINEMAP and others write a file for each region.
    regional = len(unnamed) > 1 and all(_span(file.rows) <= FAR for file in unnamed.values())
    studies = dict(zip(unnamed, _study_names(list(unnamed.values()), regional, ledger), strict=True))
    parts = []
    for number, file in enumerate(files):
        table, names = file.table, file.rows.select("study", "locus").unique()
        locus = pl.col("locus")
        numbers_restart = "pip" in table.columns and "locus" not in table.columns
        if table.study or table.layout.reader == "cred" or (regional and numbers_restart):
            own = table.locus or file.label
            locus = pl.lit(f"{own}:") + locus if names["locus"].n_unique() > 1 else pl.lit(own)
        # Region files are taken for one study on little evidence, unless their names are alike too.
        doubtful = regional and number in unnamed and not table.study
        parts.append(
            names.with_columns(
                file=pl.lit(number),
                label=pl.lit(file.label),
                family=pl.lit(without_digits(file.label) if doubtful else ""),
                final_study=pl.col("study").fill_null(table.study or studies.get(number, "")),
                final_locus=locus,
            )
        )
    names = pl.concat(parts)
    if len(files) > 1:
        names = _without_repeated_signals(names, files, ledger)
        clash = pl.col("file").n_unique().over("final_study", "final_locus") > 1
        longer = pl.format("{}:{}", "label", "final_locus")
        names = names.with_columns(final_locus=pl.when(clash).then(longer).otherwise("final_locus"))
    return names.select(*_KEYS, "final_study", "final_locus")


def pool(tables: Sequence[pl.DataFrame | None], names: pl.DataFrame) -> pl.DataFrame | None:
    """A table with `study` and `locus` from each file that has one, as one table under the final names."""
    if not (
        parts := [rows.with_columns(file=pl.lit(number)) for number, rows in enumerate(tables) if rows is not None]
    ):
        return None
    rows = pl.concat(parts)
    numbers, firsts = numbered(keys := rows.select(_KEYS))
    own = keys[firsts].join(names, on=_KEYS, how="left", nulls_equal=True, maintain_order="left")
    final = own.select(study="final_study", locus="final_locus", kept=pl.col("final_study").is_not_null())[numbers]
    return rows.drop("file").with_columns(final["study"], final["locus"]).filter(final["kept"])


def _span(rows: pl.DataFrame) -> int:
    return int(rows.select(site().max() - site().min()).item() or 0)


def _study_names(files: Sequence[FileSets], regional: bool, ledger: Ledger) -> list[str]:
    if regional:
        return [folder_name(file.table) for file in files]
    held = [file.rows["chrom"].drop_nulls().unique() for file in files]
    chromosomes = [own[0] if len(own) == 1 else None for own in held]
    names = study_names([file.table for file in files], [file.label for file in files], chromosomes)
    for name in dict.fromkeys(name for name in names if names.count(name) > 1):
        ledger.note(f"{names.count(name)} files hold different chromosomes, so they are one study, {name!r}.")
    return names


def _without_repeated_signals(names: pl.DataFrame, files: Sequence[FileSets], ledger: Ledger) -> pl.DataFrame:
    """Overlapping windows each report a signal that lies in both. It is kept from the file whose name sorts first."""
    names = names.sort("label", "study", "locus").with_row_index("set")
    members = pl.concat(
        file.rows.select("study", "locus", "pip", "beta", site=site(), file=pl.lit(number))
        for number, file in enumerate(files)
    ).join(names, on=_KEYS, nulls_equal=True)
    members = members.filter(pl.col("file").n_unique().over("final_study", "site") > 1).drop_nulls("site")
    members = members.sort("pip").unique(["set", "site"], keep="last")
    pairs = members.join(members, on=["final_study", "site"], suffix="_first").filter(
        pl.col("set_first") < pl.col("set"),
        pl.col("file_first") != pl.col("file"),
        (pl.col("family") == pl.col("family_first")) | (pl.col("beta") == pl.col("beta_first")),
    )
    shared = pairs.group_by("set", "set_first").agg(shared=pl.min_horizontal("pip", "pip_first").sum())
    repeats = names.join(shared.filter(pl.col("shared") >= _SAME_SIGNAL), on="set", how="semi")
    for (number,), own in repeats.sort("file").group_by("file", maintain_order=True):
        lost = files[number].rows.join(own, on=["study", "locus"], nulls_equal=True, how="semi").height
        ledger.count(files[number].table.name, "the same signal is in another file", lost)
    return names.join(repeats, on="set", how="anti")
