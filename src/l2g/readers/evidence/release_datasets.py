"""The Parquet data sets of an Open Targets release."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from l2g.errors import InputError
from l2g.io.intake import Table, parquet_files
from l2g.io.ledger import Ledger
from l2g.io.tasks import cores, run_tasks
from l2g.tables import CHROM, site

CONFIDENCE = {
    "SuSiE fine-mapped credible set with in-sample LD": 1.0,
    "SuSiE fine-mapped credible set with out-of-sample LD": 0.75,
    "PICS fine-mapped credible set extracted from summary statistics": 0.5,
    "PICS fine-mapped credible set based on reported top hit": 0.25,
}
SET_COLUMNS = (
    "studyLocusId",
    "studyId",
    "studyType",
    "variantId",
    "finemappingMethod",
    "confidence",
    "locus.variantId",
    "locus.posteriorProbability",
    "locus.logBF",
)
_LEAVES = 1_000_000
"""Values of one column to a batch. A row of a nested column holds many."""


@dataclass(frozen=True)
class Piece:
    """One row group of a data set: the unit of parallel work."""

    file: Path
    metadata: Any
    group: int
    first_row: int
    """In the whole data set."""
    leaves: Mapping[str, int]
    """The number of each column. A field of a nested column is named `outer.inner`."""

    def arrow(self, columns: Sequence[str], *, coded: bool = False) -> Iterator[Any]:
        """Arrow batches of some columns. Other fields of a nested one stay unread; `coded` leaves its text as codes."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        if missing := [name for name in columns if name not in self.leaves]:
            raise InputError(
                f"{self.file} has no column {missing[0]}. Give the data sets of an Open Targets release from 25.03 on."
            )
        group = self.metadata.row_group(self.group)
        chunks = {name: group.column(self.leaves[name]) for name in columns}
        paths = [chunk.path_in_schema for chunk in chunks.values()]
        codes = [chunk.path_in_schema for name, chunk in chunks.items() if coded and "." in name]
        rows = _LEAVES * group.num_rows // max(1, *(chunk.num_values for chunk in chunks.values()))
        try:
            with pq.ParquetFile(self.file, metadata=self.metadata, read_dictionary=codes, pre_buffer=False) as reader:
                yield from reader.iter_batches(max(1, rows), [self.group], paths, use_threads=False)
        except (pa.ArrowException, OSError) as error:
            raise _damaged(self.file, error) from error

    def frames(self, columns: Sequence[str], optional: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        """With `row`, the number in the whole data set. `optional` columns only label evidence, and may be null."""
        row = self.first_row
        for batch in self.arrow([*columns, *(name for name in optional if name in self.leaves)]):
            absent = (pl.lit(None, pl.String).alias(name) for name in optional if name not in self.leaves)
            yield pl.DataFrame(batch).with_columns(*absent, row=pl.int_range(row, row + len(batch)))
            row += len(batch)


def pieces(folder: Path) -> list[Piece]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    found, row = [], 0
    for file in parquet_files(folder):
        try:
            metadata = pq.read_metadata(file)
        except (pa.ArrowException, OSError) as error:
            raise _damaged(file, error) from error
        paths = (metadata.schema.column(i).path for i in range(metadata.num_columns))
        leaves = {re.sub(r"\.list\.(element|item)", "", path): i for i, path in enumerate(paths)}
        for group in range(metadata.num_row_groups):
            if rows := metadata.row_group(group).num_rows:
                found.append(Piece(file, metadata, group, row, leaves))
                row += rows
    if not found:
        raise InputError(f"{folder} holds no rows of Parquet. Download that data set of the release again.")
    return found


def read_all(folder: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
    def read(_: None, piece: Piece) -> list[pl.DataFrame]:
        return list(piece.frames(columns, optional))

    found = pieces(folder)
    return chain.from_iterable(run_tasks(read, found, shared=None, threads=min(len(found), cores())))


def _damaged(file: Path, error: Exception) -> InputError:
    return InputError(f"{file}: damaged Parquet ({error}). Download it again.")


def parse_ids(ids: pl.Series) -> pl.DataFrame:
    """site, ref and alt from the release's ids. Very long alleles are hashed there, and so unknown here."""
    parts = ids.str.split_exact("_", 3).struct.rename_fields(["chrom", "pos", "ref", "alt"]).struct.unnest()
    if (parts["chrom"] == "OTVAR").any():
        hashed, long = pl.col("chrom") == "OTVAR", pl.lit("<LONG>")
        parts = parts.select(
            chrom=pl.when(hashed).then("pos").otherwise("chrom"),
            pos=pl.when(hashed).then("ref").otherwise("pos"),
            ref=pl.when(hashed).then(long).otherwise("ref"),
            alt=pl.when(hashed).then(pl.format("<{}>", "alt")).otherwise("alt"),
        )
    parts = parts.with_columns(pl.col("chrom").cast(CHROM, strict=False), pl.col("pos").cast(pl.Int64, strict=False))
    return parts.select(site().alias("site"), "ref", "alt")


def unfold_sets(batch: pl.DataFrame, name: str, ledger: Ledger) -> pl.DataFrame:
    """One row a member: `set` (as in the batch), site, ref, alt, pip and lbf."""
    members = batch.filter(pl.col("locus").list.len() > 0).select("set", "locus").explode("locus").unnest("locus")
    members = members.select(
        "set",
        *parse_ids(members["variantId"]),
        pip=pl.col("posteriorProbability").cast(pl.Float64).fill_nan(None),
        lbf=pl.col("logBF").cast(pl.Float64).fill_nan(None),
    )
    if members["site"].has_nulls() or members["pip"].has_nulls():
        members = ledger.drop(name, members, pl.col("site").is_null(), "no position")
        members = ledger.drop(name, members, pl.col("pip").is_null(), "no PIP")
    for pip in members.filter(~pl.col("pip").is_between(0, 1.001))["pip"].head(1):
        raise InputError(f"{name}, column locus.posteriorProbability: {pip} is not a probability. Correct it.")
    return members


def gwas_sets(table: Table) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The loci and members of the GWAS sets in a `credible_set` table, a batch at a time."""
    if table.path:
        batches = read_all(table.path, SET_COLUMNS)
    else:
        outer = {name.partition(".")[0] for name in SET_COLUMNS}
        if missing := [name for name in outer if name.lower() not in table.header]:
            raise InputError(f"{table.name} has no column {missing[0]}. Give the whole credible_set table.")
        batches = table.batches({name: name.lower() for name in outer})
    for batch in batches:
        batch = table.ledger.drop(table.name, batch, pl.col("studyType").ne_missing("gwas"), "not a GWAS set")
        batch = batch.with_row_index("set")
        loci = batch.select(
            "set",
            study="studyId",
            locus="studyLocusId",
            method=pl.col("finemappingMethod").fill_null("supplied"),
            confidence=pl.col("confidence").replace_strict(CONFIDENCE, default=0.0),
            flags=pl.lit(""),
            lead_site=parse_ids(batch["variantId"])["site"],
        )
        yield loci, unfold_sets(batch, table.name, table.ledger)
