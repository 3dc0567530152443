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
