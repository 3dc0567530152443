import numpy as np
import polars as pl
import pytest

from l2g.evidence import qtl_tracing


def slow(own, theirs):
    """The member and the direction, from every pair of rows at one variant."""
    rows = [
        (member["pip"] * other["pip"], member["member_row"], np.sign(member["beta"] or 0) * other["sign"] * turn)
        for member in own
        for other in theirs
        for turn in [-1 if other["swapped"] else 1]
        if member["variant_row"] == other["variant_row"]
    ]
    if not rows:
        return None
    total, net = sum(weight for weight, *_ in rows), sum(weight * vote for weight, _, vote in rows)
    voting = sum(weight for weight, _, vote in rows if vote)
    clear = voting > 0 and voting >= total / 1000 and abs(net) >= 0.8 * voting
    return max(rows)[1], np.sign(net) if clear else None


@pytest.mark.parametrize("at_once", [5, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_tracing_equals_a_plain_loop_though_variants_repeat(monkeypatch, seed, at_once):
    monkeypatch.setattr(qtl_tracing, "_AT_ONCE", at_once)
    random, size = np.random.default_rng(seed), 60

    def side(group, numbers):
        columns = {group: random.choice(numbers, size), "variant_row": random.integers(25, size=size)}
        return pl.DataFrame(columns).cast(pl.UInt32).with_columns(pip=random.choice([1 / 64, 1 / 8, 3 / 16], size))

    members = side("set", [0, 1, 3, 4, 5, 8]).with_columns(beta=random.choice([-1, 2, 2, np.nan], size))
    members = members.fill_nan(None).sort("set").with_row_index("member_row")
    shared = side("right", range(8)).sort("right", "variant_row")
    shared = shared.with_columns(sign=random.integers(-1, 2, size), swapped=random.random(size) < 0.3, alt=pl.lit("A"))
    every = {
        (number, signal): slow(members.filter(set=number).to_dicts(), shared.filter(right=signal).to_dicts())
        for number in range(9)
        for signal in range(8)
    }
    expected = {pair: found for pair, found in every.items() if found}
    assert {direction for _, direction in expected.values()} == {-1, 1, None}
    assert qtl_tracing.trace(members, shared, *np.array(list(expected)).T).rows() == list(expected.values())
