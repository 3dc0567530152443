"""Print constraints that hold each dependency at its lower bound in pyproject.toml, and all else at its usual pin."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# These follow a dependency's version, so pip must be free to choose them.
FOLLOWERS = {"dask", "polars-runtime-32"}

project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
required = [*project["dependencies"], *project["optional-dependencies"]["cluster"]]
bounds = dict(re.split("[>=;]+", each)[:2] for each in required)
for name, version in bounds.items():
    print(f"{name}=={version}")
for line in (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines():
    if line.partition("==")[0] not in {*bounds, *FOLLOWERS}:
        print(line)
