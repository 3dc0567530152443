"""The direction of effect is right or empty."""

import numpy as np
import polars as pl
import pytest
from coloc_samples import COUNTS, GWAS, QTL, SORT1, coloc, for_scoring, opened, qtl_of
from gwas_samples import START, simulated, statistics, write_panel
from hypothesis import given, settings
from hypothesis import strategies as st

import l2g

PAIRS = [("A", "G"), ("C", "A"), ("T", "G"), ("A", "T"), ("C", "G"), ("T", "TG"), ("TG", "T")]
DOUBTFUL = 3
"""From this one on, a file may mean the other allele."""


def spelled(frame, kinds, swapped, misread):
    """With each variant's alleles of its kind; some exchanged with their sign, and some doubtful ones without it."""
    ref, alt = np.array(PAIRS)[kinds].T
    turn = swapped ^ (misread & (kinds >= DOUBTFUL))
    return frame.with_columns(
        ref=np.where(turn, alt, ref), alt=np.where(turn, ref, alt), beta=pl.col("beta") * np.where(swapped, -1, 1)
    )


def as_sets(frame):
    sets = l2g.finemap(frame, build="GRCh38")
    return sets.drop("trait").with_columns(gene_id=pl.lit(SORT1)) if "gene_id" in frame.columns else sets


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_no_direction_is_wrong_and_none_depends_on_the_order_of_alleles(seed):
    random = np.random.default_rng(seed)
    cause, signs, kinds = random.integers(120), random.choice([-1, 1], 2), random.integers(len(PAIRS), size=120)
    gwas, qtl = (
        statistics(simulated(COUNTS, {cause: 10 * signs[0]}, seed)),
        qtl_of(SORT1, {cause: 9 * signs[1]}, seed + 1),
    )
    misread, found = random.random(120) < 0.5, []
    for swaps in random.random((2, 2, 120)) < 0.5:
        ours, theirs = spelled(gwas, kinds, swaps[0], False), spelled(qtl, kinds, swaps[1], misread)
        forms = (ours, theirs), (as_sets(ours), theirs), (ours, as_sets(theirs)), (ours, theirs.drop("gene_id"))
        found.append([coloc(*form)["direction"].item() for form in forms])
    truth = "same" if signs[0] == signs[1] else "opposite"
    assert found[0] == found[1] and set(found[0]) <= {truth, None}
    assert kinds[cause] >= DOUBTFUL or set(found[0]) == {truth}


@pytest.mark.parametrize(("alleles", "expected"), [("AG", "opposite"), ("AT", None), ("GC", None), (["T", "TG"], None)])
def test_a_lone_variant_gives_a_direction_only_if_its_alleles_are_sure(alleles, expected):
    lead = pl.DataFrame({"chrom": 1, "pos": START, "ref": alleles[0], "alt": alleles[1], "beta": 0.2, "p": 1e-12})
    assert coloc(lead, lead.with_columns(beta=-0.5, gene=pl.lit("SORT1")))["direction"].item() == expected


def test_proxies_speak_for_a_palindromic_cause():
    def palindromic(frame):
        return frame.with_columns(alt=pl.when(pl.col("pos") == START + 500 * 20).then(pl.lit("T")).otherwise("alt"))

    gwas, qtl = palindromic(statistics(simulated(COUNTS, {20: 30}))), palindromic(qtl_of(SORT1, {20: -25}, 1))
    other_strand = qtl.with_columns(beta=pl.when(alt="T").then(-pl.col("beta")).otherwise("beta"))
    assert [coloc(gwas, one)["direction"].item() for one in (qtl, other_strand)] == ["opposite", "opposite"]


def test_signals_with_different_causes_have_no_direction():
    row = coloc(statistics(simulated(COUNTS, {16: 60})), qtl_of(SORT1, {20: 60}, 1)).row(0, named=True)
    assert row["h3"] > 0.95 and row["direction"] is None


@pytest.mark.parametrize(("own_z", "expected"), [(15, "same"), (-12, None)])
def test_a_lead_gives_no_direction_if_it_owes_its_sign_to_a_stronger_one(tmp_path, own_z, expected):
    counts = COUNTS[[20, 70]]
    counts[1, :360] = counts[0, :360]  # r = 0.6
    leads = statistics(simulated(counts, {0: 35, 1: own_z}), START + np.array([0, 50_000]))
    panel = write_panel(tmp_path / "panel", counts, leads["pos"].to_numpy())
    assert (leads["beta"] > 0).all()
    found = coloc(leads, leads[1].with_columns(gene_id=pl.lit(SORT1)), ld=panel, kind="leads")
    assert found.filter(lead_pos=START + 50_000)["direction"].item() == expected


def test_scoring_gets_h4_and_direction():
    expected = l2g.coloc(GWAS, QTL, build="GRCh38").row(0, named=True)
    whole, from_sets = (for_scoring(gwas, opened(QTL))["SORT1"] for gwas in (GWAS, as_sets(GWAS)))
    assert (whole["h4"], whole["direction"]) == (pytest.approx(expected["h4"]), -1)
    assert (from_sets["h4"], from_sets["direction"]) == (pytest.approx(expected["h4"], abs=0.01), -1)
