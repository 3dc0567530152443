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
    chunks = []
    for sequence in range(len(sequences)):
        for _ in range(*take("I")):
            number, count = take("I8xI" if csi else "II")
            offsets = take(f"{2 * count}Q")
            # Bins are numbered level by level, and each level has eight times those of the one above.
            level = ((7 * number + 1).bit_length() - 1) // 3
            if level <= depth:  # beyond them, one holds counts
                width = 1 << min(shift + 3 * (depth - level), 40)
                low = (number - (8**level - 1) // 7) * width
                chunks += [(sequence, low, low + width, *offsets[i : i + 2]) for i in range(0, 2 * count, 2)]
        if not csi:
            take(f"{8 * take('I')[0]}x")  # the linear index, of use only for long intervals
    return _Index((chrom - 1, pos - 1), sequences, np.array(chunks, np.int64).reshape(-1, 5))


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
