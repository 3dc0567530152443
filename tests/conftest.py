import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

SHARED = Path(os.environ.get("L2G_TEST_DATA", Path(__file__).resolve().parents[2] / "shared"))


def _folder(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"needs the public test data in ../shared/{name}, or under $L2G_TEST_DATA")
    return SHARED / name


@pytest.fixture(scope="session")
def data():
    """Real public data, which is not part of the repository."""
    return _folder("data")


@pytest.fixture(scope="session")
def peer():
    """A small synthetic release with gentropy's answers."""
    return _folder("peer")


@pytest.fixture(scope="session")
def cases():
    """Small files in many tools' layouts, which are not part of the repository."""
    return _folder("cases")


@pytest.fixture(autouse=True, scope="session")
def _no_fetched_reference(tmp_path_factory):
    os.environ["L2G_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def command():
    """Run the l2g command in a new process."""

    def run(*arguments, **options):
        words = [sys.executable, "-m", "l2g", *map(str, arguments)]
        return subprocess.run(words, capture_output=True, text=True, check=False, **options)

    return run


@pytest.fixture
def cluster(tmp_path):
    """A Dask scheduler and two workers on loopback."""
    from distributed import Client

    def start(module, *arguments):
        words = [sys.executable, "-m", f"distributed.cli.{module}", "--host", "127.0.0.1", "--no-dashboard"]
        words += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(tmp_path / "scheduler.json")]
        return subprocess.Popen(
            [*words, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=tmp_path
        )

    processes = [start("dask_scheduler", "--port", "0")]
    processes += [start("dask_worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
    try:
        with Client(scheduler_file=str(tmp_path / "scheduler.json"), timeout="60s", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()
