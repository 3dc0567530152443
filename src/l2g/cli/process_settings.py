"""Settings of the whole process, which the Python API leaves to its caller. They come before the heavy imports."""

import gc
import math
import os
import sys

_CORES_TO_AN_ARENA = 4
_GLIBC_SETTINGS = {"M_TRIM_THRESHOLD": (-1, 256 << 20), "M_MMAP_THRESHOLD": (-3, 32 << 20), "M_ARENA_MAX": (-8, 1)}
"""The number of each in malloc.h, and our value."""


def tune_process() -> None:
    # Imports make many objects and no garbage, and collecting among them costs a tenth of a small run.
    gc.set_threshold(200_000)
    # The work is shared out by blocks and shards. Threads of BLAS would only spin beside ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A thread that comes back from Polars waits this long for another to give up the interpreter.
    sys.setswitchinterval(0.0005)
    _reuse_memory()


def _reuse_memory() -> None:
    """Let the threads share freed memory, and keep it a while. Faulting it in again would be a fifth of a run."""
    arenas = math.ceil((os.cpu_count() or 1) / _CORES_TO_AN_ARENA)
    of_polars = f"narenas:{arenas},dirty_decay_ms:2000,muzzy_decay_ms:0,oversize_threshold:0"
    os.environ.setdefault("_RJEM_MALLOC_CONF", of_polars)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if "CS_GNU_LIBC_VERSION" in getattr(os, "confstr_names", ()):  # NumPy and Arrow then take theirs from glibc
        import ctypes

        for number, value in _GLIBC_SETTINGS.values():
            ctypes.CDLL(None).mallopt(number, value)
