"""Prediction from an XGBoost model in its JSON form.

Importing XGBoost takes longer than scoring a whole study, so trees of up to three levels, which is all
that the default settings grow, are evaluated here with NumPy. Deeper ones go to XGBoost.
"""

import json
from collections.abc import Callable
from itertools import chain

import numpy as np

from l2g.tables.grouping import Runs

DEPTH = 3
_NODES = 2**DEPTH - 1
_UNIT = 2.0**-22
"""Leaves are summed as whole multiples of this, so that a row's sum cannot depend on the other rows."""
_CELLS = 1 << 19
"""Trees times rows at a time: about what the processor's cache holds."""

Predictor = Callable[[np.ndarray], np.ndarray]
"""From inputs (one row an input, one column a gene) to each gene's summed leaves."""


def no_trees(inputs: np.ndarray) -> np.ndarray:
    return np.zeros(inputs.shape[1])


def predictor(model: bytes) -> Predictor:
    trees = json.loads(model)["learner"]["gradient_booster"]["model"]["trees"]
    sizes = np.array([len(tree["left_children"]) for tree in trees])
    roots = np.cumsum(sizes) - sizes

    def joined(key: str, dtype: type) -> np.ndarray:
        return np.fromiter(chain.from_iterable(tree[key] for tree in trees), dtype, sizes.sum())

    children = np.stack([joined("left_children", int), joined("right_children", int)], axis=1)
    leaf = children[:, 0] < 0
    # A leaf is its own child, which fills every tree out to the full depth.
    children = np.where(leaf[:, None], np.arange(len(leaf))[:, None], children + np.repeat(roots, sizes)[:, None])
    levels = [roots[:, None]]
    for _ in range(DEPTH):
        levels.append(children[levels[-1]].reshape(len(trees), -1))
    values = joined("split_conditions", np.float32)
    if not leaf[levels[-1]].all() or np.abs(values[levels[-1]]).max(axis=1).sum() / _UNIT >= 2**31:
        return _Deep(model)
    nodes = np.hstack(levels[:-1]).T
    # Each input is seen twice: with NaN as the lowest value, and with NaN as the highest.
    view = np.where(leaf, 0, 2 * joined("split_indices", int) + 1 - joined("default_left", int))
    return _Shallow(view[nodes], np.where(leaf, np.float32(0), values)[nodes], values[levels[-1]])


class _Shallow:
    """The seven comparisons of a tree make a number below 128, which is looked up in a table of leaves."""

    def __init__(self, view: np.ndarray, threshold: np.ndarray, leaves: np.ndarray) -> None:
        keys = view.astype(np.int64) << 32 | threshold.view(np.uint32)
        _, first, tests = np.unique(keys.ravel(), return_index=True, return_inverse=True)
        self.threshold = threshold.ravel()[first, None]
        # The distinct tests are in order of view, so those of one view are made together.
        views = Runs.of(view.ravel()[first])
        self.views = list(zip(view.ravel()[first[views.starts]], views.starts, views.starts + views.sizes, strict=True))
        self.tests = tests.reshape(view.shape)
        codes, node = np.arange(2**_NODES), np.zeros(2**_NODES, int)
        for _ in range(DEPTH):
            node = 2 * node + 1 + (codes >> (_NODES - 1 - node) & 1)
        self.table = np.rint(leaves.astype(float) / _UNIT).astype(np.int32)[:, node - _NODES].ravel()
        self.offsets = np.arange(len(leaves))[:, None] << _NODES

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        sums = np.empty(inputs.shape[1], np.int32)
        step = max(256, _CELLS // len(self.offsets))
        for start in range(0, len(sums), step):
            block = inputs[:, start : start + step]
            right = self._goes_right(block).view(np.uint8)
            code = right[self.tests[0]]
            for tests in self.tests[1:]:
                code += code
                code += right[tests]
            self.table.take(code + self.offsets, mode="wrap").sum(axis=0, out=sums[start : start + step])
        return sums * _UNIT

    def _goes_right(self, inputs: np.ndarray) -> np.ndarray:
        """By test and gene. Every comparison with NaN is false, so "not less" sends it right."""
        right = np.empty((len(self.threshold), inputs.shape[1]), bool)
        for view, start, stop in self.views:
            values, thresholds, answers = inputs[view // 2], self.threshold[start:stop], right[start:stop]
            if view % 2:
                np.logical_not(np.less(values, thresholds, out=answers), out=answers)
            else:
                np.greater_equal(values, thresholds, out=answers)
        return right


class _Deep:
    def __init__(self, model: bytes) -> None:
        import xgboost

        self.booster = xgboost.Booster(model_file=bytearray(model))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        if not inputs.shape[1]:
            return np.zeros(0)
        return self.booster.inplace_predict(np.ascontiguousarray(inputs.T), predict_type="margin").astype(float)
