"""Text files as blocks of whole lines."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from xopen import xopen

from l2g.errors import InputError

BLOCK = 12 << 20
MAX_LINE = 16 << 20
MAX_EXPANSION = 200
"""Real tables shrink by less than 50 times. Files that unpack to under FREE_BYTES are not held to it."""
FREE_BYTES = 64 << 20
MAX_BYTES = 200 << 30


def blocks(path: Path, size: int = BLOCK, *, start: int = 0, length: int = sys.maxsize) -> Iterator[bytes]:
    """The decompressed file in pieces that end at line ends: all of it, or `length` bytes of text from `start`."""
    rest, only_returns = b"", None
    for chunk in _chunks(path, size, start, length):
        if only_returns is None:
            only_returns = b"\n" not in chunk and b"\r" in chunk[:-1]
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


def _chunks(path: Path, size: int, start: int, length: int) -> Iterator[bytes]:
    """Decompressed bytes. The next are read while some are in use."""
    total = 0
    with path.open("rb") as packed:
        packed.seek(start)
        with xopen(packed, "rb", threads=0) as stream, ThreadPoolExecutor(1) as reader:
            coming = reader.submit(stream.read, min(size, length))
            while True:
                try:
                    chunk = coming.result()
                except Exception as error:  # each decompressor has its own error type
                    raise InputError(
                        f"{path}: the file is damaged or cut short ({error}). Download or write it again."
                    ) from error
                if not chunk:
                    return
                total += len(chunk)
                if total > min(MAX_BYTES, max(FREE_BYTES, MAX_EXPANSION * (packed.tell() - start))):
                    raise InputError(
                        f"{path}: it unpacks to more than the limit ({MAX_EXPANSION} times its size, and "
                        f"{MAX_BYTES >> 30} GB at most). Check that it is the right file."
                    )
                coming = reader.submit(stream.read, min(size, length - total))
                yield chunk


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
