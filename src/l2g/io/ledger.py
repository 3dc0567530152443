"""What a run read, dropped and wants to tell the user."""

import logging
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import polars as pl

log = logging.getLogger("l2g")
T = TypeVar("T")
_FIRST_PAUSE, _PAUSE_IN_LOGS = 2.0, 10.0
"""Seconds."""


@dataclass
class Ledger:
    files: list[Path] = field(default_factory=list)
    dropped: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """Rows by file and reason."""
    notes: list[str] = field(default_factory=list)
    columns: set[tuple[str, str]] = field(default_factory=set)
    """Each (our name, their name) that was read."""

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
            log.info(message)

    def count(self, name: str, reason: str, rows: int) -> None:
        if rows:
            self.dropped[name][reason] += int(rows)

    def absorb(self, other: "Ledger") -> None:
        """Add the counts and notes of a ledger that another thread kept."""
        self.notes += [note for note in other.notes if note not in self.notes]
        for name, reasons in other.dropped.items():
            self.dropped[name].update(reasons)

    def drop(self, name: str, frame: pl.DataFrame, where: pl.Expr | pl.Series, reason: str) -> pl.DataFrame:
        """The frame without the rows for which `where` is true, which are counted."""
        dropped = where if isinstance(where, pl.Series) else frame.with_columns(_=where)["_"]
        self.count(name, reason, rows := int(dropped.sum() or 0))
        return frame.filter(~dropped.fill_null(False)) if rows else frame

    def tell_dropped(self) -> None:
        for line in self.summary():
            log.info(line)

    def summary(self) -> list[str]:
        return [
            f"{name}: left out " + "; ".join(f"{rows:,} ({reason})" for reason, rows in reasons.items())
            for name, reasons in self.dropped.items()
        ]


def progress(
    items: Iterable[T], what: str, total: int | None = None, *, size: Callable[[T], int] = lambda _: 1
) -> Iterator[T]:
    """Pass the items through. Once the work has lasted a few seconds, log how far it is: the sum of their `size`."""
    pause = _FIRST_PAUSE if sys.stderr.isatty() else _PAUSE_IN_LOGS
    started = time.monotonic()
    due, done = started + _FIRST_PAUSE, 0
    for item in items:
        done += size(item)
        yield item
        now = time.monotonic()
        if now > due and done != total:
            due = now + pause
            left = f" of {total:,}, about {(now - started) * (total - done) / done:.0f} s left" if total else ""
            log.info(f"{what}: {done:,}{left}")
