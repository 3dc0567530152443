"""Finding the header of a text table, its separator and its layout."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn

from l2g.errors import InputError
from l2g.io import text
from l2g.io.layouts import Layout, normalise
from l2g.io.splitting import SEPARATORS, split_line

HEADER_WITHIN = 100
"""Lines searched for the header, not counting those that start with ##."""
MAX_PREAMBLE = 200_000
_RIVALS_WITHIN = 10
"""Lines below one that fits, in which another may fit better."""


@dataclass(frozen=True)
class Header:
    titles: list[str]
    layout: Layout
    columns: dict[str, str]
    separator: str = "\t"
    index: int = 0
    """Of its line, or of the first row in a layout without a header."""


@dataclass(frozen=True)
class Expectation:
    """What a file may be."""

    layouts: Sequence[Layout]
    what: str
    """Completes "Expected ..."."""
    chosen: Mapping[str, str]
    """The user's naming of columns."""

    def recognise(self, titles: list[str], separator: str = "\t", index: int = 0) -> Header | None:
        names = [normalise(title) for title in titles]
        for layout in self.layouts:
            if not layout.pattern and (found := layout.match(names, self.chosen)):
                return Header(titles, layout, found, separator, index)
        return None

    def recognise_row(self, cells: list[str], separator: str, index: int) -> Header | None:
        """The layout without a header that these cells are a row of."""
        for layout in () if any("\t" in cell for cell in cells) else self.layouts:
            if layout.pattern and re.fullmatch(layout.pattern, "\t".join(cells), re.IGNORECASE):
                numbers = [str(i + 1) for i in range(len(cells))]
                return Header(numbers, layout, layout.match(numbers, self.chosen) or {}, separator, index)
        return None

    def refuse(self, name: str, titles: Sequence[str]) -> NoReturn:
        shown = repr(", ".join(titles)[:300])
        if sum(bool(re.fullmatch(r"-?\d[\d.eE+-]*|rs\d+", title.strip())) for title in titles) * 3 >= len(titles):
            raise InputError(
                f"{name}: the header seems to be missing, and no known layout has rows such as {shown}. "
                f"Expected {self.what}. Add a first line that names the columns."
            )
        raise InputError(
            f"{name}: no known layout has the columns {shown}. Expected {self.what}. "
            "Rename the columns, or name them with --column ours=theirs."
        )

    def find_header(self, name: str, head: list[str]) -> Header:
        """The line that names the most columns, since a title above it may use one or two of their words."""
        best = None
        for index, line in enumerate(head):
            if line.startswith("##") or (best and index > best.index + _RIVALS_WITHIN):
                continue
            for separator in SEPARATORS:
                titles = split_line(line, separator)
                if separator == " " and _is_prose(head, index, best):
                    continue
                fit = self.recognise(titles, separator, index)
                if fit and (not best or len(fit.columns) > len(best.columns)):
                    best = fit
                if fit and separator == "\t" and len(titles) > 1:
                    break  # split at spaces, its titles' words could pass for columns
                if not best and (row := self.recognise_row(titles, separator, index)):
                    return row
        return best or self.refuse(name, _likely_titles(head))


def first_lines(name: str, blocks: Iterator[bytes]) -> list[str]:
    """As many as are searched for the header."""
    head: list[str] = []
    lines = itertools.chain.from_iterable(block.removesuffix(b"\n").split(b"\n") for block in blocks)
    plain = 0
    for number, line in enumerate(itertools.islice(lines, MAX_PREAMBLE), start=1):
        head.append(text.decode(name, line, number).rstrip("\r"))
        plain += not line.startswith(b"##")
        if plain == HEADER_WITHIN:
            break
    if not any(map(str.strip, head)):
        raise InputError(f"{name}: the file is empty. Check the step that wrote it.")
    return head


def has_row_names(head: list[str], header: Header) -> bool:
    """Whether R wrote the table with its row names, which have no title."""
    if not head[header.index].startswith('"'):
        return False
    rows = [split_line(line, header.separator) for line in head[header.index + 1 :] if line.strip()]
    return bool(rows) and all(len(row) == len(header.titles) + 1 and row[-1].strip() for row in rows)


def _is_prose(head: list[str], index: int, best: Header | None) -> bool:
    """Whether a line's words are no titles: it is a footnote to the `best` header, or its titles hold spaces."""
    if best and best.separator != " " and _cells_below(head, best.index, best.separator) == len(best.titles) > 1:
        return True
    words_below = _cells_below(head, index, " ")
    if 1 < len(split_line(head[index], "\t")) == _cells_below(head, index, "\t"):
        return len(split_line(head[index], " ")) != words_below
    return words_below == 1


def _cells_below(head: list[str], index: int, separator: str) -> int:
    below = (line for line in itertools.islice(head, index + 1, None) if line.strip() and line[0] != "#")
    return len(split_line(next(below, ""), separator))


def _likely_titles(head: list[str]) -> list[str]:
    """For a message: the first of the fullest lines, split at the first separator that gives it several cells."""
    lines = [line for line in head if line.strip() and not line.startswith("##")] or head
    for separator in (separator for separator in SEPARATORS if separator != " "):
        fullest = max((split_line(line, separator) for line in lines), key=lambda cells: sum(map(bool, cells)))
        if len(fullest) > 1:
            return fullest
    return lines[0].split()
