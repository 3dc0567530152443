"""No signal is lost, and each has its own sign."""

import numpy as np
import polars as pl
import pytest
from gwas_samples import START, genotypes, simulated, statistics, write_panel

import l2g


def finemap(gwas, **options):
    return l2g.finemap(gwas, build="GRCh38", **options)


def members(sets):
    return [set((own["pos"] - START) // 500) for own in sets.partition_by("locus")]


def test_a_secondary_signal_has_the_effect_of_a_joint_regression(tmp_path):
    random = np.random.default_rng(0)
    haplotypes = random.random((30, 40_000)) < 0.35
    haplotypes[20] = np.where(random.random(40_000) < 0.6, haplotypes[5], haplotypes[20])
    counts = haplotypes[:, ::2].astype(float) + haplotypes[:, 1::2]
    trait = 0.5 * counts[5] - 0.15 * counts[20] + random.normal(size=20_000)
    fits = [np.polyfit(own, trait, 1, cov=True) for own in counts]
    beta, se = np.array([(fit[0], np.sqrt(covariance[0, 0])) for fit, covariance in fits]).T
    gwas = statistics(beta / se).with_columns(beta=beta, se=se, n=20_000).drop("p")
    joint = np.linalg.lstsq(np.column_stack([counts[5], counts[20], np.ones(20_000)]), trait)[0]
    panel = write_panel(tmp_path / "panel", counts)
    assert beta[20] > 0.1 > -0.1 > joint[1]
    assert finemap(gwas, ld=panel)["beta"].to_list() == pytest.approx(joint[:2], rel=0.1)

    qtl = statistics(simulated(counts, {20: 12}), n=500).with_columns(gene=pl.lit("SORT1"))
    for source in (gwas, gwas.select("chrom", "pos", "ref", "alt", z=beta / se), finemap(gwas, ld=panel)):
        pairs = l2g.coloc(source, qtl, build="GRCh38", ld=panel)
        assert pairs.filter(pl.col("h4") > 0.9).select("lead_pos", "direction").rows() == [(START + 10_000, "opposite")]


@pytest.mark.parametrize("count", [11, 20])
def test_many_true_signals_are_all_kept(tmp_path, count):
    counts = genotypes(variants=15 * count, samples=5000)
    causes = {7 + 15 * number: (-1) ** number * (10 + number / 3) for number in range(count)}
    sets = finemap(statistics(simulated(counts, causes)), ld=write_panel(tmp_path / "panel", counts))
    assert set(sets["flags"]) == {"many_signals"}
    assert [len(own & causes.keys()) for own in members(sets)] == [1] * count


def test_proxies_that_the_panel_does_not_link_are_not_many_signals(tmp_path):
    unlinked = genotypes(variants=80, samples=5000, block=1)
    sets = finemap(statistics(np.linspace(4, 9, 80)), ld=write_panel(tmp_path / "panel", unlinked))
    assert sets.select("locus", "flags").unique()["flags"].to_list() == ["ld_mismatch"]


def factors(positions, *columns, **more):
    named = {f"lbf_variable{number + 1}": np.asarray(lbf, float) for number, lbf in enumerate(columns)}
    return pl.DataFrame({"chrom": 1, "pos": positions, "ref": "A", "alt": "G", **named, **more})


def bump(size, **heights):
    lbf = np.zeros(size)
    for place, height in heights.items():
        lbf[int(place.removeprefix("at"))] = height
    return lbf


@pytest.mark.parametrize("step", [10_000, 300_000], ids=["abutting", "apart"])
def test_regions_without_names_keep_their_signals(step):
    positions = START + np.concatenate([10_000 * np.arange(100), 990_000 + step + 10_000 * np.arange(100)])
    unnamed = factors(positions, bump(200, at50=60, at150=20), bump(200, at120=15))
    named = unnamed.with_columns(region=np.repeat(["left", "right"], 100))
    for table in (unnamed, unnamed.reverse(), named):
        assert sorted(finemap(table)["pos"]) == [*positions[[50, 120, 150]]]


def test_the_sample_with_two_regions_has_two_loci(cases):
    assert finemap(cases / "susie_two_regions.tsv")["locus"].n_unique() == 2


def test_purity_is_checked_with_a_panel_and_flagged_without(tmp_path):
    counts = genotypes(variants=60)
    counts[11] = counts[10]
    table = factors(
        START + 500 * np.arange(60), bump(60, at10=20, at11=20), bump(60, at25=18, at50=18), bump(60, at3=15)
    )
    flags = dict(finemap(table).select("locus", "flags").rows())
    assert flags == {"1:1": "purity_unchecked", "1:2": "purity_unchecked", "1:3": ""}
    checked = finemap(table, ld=write_panel(tmp_path / "panel", counts))
    assert dict(checked.select("locus", "flags").rows()) == {"1:1": "", "1:3": ""}


def test_a_marginal_effect_gives_no_sign_to_a_secondary_susie_signal():
    table = factors(START + 500 * np.arange(60), bump(60, at10=15), bump(60, at20=40), beta=0.3)
    assert finemap(table)["beta"].to_list() == [None, 0.3]


def test_one_variant_with_exchanged_alleles_costs_no_stronger_signal(tmp_path):
    counts = genotypes(samples=5000)
    z = simulated(counts, {20: 12, 70: 20, 100: -22})
    z[np.abs(np.corrcoef(counts)[20] - 0.6).argmin()] *= -1
    sets = finemap(statistics(z), ld=write_panel(tmp_path / "panel", counts))
    assert set(sets["flags"]) == {"ld_mismatch"}
    assert [own & {20, 70, 100} for own in members(sets)] == [{20}, {70}, {100}]
