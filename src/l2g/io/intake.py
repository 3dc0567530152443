"""The one way in for tables: text, compressed text, spreadsheets, Parquet and data frames."""

import itertools
import operator
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from l2g.errors import InputError
from l2g.io import text
from l2g.io.headers import Expectation, first_lines, has_row_names
from l2g.io.layouts import Layout, normalise
from l2g.io.ledger import Ledger, progress
from l2g.io.splitting import Lines, TextRows
from l2g.io.spreadsheets import sheets_as_text
from l2g.io.tasks import cores, run_tasks
from l2g.options import TableInput

MAX_ROWS = 100_000_000
"""In a table that is held in memory whole."""
_SAMPLE_BYTES, _ROW_BYTES = 1 << 20, 50
_MAX_THREADS = 4
"""More would only wait for the one that decompresses."""
Block = pl.DataFrame | Lines
Done = TypeVar("Done")


@dataclass
class Table:
    """An opened table whose layout is known. Nothing but its header has been read."""

    name: str
    """For messages: the path as it was given, or "data frame"."""
    path: Path | None
    layout: Layout
    header: list[str]
    """Their column names, normalised."""
    titles: list[str]
    """Their column names as written."""
    columns: dict[str, str]
    """Our name: their normalised name."""
    ledger: Ledger
    blocks: Callable[[Sequence[int]], Iterator[Block]]
    """Gives the columns at some places, which name them, and `line`."""
    preamble: list[str] = field(default_factory=list)
    """The lines above the header."""
    unit: str = "line"
    study: str | None = None
    locus: str | None = None
    """The names that an index of files gives to this one's credible set."""

    @property
    def stem(self) -> str:
        """The file's name without its extensions."""
        return file_stem(self.path) if self.path else "study"

    def batches(self, columns: Mapping[str, str] | None = None) -> Iterator[pl.DataFrame]:
        """The rows under our names, with their `line`. Text files give strings: parse them with `fields`.

        `columns` (our name: their normalised name) replaces the layout's choice.
        """
        return self.map(lambda _, batch: batch, columns)

    def map(
        self, function: Callable[["Table", pl.DataFrame], Done], columns: Mapping[str, str] | None = None
    ) -> Iterator[Done]:
        """`function(table, batch)` for each of the `batches`, in order, worked out on several threads.

        The table that it is given has a ledger of its own, which is then added to this one's.
        """
        columns = self.columns if columns is None else columns
        for theirs in columns.values():
            if self.header.count(theirs) > 1:
                raise InputError(f"{self.name}: two columns are named {theirs!r}. Rename or remove one.")
        self.ledger.columns.update(columns.items())
        places = {ours: self.header.index(theirs) for ours, theirs in columns.items()}

        def work(_: None, block: Block) -> tuple[Ledger, list[Done]]:
            own = replace(self, ledger=Ledger())
            batch = own._named(block if isinstance(block, pl.DataFrame) else block.split(own.ledger), places)
            return own.ledger, [function(own, batch)] if batch.height else []

        blocks = progress(self.blocks(sorted(set(places.values()))), f"{self.name}, rows read", size=len)
        # One more than there are cores, since each now and then waits for the interpreter.
        threads = min(cores() + 1, _MAX_THREADS) if cores() > 1 else 1
        for ledger, done in run_tasks(work, blocks, shared=None, threads=threads):
            self.ledger.absorb(ledger)
            yield from done

    def _named(self, cells: pl.DataFrame, places: Mapping[str, int]) -> pl.DataFrame:
        """A block under our names, without its empty rows and repeats of the header."""
        batch = pl.DataFrame({"line": cells["line"]} | {ours: cells[str(place)] for ours, place in places.items()})
        if all(batch[ours].has_nulls() for ours in places):
            batch = self.ledger.drop(self.name, batch, pl.all_horizontal(pl.col(*places).is_null()), "empty row")
        if self.unit != "row" and not self.layout.pattern:
            titled = (batch[ours] == self.titles[place] for ours, place in list(places.items())[:2])
            batch = self.ledger.drop(self.name, batch, reduce(operator.and_, titled), "repeated header")
        return batch

    def sample(self, size: int = _SAMPLE_BYTES) -> "Table":
        """The table cut down to its first rows, some thousands of them. Reading it leaves no trace in the ledger."""
        blocks = replace(self.blocks, size=size) if isinstance(self.blocks, TextRows | _FrameRows) else self.blocks
        return replace(self, ledger=Ledger(), blocks=lambda wanted: itertools.islice(blocks(wanted), 1))

    def peek(self, columns: Mapping[str, str] | None = None) -> pl.DataFrame | None:
        """The rows of the `sample`, or None."""
        return next(self.sample().batches(columns), None)

    def read(self, columns: Mapping[str, str] | None = None) -> pl.DataFrame:
        """All batches as one frame. A table with no rows is refused."""
        parts, rows = [], 0
        for batch in self.batches(columns):
            parts.append(batch)
            if (rows := rows + batch.height) > MAX_ROWS:
                raise InputError(f"{self.name}: more than the limit of {MAX_ROWS:,} rows. Split the file.")
        if not parts:
            raise InputError(f"{self.name}: there is a header but no rows. Check that the file is complete.")
        return pl.concat(parts, rechunk=True)

    def refuse(self, frame: pl.DataFrame, bad: pl.Series | pl.Expr, column: str, problem: str) -> None:
        """If any row is `bad`, raise an error that shows the first one's value followed by `problem`."""
        if isinstance(bad, pl.Series) and not bad.any():
            return
        rows = frame.filter(bad.fill_null(False))
        if rows.height:
            theirs = self.columns.get(column, column)
            title = self.titles[self.header.index(theirs)] if theirs in self.header else column
            more = f" ({rows.height - 1:,} more like it)" if rows.height > 1 else ""
            value = "an empty cell" if rows[column][0] is None else repr(str(rows[column][0])[:60])
            raise InputError(f"{self.name}, {self.unit} {rows['line'][0]}, column {title}: {value}{more} {problem}")


def is_path(source: TableInput) -> bool:
    return isinstance(source, str | os.PathLike)


def as_list(sources: TableInput | Sequence[TableInput] | None) -> list[TableInput]:
    """For options that take one source or several."""
    if sources is None:
        return []
    # A pair (data frame, build) is one source.
    pair = isinstance(sources, tuple) and len(sources) == 2 and not is_path(sources[0]) and isinstance(sources[1], str)
    return list(sources) if isinstance(sources, list | tuple) and not pair else [sources]


def file_stem(path: Path) -> str:
    endings = r"(\.(tsv|csv|txt|tab|bed|bedpe|ibed|vcf|xlsx|parquet|pq|gz|bgz|zst|bz2|xz|jsonl?))+$"
    return re.sub(endings, "", path.name, flags=re.IGNORECASE) or path.name


def existing_file(source: str | os.PathLike[str], ledger: Ledger) -> Path:
    """The path of an input file, which is noted for the run's provenance."""
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path}: no such file. Check the path.")
    if not path.is_file():
        raise InputError(f"{path} is a folder or a pipe. Name a file.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} cannot be read. Check its permissions.")
    if path not in ledger.files:
        ledger.files.append(path)
    return path


def parquet_files(path: Path) -> list[Path]:
    """The Parquet files of a folder, or the path itself if it is one, or none."""
    if path.is_dir():
        return sorted(file for file in path.rglob("*.parquet") if file.is_file() and file.name[0] not in "._")
    return [path] if path.is_file() and _starts_with(path, b"PAR1") else []


def open_table(
    source: TableInput,
    layouts: Sequence[Layout],
    *,
    what: str,
    ledger: Ledger,
    columns: Mapping[str, str] | None = None,
) -> Table:
    """Open a table and recognise the first of `layouts` that fits its header.

    `what` completes "Expected ...", and `columns` is the user's naming, ours=theirs.
    `FILE.xlsx#NAME` picks a sheet.
    """
    chosen = {ours.lower(): normalise(theirs) for ours, theirs in (columns or {}).items()}
    expected = Expectation(layouts, what, chosen)
    if not is_path(source):
        return _open_frames("data frame", None, [_to_polars(source).lazy()], expected, ledger)
    path, sheet = Path(source), None
    if not path.exists() and (parts := re.fullmatch(r"(.*\.xlsx)#(.+)", str(source), re.IGNORECASE)):
        path, sheet = Path(parts[1]), parts[2]
    if files := parquet_files(path):
        scans = [pl.scan_parquet(existing_file(file, ledger), glob=False) for file in files]
        return _open_frames(str(path), path, scans, expected, ledger)
    if _starts_with(existing_file(path, ledger), b"PK\x03\x04"):
        return _open_spreadsheet(path, sheet, expected, ledger)
    return _open_text(str(path), path, partial(text.blocks, path), expected, ledger)


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(magic)) == magic


def _to_polars(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if isinstance(source, pl.DataFrame):
        return source
    if not hasattr(source, "__arrow_c_stream__"):
        raise InputError(f"Expected a path or a data frame, but got a {type(source).__name__}.")
    if hasattr(source, "select_dtypes"):
        # pandas lets a column mix numbers and text, as chromosomes 1 and X do; Arrow does not.
        source = source.astype({name: "string" for name, dtype in source.dtypes.items() if dtype == "object"})
    return pl.DataFrame(source)


@contextmanager
def _parquet_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        problem = str(error).splitlines()[0]
        raise InputError(f"{name}: damaged Parquet ({problem}). Download or write it again.") from error


@dataclass(frozen=True)
class _FrameRows:
    name: str
    scans: list[pl.LazyFrame]
    titles: list[str]
    size: int | None = None
    """If only a sample is wanted, the bytes that it would have as text."""

    def __call__(self, wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        row = 1
        for scan in self.scans:
            with _parquet_errors(self.name):
                if scan.collect_schema().names() != self.titles:
                    raise InputError(f"{self.name}: its Parquet files have different columns. Give them one by one.")
                rows = scan.select(**{str(i): pl.nth(i) for i in wanted})
                rows = rows.head(self.size // _ROW_BYTES) if self.size else rows
                for batch in rows.collect_batches(chunk_size=200_000):
                    yield batch.with_columns(line=pl.int_range(row, row + batch.height))
                    row += batch.height


def _open_frames(
    name: str, path: Path | None, scans: list[pl.LazyFrame], expected: Expectation, ledger: Ledger
) -> Table:
    with _parquet_errors(name):
        titles = scans[0].collect_schema().names()
    found = expected.recognise(titles) or expected.refuse(name, titles)
    header = [normalise(title) for title in titles]
    return Table(
        name, path, found.layout, header, titles, found.columns, ledger, _FrameRows(name, scans, titles), unit="row"
    )


def _open_spreadsheet(path: Path, sheet: str | None, expected: Expectation, ledger: Ledger) -> Table:
    tables, errors = {}, []
    for name, content in sheets_as_text(path, sheet).items():
        try:
            tables[name] = _open_text(f"{path}#{name}", path, partial(_whole, content), expected, ledger)
        except InputError as error:
            errors.append(error)
    if len(tables) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(tables)} could each be meant. "
            f"Name one, as in '{path}#{next(iter(tables))}'."
        )
    if not tables:
        raise errors[0] if errors else InputError(f"{path}: it has no sheets.")
    return next(iter(tables.values()))


def _whole(content: bytes, _size: int) -> Iterator[bytes]:
    yield content


def _open_text(
    name: str, path: Path, read: Callable[[int], Iterator[bytes]], expected: Expectation, ledger: Ledger
) -> Table:
    head = first_lines(name, read(1 << 16))
    found = expected.find_header(name, head)
    preamble, headless = head[: found.index], bool(found.layout.pattern)
    titles = ["", *found.titles] if not headless and has_row_names(head, found) else found.titles
    # With no header, a faulty first row looks like a title.
    passed_over = sum(line[:1] not in "#" for line in preamble) if headless else 0
    rows = TextRows(name, read, found.separator, len(titles), found.index + (not headless), passed_over, text.BLOCK)
    return Table(name, path, found.layout, list(map(normalise, titles)), titles, found.columns, ledger, rows, preamble)
