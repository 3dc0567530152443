"""Writing results so that they appear whole or not at all."""

import json
import os
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.io.long_table import LongTable

FORMULA = r"^[\s\x00-\x1f]*[=+\-@]"
"""Text that a spreadsheet would run."""
_WORK = ".unfinished-"
_ROWS_AT_ONCE = 200_000


def write_table(table: pl.DataFrame | LongTable, path: Path, *, missing: str = "") -> None:
    """Write Parquet, or else text: tab-separated unless it is named .csv, and compressed if its name says so."""
    suffixes = [suffix.lower() for suffix in path.suffixes]
    if suffixes[-1:] in ([".parquet"], [".pq"]):
        if not (isinstance(table, LongTable) and table.copy_parquet(path)):
            write_parquet(table.lazy(), path)
        return
    from xopen import xopen

    with xopen(path, "wb", threads=0) as stream:
        for number, part in enumerate(table.parts() if isinstance(table, LongTable) else [table]):
            as_text = part.with_columns(_inert(name) for name, dtype in part.schema.items() if dtype == pl.String)
            # Given the stream itself, Polars would write to the file beneath it, past the compressor.
            for start in range(0, max(part.height, 1), _ROWS_AT_ONCE):
                rows, separator = as_text.slice(start, _ROWS_AT_ONCE), "," if ".csv" in suffixes else "\t"
                text = rows.write_csv(separator=separator, include_header=not (number or start), null_value=missing)
                stream.write(text.encode())


def write_parquet(table: pl.LazyFrame, path: Path) -> None:
    try:
        table.sink_parquet(path, compression_level=1)  # 30% less work than the default, for files 1% larger
    except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
        raise OSError(f"{path.name} could not be written: {error}") from error


def _inert(column: str) -> pl.Expr:
    """With an apostrophe before text that a spreadsheet would run."""
    text = pl.col(column)
    return pl.when(text.str.contains(FORMULA)).then("'" + text).when(text != "").then(text).alias(column)


def check_file(path: str | os.PathLike[str], *, force: bool, inputs: Iterable[object] = ()) -> Path:
    """Refuse an output file that would replace something, before any work is done."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'result.tsv'}.")
    _protect(path, _identities(inputs))
    if path.exists() and not force:
        raise InputError(f"{path} exists. Add --force to replace it, or name another file.")
    return path


@contextmanager
def new_file(path: str | os.PathLike[str], *, force: bool, inputs: Iterable[object] = ()) -> Iterator[Path]:
    """A work file that takes the place of `path` when the block ends without an error."""
    name = Path(path).name
    path = check_file(path, force=force, inputs=inputs).resolve()
    with _work_folder(path) as work:
        yield work / name
        _flush(work)
        (work / name).replace(path)


def save_table(
    table: pl.DataFrame | LongTable, path: str | os.PathLike[str], *, force: bool = False, inputs: Iterable[object] = ()
) -> None:
    with new_file(path, force=force, inputs=inputs) as work:
        write_table(table, work)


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


def recorded_files(record: Path) -> list[str]:
    """The files that an earlier run listed under "files" in its JSON record. Without such a list, none."""
    try:
        return [str(name) for name in json.loads(record.read_bytes())["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def check_ours(folder: Path, names: Iterable[str], ours: Collection[str]) -> None:
    """Refuse to replace a file that no earlier run recorded. This is for names that a user may well have chosen."""
    for name in names:
        if name not in ours and os.path.lexists(folder / name):
            raise InputError(
                f"{folder / name} is not from an earlier run, and the output would replace it. "
                "Move it, or name another folder."
            )


@contextmanager
def new_folder(
    path: str | os.PathLike[str], *, force: bool, ours: Collection[str] = (), inputs: Iterable[object] = ()
) -> Iterator[Path]:
    """A work folder that takes the place of `path` when the block ends without an error.

    Every file of the old folder is carried over, unless the new one has its name, or it is among `ours`: the
    relative paths that an earlier run recorded that it wrote. None of `inputs` is ever replaced or removed.
    """
    path = check_folder(path, force=force).resolve()
    with _work_folder(path) as work:
        yield work
        _flush(work)
        if not check_folder(path, force=force).exists():
            work.rename(path)
            return
        shutil.copymode(path, work)
        _carry(path, work, {path / name for name in ours}, _identities(inputs))
        _swap(work, path)


def _identities(inputs: Iterable[object]) -> set[tuple[int, int]]:
    """Device and inode of the paths among some inputs or values of options, whatever their spelling or links."""
    found = set()
    for each in inputs:
        if isinstance(each, list | tuple):
            found |= _identities(each)
        elif isinstance(each, str | os.PathLike) and os.path.isfile(each):
            found.add(_identity(Path(each)))
    return found


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _protect(path: Path, inputs: Collection[tuple[int, int]]) -> None:
    if path.exists() and _identity(path) in inputs:
        raise InputError(f"{path} is an input of this run, and the output would replace it. Name another output.")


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


def _carry(old: Path, new: Path, ours: Collection[Path], inputs: Collection[tuple[int, int]]) -> None:
    """Link into the folder `new` whatever of `old` must outlive it."""
    for entry in old.iterdir():
        target, is_folder = new / entry.name, entry.is_dir() and not entry.is_symlink()
        if target.exists() and target.is_dir() != is_folder:
            raise InputError(f"{entry} is in the way of the output of that name. Move it, or name another folder.")
        if is_folder:
            target.mkdir(exist_ok=True)
            _carry(entry, target, ours, inputs)
            shutil.copymode(entry, target)
            if any(entry.iterdir()) and not any(target.iterdir()):  # it held only an earlier run's files
                target.rmdir()
        elif target.exists():
            _protect(entry, inputs)
        elif entry not in ours or (entry.exists() and _identity(entry) in inputs):
            try:
                os.link(entry, target, follow_symlinks=False)
            except (OSError, NotImplementedError):
                shutil.copy2(entry, target, follow_symlinks=False)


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
