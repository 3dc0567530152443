"""The smooth part of a model: a broken line for each of some inputs, added to the sum of the trees' leaves.

Trees move in steps, and in a gene desert one step can swap two genes. So distance counts through curves.
"""

from collections.abc import Mapping, Sequence
from typing import TypedDict

import numpy as np

from l2g.model.trees import Predictor


class Curve(TypedDict):
    knots: list[float]
    values: list[float]
    """At the knots. Beyond them the line is level."""
    missing: float
    """For a gene whose value is unknown."""


def with_curves(trees: Predictor, curves: Mapping[str, Curve], names: Sequence[str]) -> Predictor:
    def predict(inputs: np.ndarray) -> np.ndarray:
        margin = trees(inputs)
        for name, curve in curves.items():
            margin += height(curve, inputs[names.index(name)])
        return margin

    return predict


def height(curve: Curve, values: np.ndarray) -> np.ndarray:
    unknown = np.isnan(values)
    if unknown.all():
        return np.full(len(values), curve["missing"])
    return np.where(unknown, curve["missing"], np.interp(values, curve["knots"], curve["values"]))
