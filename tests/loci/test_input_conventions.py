"""Tables whose titles mislead: another tool's custom, an unknown word, or rows that are not variants."""

import math
import random

import polars as pl
import pytest
from input_samples import KNOWN, PEAK_BETA, PEAKS, lead_effects, leads, leads_of, load, sets, statistics

import l2g

RAISED = [PEAK_BETA] * len(PEAKS)
UNKNOWN = [None] * len(PEAKS)


def munged(rows, first="ref", second="alt", **more):
    ids = pl.format("rs9{}", "pos")
    return rows.select(SNP=ids, CHR="chrom", BP="pos", A1=first, A2=second, **more, BETA="beta", SE="se", P="p")


def studies(rows):
    return dict(load(rows)[0].loci["study"].value_counts().rows())


@pytest.mark.parametrize("rows", [statistics(), leads()], ids=["statistics", "leads"])
def test_mungesumstats_gives_a_direction_only_once_its_allele_is_named(rows):
    rows = munged(rows, FRQ=0.3)
    assert lead_effects(rows) == UNKNOWN
    assert lead_effects(rows, columns={"alt": "A2"}) == RAISED
    assert load(rows, columns={"alt": "A2"})[0].members["ref"].null_count() == 0


@pytest.mark.parametrize(("share", "directed"), [(0.57, False), (0.43, True)])
def test_a1_has_no_effect_where_it_looks_like_the_reference(share, directed):
    rng, rows = random.Random(2), statistics(flank=600, step=100)
    forward = pl.Series([rng.random() < share for _ in range(rows.height)])
    rows = rows.with_columns(ref=forward.replace_strict({True: "G", False: "A"}))
    rows = rows.with_columns(alt=forward.replace_strict({True: "A", False: "G"}))
    assert {effect is not None for effect in lead_effects(munged(rows))} == {directed}


def test_a1_keeps_the_effect_in_other_files_that_start_alike():
    assert lead_effects(munged(statistics(), "alt", "ref")) == RAISED
    assert lead_effects(munged(statistics(), "alt", "ref", FRQ=0.3, mtag_beta="beta")) == RAISED


@pytest.mark.parametrize("title", ["A2_FREQ_COHORT", "freq.A2", "Effect_A2"])
def test_a_title_that_speaks_of_a2_leaves_the_direction_empty(title):
    rows = statistics().rename({"ref": "A1", "alt": "A2"}).with_columns(pl.lit(0.3).alias(title))
    assert lead_effects(rows) == UNKNOWN


def test_an_added_effect_allele_outranks_a_tools_custom():
    rows = statistics().rename({"ref": "Allele1", "alt": "Allele2", "beta": "Effect", "se": "StdErr", "p": "P-value"})
    rows = rows.with_columns(MarkerName=pl.lit("x"), Direction=pl.lit("++"), effect_allele="Allele2")
    assert lead_effects(rows) == RAISED


def test_odds_ratios_under_the_title_beta():
    assert lead_effects(statistics().with_columns(pl.col("beta").exp())) == RAISED


def test_a_marginal_effect_that_the_posterior_contradicts_gives_no_direction():
    rows = sets().with_columns(beta_posterior=pl.when(pl.col("chrom") == "4").then(-0.1).otherwise(0.1))
    assert lead_effects(rows) == [PEAK_BETA, None, PEAK_BETA]


def test_a_natural_log_of_p_makes_no_false_locus():
    weak = pl.DataFrame(
        [("12", 5_000_017, "A", "G", 0.04, 0.01, math.erfc(4 / 2**0.5))], statistics().schema, orient="row"
    )
    rows = pl.concat([statistics(), weak]).with_columns(log_p=pl.col("p").log()).drop("p")
    assert leads_of(rows) == PEAKS


def test_positions_titled_with_the_runs_build_outrank_plain_ones():
    assert leads_of(leads().with_columns(pos_hg38="pos", pos=pl.col("pos") + 400_000)) == PEAKS


def test_regenie_output_whose_p_was_converted():
    assert leads_of(statistics().rename({"pos": "GENPOS", "ref": "ALLELE0", "alt": "ALLELE1"})) == PEAKS


@pytest.mark.parametrize("rows", [leads(), sets(), statistics()], ids=["leads", "sets", "statistics"])
def test_a_column_that_tells_repeated_variants_apart_names_studies(rows):
    weaker = rows.with_columns(pl.col("beta") * 0.9, pl.col("p") * 0.99)
    both = pl.concat([rows.with_columns(lipid=pl.lit("LDL")), weaker.with_columns(lipid=pl.lit("HDL"))])
    assert studies(both.sort("chrom", "pos")) == {"LDL": 3, "HDL": 3}


@pytest.mark.parametrize(("title", "kept"), [("Consequence", ["chrom", "pos"]), ("what", ["chrom", "pos", "p"])])
def test_a_variant_repeated_for_its_annotations_stays_in_one_study(title, kept):
    rows = pl.concat(leads().select(*kept, pl.lit(term).alias(title)) for term in ("intron", "upstream"))
    assert studies(rows) == {"study": 3}


def test_a_disease_noted_for_some_leads_names_no_study():
    assert studies(leads().with_columns(Disease=pl.Series([None, "gout", None]))) == {"study": 3}
    with pytest.raises(l2g.InputError, match="names no trait"):
        load(leads().with_columns(Disease=pl.Series(["gout", None, "asthma"])))


@pytest.mark.parametrize("title", ["Signal_ID", "cs95", "set_id"])
def test_other_titles_for_a_sets_number(title):
    near = sets().with_columns(pl.col("pos") + 90_000)
    rows = pl.concat(part.with_columns(pl.lit(number).alias(title)) for number, part in ((1, sets()), (2, near)))
    assert len(leads_of(rows)) == 2 * len(PEAKS)


@pytest.mark.parametrize(
    "text",
    [
        "chr\tpos\tp\n\t(bp)\t\n1\t30000017\t1e-9\n",
        "SNP\tchr\tpos\n-\t-\t(GRCh38)\nx\t1\t30000017\nTotal\t\t\n",
        "```\nchr\tpos\n1\t30000017\n```\n",
        "```text\n1:30000017\n```\n",
        "| chr | pos |\n|:---|---:|\n| 1 | 30000017 |\n",
    ],
)
def test_units_totals_and_fences_are_counted_and_are_no_loci(tmp_path, text):
    (path := tmp_path / "leads.txt").write_text(text)
    found, dropped = load(path)
    assert found.loci["lead_pos"].to_list() == [30_000_017]
    assert dropped["a note"] >= 1


def test_a_refusal_quotes_titles_that_hold_spaces(tmp_path):
    (path := tmp_path / "leads.tsv").write_text("chr\tPosition (NCBI36)\n1\t30000017\n")
    with pytest.raises(l2g.InputError, match=r"chr, Position \(NCBI36\)"):
        load(path)


def test_indels_just_before_known_variants_are_not_taken_for_0_based():
    before = [(chrom, pos - 1, "CA", "C") for chrom, _, pos in KNOWN.values()] + [("1", 55_039_973, "CA", "C")]
    rows = pl.DataFrame(before, ["chrom", "pos", "ref", "alt"], orient="row")
    assert len(leads_of(rows)) == 3
    with pytest.raises(l2g.InputError, match="0-based"):
        load(rows.with_columns(ref=pl.lit("T")))


def test_leads_under_plink_1s_header_are_all_kept_until_a_row_is_null():
    second = leads().head(1).with_columns(pl.col("pos") + 100_000, p=1e-6)
    rows = pl.concat([leads(), second]).select(
        CHR="chrom", SNP=pl.lit("x"), BP="pos", A1="alt", NMISS=9000, BETA="beta", P="p"
    )
    assert len(leads_of(rows)) == len(PEAKS) + 1
    assert leads_of(rows.with_columns(pl.col("P").replace(1e-6, 0.3))) == PEAKS


@pytest.mark.parametrize("labels", [("G", "T"), ("array", "sequenced")])
def test_a_few_positions_on_two_rows_do_not_split_statistics(labels):
    rows = statistics().drop("ref", "alt").with_columns(which=pl.lit(labels[0]))
    again = rows.filter(pl.col("p") > 0.8).with_columns(pl.col("beta") / 2, p=0.99, which=pl.lit(labels[1]))
    assert again.height >= 3
    assert studies(pl.concat([rows, again])) == {"study": 3}


def test_alleles_under_an_unknown_title_name_no_studies():
    rows = leads().select("chrom", "pos", "p")
    both = [rows.with_columns(B=pl.lit("G")), rows.with_columns(pl.col("p") * 9, B=pl.lit("T"))]
    assert list(studies(pl.concat(both).rename({"B": "second"}))) == ["study"]
