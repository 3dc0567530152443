"""The output of `l2g score`, or another tool's scores in the same columns."""

from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.io import fields
from l2g.io.intake import Table, is_path, open_table
from l2g.io.layouts import GENE_NAMES, Layout
from l2g.io.ledger import Ledger
from l2g.io.output import FORMULA
from l2g.options import TableInput
from l2g.tables.categories import PARTIAL

PARTIAL_SCORES = [f"score_{category}" for category in PARTIAL]
_LOCUS = {name: name for name in ("study", "locus", "chrom", "lead_pos")}
_LOCI = Layout("loci", _LOCUS, needs=("locus",))
_SCORES = Layout(
    "scores",
    {**_LOCUS, "gene_id": GENE_NAMES, **{name: name for name in ("score", "distance", *PARTIAL_SCORES)}},
    needs=("locus", "gene_id", "score", "distance"),
)


def result_files(source: TableInput) -> tuple[TableInput, TableInput | None]:
    """The scores of an output folder or file, and the table of loci beside them, which has those without genes."""
    if not is_path(source):
        return source, None
    path = Path(str(source))
    if path.is_dir():
        found = [file for name in ("scores.tsv", "scores.parquet") if (file := path / name).exists()]
        if not found:
            raise InputError(f"{path} has no scores.tsv or scores.parquet. Name a folder made by `l2g score`.")
        path = found[0]
    loci = path.with_stem("loci")
    return path, loci if path.stem == "scores" and loci.exists() else None


def read_scores(source: TableInput, ledger: Ledger) -> pl.DataFrame:
    what = "scores, with the columns locus, gene_id, score and distance"
    table = open_table(source, [_SCORES], what=what, ledger=ledger)
    frame = table.read()
    numbers = [
        fields.number(table, frame, name) for name in ("score", "distance", *PARTIAL_SCORES) if name in frame.columns
    ]
    rows = _places(table, frame).with_columns(fields.text(frame, "gene_id"), *numbers)
    table.refuse(frame, rows["gene_id"].is_null(), "gene_id", "does not name a gene. Fill it in.")
    table.refuse(frame, rows["distance"].is_null(), "distance", "is not a distance in base pairs. Fill it in.")
    outside = ~rows["score"].is_between(0, 1).fill_null(False)
    table.refuse(frame, outside, "score", "is not a probability. Give every gene a score from 0 to 1.")
    again = rows.select(~pl.struct("study", "locus", "gene_id").is_first_distinct()).to_series()
    table.refuse(frame, again, "gene_id", "is scored twice at one locus. Give one row a locus and gene.")
    return rows


def read_loci(source: TableInput, ledger: Ledger) -> pl.DataFrame:
    table = open_table(source, [_LOCI], what="the loci.tsv of `l2g score`", ledger=ledger)
    return _places(table, table.read())


def _places(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    def name(column: str) -> pl.Series:
        # Undo the apostrophe that keeps a spreadsheet from running a name.
        return fields.text(frame, column).str.replace(f"^'({FORMULA[1:]})", "$1")

    table.refuse(frame, name("locus").is_null(), "locus", "does not name a locus. Fill it in.")
    frame = frame.with_columns(
        pl.lit(None, pl.String).alias(c) for c in ("chrom", "lead_pos") if c not in frame.columns
    )
    return frame.select(
        name("study").fill_null(table.stem),
        name("locus"),
        fields.chromosome(table, frame),
        fields.position(table, frame, "lead_pos"),
    )
