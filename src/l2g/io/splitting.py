"""Delimited lines as columns of strings.

Every block takes one path: its quotes and padding are taken off, Polars splits it, and any lines of the wrong width
are judged. Polars alone would pass a cut-off row, and could not name a faulty line.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.io.ledger import Ledger
from l2g.io.text import decode

SEPARATORS = ("\t", ",", ";", " ", "|")
MAX_SHORT_LINES = 2_000_000
"""In one block. A spreadsheet has room for half as many empty rows."""
_INNER_SEPARATOR, _INNER_BREAK, _EMPTY = "\x1f", "\x1e", "\x1d"
"""Control characters that stand for a separator and a line break within a quoted cell, and for an empty one."""
_COMMENT = re.compile(r"#(?!N/?A\b)")
_CELL_LINES = 1000
"""The most that a cell is expected to hold."""
_PROBE = 4096
"""Bytes that show whether columns are aligned with spaces."""


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line, such as a header."""
    line, _ = _unquoted(line, separator, width=1)
    if separator == " ":
        line = _without_padding(line.encode()).decode().strip(" ")
    cells = line.split(separator) if line else []
    return [cell.lstrip(" ").replace(_INNER_SEPARATOR, separator).replace(_EMPTY, "") for cell in cells]


@dataclass(frozen=True)
class TextRows:
    """The rows of a text table."""

    name: str
    read: Callable[[int], Iterator[bytes]]
    """Gives the text in blocks of whole lines, of about a given size."""
    separator: str
    width: int
    """The number of cells in the header."""
    skip: int
    """Lines above the first row."""
    passed_over: int
    """Those of them that count as dropped rows."""
    size: int

    def __call__(self, wanted: Sequence[int]) -> Iterator["Lines"]:
        line, passed_over = 1, self.passed_over
        for block in _whole_cells(self.read(self.size)):
            if line <= self.skip:
                pieces = block.split(b"\n", self.skip - line + 1)
                line, block = line + len(pieces) - 1, pieces[-1]
            if block and line > self.skip:
                count = _total(block, "\n")
                yield Lines(self.name, self.separator, self.width, list(wanted), block, line, count, passed_over)
                line, passed_over = line + count, 0


@dataclass(frozen=True)
class Lines:
    """A block of TextRows, which any thread may split."""

    name: str
    separator: str
    width: int
    wanted: list[int]
    content: bytes
    first_line: int
    count: int
    passed_over: int = 0

    def __len__(self) -> int:
        return self.count

    def split(self, ledger: Ledger) -> pl.DataFrame:
        """The wanted cells and the last, named by their index, with a `line` column."""
        if self.count > MAX_SHORT_LINES:
            raise InputError(
                f"{self.name}, from line {self.first_line}: more than the limit of {MAX_SHORT_LINES:,} empty or "
                "nearly empty lines together. Check that it is the right file."
            )
        ledger.count(self.name, "above the table", self.passed_over)
        block = self.content
        if not block.isascii():
            decode(self.name, block, self.first_line)
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").removesuffix(b"\r")
        complete = block.endswith(b"\n")
        block = block if complete else block + b"\n"
        if quoted := b'"' in block:
            block = self._without_quotes(block)
        # R quotes its text and aligns nothing, so there two spaces enclose an empty cell.
        if self.separator == " " and not quoted and (b"  " in block[:_PROBE] or b" \n" in block[:_PROBE]):
            block = _without_padding(block)
        lines = self.first_line + np.arange(_total(block, "\n") if quoted else self.count + (not complete))
        if quoted and _INNER_BREAK.encode() in block:
            breaks = _counts(block, _INNER_BREAK)
            lines += np.cumsum(breaks) - breaks
        # If the separators add up, a long line must go with a short one, whose last cell would be empty.
        cells = self._cells(block) if _total(block, self.separator) == len(lines) * (self.width - 1) else None
        if cells is None or cells.height != len(lines) or cells.to_series(-1).has_nulls():
            even, lines = self._evened(block, lines, complete, ledger)
            cells = cells if cells is not None and even is block else self._cells(even)
        meanings = {_INNER_SEPARATOR: self.separator, _INNER_BREAK: "\n", _EMPTY: ""}
        if quoted and any(stand_in.encode() in block for stand_in in meanings):
            cells = cells.select(pl.all().str.replace_many(meanings).replace("", None))
        return cells.with_columns(line=lines)

    def _without_quotes(self, block: bytes) -> bytes:
        text, stray = _unquoted(block.decode(), self.separator, self.width)
        # Most tools write tab-separated text with no quoting, so there a quotation mark may be just a character.
        if stray is not None and self.separator != "\t":
            raise InputError(
                f"{self.name}, line {self.first_line + stray}: a quotation mark is not closed, or a line break is out "
                "of place. Correct it, or save the table with tabs."
            )
        return text.encode()

    def _cells(self, block: bytes) -> pl.DataFrame:
        """The wanted ones and the last. They mean nothing unless every line has the header's width."""
        # Polars would take a first cell such as x^2 for the start of a compressed stream.
        guarded = int(block.startswith(b"x"))
        return pl.read_csv(
            b"\n" * guarded + block,
            skip_lines=guarded,
            has_header=False,
            separator=self.separator,
            quote_char=None,
            schema=dict.fromkeys(map(str, range(self.width)), pl.String),
            columns=sorted({*self.wanted, self.width - 1}),
            truncate_ragged_lines=True,
            extra_columns="ignore",
            missing_columns="insert",
            raise_if_empty=False,
        )

    def _evened(self, block: bytes, numbers: np.ndarray, complete: bool, ledger: Ledger) -> tuple[bytes, np.ndarray]:
        """The block without padding, blank lines and comments, each line of the header's width, and their numbers."""
        widths = _counts(block, self.separator) + 1
        if self.separator == " " and (widths != self.width).any():
            block = _without_padding(block)
            widths = _counts(block, self.separator) + 1
        if (widths == self.width).all():
            return block, numbers
        lines, separator = block.decode().split("\n")[:-1], self.separator
        for row in np.flatnonzero(widths != self.width).tolist():
            line, lacking = lines[row], self.width - int(widths[row])
            if not line.replace(separator, "").strip():
                ledger.count(self.name, "empty row", 1)
                lines[row] = ""
            elif _COMMENT.match(line.lstrip(" ")):
                ledger.count(self.name, "comment", 1)
                lines[row] = ""
            # Spreadsheets leave off empty cells at the end of a row; a cut-off file looks the same.
            elif lacking > 0 and separator != " " and (complete or row < len(lines) - 1):
                lines[row] = line + separator * lacking
            elif lacking < 0 and not "".join((cells := line.split(separator))[self.width :]).strip():
                lines[row] = separator.join(cells[: self.width])
            else:
                raise InputError(
                    f"{self.name}, line {numbers[row]}: {widths[row]} fields where the header has {self.width}: "
                    f"{line.replace(_INNER_SEPARATOR, separator)[:80]!r}. Check for a cut-off file, a missing "
                    f"value or a {separator!r} inside a value."
                )
        return "".join(line + "\n" for line in lines if line).encode(), numbers[[bool(line) for line in lines]]


def _whole_cells(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The blocks, with a row moved on to the next if one ends at a line break within a quoted cell."""
    unclosed = b""
    for block in blocks:
        if unclosed:
            last_lines = unclosed.rsplit(b"\n", _CELL_LINES)[::-1]
            marks = itertools.accumulate(line.count(b'"') for line in last_lines)
            moved = next((number for number, count in enumerate(marks, start=1) if count % 2), 0)
            row = b"\n".join(reversed(last_lines[:moved]))
            yield unclosed.removesuffix(row)
            block = row + block
        unclosed = block if b'"' in block and block.count(b'"') % 2 else b""
        if not unclosed:
            yield block
    if unclosed:
        yield unclosed


def _total(block: bytes, mark: str) -> int:
    """As `bytes.count`, ten times faster."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(mark)))


def _counts(block: bytes, mark: str) -> np.ndarray:
    """How often a character occurs in each line."""
    skeleton = block.translate(None, bytes(set(range(256)) - {ord(mark), ord("\n")}))
    return np.diff(np.flatnonzero(np.frombuffer(skeleton, np.uint8) == ord("\n")), prepend=-1) - 1


def _without_padding(block: bytes) -> bytes:
    """Columns aligned with spaces or tabs, as PLINK 1 writes them, at one space each."""
    block = block.replace(b"\t", b" ")
    while len(shorter := block.replace(b"    ", b" ").replace(b"  ", b" ")) < len(block):
        block = shorter
    return block.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ")


def _unquoted(text: str, separator: str, width: int) -> tuple[str, int | None]:
    """The text without the quotes around its cells, and the number of lines before the first stray mark, if any.

    A stray mark opens a cell that nothing closes. Marks within a cell, as in a GTF, are just text.
    """
    edges = re.escape(separator) + "\t" * (separator == " ") + "\n"
    if separator in ",;|" and ' "' in text:
        text = re.sub(f'(?<![^{edges}]) +"(?![{edges}])', '"', text)
    # A mark at a cell's start, and then the cell and its closing mark if they follow.
    pieces = re.split(f'"(?<![^{edges}]")(?:([^"]*+(?:""[^"]*+)*+)"(?![^{edges}]))?', text)
    stray = None
    for place, cell in enumerate(pieces[1::2]):
        if cell and not (separator in cell or "\n" in cell or '"' in cell):
            continue
        # A cell may hold a line break, but one that swallows whole rows began at a stray mark.
        if cell is None or ("\n" in cell and cell.count(separator) >= max(width - 1, 1)):
            stray = 2 * place + 1 if stray is None else stray
            pieces[2 * place + 1] = '"' if cell is None else f'"{cell}"'
        else:
            inner = cell.replace('""', '"').replace(separator, _INNER_SEPARATOR).replace("\n", _INNER_BREAK)
            pieces[2 * place + 1] = inner or _EMPTY * (separator == " ")
    before = "".join(pieces[: stray or 0])
    return "".join(pieces), None if stray is None else before.count("\n") + before.count(_INNER_BREAK)
