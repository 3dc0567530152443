"""Calibration: how much to sharpen or soften a model, judged on chromosomes that it did not see."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from l2g.model.competition import Assumptions, compete
from l2g.model.design import design
from l2g.model.judging import REGIMES, Member

_TRIED = np.geomspace(0.5, 2, 57)
_PULL = 10.0
"""Toward 1, so that a regime with few loci stays as it was fitted."""


def sharpness(held_out: Iterable[tuple[Member, pl.DataFrame]]) -> list[float]:
    """By regime, the factor under which the labels are likeliest. Each part has set, label, weight and the inputs."""
    losses = np.tile(_PULL * np.log(_TRIED) ** 2, (REGIMES, 1))
    for member, rows in held_out:
        sets, labels, weights = (rows[name].to_numpy() for name in ("set", "label", "weight"))
        judged = member.judge(design(rows, member.names), sets)
        loci, regime = judged.loci, judged.loci.spread(judged.regime)
        for number, factor in enumerate(_TRIED):
            log_odds = compete(np.exp(factor * judged.excess + judged.as_fitted), loci, Assumptions().elsewhere)
            loss = weights * np.logaddexp(0, np.where(labels, -log_odds, log_odds))
            losses[:, number] += np.bincount(regime, loss, REGIMES)
    return _TRIED[losses.argmin(axis=1)].round(3).tolist()
