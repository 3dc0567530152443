import subprocess
import sys

FIRST_ARRAYS_AT_ONCE = """
import sys, threading
import polars as pl
import numpy as np
from l2g.io.tasks import run_tasks

sys.setswitchinterval(1e-6)
together = threading.Barrier(8)

def work(_, number):
    together.wait()
    return pl.select(pl.lit(np.array([number]))).item()

assert "ndarray" in vars(sys.modules["polars.functions.lit"].np)
print(list(run_tasks(work, range(8), shared=None, threads=8)))
"""


def test_threads_can_give_polars_its_first_arrays_at_once():
    done = subprocess.run([sys.executable, "-c", FIRST_ARRAYS_AT_ONCE], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == str(list(range(8)))
