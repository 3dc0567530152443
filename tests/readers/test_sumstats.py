"""Reading summary statistics as each tool writes them."""

import contextlib
import gzip
import itertools
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from gwas_samples import START, changed, dropped, finemapped, opened, peak, saved, statistics
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from xopen import xopen

from l2g import InputError
from l2g.io import spill, text
from l2g.io.ledger import Ledger
from l2g.loci.finemapping.whole_study import finemap_statistics
from l2g.options.gwas import GwasOptions
from l2g.readers.statistics.sumstats import read_statistics
from l2g.tables import site_pos

CLEAN = statistics(peak())
LEAD = START + 500 * 20
_ID = pl.format("{}:{}:{}:{}", "chrom", "pos", "ref", "alt")
VALUES = {
    "RATIO": pl.col("beta").exp(),
    "LOG": -pl.col("p").log10(),
    "NEGATIVE_LOG": pl.col("p").log10(),
    "ID": _ID,
    "lower_alt": pl.col("alt").str.to_lowercase(),
    "lower_ref": pl.col("ref").str.to_lowercase(),
    "ADD": pl.lit("ADD"),
    "NA": pl.lit("NA"),
    "junk": pl.lit(0.35),
    "SAMPLE": pl.format("{}:{}:{}", "beta", "se", -pl.col("p").log10()),
    "KEYS": pl.lit("ES:SE:LP"),
}
# Their title=our column. A bare title holds something that must not be used.
HEADERS = {
    "GWAS-SSF": "chromosome=chrom base_pair_location=pos effect_allele=alt other_allele=ref odds_ratio=RATIO "
    "standard_error=se effect_allele_frequency=NA neg_log_10_p_value=LOG",
    "GWAS Catalog harmonised": "chromosome=chrom base_pair_location=pos effect_allele=alt other_allele=ref beta=beta "
    "standard_error=se effect_allele_frequency=NA p_value=p hm_code",
    "GWAS Catalog harmonised (hm_ columns)": "hm_chrom=chrom hm_pos=pos hm_other_allele=ref hm_effect_allele=alt "
    "hm_beta=beta hm_odds_ratio=NA chromosome base_pair_location effect_allele=ref beta p_value=p standard_error=se",
    "GWAS-VCF": "#CHROM=chrom POS=pos ID=NA REF=ref ALT=alt QUAL FILTER INFO FORMAT=KEYS gwas=SAMPLE",
    "REGENIE": "CHROM=chrom GENPOS=pos ID=ID ALLELE0=ref ALLELE1=alt TEST=ADD BETA=beta SE=se CHISQ LOG10P=LOG",
    "REGENIE (--no-split)": "CHROM=chrom GENPOS=pos ID=ID ALLELE0=ref ALLELE1=alt TEST=ADD BETA.Y1=beta SE.Y1=se "
    "LOG10P.Y1=LOG BETA.Y2 SE.Y2 LOG10P.Y2",
    "BOLT-LMM": "SNP=ID CHR=chrom BP=pos GENPOS ALLELE1=alt ALLELE0=ref BETA=beta SE=se P_BOLT_LMM_INF P_BOLT_LMM=p",
    "SAIGE": "CHR=chrom POS=pos MarkerID=ID Allele1=ref Allele2=alt AF_Allele2 BETA=beta SE=se Tstat p.value=p",
    "PLINK 2": "#CHROM=chrom POS=pos ID=ID REF=alt ALT=ref A1=alt TEST=ADD OBS_CT=NA OR=RATIO LOG(OR)_SE=se P=p",
    "METAL": "MarkerName=ID Allele1=lower_alt Allele2=lower_ref Effect=beta StdErr=se log(P)=NEGATIVE_LOG Direction",
    "fastGWA": "CHR=chrom SNP=ID POS=pos A1=alt A2=ref AF1 T BETA=beta SE=se P=p",
    "FinnGen": "#chrom=chrom pos=pos ref=ref alt=alt nearest_genes pval=p mlogp=LOG beta=beta sebeta=se",
    "FinnGen meta-analysis": "#CHR=chrom POS=pos REF=ref ALT=alt FINNGEN_beta all_inv_var_meta_beta=beta "
    "all_inv_var_meta_sebeta=se all_inv_var_meta_p=p",
    "summary statistics": "Chr=chrom Position=pos REF=alt ALT=ref effect_allele=alt Effect=beta StdErr=se Pval=p",
}


def written_as(layout):
    pairs = ((*word.split("="), "junk")[:2] for word in HEADERS[layout].split())
    return CLEAN.with_columns(**VALUES).select(**dict(pairs))


def same_sets(source, clean=CLEAN, **options):
    columns = ["locus", "pos", "ref", "alt", "pip", "beta", "neglogp"]
    ours, theirs = (finemapped(table, prior_sd=0.2, **options).rows.select(columns) for table in (source, clean))
    assert theirs.height > 1
    assert_frame_equal(ours, theirs, rel_tol=1e-6)


def lead_of(source, **options):
    return finemapped(source, **options).rows.row(0, named=True)


@pytest.mark.parametrize("layout", HEADERS)
def test_each_layout_gives_the_same_sets(tmp_path, layout):
    table = opened(saved(tmp_path, written_as(layout), separator=" " if "REGENIE" in layout else "\t"))
    assert table.layout.name == layout
    same_sets(table)
    assert f"{layout}, " in table.ledger.notes[0] and "unclear" not in table.ledger.notes[0]


@pytest.mark.parametrize("columns", ["beta se", "beta p", "z", "p", "z p"])
def test_any_sufficient_statistics_give_the_same_posterior(columns):
    frame = CLEAN.with_columns(z=pl.col("beta") / pl.col("se")).select("chrom", "pos", *columns.split())
    rows, clean = finemapped(frame).rows, finemapped(CLEAN).rows
    assert rows["pos"].to_list() == clean["pos"].to_list()
    assert rows["pip"].to_numpy() == pytest.approx(clean["pip"].to_numpy(), abs=0.01)
    assert rows["neglogp"].to_numpy() == pytest.approx(clean["neglogp"].to_numpy())


def test_a_column_of_nothing_but_na_is_absent(tmp_path):
    same_sets(saved(tmp_path, CLEAN.with_columns(se=None)))


def test_free_text_in_a_column_that_is_not_needed(tmp_path):
    same_sets(saved(tmp_path, CLEAN.with_columns(maf=pl.lit("<0.01"), n=pl.lit("about 50,000"), note=pl.lit("x y"))))


@pytest.mark.parametrize(("text_", "n"), [("50,000", 50_000), ("850.00", 850), ("50.000", None), ("many", None)])
def test_a_sample_size_is_read_or_missing_but_never_misread(text_, n):
    (block,) = read_statistics(opened(CLEAN.with_columns(n=pl.lit(text_))))
    assert block["n"][0] == n


def test_allele_1_and_2_give_no_direction_until_one_is_named():
    frame = CLEAN.rename({"ref": "allele1", "alt": "allele2"})
    table = opened(frame)
    assert finemapped(table).rows["beta"].is_null().all()
    assert "--column alt=NAME" in table.ledger.notes[0]
    same_sets(opened(frame, alt="allele2"))


def test_coarse_standard_errors_give_way_to_p():
    exact = statistics([12.0, 11.5, 1.0], n=1_000_000).with_columns(se=pl.Series([0.00146, 0.00154, 0.0015]))
    exact = exact.with_columns(beta=pl.Series([12.0, 11.5, 1.0]) * pl.col("se"))
    coarse = exact.with_columns(pl.col("beta", "se").round(4))
    assert (coarse["beta"] / coarse["se"]).arg_max() == 1
    assert lead_of(coarse)["pos"] == START


def test_a_corrected_p_outranks_an_inflated_wald_statistic():
    lead = lead_of(changed(CLEAN, 3, beta="0.2"))
    assert lead["pos"] == LEAD


def test_p_values_cut_off_at_a_floor_give_way_to_beta_and_se():
    frame = statistics([31, 35, 33, 2]).with_columns(pl.col("p").clip(1e-50))
    lead = lead_of(frame)
    assert (lead["pos"], round(lead["neglogp"])) == (START + 500, 268)


def test_tiny_p_values_keep_their_order(tmp_path):
    frame = pl.DataFrame({"chrom": 1, "pos": [START, START + 9, START + 50], "p": ["1e-400", "3e-1255", "0.5"]})
    lead = lead_of(saved(tmp_path, frame))
    assert (lead["pos"], lead["pip"]) == (START + 9, 1)
    assert lead["neglogp"] == pytest.approx(1255 - np.log10(3))


def test_p_of_zero(tmp_path):
    lead = lead_of(saved(tmp_path, statistics([40, 45, 3])))
    assert (lead["pos"], lead["flags"]) == (START + 500, "prior_widened")
    assert lead["neglogp"] == pytest.approx(441.47, abs=0.01)
    table = opened(saved(tmp_path, changed(CLEAN, 2, p="0", se="0")))
    lead = lead_of(table)
    assert (lead["pos"], lead["flags"]) == (LEAD, "significant_rows_dropped")
    assert dropped(table) == {"standard error not positive and finite": 1}


def test_p_of_zero_alone_ties_and_is_flagged():
    rows = finemapped(statistics([40, 45, 30]).select("chrom", "pos", "p")).rows
    assert rows.select("pip", "flags").rows() == [(0.5, "p_underflow")] * 2


def test_logarithms_of_p(tmp_path):
    with pytest.raises(InputError, match=r"line 4, column p: '12.3' is not a p-value.*-log10"):
        finemapped(saved(tmp_path, changed(CLEAN, 2, p="12.3")))
    clean = CLEAN.drop("se")
    same_sets(clean.with_columns(mlogp=VALUES["LOG"]).drop("p"), clean)
    same_sets(clean.with_columns(log10p=VALUES["NEGATIVE_LOG"]).drop("p"), clean)
    with pytest.raises(InputError, match="negative where others are positive"):
        finemapped(clean.with_columns(log10p=VALUES["LOG"] * pl.col("beta").sign()).drop("p"))


def test_repeats_and_covariate_rows(tmp_path):
    table = opened(saved(tmp_path, pl.concat([CLEAN.with_columns(rsid=pl.lit(name)) for name in ("rs1", "rs2")])))
    same_sets(table)
    assert dropped(table) == {"repeated variant": 41}
    plink = written_as("PLINK 2")
    table = opened(saved(tmp_path, pl.concat([plink.with_columns(TEST=pl.lit("AGE"), P=1e-90), plink]).sort("POS")))
    same_sets(table)
    assert dropped(table) == {"not the additive test": 41}


def test_conflicting_repeats_are_refused(tmp_path):
    other = statistics([3.0], [LEAD]).with_columns(ref=pl.lit("G"), alt=pl.lit("A"))
    with pytest.raises(InputError, match=rf"lines 22 and 43: .*{LEAD}.*different statistics"):
        finemapped(saved(tmp_path, pl.concat([CLEAN, other])))


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"se": "NA"}, "missing standard error"),
        ({"se": "inf"}, "standard error not positive and finite"),
        ({"se": "-0.01"}, "standard error not positive and finite"),
        ({"beta": "nan"}, "missing effect"),
        ({"beta": "-inf"}, "infinite effect"),
        ({"pos": "NA"}, "no position"),
    ],
)
def test_unusable_rows_are_counted(tmp_path, cells, reason):
    table = opened(saved(tmp_path, changed(CLEAN, 19, **cells)))
    same_sets(table, CLEAN.filter(pl.int_range(41) != 19))
    assert dropped(table) == {reason: 1}


def test_mostly_unusable_significant_rows_are_refused():
    frame = CLEAN.with_columns(se=pl.when(pl.col("p") > 1e-10).then("se").otherwise(0))
    with pytest.raises(InputError, match=r"5 of its 8 significant rows cannot be used \(standard error"):
        finemapped(frame)


def test_nothing_significant():
    table = opened(statistics(peak(4)))
    result = finemapped(table)
    assert result.rows.is_empty() and result.factors.is_empty()
    assert "no variant reaches p <= 5e-08" in table.ledger.notes[-1]
    assert finemapped(statistics(peak(4)), p_threshold=1e-4).rows.height


SAVES = {
    "commas": lambda lines: "".join(",".join(row) + "\n" for row in lines),
    "decimal commas": lambda lines: "".join(";".join(row).replace(".", ",") + "\r\n" for row in lines),
    "padded": lambda lines: "".join(" ".join(cell.rjust(25) for cell in row) + " \n" for row in lines),
    "title": lambda lines: "\ufeffTable 2. GWAS\n\n" + "".join("\t".join(row).upper() + "\n\n" for row in lines),
}


@pytest.mark.parametrize("ending", ["txt", "txt.gz", "txt.zst"])
@pytest.mark.parametrize("save", SAVES)
def test_ways_of_saving(tmp_path, save, ending):
    with xopen(tmp_path / f"gwas.{ending}", "wb", threads=0) as stream:
        stream.write(SAVES[save]([CLEAN.columns, *CLEAN.cast(pl.String).rows()]).encode())
    same_sets(tmp_path / f"gwas.{ending}")


def test_blocked_gzip_parquet_and_rounded_positions(tmp_path):
    content = CLEAN.write_csv().encode()
    (tmp_path / "gwas.bgz").write_bytes(b"".join(map(gzip.compress, (content[:999], content[999:], b""))))
    same_sets(tmp_path / "gwas.bgz")
    CLEAN.write_parquet(tmp_path / "gwas.parquet")
    same_sets(tmp_path / "gwas.parquet")
    with pytest.raises(InputError, match="lost digits"):
        finemapped(saved(tmp_path, CLEAN.with_columns(pos=pl.lit("1.09e+08"))))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (gzip.compress(CLEAN.clear().write_csv().encode()), "header but no rows"),
        (gzip.compress(CLEAN.write_csv().encode())[:-200], "cut short"),
        (gzip.compress(b"snp,p\nrs1,1e-9\n"), "positions are needed"),
        (gzip.compress(b"chr,bp,p\n1,5,NA\n"), "no row has a p-value"),
    ],
    ids=range(5),
)
def test_files_with_nothing_to_use(tmp_path, content, message):
    (tmp_path / "gwas.gz").write_bytes(content)
    with pytest.raises(InputError, match=message):
        finemapped(tmp_path / "gwas.gz")


def test_a_shuffled_file_that_spills_to_disk_gives_the_same_sets(tmp_path, monkeypatch):
    frame = pl.concat(statistics(peak(seed=chrom), chrom=str(chrom)) for chrom in (1, 2, 3))
    expected = finemapped(saved(tmp_path, frame))
    monkeypatch.setattr(text, "BLOCK", 1000)
    monkeypatch.setattr(spill, "GROUPED_AT_ONCE", 20)
    monkeypatch.setattr(spill, "HELD_BYTES", 3000)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    result = finemapped(saved(tmp_path, frame.sample(fraction=1, shuffle=True, seed=1)))
    assert_frame_equal(result.rows, expected.rows)
    assert_frame_equal(result.factors, expected.factors)
    assert [path.name for path in tmp_path.iterdir()] == ["gwas.tsv"]


ORDERS = {
    "sorted": lambda rows: rows.sort("chrom", "pos"),
    "a study after another": lambda rows: rows.sort("study", "chrom", "pos"),
    "significant rows appended": lambda rows: rows.sort(pl.col("p") < 5e-8, "chrom", "pos"),
    "significant rows first": lambda rows: rows.sort(pl.col("p") > 5e-8, "chrom", "pos"),
    "backwards": lambda rows: rows.sort("chrom", "pos", descending=True),
    "shuffled": lambda rows: rows.sample(fraction=1, shuffle=True, seed=1),
}


@pytest.mark.parametrize("order", ORDERS)
def test_in_any_order_every_row_near_a_signal_is_kept(tmp_path, monkeypatch, order):
    random, parts = np.random.default_rng(0), []
    for study, chrom in itertools.product("ab", "12"):
        z = np.clip(random.normal(size=500), -3, 3)
        z[random.integers(100, size=5) * 5] = 9 + random.random(5)
        parts.append(statistics(z, START + 30_000 * np.arange(500), chrom=chrom).with_columns(study=pl.lit(study)))
    rows = pl.concat(parts)
    monkeypatch.setattr(text, "BLOCK", 10_000)
    table = opened(saved(tmp_path, ORDERS[order](rows).vstack(statistics([0.0], [0]).with_columns(study=pl.lit("a")))))
    found = finemapped(table, window=60_000).factors
    pairs = rows.join(rows.filter(pl.col("p") < 5e-8), on=["study", "chrom"])
    expected = pairs.filter((pl.col("pos") - pl.col("pos_right")).abs() <= 60_000).unique(["study", "chrom", "pos"])
    assert sorted(found.select("study", site_pos()).rows()) == sorted(expected.select("study", "pos").rows())
    assert dropped(table) == {"no position": 1}


def test_a_file_for_each_chromosome_gives_what_one_file_gives(tmp_path):
    # Alone, the first would pass for a thinned file, and the last would lose most of its significant rows.
    parts = [statistics(peak(size=120) + 5), statistics(peak(), chrom="2"), statistics(peak(3), chrom="3")]
    parts.append(statistics([9, 1], chrom="4").with_columns(se=pl.Series([0.0, 0.01])))
    parts[0] = parts[0].filter(pl.col("p") < 0.1)
    whole, ledger = opened(saved(tmp_path, pl.concat(parts))), Ledger()
    for number, part in enumerate(parts):
        part.write_csv(tmp_path / f"chr{number + 1}.csv")
    tables = [replace(opened(path), ledger=ledger) for path in sorted(tmp_path.glob("*.csv"))]
    split = finemap_statistics(tables, GwasOptions(), build="GRCh38", chains=[], keep_factors=True, study="gwas")
    expected = finemapped(whole)
    assert_frame_equal(split.rows, expected.rows)
    assert_frame_equal(split.factors, expected.factors)
    assert ledger.dropped == {str(tmp_path / "chr4.csv"): dropped(whole)}


@pytest.mark.parametrize("test", ["ADD", "DOM"])
def test_covariates_are_left_out_even_from_blocks_that_hold_nothing_else(tmp_path, monkeypatch, test):
    monkeypatch.setattr(text, "BLOCK", 500)
    plink = written_as("PLINK 2").with_columns(TEST=pl.lit(test))
    ages = plink.with_columns(TEST=pl.lit("AGE"), P=1e-90, POS=pl.col("POS") + 10**7)
    table = opened(saved(tmp_path, pl.concat([plink, ages])))
    same_sets(table)
    assert list(dropped(table).values()) == [41]


def test_a_faulty_number_far_from_any_signal_is_refused(tmp_path):
    far = changed(statistics([0.1], chrom="9"), 0, beta="0.1.2")
    with pytest.raises(InputError, match=r"line 43, column beta: '0\.1\.2' is not a number"):
        finemapped(saved(tmp_path, pl.concat([CLEAN, far], how="vertical_relaxed")))


@pytest.mark.parametrize("window", [1, 65_535, 65_536, 500_000])
def test_a_region_holds_just_the_rows_within_its_window(window):
    offsets = np.array([-window - 1, -window, 0, window, window + 1])
    for lead in (2**27, 2**27 - 1):
        result = finemapped(statistics([1, 1, 9, 1, 1], lead + offsets), window=window)
        assert sorted(result.factors["site"]) == (lead + offsets[1:-1]).tolist()


def test_the_sidecar_gives_build_and_coordinates(tmp_path):
    path, sidecar = saved(tmp_path, written_as("GWAS-SSF")), tmp_path / "gwas.tsv-meta.yaml"
    sidecar.write_text("genome_assembly: GRCh37\ncoordinate_system: 0-based\nsamples:\n- sample_size: 9000\n")
    result = finemapped(path, build=None)
    assert (result.build, result.rows["pos"][0]) == ("GRCh37", LEAD + 1)
    with pytest.raises(InputError, match=r"is GRCh37 according to .*meta.yaml, but --build says GRCh38"):
        finemapped(path)
    for content in ("genome_assembly: NCBI36", "- [", "just words"):
        sidecar.write_text(content)
        with pytest.raises(InputError, match=r"meta\.yaml"):
            finemapped(path)


def test_a_vcf_of_two_traits_whose_keys_vary(tmp_path):
    (tmp_path / "two.vcf").write_text(
        "##fileformat=VCFv4.2\n##contig=<ID=1,length=249250621>\n"
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tLDL\tHDL\n"
        "1\t1000\trs1\tA\tG\t.\tPASS\t.\tES:SE:LP\t0.08:0.01:14.9\t0.01:0.01:0.5\n"
        "1\t2000\trs2\tC\tT\t.\tPASS\t.\tSE:ES\t0.01:0.01\t0.01:-0.09\n"
        "1\t3000\trs3\tC\tT\t.\tPASS\t.\tES:SE:LP\t.\t0.02:0.01:.\n"
    )
    result = finemapped(tmp_path / "two.vcf", build=None)
    assert result.build == "GRCh37"
    assert result.rows.select("study", "rsid", "beta").rows() == [("HDL", "rs2", -0.09), ("LDL", "rs1", 0.08)]


def test_catalog_associations_are_leads_of_their_studies(tmp_path):
    rows = [
        ("GCST1", "1", "1000", "rs1", "2E-400"),
        ("GCST1", "1", "1000", "rs1", "1E-9"),
        ("GCST2", "X", "1000", "rs2", "1E-9"),
        ("GCST2", "1", "5000", "rs3", "1E-6"),
        ("GCST2", "1;1", "7;8", "rs4; rs5", "1E-9"),
        ("GCST2", "1 x 2", "7 x 8", "rs6 x rs7", "1E-9"),
        ("GCST2", None, None, "chr1:99", "1E-9"),
    ]
    frame = pl.DataFrame(rows, ["STUDY ACCESSION", "CHR_ID", "CHR_POS", "SNPS", "P-VALUE"], orient="row")
    table = opened(saved(tmp_path, frame.with_columns(pl.lit("?").alias("STRONGEST SNP-RISK ALLELE"))))
    result = finemapped(table, build=None)
    assert result.build == "GRCh38"
    assert result.rows.select("study", "locus", "method", pl.col("neglogp").round()).rows() == [
        ("GCST1", "1:1000", "lead", 400),
        ("GCST2", "X:1000", "lead", 9),
    ]
    assert sorted(dropped(table).values()) == [1, 1, 1, 2]


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("finngen_R9_AB1_ACTINOMYCOSIS.gz", "FinnGen"),
        ("new_format_GCST90293086.h.tsv.gz", "GWAS Catalog harmonised"),
        ("old_format_GCST006090.h.tsv.gz", "GWAS Catalog harmonised (hm_ columns)"),
        ("gwas_catalog_associations.tsv", "GWAS Catalog associations"),
    ],
)
def test_real_samples(data, name, layout):
    table = opened(data / "formats" / name)
    result = finemapped(table, build=None, p_threshold=0.5)
    assert (table.layout.name, result.build) == (layout, "GRCh38")
    assert result.rows["pip"].is_between(0, 1).all() and result.rows.height


CELLS = ["", "NA", "0", "-1", "1", "inf", "-inf", "1e308", "1e-320", "1e-9999", "1e-99999999999", "x", '"', "1,5", ":"]


@settings(max_examples=150)
@given(
    st.sampled_from(sorted(HEADERS)),
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 12), st.sampled_from(CELLS) | st.text(max_size=4)), max_size=6
    ),
    st.sets(st.integers(0, 12), max_size=2),
)
def test_damaged_files_give_a_result_or_an_input_error(tmp_path_factory, layout, edits, removed):
    frame = written_as(layout)[17:22].cast(pl.String)
    lines = [frame.columns, *map(list, frame.rows())]
    for row, column, value in edits:
        lines[row][column % frame.width] = value
    path = tmp_path_factory.mktemp("fuzz") / "gwas.tsv"
    kept = (("\t".join(cell for i, cell in enumerate(line) if i not in removed)) for line in lines)
    path.write_text("\n".join(kept) + "\n", encoding="utf-8")
    with contextlib.suppress(InputError):
        rows = finemapped(path).rows
        assert rows["pip"].is_between(0, 1).all() and rows["lbf"].is_finite().all()
