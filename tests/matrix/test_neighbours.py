import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import plain_gene, write_gtf
from slow_features import footprint

import l2g

GENES = [
    plain_gene(name, start, start + 30_000) for name, start in (("A", 5_000_000), ("B", 5_200_000), ("C", 5_450_000))
]


@pytest.fixture(scope="module")
def near(tmp_path_factory):
    gtf = write_gtf(tmp_path_factory.mktemp("genes") / "genes.gtf", GENES)

    def values(rows, **options):
        matrix = l2g.features(pl.DataFrame({"chrom": 1, **rows}), build="GRCh38", genes=gtf, **options)
        return {(pos, gene): value for pos, gene, value in matrix.select("lead_pos", "gene", "signals_near").rows()}

    return values


def share(pos, gene):
    def nearness(each):
        return ((footprint(pos, each) + 5000) * (abs(pos - each["start"]) + 5000)) ** -0.6 * (
            footprint(pos, each) <= 5e5
        )

    value = nearness(gene) / sum(map(nearness, GENES))
    return value if value >= 0.01 else 0


@given(st.sets(st.integers(4_900, 5_600), min_size=1, max_size=4))
def test_values_equal_a_slow_loop(near, kilobases):
    leads = [1000 * each + 7 for each in kilobases]
    for (lead, name), value in near({"pos": leads}, kind="leads").items():
        (gene,) = (each for each in GENES if each["id"] == name)
        lent = sum(share(other, gene) * min(max(abs(other - lead) - 20_000, 0) / 80_000, 1) for other in leads)
        assert value == pytest.approx(math.log1p(lent), abs=1e-4)


@pytest.mark.parametrize(
    "rows",
    [
        {"pos": [5_000_100, 5_015_000]},
        {"pos": [5_000_100, 5_150_000], "study": ["a", "b"]},
        {"pos": [5_000_100, 5_150_000], "flags": ["", "in_ld_with=first"]},
        {"pos": [5_000_100, 5_080_000, 5_080_000, 5_150_000], "locus": list("aabb"), "pip": [0.7, 0.3, 0.3, 0.7]},
    ],
    ids=["close", "two studies", "in LD", "sharing a variant"],
)
def test_loci_that_may_be_one_signal_do_not_vouch_for_each_other(near, rows):
    assert set(near(rows).values()) == {0}
    assert max(near({"pos": [5_000_100, 5_150_000]}).values()) > 0.5


def test_without_context_they_are_not_measured(near):
    assert set(near({"pos": [5_000_100, 5_150_000]}, context=False).values()) == {None}
