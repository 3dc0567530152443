"""Reading only some regions of a bgzipped table, through its tabix index (.tbi or .csi).

The formats are in https://samtools.github.io/hts-specs/. A virtual offset is a gzip member's place in the file,
times 2**16, plus a place in that member's text.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

from l2g.errors import InputError
from l2g.io import fields, text
from l2g.io.intake import Table, existing_file
from l2g.io.splitting import TextRows
from l2g.tables import CHROMOSOMES, SPAN
from l2g.tables.grouping import Ints, expand

MAX_INDEX = 256 << 20
"""Bytes, unpacked. That of a whole genome has about 10 million."""
_MEMBER = 1 << 16
_MEMBER_START = b"\x1f\x8b\x08\x04"


@dataclass(frozen=True)
class _Index:
    columns: tuple[int, int]
    """The places, from 0, of the chromosome and the position."""
    sequences: list[str]
    chunks: np.ndarray
    """Runs of whole lines. A row has their sequence, the bases that they lie between, and their virtual offsets."""


def near(table: Table, lows: np.ndarray, highs: np.ndarray) -> Table:
    """The table cut down to the rows in some stretches of sites, and others close by; or, with no index, itself.

    An index cannot tell a line's number, so rows are numbered as they are read.
    """
    path, rows = table.path, table.blocks
    files = [file for ending in ("csi", "tbi") if (file := Path(f"{path}.{ending}")).is_file()]
    if not (path and files and isinstance(rows, TextRows) and {"chrom", "pos"} <= table.columns.keys()):
        return table
    index = _read_index(existing_file(files[0], table.ledger))
    columns = tuple(table.header.index(table.columns[name]) for name in ("chrom", "pos"))
    if not (index and index.columns == columns and _ends_at(path, int(index.chunks[:, 4].max(initial=0)))):
        table.ledger.note(f"{files[0]} is not an index of the positions now in {table.name}, so all of that is read.")
        return table
    read = partial(_blocks, path, _spans(index, lows, highs))
    return replace(table, blocks=replace(rows, read=read, skip=0), unit="indexed row")


def _read_index(path: Path) -> _Index | None:
    try:
        with path.open("rb") as packed, xopen(packed, "rb", threads=0) as stream:
            return _parse_index(stream.read(MAX_INDEX))
    except Exception:  # each decompressor has its own error type
        return None


def _parse_index(content: bytes) -> _Index | None:
    place = 0

    def take(layout: str) -> tuple:
        nonlocal place
        values = struct.unpack_from(f"<{layout}", content, place)
        place += struct.calcsize(f"<{layout}")
        return values

    (magic,) = take("4s")
    if magic not in (b"TBI\1", b"CSI\1"):
        return None
    csi = magic == b"CSI\1"
    shift, depth, _ = take("3I") if csi else (14, 5, take("I"))
    _, chrom, pos, _, _, _, names_length = take("7I")
    sequences = take(f"{names_length}s" + "4x" * csi)[0].decode().split("\0")[:-1]
    # A bin has its number, in a .csi eight more bytes, and the count of the pairs of offsets that follow.
    words, head = np.frombuffer(content, "<u4", (len(content) - place) // 4, place), 4 if csi else 2
    word, at, bins = words.astype(np.uint32).data, 0, []
    for sequence in range(len(sequences)):
        count, at = word[at], at + 1
        for _ in range(count):
            bins.append((sequence, at))
            at += head + 4 * word[at + head - 1]
        if not csi:
            at += 1 + 2 * word[at]  # the linear index, of use only for long intervals
    if at > len(words):
        return None
    owner, start = np.array(bins, np.int64).reshape(-1, 2).T
    row, pair = expand(np.zeros_like(start), words[start + head - 1].astype(np.int64))
    halves = words[(start[row] + head + 4 * pair)[:, None] + np.arange(4)].astype(np.int64)
    low, high = _bases(words[start[row]].astype(np.int64), shift, depth)
    chunks = np.column_stack([owner[row], low, high, halves[:, ::2] | halves[:, 1::2] << 32])
    return _Index((chrom - 1, pos - 1), sequences, chunks[low >= 0])


def _bases(bins: Ints, shift: int, depth: int) -> tuple[Ints, Ints]:
    """The bases that each bin lies between, or -1 for the one beyond the last level, which holds counts."""
    # Bins are numbered level by level, and each level has eight times those of the one above.
    firsts = (8 ** np.arange(12) - 1) // 7
    level = np.searchsorted(firsts, bins, "right") - 1
    width = 1 << np.clip(shift + 3 * (depth - level), 0, 40)
    low = np.where(level <= depth, (bins - firsts[level]) * width, -1)
    return low, low + width


def _spans(index: _Index, lows: np.ndarray, highs: np.ndarray) -> list[list[int]]:
    """The first and last virtual offsets of the parts of the file to read, in order and without overlap."""
    sequence, low, high = index.chunks[:, :3].T
    names = fields.chromosome_names(pl.Series(index.sequences, dtype=pl.String))
    # As in `fields.locate`, what is called MT may lie on X.
    readings = names, names.replace("MT", "X")
    wanted = np.zeros(len(sequence), bool)
    for reading in readings:
        start = reading.to_physical().cast(pl.Int64).fill_null(len(CHROMOSOMES) + 1).to_numpy()[sequence] * SPAN
        begun = np.searchsorted(np.sort(lows), start + np.minimum(high, SPAN - 1), "right")
        wanted |= begun > np.searchsorted(np.sort(highs), start + low, "left")
    spans: list[list[int]] = []
    for first, last in sorted(index.chunks[wanted, 3:].tolist()):
        if spans and first // _MEMBER <= spans[-1][1] // _MEMBER:
            spans[-1][1] = max(spans[-1][1], last)
        else:
            spans.append([first, last])
    return spans


def _blocks(path: Path, spans: list[list[int]], size: int) -> Iterator[bytes]:
    for first, last in spans:
        start, skip = divmod(first, _MEMBER)
        for block in text.blocks(path, size, start=start, length=_text_before(path, start, last)):
            yield block[skip:]
            skip = max(skip - len(block), 0)


def _text_before(path: Path, start: int, offset: int) -> int:
    """The bytes of text from the member at `start` to a virtual offset. Each member states its two sizes."""
    end, length = divmod(offset, _MEMBER)
    with path.open("rb") as packed:
        while start < end:
            packed.seek(start)
            header = packed.read(18)
            if not header.startswith(_MEMBER_START):
                raise InputError(f"{path}: it is damaged, or its index is of another file. Index it again with tabix.")
            start += int.from_bytes(header[16:], "little") + 1
            packed.seek(start - 4)
            length += int.from_bytes(packed.read(4), "little")
    return length


def _ends_at(path: Path, offset: int) -> bool:
    """Whether the text ends just there. If not, the file was written again after its index."""
    start, length = divmod(offset, _MEMBER)
    size = path.stat().st_size
    try:
        return start <= size and _text_before(path, start, size * _MEMBER) == length
    except InputError:
        return False
