"""The model folder: `model.json`, and an XGBoost JSON file for each model and fold that has trees.

`model.json` holds:

- `objective`: "locus" (the genes of a locus compete) or "logistic" (each is judged alone);
- `models`: the inputs, in order, of "full" and of each category's partial model;
- `gene_scores`: the inputs that come from `--gene-scores`;
- `folds`: the fold that scores each chromosome, and was trained without it;
- `typical`: for each fold, the inputs of a typical candidate, from which contributions are measured;
- `files`: the SHA-256 of each `MODEL.FOLD.json`;
- `settings`, `sources` and `version`, for the record;

and since format 2, with what stands for them in format 1, which must stay readable:

- `reach`: which genes are candidates (protein-coding ones within 500 kb);
- `assumptions`: see `competition.Assumptions` ("none of these" weighs one typical candidate);
- `curves`: by model and fold, each input's curve (none);
- `sharpness`: by fold and regime, from calibration (1);
- `zero_if_unknown`: inputs that are 0 for a gene that the network lacks (all of the gene prior);
- `checksum`: of the entries that a score depends on (none).
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from l2g.errors import InputError
from l2g.matrix.candidates import PAPER_REACH
from l2g.matrix.catalog import describe, score_name
from l2g.model.competition import Assumptions
from l2g.model.judging import REGIMES
from l2g.tables import CHROMOSOMES
from l2g.tables.categories import PARTIAL
from l2g.version import __version__

FORMAT = 2
_SCORING = ("objective", "models", "folds", "typical", "reach", "assumptions", "curves", "sharpness")
MANIFEST = "model.json"
FULL = "full"
_AGAIN = "Copy the folder again, or make a new one with `l2g train`."


def file_name(model: str, fold: int) -> str:
    return f"{model}.{fold}.json"


def write_folder(folder: Path, manifest: Mapping[str, Any], trees: Mapping[str, bytes]) -> None:
    for name, content in trees.items():
        (folder / name).write_bytes(content)
    files = {name: hashlib.sha256(content).hexdigest() for name, content in trees.items()}
    whole = {"format": FORMAT, "version": __version__, **manifest, "files": files, "checksum": _checksum(manifest)}
    (folder / MANIFEST).write_text(json.dumps(whole, indent=1) + "\n", encoding="utf-8")


def read_folder(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The manifest and the trees by file name, checked against each other and against this release."""
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not a model folder: it has no {MANIFEST}. Name a folder made by `l2g train`.")
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] not in range(1, FORMAT + 1):
            raise InputError(
                f"{path}: the model has format {manifest['format']!r}, and this release reads up to format {FORMAT}. "
                "Upgrade l2g, or train the model again."
            )
        if manifest["format"] == 1:
            manifest = _from_format_1(manifest)
        _check(path, manifest)
        names = [file_name(model, fold) for model in manifest["models"] for fold in range(len(manifest["typical"]))]
        names = [name for name in names if manifest["format"] == 1 or name in manifest["files"]]
        return manifest, {name: _read_trees(folder / name, manifest, name.partition(".")[0]) for name in names}
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({type(error).__name__}: {error}). {_AGAIN}") from error


def _from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Its gene scores are renamed if a feature has since taken their name."""
    renamed = {name: score_name(name) for name in manifest["gene_scores"]}
    models = {model: [renamed.get(name, name) for name in own] for model, own in manifest["models"].items()}
    return manifest | {
        "models": models,
        "tree_inputs": manifest["models"],
        "gene_scores": list(renamed.values()),
        "typical": [{renamed.get(name, name): value for name, value in row.items()} for row in manifest["typical"]],
        "reach": asdict(PAPER_REACH),
        "assumptions": asdict(Assumptions(elsewhere=1.0)),
        "curves": {model: [{} for _ in manifest["typical"]] for model in models},
        "sharpness": [[1.0] * REGIMES for _ in manifest["typical"]],
        "zero_if_unknown": [name for name in models[FULL] if describe(name).category == "gene_prior"],
    }


def _checksum(manifest: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps([manifest[key] for key in _SCORING]).encode()).hexdigest()


def _check(path: Path, manifest: dict[str, Any]) -> None:
    inputs = manifest["models"][FULL]
    unknown = [name for name in inputs if describe(name).needs == "gene_scores" and name not in manifest["gene_scores"]]
    if unknown:
        raise InputError(
            f"{path}: the model reads {', '.join(unknown)}, which this release does not compute. "
            "Upgrade l2g, or train the model again."
        )
    sound = {
        "objective": manifest["objective"] in ("locus", "logistic"),
        "models": all(m in (FULL, *PARTIAL) and set(own) <= set(inputs) for m, own in manifest["models"].items()),
        "folds": all(manifest["folds"][chrom] in range(len(manifest["typical"])) for chrom in CHROMOSOMES),
        "typical": all(isinstance(row[name], int | float) for row in manifest["typical"] for name in inputs),
        "checksum": manifest["format"] == 1 or manifest["checksum"] == _checksum(manifest),
    }
    for key, fine in sound.items():
        if not fine:
            raise InputError(f"{path} is damaged: its entry {key!r} does not fit the rest. {_AGAIN}")


def _read_trees(path: Path, manifest: dict[str, Any], model: str) -> bytes:
    if not path.is_file():
        raise InputError(f"{path} is missing from the model. {_AGAIN}")
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != manifest["files"][path.name]:
        raise InputError(f"{path} is damaged or belongs to another model: its checksum differs. {_AGAIN}")
    key = b'"feature_names":'
    start = content.index(key) + len(key)
    if json.loads(content[start : content.index(b"]", start) + 1]) != tree_names(
        manifest.get("tree_inputs", manifest["models"])[model]
    ):
        raise InputError(f"{path} was trained on other features than {MANIFEST} lists. {_AGAIN}")
    return content


def tree_names(inputs: list[str]) -> list[str]:
    """Names as XGBoost allows them."""
    return [name.translate(str.maketrans("[]<", "()_")) for name in inputs]
