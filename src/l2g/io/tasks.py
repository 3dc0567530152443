"""Running independent tasks here, or on a Dask cluster."""

import pickle
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.version import __version__

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Done = TypeVar("Done")
_IMPORTING = threading.Lock()

# Polars imports NumPy by a proxy at its first array, and fails if two threads give it their first at once.
pl.lit(np.zeros(1))


def load_scipy(part: str) -> ModuleType:
    """One at a time, since its parts import each other, and two threads could each get the other's half done."""
    with _IMPORTING:
        return import_module(f"scipy.{part}")


def cores() -> int:
    """As many threads as Polars was given, which heeds POLARS_MAX_THREADS and a job's share of the machine."""
    return pl.thread_pool_size()


def run_tasks(
    function: Callable[[Shared, Task], Done],
    tasks: Iterable[Task],
    *,
    shared: Shared,
    scheduler: str | None = None,
    threads: int = 1,
) -> Iterator[Done]:
    """`function(shared, task)` for each task, in order. Only a few tasks are in hand at once."""
    if scheduler:
        yield from _on_cluster(function, tasks, shared, scheduler)
    elif threads == 1:
        yield from (function(shared, task) for task in tasks)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from _in_order((pool.submit(function, shared, task) for task in tasks), lambda: threads)


def _in_order(futures: Iterable[Any], ahead: Callable[[], int]) -> Iterator[Any]:
    waiting: deque[Any] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > ahead():
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _on_cluster(function: Callable[..., Done], tasks: Iterable[Any], shared: Any, scheduler: str) -> Iterator[Done]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask. Install this package with its extra `cluster`.") from None
    try:
        client = Client(scheduler, timeout="20s", set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler} ({error}). Check the address.") from error
    with client:
        # As a task and not as scattered data, the scheduler can make it again when a worker dies.
        # It travels as bytes because Dask would otherwise search every table in it for futures.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # it is sent once, and on purpose
            common = client.submit(_unpack, pickle.dumps(shared), __version__, pure=False)
        futures = (client.submit(_call, function, common, pickle.dumps(task), pure=False) for task in tasks)
        try:
            yield from _in_order(futures, lambda: max(8, 2 * sum(client.nthreads().values())))
        except KilledWorker as error:
            raise InputError(f"Workers died repeatedly on one task ({error}). Give them more memory.") from error


def _unpack(packed: bytes, version: str) -> Any:
    if version != __version__:
        raise InputError(f"A worker has l2g {__version__}, but this is {version}. Install the same one on all.")
    return pickle.loads(packed)


def _call(function: Callable[[Any, Any], Done], shared: Any, packed: bytes) -> Done:
    return function(shared, pickle.loads(packed))
