"""What `run.json` says of a run."""

import hashlib
import os
import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from l2g.options.matrix_options import MatrixOptions
from l2g.pipeline.prepare import Prepared
from l2g.tables import QTL_KINDS
from l2g.version import __version__

_NO_EFFECT = ("out", "force", "report", "platform_table", "threads")
"""Options that cannot change a score."""


def describe_run(run: Prepared, options: MatrixOptions) -> dict[str, Any]:
    setting = run.setting
    sources = {
        kind: [source.name for source in setting.sources if kind in source.kinds]
        for kind in (*QTL_KINDS, "link", "vep", "polyphen")
    }
    for kind, name in run.regional.sources:
        sources[kind].append(name)
    return {
        "l2g": __version__,
        "libraries": {"python": platform.python_version(), "polars": pl.__version__, "numpy": np.__version__},
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "build": setting.genes.build,
        "genes": setting.genes.name,
        "model": setting.model.description if setting.model else None,
        "reference": run.reference.about if run.reference else None,
        "options": {
            name: _plain(value) for name, value in vars(options).items() if value is not None and name not in _NO_EFFECT
        },
        "inputs": [{"path": str(path), "sha256": _checksum(path)} for path in run.ledger.files],
        "evidence": sources,
        **run.used,
        "traits": run.traits,
        "studies": run.sets.loci["study"].n_unique(),
        "loci": run.sets.loci.height,
        "set_methods": dict(run.sets.loci.drop_nulls("chrom")["method"].value_counts().sort("method").rows()),
        "fine_mapped": run.points is not None,
        "dropped": {name: dict(reasons) for name, reasons in run.ledger.dropped.items()},
        "notes": run.ledger.notes,
    }


def files_read(run: Prepared) -> list[Path]:
    """No output may replace these."""
    return [*run.ledger.files, *(run.reference.files if run.reference else ())]


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, str | int | float | None) else "data frame"
