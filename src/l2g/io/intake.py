"""The one way in for tables: text, compressed text, spreadsheets, Parquet and data frames."""

import itertools
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

import polars as pl

from l2g.errors import InputError
from l2g.io import text
from l2g.io.layouts import Layout, normalise
from l2g.io.ledger import Ledger, progress
from l2g.io.splitting import SEPARATORS, Splitter, split_line
from l2g.io.spreadsheets import sheets_as_text
from l2g.options import TableInput

HEADER_WITHIN = 100
"""Lines searched for the header, not counting those that start with ##."""
MAX_PREAMBLE = 200_000
MAX_ROWS = 100_000_000
"""In a table that is held in memory whole."""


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
    _read: Callable[[Sequence[int]], Iterator[pl.DataFrame]]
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
        columns = self.columns if columns is None else columns
        for theirs in columns.values():
            if self.header.count(theirs) > 1:
                raise InputError(f"{self.name}: two columns are named {theirs!r}. Rename or remove one.")
        self.ledger.columns.update(columns.items())
        index = {ours: self.header.index(theirs) for ours, theirs in columns.items()}
        for batch in progress(self._read(sorted(set(index.values()))), f"{self.name}, blocks read"):
            batch = batch.select("line", **{ours: pl.col(str(i)) for ours, i in index.items()})
            if all(batch[ours].has_nulls() for ours in index):
                empty = pl.all_horizontal(pl.col(*index).is_null())
                batch = self.ledger.drop(self.name, batch, empty, "empty row")
            if self.unit == "line" and not self.layout.pattern:
                repeat = pl.all_horizontal(pl.col(ours) == self.titles[i] for ours, i in [*index.items()][:2])
                batch = self.ledger.drop(self.name, batch, repeat, "repeated header")
            if batch.height:
                yield batch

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
    endings = r"(\.(tsv|csv|txt|tab|bed|bedpe|vcf|xlsx|parquet|pq|gz|bgz|zst|bz2|xz|jsonl?))+$"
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
    opener = _Opener(layouts, what, chosen, ledger)
    if not is_path(source):
        return opener.frames("data frame", None, [_to_polars(source).lazy()])
    path, sheet = Path(source), None
    if not path.exists() and (parts := re.fullmatch(r"(.*\.xlsx)#(.+)", str(source), re.IGNORECASE)):
        path, sheet = Path(parts[1]), parts[2]
    if files := parquet_files(path):
        scans = [pl.scan_parquet(existing_file(file, ledger), glob=False) for file in files]
        return opener.frames(str(path), path, scans)
    if _starts_with(existing_file(path, ledger), b"PK\x03\x04"):
        return opener.spreadsheet(path, sheet)
    return opener.text(str(path), path, lambda size: text.blocks(path, size))


def with_layout(table: Table, layout: Layout, columns: Mapping[str, str]) -> Table:
    """The same table read as another layout, for headers that alone do not tell two kinds of file apart."""
    found = layout.match(table.header, {ours: normalise(theirs) for ours, theirs in columns.items()})
    return replace(table, layout=layout, columns=found or table.columns)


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


@dataclass
class _Opener:
    layouts: Sequence[Layout]
    what: str
    chosen: dict[str, str]
    ledger: Ledger

    def recognise(self, titles: Sequence[str]) -> tuple[Layout, dict[str, str]] | None:
        header = [normalise(title) for title in titles]
        for layout in self.layouts:
            if not layout.pattern and (found := layout.match(header, self.chosen)):
                return layout, found
        return None

    def unknown(self, name: str, titles: Sequence[str]) -> NoReturn:
        raise InputError(
            f"{name}: no known layout has the columns {', '.join(titles)[:300]!r}. Expected {self.what}. "
            "Rename the columns, or name them with --column ours=theirs."
        )

    def frames(self, name: str, path: Path | None, scans: list[pl.LazyFrame]) -> Table:
        def guarded(action: Callable[[], Any]) -> Any:
            try:
                return action()
            except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
                problem = str(error).splitlines()[0]
                raise InputError(f"{name}: damaged Parquet ({problem}). Download or write it again.") from error

        def read(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
            row = 1
            for scan in scans:
                batches = scan.select(**{str(i): pl.nth(i) for i in wanted})
                if guarded(scan.collect_schema).names() != titles:
                    raise InputError(f"{name}: its Parquet files have different columns. Give them one by one.")
                stream = batches.collect_batches(chunk_size=500_000)
                while (batch := guarded(lambda stream=stream: next(stream, None))) is not None:  # type: ignore[misc]
                    yield batch.with_columns(line=pl.int_range(row, row + batch.height))
                    row += batch.height

        titles = guarded(scans[0].collect_schema).names()
        layout, found = self.recognise(titles) or self.unknown(name, titles)
        header = [normalise(title) for title in titles]
        return Table(name, path, layout, header, titles, found, self.ledger, read, unit="row")

    def spreadsheet(self, path: Path, sheet: str | None) -> Table:
        tables, errors = {}, []
        for name, content in sheets_as_text(path, sheet).items():
            try:
                tables[name] = self.text(f"{path}#{name}", path, lambda _, content=content: iter([content]))  # type: ignore[misc]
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

    def text(self, name: str, path: Path, blocks: Callable[[int], Iterator[bytes]]) -> Table:
        head = _head(name, blocks)
        at, separator, titles, layout, found = self.find_header(name, head)
        skip = at if layout.pattern else at + 1
        body = [split_line(line, separator) for line in head[skip:] if line.strip()]
        if body and all(len(row) == len(titles) + 1 and row[-1].strip() for row in body) and head[at][0] == '"':
            titles = ["", *titles]  # R writes row names with no title

        def read(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
            line = 1
            if layout.pattern:  # with no header, a faulty first row looks like a title
                self.ledger.count(name, "above the table", sum(title[:1] not in "#" for title in head[:at]))
            for block in blocks(text.BLOCK):
                if line <= skip:
                    pieces = block.split(b"\n", skip - line + 1)
                    line, block = line + len(pieces) - 1, pieces[-1]
                if block and line > skip:
                    yield Splitter(name, separator, len(titles)).split(block, line, list(wanted), self.ledger)
                    line += block.count(b"\n")

        header = [normalise(title) for title in titles]
        return Table(name, path, layout, header, titles, found, self.ledger, read, head[:at])

    def find_header(self, name: str, head: list[str]) -> tuple[int, str, list[str], Layout, dict[str, str]]:
        """The line that names the most columns, since a title above it may use one or two of their words."""
        best, widest = None, [""]
        for at, line in enumerate(head):
            if line.startswith("##") or (best and at > best[0] + 10):
                continue
            for separator in SEPARATORS:
                titles = split_line(line, separator)
                if separator != " " and sum(map(bool, titles)) > len(widest):
                    widest = titles
                hit = self.recognise(titles)
                if hit and (not best or len(hit[1]) > len(best[4])):
                    best = at, separator, titles, *hit
                if hit and separator == "\t" and len(titles) > 1:
                    break  # split at spaces, its titles' words could pass for columns
                for layout in () if best or any("\t" in title for title in titles) else self.layouts:
                    if layout.pattern and re.fullmatch(layout.pattern, "\t".join(titles), re.IGNORECASE):
                        numbers = [str(i + 1) for i in range(len(titles))]
                        return at, separator, numbers, layout, layout.match(numbers, self.chosen) or {}
        if not best:
            self.unknown(name, widest if len(widest) > 1 else next(filter(str.strip, head)).split())
        return best


def _head(name: str, blocks: Callable[[int], Iterator[bytes]]) -> list[str]:
    head: list[str] = []
    lines = itertools.chain.from_iterable(block.removesuffix(b"\n").split(b"\n") for block in blocks(1 << 16))
    plain = 0
    for number, line in enumerate(itertools.islice(lines, MAX_PREAMBLE), start=1):
        head.append(text.decode(name, line, number).rstrip("\r"))
        if (plain := plain + (not line.startswith(b"##"))) == HEADER_WITHIN:
            break
    if not any(map(str.strip, head)):
        raise InputError(f"{name}: the file is empty. Check the step that wrote it.")
    return head
