"""Noticing damage to a reference's files, without reading more of them than a run needs.

Parquet's own checksums cover the data in a page, but not page headers, the footer or the statistics by which row
groups are chosen. So every block of every file has a CRC-32 of its own, which the reference's manifest holds.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from l2g.errors import InputError

BLOCK = 1 << 17
"""Bytes. Part of the reference format."""
_DIGITS = 8


@dataclass(frozen=True)
class Checksums:
    path: Path
    digits: str
    """In hexadecimal, block after block."""

    @classmethod
    def of(cls, path: Path) -> "Checksums":
        with path.open("rb") as stream:
            return cls(path, "".join(_crc(block) for block in iter(lambda: stream.read(BLOCK), b"")))

    def verify(self, stretches: Iterable[tuple[int, int]]) -> None:
        """Refuse the file if any stretch of bytes, from a start up to a stop, is not as it was written."""
        blocks = {block for start, stop in stretches for block in range(start // BLOCK, (stop - 1) // BLOCK + 1)}
        with self.path.open("rb") as stream:
            for block in sorted(blocks):
                stream.seek(block * BLOCK)
                if _crc(stream.read(BLOCK)) != self.digits[block * _DIGITS : (block + 1) * _DIGITS]:
                    raise InputError(f"{self.path} is damaged (a checksum differs). Build the reference again.")

    def verify_whole(self) -> None:
        self.verify([(0, self.path.stat().st_size)])

    def verify_footer(self) -> None:
        """A Parquet file ends in its metadata, four bytes that give their length, and PAR1."""
        with self.path.open("rb") as stream:
            size = stream.seek(-8, 2) + 8
            length = int.from_bytes(stream.read(4), "little")
        self.verify([(max(0, size - 8 - length), size)])


def _crc(block: bytes) -> str:
    return f"{zlib.crc32(block):0{_DIGITS}x}"
