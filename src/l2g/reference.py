"""The public functions for references: evidence that is prepared once, for every later run."""

from l2g.evidence.reference.builder import build
from l2g.evidence.reference.download import fetch

__all__ = ["build", "fetch"]
