"""Text files as blocks of whole lines, and delimited lines as columns of strings."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
from xopen import xopen

from l2g.errors import InputError
from l2g.io.ledger import Ledger

BLOCK = 16 << 20
MAX_LINE = 16 << 20
MAX_EXPANSION = 200
"""Real tables shrink by less than 50 times. Files that unpack to under FREE_BYTES are not held to it."""
FREE_BYTES = 64 << 20
MAX_BYTES = 200 << 30
MAX_SHORT_LINES = 2_000_000
"""In one block. A spreadsheet has room for half as many empty rows."""
SEPARATORS = ("\t", ",", ";", " ", "|")
_PROBE = 4096
_COMMENT = re.compile(r"#(?!N/?A\b)")

csv.field_size_limit(MAX_LINE)


def blocks(path: Path, size: int = BLOCK) -> Iterator[bytes]:
    """The decompressed file in pieces that end at line ends. The next is read while one is in use."""
    total, rest, only_returns = 0, b"", False
    with path.open("rb") as packed, xopen(packed, "rb", threads=0) as stream, ThreadPoolExecutor(1) as reader:
        coming = reader.submit(stream.read, size)
        while True:
            try:
                chunk = coming.result()
            except Exception as error:  # each decompressor has its own error type
                raise InputError(
                    f"{path}: the file is damaged or cut short ({error}). Download or write it again."
                ) from error
            if not chunk:
                break
            only_returns = only_returns if total else b"\r" in chunk[:-1] and b"\n" not in chunk
            total += len(chunk)
            if total > min(MAX_BYTES, max(FREE_BYTES, MAX_EXPANSION * packed.tell())):
                raise InputError(
                    f"{path}: it unpacks to more than the limit ({MAX_EXPANSION} times its size, and "
                    f"{MAX_BYTES >> 30} GB at most). Check that it is the right file."
                )
            coming = reader.submit(stream.read, size)
            if only_returns:
                chunk = chunk.replace(b"\r", b"\n")
            end = chunk.rfind(b"\n") + 1
            if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > MAX_LINE:
                raise InputError(
                    f"{path}: a line is longer than the limit of {MAX_LINE >> 20} MB. "
                    "Check that this is a text table with one row a line."
                )
            if end:
                yield b"".join((rest, memoryview(chunk)[:end]))
                rest = b""
            rest += chunk[end:]
    if rest:
        yield rest


def decode(name: object, block: bytes, first_line: int = 1) -> str:
    try:
        return block.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + block.count(b"\n", 0, error.start)
        raise InputError(
            f"{name}, line {line}: the bytes {block[error.start : error.end]!r} are not UTF-8 text. "
            "Save the file as UTF-8."
        ) from error


def lines(path: Path, size: int = BLOCK) -> Iterator[tuple[int, str]]:
    """Each line with its number."""
    number = 1
    for block in blocks(path, size):
        for line in decode(path, block, number).removesuffix("\n").split("\n"):
            yield number, line.rstrip("\r")
            number += 1


def split_line(line: str, separator: str) -> list[str]:
    try:
        return next(_rows([line], separator), [])
    except csv.Error:
        return line.split(separator)


def split_block(
    name: str,
    block: bytes,
    first_line: int,
    separator: str,
    width: int,
    wanted: Sequence[int],
    ledger: Ledger,
) -> tuple[pl.DataFrame, int]:
    """The wanted fields (named by their index) with a `line` column, and the number of lines in the block."""
    mark = separator.encode()
    if separator == " " and b'"' not in block and (b"  " in block[:_PROBE] or b" \n" in block[:_PROBE]):
        block = _without_padding(block)
    skeleton = block.translate(None, bytes(set(range(256)) - {mark[0], ord("\n")}))
    count = skeleton.count(b"\n")
    if count > MAX_SHORT_LINES:
        raise InputError(
            f"{name}, from line {first_line}: more than the limit of {MAX_SHORT_LINES:,} empty or nearly empty "
            "lines together. Check that it is the right file."
        )
    if skeleton == (mark * (width - 1) + b"\n") * count and block.endswith(b"\n"):
        try:
            frame = pl.read_csv(
                block,
                has_header=False,
                separator=separator,
                schema=dict.fromkeys(map(str, range(width)), pl.String),
                columns=list(wanted),
                quote_char='"' if _quoted(block, mark) else None,
            )
            if frame.height == count:
                return frame.with_columns(line=pl.int_range(first_line, first_line + count)), count
        except pl.exceptions.PolarsError:
            pass  # the careful pass says where
    return _split_uneven(name, block, first_line, separator, width, wanted, ledger), count


def _quoted(block: bytes, separator: bytes) -> bool:
    """Whether any field begins with a quotation mark. Those within a field, as in a GTF, are just text."""
    return b'"' in block and (block.startswith(b'"') or separator + b'"' in block or b'\n"' in block)


def _without_padding(block: bytes) -> bytes:
    """Columns aligned with spaces, as PLINK 1 writes them, at one space each."""
    while len(shorter := block.replace(b"    ", b" ").replace(b"  ", b" ")) < len(block):
        block = shorter
    return block.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ")


def _rows(text: Sequence[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        text = [line.replace("\t", " ").strip() for line in text]
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)


def _split_uneven(
    name: str, block: bytes, first_line: int, separator: str, width: int, wanted: Sequence[int], ledger: Ledger
) -> pl.DataFrame:
    """For blocks with blank lines, comments, padding, quoted separators or rows of the wrong width."""
    text = io.StringIO(decode(name, block, first_line), newline="\n").readlines()
    try:
        rows = list(_numbered(text, first_line, separator))
    except _QuoteError as error:
        if separator != "\t":
            raise InputError(
                f"{name}, line {error.args[0]}: a quotation mark is not closed, or a line break is out of "
                "place. Correct it, or save the table with tabs."
            ) from None
        # Most tools write tab-separated text with no quoting, so a quotation mark may be just a character.
        rows = [(first_line + i, line.rstrip("\r\n").split("\t")) for i, line in enumerate(text)]
    kept = []
    for line, row in rows:
        if not any(field.strip() for field in row):
            ledger.count(name, "empty row", 1)
        elif len(row) != width and _COMMENT.match(row[0]):
            ledger.count(name, "comment", 1)
        else:
            # Spreadsheets leave off empty cells at the end of a row; a cut-off file looks the same.
            cut = separator == " " or (line == rows[-1][0] and not block.endswith(b"\n"))
            if any(field.strip() for field in row[width:]) or (len(row) < width and cut):
                raise InputError(
                    f"{name}, line {line}: {len(row)} fields where the header has {width}: "
                    f"{separator.join(row)[:80]!r}. Check for a cut-off file, a missing value or a "
                    f"{separator!r} inside a value."
                )
            kept.append([*(row[i] or None if i < len(row) else None for i in wanted), line])
    schema = {**dict.fromkeys(map(str, wanted), pl.String), "line": pl.Int64}
    return pl.DataFrame(kept, schema=schema, orient="row")


class _QuoteError(Exception):
    pass


def _numbered(text: list[str], first_line: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = _rows(text, separator)
    done = 0
    try:
        for row in reader:
            start, done = done, reader.line_num  # type: ignore[attr-defined]
            # A cell may hold a line break, but one that swallows whole rows began at a stray mark.
            if done - start > 1 and any("\n" in field and field.count(separator) >= len(row) - 1 for field in row):
                raise _QuoteError(first_line + start)
            yield first_line + start, row
    except csv.Error:
        raise _QuoteError(first_line + done) from None
