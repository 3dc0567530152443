"""Studies are neither pooled nor split by accident, and carry their trait."""

import polars as pl
import pytest
from input_samples import PEAKS, leads, load, loaded, sets, statistics
from polars.testing import assert_frame_equal
from samples import write

import l2g


def studies(*sources, **options):
    return sorted(load(*sources, **options)[0].loci["study", "trait"].unique().rows())


def stacked(make, *labels):
    return pl.concat(make().with_columns(**{name: pl.lit(value) for name, value in own.items()}) for own in labels)


@pytest.mark.parametrize("make", [leads, sets, statistics])
@pytest.mark.parametrize("title", ["trait", "pheno", "Phenotype ID", "disease", "outcome"])
@pytest.mark.parametrize("beside", [{}, {"study": "biobank"}])
def test_a_trait_column_parts_studies(make, title, beside):
    rows = stacked(make, {title: "asthma", **beside}, {title: "gout", **beside})
    assert studies(rows) == [("asthma", "asthma"), ("gout", "gout")]
    assert load(rows)[0].loci.height == 6


@pytest.mark.parametrize("make", [leads, statistics])
def test_studies_keep_their_names_unless_one_has_several_traits(make):
    labels = [{"study": "a", "trait": "gout"}, {"study": "b", "trait": "gout"}, {"study": "b", "trait": "acne"}]
    assert studies(stacked(make, *labels)) == [("a", "gout"), ("b:acne", "acne"), ("b:gout", "gout")]


def test_a_remark_on_a_few_rows_parts_nothing():
    rows = leads().with_columns(reported_trait=pl.Series(["gout", None, None]))
    assert studies(rows) == [("study", None)]


def test_a_trait_that_is_written_once_for_its_block_of_rows_is_refused():
    with pytest.raises(l2g.InputError, match="names no trait"):
        load(leads().with_columns(pheno=pl.Series(["gout", None, "acne"])))


def test_a_slip_of_case_is_one_study_and_two_spellings_in_earnest_are_refused():
    rows = sets().with_columns(study=pl.Series(["urate", *["URATE"] * 14]))
    assert load(rows)[0].loci["study", "n_variants"].rows() == [("URATE", 5)] * 3
    with pytest.raises(l2g.InputError, match="'TG' and 'Tg' may be one study or two"):
        load(stacked(leads, {"study": "TG"}, {"study": "Tg"}))


def wide_leads():
    return pl.concat([leads(), leads().with_columns(pl.col("pos") + 20_000_000)])


@pytest.mark.parametrize("make", [wide_leads, statistics])
@pytest.mark.parametrize("pattern", ["gout_chr{}.tsv", "chr{}.gout.tsv", "gout.{:02d}.tsv", "chr{}/gout.tsv"])
def test_a_file_for_each_chromosome_is_one_study(make, pattern, tmp_path):
    paths = []
    for (chrom,), rows in make().group_by("chrom"):
        path = tmp_path / pattern.format(int(chrom))
        path.parent.mkdir(exist_ok=True)
        paths.append(write(path, rows))
    whole, parts = load(write(tmp_path / "gout.tsv", make()))[0], load(*paths)[0]
    assert_frame_equal(parts.loci, whole.loci)
    assert_frame_equal(parts.members, whole.members)


def test_a_split_tables_kind_is_that_of_the_whole(tmp_path):
    def split(rows):
        return [write(tmp_path / f"gout_chr{chrom}.tsv", own) for (chrom,), own in rows.group_by("chrom")]

    hits = pl.concat([statistics(PEAKS[:2], flank=5), leads()[2:]])
    assert load(*split(hits))[0].loci["study", "method"].rows() == [("gout", "ABF")] * 3
    listed = pl.concat([leads(), wide_leads()[3:5], leads()[2:].with_columns(pl.col("pos") + 100)])
    assert load(*split(listed))[0].loci["study", "method"].rows() == [("gout", "lead")] * 6


def test_two_studies_split_by_chromosome_stay_two(tmp_path):
    paths = [write(tmp_path / f"{name}_chr{peak[0]}.tsv", statistics([peak])) for name in "ab" for peak in PEAKS]
    assert studies(*paths) == [("a", None), ("b", None)]
    assert len(studies(paths[0], paths[4])) == 2


def test_numbered_parts_that_each_hold_a_chromosome_are_one_study(tmp_path):
    paths = [write(tmp_path / f"part-{number}.tsv", statistics([peak])) for number, peak in enumerate(PEAKS)]
    assert studies(*paths) == [(tmp_path.name, None)]


def test_a_signal_in_two_overlapping_windows_is_scored_once(tmp_path):
    signal = sets()[:5].drop("locus").with_columns(cs=1)
    other = signal.with_columns(pl.col("pos") + 700_000, cs=2)
    again = pl.concat([signal.with_columns(pl.col("pip") * 0.99), other])
    found, dropped = load(write(tmp_path / "w2.tsv", again), write(tmp_path / "w1.tsv", signal))
    assert (found.loci["locus"].to_list(), dropped) == (["w1", "w2:2"], {"the same signal is in another file": 5})


def test_two_traits_at_one_region_both_keep_their_signal(tmp_path):
    signal = sets()[:5]
    paths = write(tmp_path / "gout.tsv", signal), write(tmp_path / "urate.tsv", signal.with_columns(beta=0.5))
    assert load(*paths)[0].loci.height == 2


def test_the_trait_comes_from_a_sidecar_a_vcf_header_or_the_catalog(tmp_path):
    path = write(tmp_path / "x.tsv", statistics())
    (tmp_path / "x.tsv-meta.yaml").write_text("trait_description:\n  - serum urate\n")
    assert studies(path) == [("x", "serum urate")]
    lines = [
        "##fileformat=VCFv4.2",
        '##trait=<ID=t1,Description="Gout">',
        "#CHROM|POS|ID|REF|ALT|QUAL|FILTER|INFO|FORMAT|t1|EFO_0004531",
        "3|4000011|.|A|G|.|.|.|ES:SE|0.1:0.01|0.2:0.01",
    ]
    assert studies(write(tmp_path / "x.vcf", "\n".join(lines))) == [("EFO_0004531", "EFO_0004531"), ("t1", "Gout")]
    catalog = """STUDY ACCESSION|MAPPED_TRAIT|CHR_ID|CHR_POS|SNPS|STRONGEST SNP-RISK ALLELE|P-VALUE
        GCST1|gout|3|4000011|rs999999999|rs999999999-G|1E-9"""
    assert studies(write(tmp_path / "c.tsv", catalog)) == [("GCST1", "gout")]


def test_the_rows_that_finemap_writes_keep_study_and_trait():
    given, _ = loaded(stacked(statistics, {"study": "a", "trait": "gout"}, {"study": "a", "trait": "acne"}))
    assert studies(given.rows) == [("acne", "acne"), ("gout", "gout")]
