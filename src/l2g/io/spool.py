"""Rows of a file in any order, handed back a chromosome at a time, in bounded memory."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from l2g.tables import SPAN

HELD_ROWS = 10_000_000
"""Rows kept in memory, at about 100 bytes each. The rest wait in the system's temporary folder."""
PIECE_ROWS = 1_000_000


class Spool:
    """Use it in a `with` block, which removes its files."""

    def __init__(self) -> None:
        self._pieces: defaultdict[int, list[pl.DataFrame | Path]] = defaultdict(list)
        self._waiting: list[pl.DataFrame] = []
        self._rows = 0
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def __enter__(self) -> "Spool":
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder:
            self._folder.cleanup()

    def add(self, rows: pl.DataFrame) -> None:
        """`rows` has a `site` with no nulls."""
        if rows.height:
            self._waiting.append(rows)
        if sum(map(len, self._waiting)) >= PIECE_ROWS:
            self._store()

    def take(self, chromosome: int, lows: np.ndarray, highs: np.ndarray) -> pl.DataFrame | None:
        """A chromosome's rows that lie in any of the stretches, or None. Each chromosome can be taken once."""
        self._store()
        parts = []
        for piece in self._pieces.pop(chromosome, []):
            rows = pl.read_ipc(piece.read_bytes()) if isinstance(piece, Path) else piece
            parts.append(rows.filter(within(rows["site"].to_numpy(), lows, highs)))
        return pl.concat(parts, how="diagonal_relaxed", rechunk=True) if sum(map(len, parts)) else None

    def _store(self) -> None:
        if not self._waiting:
            return
        rows, self._waiting = pl.concat(self._waiting, how="diagonal_relaxed"), []
        self._rows += rows.height
        numbers = rows["site"] // SPAN
        if numbers.is_sorted():  # slices copy nothing
            runs = numbers.rle().struct.unnest()
            parts = {
                number: rows.slice(end - size, size)
                for (size, number), end in zip(runs.rows(), runs["len"].cum_sum(), strict=True)
            }
        else:
            groups = rows.with_columns(_number=numbers).partition_by("_number", as_dict=True, include_key=False)
            parts = {key[0]: part for key, part in groups.items()}
        for number, part in parts.items():
            self._pieces[number].append(
                part if self._rows <= HELD_ROWS else self._write(part, f"{number}-{self._rows}")
            )

    def _write(self, rows: pl.DataFrame, name: str) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="l2g-")
        path = Path(self._folder.name) / name
        path.write_bytes(rows.write_ipc(None, compression="lz4").getbuffer())  # so that a full disk is an OSError
        return path


def within(sites: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """Whether each site lies in any of the stretches, which may overlap and come in any order."""
    return np.searchsorted(np.sort(lows), sites, "right") > np.searchsorted(np.sort(highs), sites, "left")
