"""Bayes factors, loci, LD, conditional analysis and PICS, each against an independent answer."""

import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from gwas_samples import (
    START,
    finemapped,
    genotypes,
    peak,
    r_coloc,
    saved,
    simulated,
    statistics,
    tool,
    write_panel,
)
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy.stats import norm

from l2g import InputError
from l2g.genome.liftover import Chain
from l2g.io.ledger import Ledger
from l2g.loci.coverage import credible_set
from l2g.loci.finemapping import abf
from l2g.loci.finemapping.conditional import condition
from l2g.loci.finemapping.ld import Genotypes, load
from l2g.loci.finemapping.pics import expand_leads
from l2g.readers.statistics.panel import Panel
from l2g.tables import conform
from l2g.tables.set_tables import SET_ROWS

COUNTS = genotypes()
TWO_SIGNALS = simulated(COUNTS, {20: 14, 70: -10})
SHIFT = Chain("GRCh38", "GRCh37", pl.DataFrame({"start": 1, "end": 200_000_000, "to": 1001, "strand": 1, "score": 1}))


@pytest.fixture
def panel(tmp_path):
    return write_panel(tmp_path / "panel", COUNTS)


def signals(rows):
    """The method, flags and variant numbers of each set."""
    sets = rows.group_by("locus", maintain_order=True).agg(
        pl.col("method", "flags").first(), (pl.col("pos") - START) // 500
    )
    return [row[1:] for row in sets.rows()]


def leads(*positions, **columns):
    frame = pl.DataFrame({"pos": positions, "locus": [f"L{i}" for i in range(len(positions))]})
    usual = {"study": "s", "chrom": "1", "pip": 1.0, "method": "lead", "neglogp": 9.0}
    return conform(frame.with_columns(**{name: pl.lit(value) for name, value in (usual | columns).items()}), SET_ROWS)


def expanded(rows, panel, build="GRCh38", chains=()):
    return expand_leads(rows, build=build, ld=panel, chains=chains, ledger=Ledger())


# ---- Bayes factors and loci


def test_abf_matches_r(tmp_path):
    frame = statistics(peak()).with_columns(maf=0.1 + pl.int_range(41) / 200, n=50_000)
    expected = r_coloc(
        f'd <- read.delim("{saved(tmp_path, frame)}"); snp <- as.character(d$pos); '
        "run <- function(...) { f <- head(finemap.abf(list(snp=snp, ...)), -1); show(f$lABF.); show(f$SNP.PP) }; "
        'run(beta=d$beta, varbeta=d$se^2, type="quant", sdY=2); run(beta=d$beta, varbeta=d$se^2, type="cc"); '
        'run(pvalues=d$p, MAF=d$maf, N=50000, type="quant")'
    )
    results = (
        finemapped(frame, trait_sd=2),
        finemapped(frame, trait_type="binary"),
        finemapped(frame.drop("beta", "se")),
    )
    for result, lbf, pip in zip(results, expected[::2], expected[1::2], strict=True):
        assert result.factors["lbf"].to_numpy() == pytest.approx(lbf, abs=1e-6)
        at = ((result.rows["pos"] - START) // 500).to_numpy()
        assert result.rows["pip"].to_numpy() == pytest.approx(pip[at] / pip.sum(), abs=1e-6)


def test_abf_matches_the_authors_of_the_copd_locus(data):
    theirs = pl.read_csv(data / "gwas/copd_locus_with_abf.tsv.gz", separator="\t", null_values="NA")
    result = finemapped(theirs.select("chromosome", "position", "allele1", "allele2", "beta", "se", "p", "n_cases"))
    theirs = theirs.sort("position", "allele2", "allele1")
    assert abf.posterior(result.factors["lbf"].to_numpy()) == pytest.approx(theirs["prob"].to_numpy(), abs=1e-6)
    assert set(result.rows["pos"]) == set(theirs.filter("cs")["position"])


@given(st.lists(st.floats(-50, 3000), min_size=1, max_size=30))
def test_a_set_is_the_fewest_best_variants_that_pass_95_percent(factors):
    pip = abf.posterior(np.array(factors))
    kept = pip[credible_set(pip)]
    assert kept.sum() >= 0.95 - 1e-12 > kept[kept > kept.min() * (1 + 1e-6)].sum() - 1e-12
    assert kept.min() >= np.sort(pip)[-len(kept)]


@pytest.mark.parametrize("extra", [{}, {"maf": 0.35, "n": 50_000}])
def test_the_traits_units_hardly_matter(extra):
    # The lead is rare. A prior of 0.15 in units of a hundredth would pick its common neighbour.
    frame = statistics([1, 9.0, 8.0, 0.5, 1]).with_columns(pl.col("beta", "se") * pl.Series([1, 4, 1, 1, 1]), **extra)
    for scale in (0.01, 1, 100):
        rows = finemapped(frame.with_columns(pl.col("beta", "se") * scale)).rows
        assert rows["pos"].to_list() == [START + 500]


def test_loci_are_clumped_by_distance():
    def loci(z, kb):
        return [(flags, at) for _, flags, at in signals(finemapped(statistics(z, START + 1000 * np.array(kb))).rows)]

    assert loci([12, 8, 7, 1], [0, 499, 3000, 9000]) == [("", [0]), ("", [6000])]
    assert loci([12, 9, 8, 1], [0, 200, 600, 9000]) == [("", [0]), ("near_stronger_signal", [1200])]
    # A peak wider than the window is still one peak.
    assert loci([30, 20, 15, 12, 9, 1], [0, 300, 490, 510, 700, 9000]) == [("", [0])]


def test_bad_options_are_refused():
    for options in ({"p_threshold": 8}, {"window": 0}, {"trait_type": "cc"}, {"prior_sd": math.nan}):
        with pytest.raises(InputError):
            finemapped(statistics(peak()), **options)


# ---- The panel


def test_r_matches_plink(tmp_path, panel):
    tool("plink1.9", "--bfile", panel, "--keep-allele-order", "--r", "square", "--out", tmp_path / "ld")
    turned = np.arange(120) % 3 == 0
    variants = pl.DataFrame(
        {"site": START + 500 * np.arange(120), "ref": np.where(turned, "G", "A"), "alt": np.where(turned, "A", "G")}
    )
    opened = Panel(panel, "GRCh38", [], Ledger())
    sign = np.where(turned, -1, 1)
    ours = load(opened.fileset(0), opened.find(0, variants)).r(list(range(120)))
    assert ours == pytest.approx(np.loadtxt(tmp_path / "ld.ld") * np.outer(sign, sign), abs=5e-6)


def test_r_matches_plink_on_real_genotypes(tmp_path, data):
    prefix = data / "gwas/ld_panel/1000G.subset.18"
    files = Panel(prefix, "GRCh37", [], Ledger()).fileset(17)
    some = files.variants[:300]
    span = ("--from", some["rsid"][0], "--to", some["rsid"][-1])
    tool("plink1.9", "--bfile", prefix, "--keep-allele-order", *span, "--r", "square", "--out", tmp_path / "ld")
    ours = load(files, some.select("column", swapped=False)).r(list(range(300)))
    assert ours == pytest.approx(np.loadtxt(tmp_path / "ld.ld"), abs=5e-6)


def test_the_exact_order_of_an_indel_wins(tmp_path):
    alleles = [("T", "TG"), ("TG", "T"), ("C", "CA")]
    panel = Panel(write_panel(tmp_path / "p", COUNTS[:3], [7, 7, 9], alleles), "GRCh38", [], Ledger())
    variants = pl.DataFrame({"site": [7, 7, 9, 9], "ref": ["T", "TG", "C", "CA"], "alt": ["TG", "T", "CA", "C"]})
    assert panel.find(0, variants).rows() == [(1, False), (0, False), (None, None), (2, False)]
    assert panel.find(0, variants[2]).rows() == [(2, True)]


def test_a_panel_in_the_other_build_is_refused(data):
    with pytest.raises(InputError, match=r"taken to be GRCh38, but its positions fit GRCh37 .*%"):
        finemapped(data / "gwas/crohns_ukb_thinned.tsv.gz", ld=str(data / "gwas/ld_panel/1000G.subset.{chrom}"))


def test_a_panel_declared_in_the_other_build_is_reached_by_lifting(tmp_path, panel):
    shifted = write_panel(tmp_path / "old", COUNTS, START + 1000 + 500 * np.arange(120)) + "@GRCh37"
    frame, lead = statistics(TWO_SIGNALS), leads(START + 500 * 20)
    assert_frame_equal(finemapped(frame, ld=shifted, chains=[SHIFT]).rows, finemapped(frame, ld=panel).rows)
    assert_frame_equal(expanded(lead, shifted, chains=[SHIFT]), expanded(lead, panel))
    with pytest.raises(InputError, match="Add --chain"):
        finemapped(frame, ld=shifted)


def test_broken_panels_are_refused(tmp_path, panel):
    frame, bed = statistics(TWO_SIGNALS), Path(f"{panel}.bed")
    with pytest.raises(InputError, match=r"absent\.bed: no such file"):
        finemapped(frame, ld=str(tmp_path / "absent"))
    with pytest.raises(InputError, match="20 samples are too few"):
        finemapped(frame, ld=write_panel(tmp_path / "few", COUNTS[:, :20]))
    bed.write_bytes(bed.read_bytes()[:-10])
    with pytest.raises(InputError, match=r"not a PLINK \.bed file of 120 variants and 600 samples"):
        finemapped(frame, ld=panel)


# ---- Conditional analysis


@pytest.mark.parametrize("given_", [[20], [20, 25, 70]])
def test_conditional_z_matches_regression_on_the_genotypes(given_):
    trait = 0.5 * COUNTS[20] - 0.4 * COUNTS[70] + np.random.default_rng(1).normal(size=600)

    def t_statistic(variant, covariates):
        design = np.column_stack([COUNTS[variant], *COUNTS[covariates], np.ones(600)])
        fit, residual, *_ = np.linalg.lstsq(design, trait)
        return fit[0] / np.sqrt(residual[0] / (600 - design.shape[1]) * np.linalg.inv(design.T @ design)[0, 0])

    z = np.array([t_statistic(variant, []) for variant in range(120)])
    others = [variant for variant in range(120) if variant not in given_]
    ours = condition(z, Genotypes.of(COUNTS), given_, n=600).z[others]
    assert ours == pytest.approx([t_statistic(variant, given_) for variant in others], abs=1e-3)


def test_two_signals_are_told_apart_whatever_the_order_of_alleles(panel):
    frame = statistics(TWO_SIGNALS)
    first, second = signals(finemapped(frame, ld=panel).rows)
    assert first[:2] == second[:2] == ("COJO-ABF", "") and 20 in first[2] and 70 in second[2]
    turned = frame[::2].with_columns(ref="alt", alt="ref", beta=-pl.col("beta"))
    assert signals(finemapped(pl.concat([turned, frame[1::2]]), ld=panel).rows) == [first, second]
    assert [method for method, *_ in signals(finemapped(frame).rows)] == ["ABF"]


def test_z_against_ld_makes_no_second_signal(tmp_path):
    counts = COUNTS[[0, 0, 30, 60]].copy()
    counts[1, :3] = 2 - counts[1, :3]
    assert 0.98 < np.corrcoef(counts)[0, 1] < 1
    rows = finemapped(statistics([9, -9, 0.3, 1]), ld=write_panel(tmp_path / "p", counts)).rows
    assert [found[:2] for found in signals(rows)] == [("ABF", "ld_mismatch")]


def test_exchanged_alleles_in_moderate_ld_make_no_second_signal(panel):
    z = simulated(COUNTS, {20: 14})
    z[np.abs(np.corrcoef(COUNTS)[20] - 0.7).argmin()] *= -1
    assert [found[:2] for found in signals(finemapped(statistics(z), ld=panel).rows)] == [("ABF", "ld_mismatch")]


def test_a_panel_without_the_studys_ld_makes_no_second_signal(tmp_path, data):
    files = Panel(data / "gwas/ld_panel/1000G.subset.{chrom}", "GRCh37", [], Ledger()).fileset(21)
    counts = np.random.default_rng(0).permuted(files.genotypes(files.variants["column"].to_numpy()), axis=1)
    alleles = files.variants.select("alt", "ref").rows()
    panel = write_panel(tmp_path / "p", counts, (files.variants["site"] % 2**32).to_numpy(), alleles, chrom="22")
    rows = finemapped(data / "gwas/bolt.grch37.txt.gz", build=None, ld=panel).rows
    assert [found[:2] for found in signals(rows.filter(chrom="22"))] == [("ABF", "ld_mismatch")]
    assert set(rows.filter(pl.col("chrom") != "22")["flags"]) == {"not_in_panel"}


def test_a_variant_from_part_of_the_sample_makes_no_second_signal(panel):
    z, partial = simulated(COUNTS, {20: 40}), int(np.abs(np.corrcoef(COUNTS)[20] - 0.8).argmin())
    n = np.where(np.arange(120) == partial, 5_000, 50_000)
    rows = finemapped(statistics(z * np.sqrt(n / 50_000)).with_columns(n=n), ld=panel).rows
    assert [found[:2] for found in signals(rows)] == [("ABF", "")]


def test_without_signs_there_is_one_signal(panel):
    rows = finemapped(statistics(TWO_SIGNALS).drop("beta", "se"), ld=panel).rows
    assert [found[:2] for found in signals(rows)] == [("ABF", "no_effect_direction")]


def test_a_distant_echo_is_clumped_by_ld(tmp_path):
    positions = START + np.array([0, 1_500_000, 2_800_000, 9_000_000])
    counts = COUNTS[[0, 0, 30, 60]].copy()
    counts[1, :250] = COUNTS[90, :250]
    frame = statistics([15, 9, 8, 1], positions)
    assert finemapped(frame).rows["pos"].to_list() == [*positions[:3]]
    assert finemapped(frame, ld=write_panel(tmp_path / "p", counts, positions)).rows["pos"].to_list() == [
        *positions[[0, 2]]
    ]


def test_a_lead_that_the_panel_lacks(tmp_path, panel):
    frame = statistics(TWO_SIGNALS).with_columns(
        alt=pl.when(pl.col("p") > pl.col("p").min()).then("alt").otherwise(pl.lit("T"))
    )
    assert [found[:2] for found in signals(finemapped(frame, ld=panel).rows)] == [("ABF", "not_in_panel")]
    for lead in (leads(START + 1), leads(START, ref="A", alt="T"), leads(START, chrom="2")):
        assert_frame_equal(expanded(lead, panel), lead.with_columns(flags=pl.lit("not_in_panel")))


@pytest.mark.parametrize(("causals", "z_range", "runs"), [(1, (7, 15), 220), (2, (7, 15), 330), (1, (25, 60), 66)])
def test_sets_cover_the_cause_in_simulations_on_the_real_panel(data, monkeypatch, causals, z_range, runs):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from finemapping import simulate

    tally = simulate(str(data / "gwas/ld_panel/1000G.subset.{chrom}"), causals, "sampled", runs, z_range)
    assert tally["covered"] / tally["sets"] >= 0.93
    assert tally["too_many"] / tally["runs"] < 0.05
    assert tally["all_found"] / tally["runs"] > 0.8


# ---- PICS


def test_pics_matches_its_formula_in_a_loop(panel):
    weights = {}
    for variant, r in enumerate(np.corrcoef(COUNTS)[20]):
        if r**2 >= 0.5:
            sd = math.sqrt(1 - min(r**2, 1) ** 3.2) * math.sqrt(9) / 2 or 0.001
            weights[START + 500 * variant] = 2 * norm.sf((9 - r**2 * 9) / sd)
    supplied = leads(5, locus="other", method="SuSiE")
    rows = expanded(pl.concat([supplied, leads(START + 500 * 20, beta=0.3)]), panel)
    assert_frame_equal(rows[0], supplied)
    members = rows[1:]
    assert members.height > 1 and members["pip"].sum() >= 0.95 > members["pip"][:-1].sum()
    assert members["pip"].to_list() == pytest.approx(
        [weights[pos] / sum(weights.values()) for pos in members["pos"]], abs=1e-4
    )
    assert members.select("method", "locus").unique().rows() == [("PICS", "L0")]
    assert members.drop_nulls("beta")["pos"].to_list() == [START + 500 * 20]


def test_a_lead_with_few_carriers_has_no_proxies(tmp_path):
    counts = np.zeros((3, 600))
    counts[:, :2] = 1
    rows = expanded(leads(START), write_panel(tmp_path / "rare", counts))
    assert rows.select("method", "flags").rows() == [("lead", "not_in_panel")]


def test_pics_without_p_says_so(panel):
    assert set(expanded(leads(START + 500 * 20, neglogp=None), panel)["flags"]) == {"p_assumed"}


def test_a_lead_in_ld_with_a_stronger_one_of_its_study_is_flagged(panel):
    proxy = int(np.abs(np.corrcoef(COUNTS)[20] - 0.6).argmin())
    rows = leads(*(START + 500 * np.array([proxy, 20, 70, proxy]))).with_columns(
        neglogp=pl.Series([9.0, 20, 8, 8]), study=pl.Series(["s", "s", "s", "other"])
    )
    flags = dict(expanded(rows, panel).select("locus", "flags").rows())
    assert flags == {"L0": "in_ld_with=L1", "L1": "", "L2": "", "L3": ""}
