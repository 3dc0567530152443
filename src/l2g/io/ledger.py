"""What a run read, dropped and wants to tell the user."""

import logging
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import polars as pl

log = logging.getLogger("l2g")
T = TypeVar("T")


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
        """Add the counts of a ledger that another thread kept."""
        for name, reasons in other.dropped.items():
            self.dropped[name].update(reasons)

    def drop(self, name: str, frame: pl.DataFrame, where: pl.Expr | pl.Series, reason: str) -> pl.DataFrame:
        """The frame without the rows for which `where` is true, which are counted."""
        kept = frame.filter(~where.fill_null(False))
        self.count(name, reason, frame.height - kept.height)
        return kept

    def tell_dropped(self) -> None:
        for line in self.summary():
            log.info(line)

    def summary(self) -> list[str]:
        return [
            f"{name}: left out " + "; ".join(f"{rows:,} ({reason})" for reason, rows in reasons.items())
            for name, reasons in self.dropped.items()
        ]


def progress(items: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """Pass the items through. Once the work has lasted a few seconds, log how far it is."""
    pause = 2.0 if sys.stderr.isatty() else 10.0
    started = told = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - told > pause and done != total:
            told = now
            left = f" of {total:,}, about {(now - started) * (total - done) / done:.0f} s left" if total else ""
            log.info(f"{what}: {done:,}{left}")
