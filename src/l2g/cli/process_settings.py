"""Settings of the whole process, which the Python API leaves to its caller. They come before the heavy imports."""

import ctypes
import gc
import math
import os
import sys

_CORES_TO_AN_ARENA = 4
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
"""As glibc's malloc.h numbers them."""


def tune_process() -> None:
    # Imports make many objects and no garbage, and collecting among them costs a tenth of a small run.
    gc.set_threshold(200_000)
    # The work is shared out by blocks and shards. Threads of BLAS would only spin beside ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A thread that comes back from Polars waits this long for another to give up the interpreter.
    sys.setswitchinterval(0.0005)
    _reuse_memory()


def _reuse_memory() -> None:
    """Let the threads share freed memory, and keep it a while. Faulting it in again would be a tenth of a run."""
    arenas = math.ceil((os.cpu_count() or 1) / _CORES_TO_AN_ARENA)
    of_polars = f"narenas:{arenas},dirty_decay_ms:2000,muzzy_decay_ms:0,oversize_threshold:0"
    os.environ.setdefault("_RJEM_MALLOC_CONF", of_polars)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # NumPy and Arrow then take their memory from the C library. Not every Linux has one that can be told this.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_ARENA_MAX, arenas)
