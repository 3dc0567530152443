"""Whether a table is taken for sets, leads or statistics, and which of its columns are used."""

import random

import polars as pl
import pytest
from input_samples import PEAK_BETA, PEAKS, lead_effects, leads, leads_of, load, loaded, sets, statistics
from samples import write

import l2g
from l2g.readers.columns.titles import meaning

NEGLOGP = -pl.col("p").log10()


def methods(*sources, **options):
    return set(load(*sources, **options)[0].loci["method"])


@pytest.mark.parametrize(
    ("role", "titles"),
    [
        ("p", "Score.pval|P_LRT|frequentist_add_pvalue|P-value (meta)|metaP|p_wald|GC.Pvalue|P.value_EUR"),
        ("neglogp", "neglog10_pval_EUR|-log10(P)|minus_log10_pval|LOG10_P_meta|PVALUE_MLOG|mLogP|nlog10P"),
        ("beta", "Est|EFFECT_SIZE|beta_meta|logOR_all|frequentist_add_beta_1"),
        ("se", "Est.SE|StdErr_EUR|beta_se|Standard error"),
        ("pip", "SUSIE.PP|PIP_susie|Posterior_Prob|finemap.prob|posterior inclusion probability"),
        ("pos", "POS_b37|BP.index|Position (hg19)|pos38|Base pair position"),
        ("effect", "effectAllele|Tested_Allele|Risk allele|Trait-increasing allele"),
        ("other", "non_effect_allele|NonCodedAllele|Other allele"),
        ("trait", "pheno|Phenotype_ID|TRAIT_NAME|phenocode|Disease|outcome|endpoint"),
        (None, "P_het|HetPVal|HWE_P|pLI|p_adj|eQTL_p|PP.H4|gene_pos|OR or BETA|trait_type|n_snps|beta_posterior"),
    ],
)
def test_what_titles_mean(role, titles):
    found = {title: (said := meaning(title)) and said.role for title in titles.split("|")}
    assert found == dict.fromkeys(found, role)


def test_statistics_under_unlisted_titles_are_found_and_named():
    rows = statistics().rename({"p": "Score.pval", "beta": "Est", "se": "Est.SE"})
    given, ledger = loaded(rows.with_columns(pl.lit(55.0).alias("Score.SE")))
    assert leads_of(rows) == PEAKS
    assert given.rows["se"].unique().to_list() == [0.01]
    assert any("p=Score.pval, beta=Est, se=Est.SE" in note for note in ledger.notes)


def test_a_standard_error_that_contradicts_p_is_not_taken():
    rows = statistics().rename({"se": "Std.Err.beta"}).with_columns(pl.col("Std.Err.beta") * 9)
    assert not any("se=" in note for note in loaded(rows)[1].notes)


def by_cohort(*cohorts):
    """Only the first cohort has the signals."""
    columns = [
        column
        for scale, name in zip([1, 0.01, 0.01], cohorts, strict=False)
        for column in (
            (pl.col("beta") * scale).alias(f"beta_{name}"),
            pl.col("se").alias(f"se_{name}"),
            (NEGLOGP * scale).alias(f"neglog10_pval_{name}"),
        )
    ]
    return statistics().select("chrom", "pos", "ref", "alt", *columns[::-1], neglog10_pval_heterogeneity=30.0)


def test_a_meta_analysis_outranks_its_cohorts():
    assert leads_of(by_cohort("meta_hq", "meta", "AFR")) == PEAKS
    assert lead_effects(by_cohort("meta", "EUR")) == [PEAK_BETA] * 3


def test_cohorts_with_no_meta_analysis_are_refused_until_one_is_named():
    rows = by_cohort("EUR", "AFR")
    with pytest.raises(l2g.InputError, match=r"neglog10_pval_AFR, neglog10_pval_EUR .* --column neglogp="):
        load(rows)
    assert lead_effects(rows, columns={"neglogp": "neglog10_pval_EUR"}) == [PEAK_BETA] * 3


def test_scattered_null_rows_are_no_loci():
    rng = random.Random(2)
    rows = pl.DataFrame({"chr": 2, "pos": range(10_007, 200_000_000, 100_000)})
    rows = rows.with_columns(p=pl.Series([rng.random() for _ in range(rows.height)]))
    assert leads_of(rows.select("chr", "pos", neglog10_pval_EUR=NEGLOGP)) == []
    with pytest.raises(l2g.InputError, match="--column p=wald"):
        load(rows.rename({"p": "wald"}))
    z = pl.Series([rng.gauss(0, 1) for _ in range(rows.height)])
    for values, name in ((NEGLOGP, "neglogp"), (z, "z"), (z**2, "chi-square")):
        with pytest.raises(l2g.InputError, match=f"STAT looks like {name},"):
            load(rows.select("chr", "pos", STAT=values))


def test_a_p_value_with_no_telling_title_is_pointed_out():
    for rows in (statistics(), statistics(step=200_000)):
        with pytest.raises(l2g.InputError, match="--column p=signif"):
            load(rows.select("chrom", "pos", signif="p"))


@pytest.mark.parametrize("title", ["SUSIE.PP", "PIP_susie", "Posterior_Prob"])
@pytest.mark.parametrize("dropped", [[], ["locus"], ["locus", "beta", "se", "p"]])
def test_pips_under_unlisted_titles(title, dropped):
    found, _ = load(sets().rename({"pip": title}).drop(dropped))
    assert found.loci["n_variants"].to_list() == [5, 5, 5]
    assert found.members["pip"].to_list() == sets()["pip"].to_list()


def test_two_methods_pips_and_a_nameless_one_are_refused():
    with pytest.raises(l2g.InputError, match=r"FINEMAP\.PP, SUSIE\.PP"):
        load(sets().rename({"pip": "SUSIE.PP"}).with_columns(pl.lit(0.2).alias("FINEMAP.PP")))
    with pytest.raises(l2g.InputError, match="--column pip=weight"):
        load(sets().rename({"pip": "weight"}).drop("locus"))


def test_each_methods_pips_go_with_its_own_sets():
    columns = {"SUSIE.PP": pl.lit(0.1), "SUSIE.CS": pl.lit(-1), "FINEMAP.CS": pl.lit(1), "ABF.CS": pl.lit(-1)}
    rows = sets().rename({"pip": "FINEMAP.PP"}).with_columns(**columns)
    assert leads_of(rows, columns={"pip": "FINEMAP.PP"}) == PEAKS


def test_a_short_list_of_suggestive_hits_asks_for_the_kind():
    rows = pl.DataFrame({"chrom": range(1, 7), "pos": 7_000_011, "p": [1e-9, 1e-4, 2e-4, 3e-4, 4e-4, 5e-5]})
    with pytest.raises(l2g.InputError, match="lie apart as lead variants do"):
        load(rows)


def test_a_lead_that_many_rows_share_names_their_set():
    first = sets()[:5].drop("locus").with_columns(Lead_SNP=pl.lit("rs12740374"))
    second = first.with_columns(pl.col("pos") + 40, Lead_SNP=pl.lit("rs7412"))
    assert load(pl.concat([first, second]))[0].loci["locus"].to_list() == ["rs12740374", "rs7412"]
    for lead in ("rs12740374", "no"):
        with pytest.raises(l2g.InputError, match="--column pip="):
            load(pl.concat([first, second]).select("chrom", "pos", lead_snp=pl.lit(lead)))


def test_a_bare_list_of_dense_variants_is_no_list_of_leads(tmp_path):
    with pytest.raises(l2g.InputError, match="within 25 kb"):
        load(write(tmp_path / "x.txt", statistics().select(pl.format("{}:{}", "chrom", "pos")).rows()))


def test_a_pip_beside_each_lead_leaves_them_leads():
    assert methods(leads().with_columns(lead_PIP=0.4, P_het=0.7)) == {"lead"}


def test_dense_rows_are_not_leads_unless_the_user_says_so():
    rows = statistics().select("chrom", "pos")
    with pytest.raises(l2g.InputError, match="--kind leads"):
        load(rows)
    assert len(leads_of(rows, kind="leads")) == rows.height


def test_dense_rows_are_seen_in_a_shuffled_file_that_is_larger_than_its_sample(tmp_path):
    rows = statistics([("2", 10_017 + 100_000 * step) for step in range(2000)], flank=2, step=100)
    padded = rows.select("chrom", "pos", note=pl.lit("x" * 900)).sample(fraction=1, shuffle=True, seed=1)
    with pytest.raises(l2g.InputError, match="within 25 kb"):
        load(write(tmp_path / "x.tsv", padded))


def test_significant_rows_with_a_name_each_are_statistics():
    hits = statistics().filter(pl.col("p") < 5e-8)
    assert leads_of(hits.with_columns(locus=pl.format("{}:{}", "chrom", "pos"))) == PEAKS


def test_rows_that_could_be_either_ask_for_the_kind():
    rows = pl.concat([leads(), leads().with_columns(pl.col("pos") + 900, pl.col("p") * 10)])
    with pytest.raises(l2g.InputError, match=r"--kind leads.*--kind sumstats"):
        load(rows)
    assert (len(leads_of(rows, kind="leads")), leads_of(rows, kind="sumstats")) == (6, PEAKS)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Chr|SNP|bp|refA|freq|b|se|p|n|freq_geno|bJ|bJ_se|pJ|LD_r", "7|v{0}|{0}|G|.2|.1|.1|.3|900|.2|-.3|.01|1e-99|0"),
        ("CHR|F|SNP|BP|P|TOTAL|NSIG|S05|S01|S001|S0001|SP2", "7|1|v{0}|{0}|3e-09|2|0|0|0|0|2|a(1),b(1)"),
        ("#CHROM|POS|ID|P|TOTAL|NONSIG|S0.05|S0.01|S0.001|S0.0001|SP2", "7|{0}|v{0}|3e-09|0|0|0|0|0|0|."),
    ],
)
def test_cojo_and_clump_outputs_are_leads_however_close(header, row, tmp_path):
    places = range(5_000_011, 5_000_811, 100)
    path = write(tmp_path / "x", "\n".join([header, *map(row.format, places)]))
    assert leads_of(path) == [("7", place) for place in places]
    assert set(lead_effects(path)) == {-0.3 if "bJ" in header else None}


def test_conditional_statistics_are_used_where_cojo_gives_them():
    marginal = statistics([PEAKS[0]]).select(Chr="chrom", bp="pos", refA="alt", b="beta", se="se", p="p")
    rows = marginal.with_columns(bC=pl.col("b").shift(12, fill_value=0), bC_se="se", pC=pl.col("p").shift(12))
    assert leads_of(rows.drop_nulls()) == [("1", PEAKS[0][1] + 12 * 1500)]


def test_covariates_and_null_rows_of_plink_1_are_no_loci(tmp_path):
    rows = """CHR|SNP|BP|A1|TEST|NMISS|BETA|STAT|P
        3|u|4000011|G|ADD|800|0.2|8|1e-15
        3|u|4000011|G|SEX|800|0.9|20|1e-80
        5|w|9000011|G|ADD|800|0.01|0.5|0.6
        5|w|9000011|G|SEX|800|0.9|20|1e-80"""
    assert leads_of(write(tmp_path / "x.assoc.linear", rows, " ")) == [("3", 4000011)]


@pytest.mark.parametrize(("cell", "effect"), [("{}", 0.2), ("{0},{0}", None)])
def test_susiex_sets_take_their_chromosome_from_an_rsid(cell, effect, tmp_path):
    both = "|".join(cell.format(value) for value in ("G", "A", 0.3, 0.2, 0.01, 20))
    rows = f"""CS_ID|SNP|BP|REF_ALLELE|ALT_ALLELE|REF_FRQ|BETA|SE|-LOG10P|CS_PIP|OVRL_PIP
        1|rs12740374|109274968|{both}|0.3|0.9
        1|rs999999999|109275001|{both}|0.7|0.7"""
    path = write(tmp_path / "x.cs", rows)
    assert (leads_of(path), lead_effects(path)) == ([("1", 109275001)], [effect])


@pytest.mark.parametrize("labels", [{}, {"region": pl.lit("r")}])
def test_overall_pips_of_two_signals_ask_for_the_sets(labels):
    rows = statistics([PEAKS[0]]).with_columns(prob=pl.Series([0.97, *[0.001] * 39, 0.96]), **labels)
    with pytest.raises(l2g.InputError, match=r"sum to 1\.97.*\.cred"):
        load(rows)
    assert len(leads_of(rows[1:])) == 1


def test_two_sets_that_lost_their_numbers_are_not_made_one():
    rows = numbered((1, 0.6), (1, 0.36), (2, 0.97))
    assert len(leads_of(rows)) == 2
    with pytest.raises(l2g.InputError, match="--column cs=NAME"):
        load(rows.drop("cs"))


def numbered(*labelled):
    rows = [("r", 1, 7_000_011 + 500 * at, label, pip) for at, (label, pip) in enumerate(labelled)]
    return pl.DataFrame(rows, schema=["locus", "chrom", "pos", "cs", "pip"], orient="row")


def test_set_zero_is_a_set_only_where_sets_are_numbered_from_it():
    assert len(leads_of(numbered((1, 0.96), (0, 0.5), (0, 0.4), (0, 0.13)))) == 1
    assert len(leads_of(numbered((0, 0.6), (0, 0.37), (1, 0.96)))) == 2
    assert len(leads_of(numbered((1, 0.96), (-1, 0.01), (0, 0.99)))) == 2
    elsewhere = numbered((1, 0.99)).with_columns(locus=pl.lit("other"), chrom=pl.lit(2, pl.Int64))
    assert len(leads_of(pl.concat([numbered((0, 0.6), (0, 0.37), (1, 0.96)), elsewhere]))) == 2
    with pytest.raises(l2g.InputError, match="set 0 may be"):
        load(numbered((1, 0.96), (0, 0.6), (0, 0.37)))


ALIASES = {
    "chrom": ["CHR", "Chr.", "#chromosome", "chr_hg38"],
    "pos": ["BP", "POS_b38", "Position (bp)", "base_pair_location"],
    "ref": ["otherAllele", "NEA", "A2"],
    "alt": ["effectAllele", "Tested allele", "A1"],
    "beta": ["Est", "BETA_meta", "Effect"],
    "se": ["StdErr", "Est.SE", "se_meta"],
    "p": ["Score.pval", "P-value", "p_meta"],
    "pip": ["SUSIE.PP", "prob", "PIP_finemap"],
    "locus": ["Locus ID", "region", "locus_number"],
}


@pytest.mark.parametrize("make", [leads, sets, statistics, lambda: statistics().filter(pl.col("p") < 5e-8)])
def test_renamed_dropped_and_reordered_columns_give_the_same_loci_or_a_refusal(make):
    rows, rng, read = make(), random.Random(3), 0
    for _ in range(60):
        names = {}
        for number, name in enumerate(rng.sample(rows.columns, rows.width)):
            fate = rng.random() + 0.2 * (name in ("chrom", "pos"))
            if fate > 0.15:
                names[name] = f"x{number}" if fate < 0.3 else rng.choice([name, *ALIASES[name]])
        try:
            found, _ = load(rows.select(list(names)).rename(names))
        except l2g.InputError:
            continue
        read += 1
        assert found.loci["chrom", "lead_pos"].rows() == PEAKS, names
        effects = found.members.filter("lead")["alt", "beta"].drop_nulls("beta").rows()
        assert effects == [("G", pytest.approx(PEAK_BETA))] * len(effects), names
    assert read >= 20
