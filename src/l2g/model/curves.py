"""The smooth part of a model: a broken line for each of some inputs, added to the sum of the trees' leaves.

Trees move in steps, and in a gene desert one step can swap two genes. So distance counts through curves.
"""

from collections.abc import Mapping, Sequence
from typing import TypedDict

import numpy as np


class Curve(TypedDict):
    knots: list[float]
    values: list[float]
    """At the knots. Beyond them the line is level."""
    missing: float
    """For a gene whose value is unknown."""


def summed_curves(curves: Mapping[str, Curve], names: Sequence[str], inputs: np.ndarray) -> np.ndarray:
    """`inputs` has a row for each of `names`, and a column for each gene."""
    total = np.zeros(inputs.shape[1])
    for name, curve in curves.items():
        total += _height(curve, inputs[names.index(name)])
    return total


def _height(curve: Curve, values: np.ndarray) -> np.ndarray | float:
    unknown, knots, heights = np.isnan(values), curve["knots"], curve["values"]
    if unknown.all():
        return curve["missing"]
    # With so few knots, a sum of ramps is several times quicker than np.interp.
    height = np.full(len(values), heights[0], np.float32)
    for low, high, rise in zip(knots, knots[1:], np.diff(heights).tolist(), strict=False):
        if rise:
            ramp = values.clip(low, high)
            ramp -= low
            ramp *= rise / (high - low)
            height += ramp
    if unknown.any():
        height[unknown] = curve["missing"]
    return height
