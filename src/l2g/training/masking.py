"""Copies of training loci with some kinds of evidence hidden, so that a model suits whatever a user has."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from l2g.matrix.catalog import NEEDS_HIDDEN, describe
from l2g.model.design import columns_for, with_derived
from l2g.tables.categories import CATEGORIES


def with_masked_copies(
    examples: pl.DataFrame, names: Sequence[str], copies: int, random: np.random.Generator
) -> pl.DataFrame:
    """set, label, weight and the inputs. A locus's copies share its weight, and each has a `set` of its own.

    Inputs are derived after hiding, so that nothing hidden shows through them. A copy that would hide nothing is
    left out.
    """
    columns = columns_for(names)
    plain = examples.select(pl.col("set").rle_id(), "label", "weight", *columns)
    locus = plain["set"].to_numpy()
    chances = {category.name: category.hidden for category in CATEGORIES if category.hidden} | NEEDS_HIDDEN
    parts = [plain.with_columns(copy=0)]
    for copy in range(1, copies + 1):
        drawn = {group: (random.random(locus[-1] + 1) < chance)[locus] for group, chance in chances.items()}
        groups = {name: {describe(name).category, describe(name).needs or ""} & drawn.keys() for name in columns}
        hidden = {name: np.any([drawn[group] for group in own], axis=0) for name, own in groups.items() if own}
        masked = plain.with_columns(pl.when(pl.Series(~where)).then(name).alias(name) for name, where in hidden.items())
        before, after = (
            part.select(pl.sum_horizontal(pl.col(columns).is_not_null()).sum().over("set")).to_series()
            for part in (plain, masked)
        )
        parts.append(masked.filter(after < before, after > 0).with_columns(copy=copy))
    rows = pl.concat(parts).with_columns(pl.col("weight") / pl.col("copy").n_unique().over("set"))
    return with_derived(rows.with_columns(set=pl.struct("copy", "set").rle_id()), names)
