"""From whichever statistics a file has, to the z-score and variance that a Bayes factor needs."""

import numpy as np
import polars as pl

from l2g.io.intake import Table
from l2g.loci.finemapping.abf import Floats
from l2g.readers.pvalues import neglogp_from_z, z_from_neglogp

ASSUMED_SAMPLE = 100_000
"""For files with neither effects nor a sample size. At genome-wide significance it hardly moves a posterior."""
MAX_Z = 1e4
"""No study comes near it; beyond it a row is a failed fit."""
_TWO_DIGITS = 0.1
"""The most that rounding p to two digits moves z squared: 2 ln 1.05."""
_UNDERFLOW = 307.0, 324.0
"""-log10 of the smallest floats, at which tools stop."""
_P_CUT_OFF, _P_LOST, _P_CLASHES = 1, 2, 3
_DOUBTS = pl.Series([None, None, "p_underflow", "p_disagrees"], dtype=pl.String)
"""The flag for each of those. A p that was cut off is no matter while beta/se replaces it."""


def drop_empty_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """Formats with fixed columns fill with NA those that a study lacks. That is no fault of single rows."""
    empty = [name for name in ("beta", "se", "z") if name in rows.columns and rows[name].is_null().mean() > 0.9]  # type: ignore[operator]
    return rows.drop(empty)


def without_faults(table: Table, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that can be used, and the others with their `fault`, which are counted."""
    beta, se, z, neglogp = (
        pl.col(name) if name in rows.columns else pl.lit(None, pl.Float64) for name in ("beta", "se", "z", "neglogp")
    )
    size = pl.coalesce(beta / se, z).abs()
    checks = {
        "missing standard error": se.is_null() & ("se" in rows.columns),
        "standard error not positive and finite": ~se.is_between(1e-100, 1e100),
        "missing effect": beta.is_null() & ("beta" in rows.columns),
        "infinite effect": (beta.abs() > 1e100) | (size > MAX_Z) | (neglogp.is_finite() & (neglogp > MAX_Z**2)),
        "missing p-value": neglogp.is_null() & size.is_null(),
    }
    bad = rows.with_columns(_=pl.any_horizontal(*checks.values()).fill_null(False))["_"]
    if not bad.any():
        return rows, rows.clear().with_columns(fault=pl.lit(None, pl.String))
    reasons = (pl.when(check).then(pl.lit(reason)) for reason, check in checks.items())
    faulty = rows.filter(bad).with_columns(fault=pl.coalesce(reasons))
    for reason, count in faulty["fault"].value_counts().sort("fault").rows():
        table.ledger.count(table.name, reason, count)
    return rows.filter(~bad), faulty


def with_effects(rows: pl.DataFrame, *, prefer_p: bool) -> pl.DataFrame:
    """Usable rows with `z`, `neglogp`, `variance` and `doubt`, a flag for a z that rests on a judgement.

    `z` has the effect's sign, if there is one. `variance` is in the effect's units, or without effects in
    those of a standardised trait.
    """
    z, doubt = _wald(rows), np.zeros(rows.height, np.uint32)
    neglogp = _column(rows, "neglogp").copy()
    if "neglogp" in rows.columns:
        z, doubt = _reconcile(rows, z, prefer_p)
    unknown = ~np.isfinite(neglogp) | (doubt == _P_CUT_OFF)
    neglogp[unknown] = neglogp_from_z(z[unknown])
    return rows.with_columns(z=z, neglogp=neglogp, variance=_variance(rows, z), doubt=_DOUBTS.gather(doubt))


def z_and_variance(rows: pl.DataFrame) -> tuple[Floats, Floats]:
    """As `with_effects` gives them, but if every row has beta/se, that stands whatever p says."""
    z = _wald(rows)
    if "neglogp" in rows.columns and np.isnan(z).any():
        z, _ = _reconcile(rows, z, prefer_p=False)
    return z, _variance(rows, z)


def trait_sd(rows: pl.DataFrame) -> float | None:
    """A quantitative trait's standard deviation, from var(beta) = var(y) / (2 n f (1 - f)), if all are known."""
    estimates = _column(rows, "variance") * _information(_column(rows, "freq"), _column(rows, "n"))
    estimates = estimates[np.isfinite(estimates)]
    return float(np.sqrt(np.median(estimates))) if len(estimates) else None


def _wald(rows: pl.DataFrame) -> Floats:
    """beta/se, or else the file's own z. NaN where there is neither."""
    ratio = _column(rows, "beta") / _column(rows, "se")
    return np.where(np.isnan(ratio), _column(rows, "z"), ratio) if "z" in rows.columns else ratio


def _reconcile(rows: pl.DataFrame, signed: Floats, prefer_p: bool) -> tuple[Floats, np.ndarray]:
    """z from `_wald` and p together, and for each row its place in _DOUBTS."""
    wald, neglogp, se = np.abs(signed), _column(rows, "neglogp"), _column(rows, "se")
    finite = np.isfinite(neglogp)
    from_p = z_from_neglogp(np.where(finite, neglogp, np.nan))
    top = neglogp[finite].max(initial=0.0)
    # Tools and databases stop at some smallest p, which the strongest variants then share.
    at_top = neglogp == top
    capped = at_top.sum() > 1 and top >= 15 and bool((wald[at_top] > 1.05 * from_p[at_top]).any())
    underflow = (neglogp >= _UNDERFLOW[0]) & (neglogp <= _UNDERFLOW[1]) & (wald > 1.001 * from_p)
    cut = np.isinf(neglogp) | (at_top & capped) | underflow
    if prefer_p:
        size, clash = from_p, np.zeros(len(wald), bool)
    else:
        # Where beta and se have few decimals, p says where z lies within what they allow.
        slack = np.nan_to_num(_rounding(se) / se * (1 + wald))
        size = np.clip(from_p, wald - slack, wald + slack)
        # Saddlepoint and Firth corrections reach p but often not se, and se may be on another scale.
        clash = np.abs(size - from_p) > np.maximum(1, 0.25 * from_p)
        size = np.where(clash | np.isnan(size), from_p, size)
    # Where they agree to the two digits that p may have, beta/se is the more precise.
    agree = np.abs(wald**2 - from_p**2) < _TWO_DIGITS
    size = np.where(cut | agree | np.isnan(size), wald, size)
    lost = np.isnan(size)
    size[lost] = z_from_neglogp(max(top + 1, _UNDERFLOW[1]))
    negative = np.where(np.isnan(signed), _column(rows, "beta"), signed) < 0
    doubt = np.select([lost, cut, clash], [_P_LOST, _P_CUT_OFF, _P_CLASHES], 0).astype(np.uint32)
    return np.where(negative, -size, size), doubt


def _rounding(se: Floats) -> float:
    """Half the last decimal place of the standard errors, if that leaves them three digits or fewer."""
    sample = se[np.isfinite(se)][:2000]
    for decimals in range(1, 8) if len(sample) else ():
        scaled = sample * 10**decimals
        if np.abs(scaled - np.round(scaled)).max() < 1e-6:
            return 0.5 / 10**decimals if scaled.min() < 500 else 0.0
    return 0.0


def _variance(rows: pl.DataFrame, z: Floats) -> Floats:
    if "beta" not in rows.columns:
        freq, n = np.nan_to_num(_column(rows, "freq"), nan=0.25), _column(rows, "n")
        variance = 1 / _information(freq, np.nan_to_num(n, nan=ASSUMED_SAMPLE))
    elif "se" in rows.columns:
        variance = _column(rows, "se") ** 2
    else:
        # Near z = 0 the ratio is all rounding.
        variance = (_column(rows, "beta") / np.where(np.abs(z) > 0.1, z, np.nan)) ** 2
    known = np.isfinite(variance) & (variance > 1e-200)
    if known.all():
        return variance
    return np.where(known, variance, np.median(variance[known]) if known.any() else 1 / ASSUMED_SAMPLE)


def _information(freq: Floats, n: Floats) -> Floats:
    usable = (freq > 0) & (freq < 1) & (n > 0) & np.isfinite(n)
    freq, n = np.where(usable, freq, np.nan), np.where(usable, n, np.nan)
    return 2 * n * freq * (1 - freq)


def _column(rows: pl.DataFrame, name: str) -> Floats:
    if name not in rows.columns:
        return np.full(rows.height, np.nan)
    return rows[name].cast(pl.Float64).to_numpy()
