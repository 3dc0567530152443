"""Writing results so that they appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.io.spill import Spill

FORMULA = r"^[\s\x00-\x1f]*[=+\-@]"
"""Text that a spreadsheet would run."""
_WORK = ".unfinished-"
_ROWS_AT_ONCE = 200_000


def write_table(table: pl.DataFrame | Spill, path: Path) -> None:
    """Write Parquet, or else text: tab-separated unless it is named .csv, and compressed if its name says so."""
    suffixes = [suffix.lower() for suffix in path.suffixes]
    if suffixes[-1:] in ([".parquet"], [".pq"]):
        try:
            table.lazy().sink_parquet(path)
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
            raise OSError(f"{path.name} could not be written: {error}") from error
        return
    from xopen import xopen

    with xopen(path, "wb", threads=0) as stream:
        for number, part in enumerate(table.parts() if isinstance(table, Spill) else [table]):
            as_text = part.with_columns(_inert(name) for name, dtype in part.schema.items() if dtype == pl.String)
            # Given the stream itself, Polars would write to the file beneath it, past the compressor.
            for start in range(0, max(part.height, 1), _ROWS_AT_ONCE):
                rows, separator = as_text.slice(start, _ROWS_AT_ONCE), "," if ".csv" in suffixes else "\t"
                stream.write(rows.write_csv(separator=separator, include_header=not (number or start)).encode())


def _inert(column: str) -> pl.Expr:
    """With an apostrophe before text that a spreadsheet would run."""
    text = pl.col(column)
    return pl.when(text.str.contains(FORMULA)).then("'" + text).when(text != "").then(text).alias(column)


def check_file(path: str | os.PathLike[str], *, force: bool) -> Path:
    """Refuse an output file that would replace something, before any work is done."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'result.tsv'}.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Add --force to replace it, or name another file.")
    return path


def save_table(table: pl.DataFrame | Spill, path: str | os.PathLike[str], *, force: bool = False) -> None:
    """Write one output file atomically."""
    path = check_file(path, force=force).resolve()
    with _work_folder(path) as work:
        write_table(table, work / path.name)
        _flush(work)
        (work / path.name).replace(path)


def check_folder(path: str | os.PathLike[str], *, force: bool) -> Path:
    """Refuse an output folder that would replace something, before any work is done."""
    path = Path(path)
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Name a folder for the output.")
    if Path.cwd().is_relative_to(path.resolve()) or path.is_mount():
        raise InputError(
            f"{path} cannot be swapped for a finished output folder, since it is a mount point or holds "
            f"the current folder. Name a folder inside it, such as {path / 'out'}."
        )
    if path.exists() and any(path.iterdir()) and not force:
        raise InputError(f"{path} is not empty. Add --force to replace its results, or name another folder.")
    return path


@contextmanager
def new_folder(path: str | os.PathLike[str], *, force: bool, ours: tuple[str, ...] = ()) -> Iterator[Path]:
    """A work folder that takes the place of `path` when the block ends without an error.

    What the old folder holds is carried over, unless the new one has that name or it matches a pattern
    in `ours`, the files that an earlier run may have written.
    """
    path = check_folder(path, force=force).resolve()
    with _work_folder(path) as work:
        yield work
        _flush(work)
        if not path.exists():
            work.rename(path)
            return
        shutil.copymode(path, work)
        for entry in check_folder(path, force=force).iterdir():
            if not (work / entry.name).exists() and not any(entry.match(pattern) for pattern in ours):
                _carry(entry, work / entry.name)
        _swap(work, path)


@contextmanager
def _work_folder(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    work = target.with_name(f".{target.name[:100]}{_WORK}{uuid.uuid4().hex[:8]}")
    work.mkdir()
    try:
        yield work
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _flush(folder: Path) -> None:
    # Some file systems report a full disk only now.
    for file in folder.rglob("*"):
        if file.is_file():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())


def _carry(source: Path, target: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        target.mkdir()
        for entry in source.iterdir():
            _carry(entry, target / entry.name)
        shutil.copystat(source, target)
        return
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(source, target, follow_symlinks=False)


def _swap(new: Path, old: Path) -> None:
    """Put one folder in another's place. A kill between the two renames leaves both whole, the old one aside."""
    aside = old.with_name(f"{old.name}.previous-{uuid.uuid4().hex[:8]}")
    old.rename(aside)
    try:
        new.rename(old)
    except BaseException:
        aside.rename(old)
        raise
    aside.rename(new)
