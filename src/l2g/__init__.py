"""Rank the genes behind each GWAS signal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from l2g.errors import InputError
from l2g.version import __version__

if TYPE_CHECKING:
    from l2g import reference
    from l2g.api.exporting import export
    from l2g.api.plotting import plot
    from l2g.api.result import Result
    from l2g.api.scoring import features, score
    from l2g.api.signals import coloc, finemap
    from l2g.api.training import evaluate, train
    from l2g.api.trait_lookup import TraitLookup, traits

# Imported on first use, since start-up is most of a small run.
_HOMES = {
    "score": "l2g.api.scoring",
    "Result": "l2g.api.result",
    "features": "l2g.api.scoring",
    "finemap": "l2g.api.signals",
    "coloc": "l2g.api.signals",
    "train": "l2g.api.training",
    "evaluate": "l2g.api.training",
    "export": "l2g.api.exporting",
    "traits": "l2g.api.trait_lookup",
    "TraitLookup": "l2g.api.trait_lookup",
    "plot": "l2g.api.plotting",
}

__all__ = [
    "InputError",
    "Result",
    "TraitLookup",
    "__version__",
    "coloc",
    "evaluate",
    "export",
    "features",
    "finemap",
    "plot",
    "reference",
    "score",
    "train",
    "traits",
]


def __getattr__(name: str) -> Any:
    if name == "reference":
        return import_module("l2g.reference")
    if name not in _HOMES:
        raise AttributeError(f"module 'l2g' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
