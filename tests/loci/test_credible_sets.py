import polars as pl
import pytest
from input_samples import load
from polars.testing import assert_frame_equal
from samples import EXAMPLE, SET, credible_set, write

import l2g
from l2g.io.ledger import Ledger
from l2g.loci.loading import load_input
from l2g.options.gwas import GwasOptions


def members(sets):
    return [(site % 2**32, pytest.approx(pip)) for site, pip in sets.members.select("site", "pip").rows()]


LAYOUTS = {
    "plain": ("study|locus|chrom|pos|ref|alt|pip", "s|a|{chrom}|{pos}|{ref}|{alt}|{pip}"),
    "CALDERA": ("locus|chr|bp|pip", "a|{chrom}|{pos}|{pip}"),
    "susieR": ("variable|variable_prob|cs", "{chrom}:{pos}:{ref}:{alt}|{pip}|1"),
    "PolyFun": ("CHR|SNP|BP|A1|A2|PIP|BETA_MEAN|CREDIBLE_SET", "{chrom}|x|{pos}|{alt}|{ref}|{pip}|0.1|chr1:1-9:1"),
    "FinnGen": (
        "trait|region|v|chromosome|position|prob|cs|cs_specific_prob",
        "t|chr1:1-9|{chrom}:{pos}:{ref}:{alt}|chr{chrom}|{pos}|0.99|1|{pip}",
    ),
    "FLAMES": ("cred1|prob1", "{chrom}:{pos}:{ref}_{alt}|{pip}"),
    "FINEMAP": ("# Post-Pr(# of causal SNPs is 1) = 0.9\nindex|cred1|prob1", "1|{chrom}:{pos}:{ref}:{alt}|{pip}"),
    "eQTL Catalogue": ("molecular_trait_id|cs_id|variant|pip", "g|g_L1|chr{chrom}_{pos}_{ref}_{alt}|{pip}"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_set(layout, tmp_path):
    header, row = LAYOUTS[layout]
    sets, _ = load(write(tmp_path / "x.txt", "\n".join([header, *(row.format(**member) for member in SET)])))
    assert sets.loci["lead_pos"].to_list() == [109274968]
    assert members(sets) == [(member["pos"], member["pip"]) for member in SET]


def test_an_unknown_layout_is_refused_until_its_columns_are_named():
    rows = credible_set().rename({"chrom": "Kromosom", "pos": "Plats", "pip": "Sannolikhet"})
    with pytest.raises(l2g.InputError, match=r"Kromosom.*--column"):
        load(rows)
    sets, _ = load(rows, columns={"chrom": "Kromosom", "pos": "plats", "pip": "Sannolikhet"})
    assert members(sets)[0] == (109274968, 0.6)
    with pytest.raises(l2g.InputError, match="fits no input"):
        l2g.features(credible_set(), build="GRCh38", columns={"pip": "misspelt"})


def test_sets_whose_pip_column_is_unknown_do_not_pass_for_leads():
    rows = pl.DataFrame({"locus": "a", "chrom": 1, "pos": range(1000, 1020), "weight": 0.05})
    with pytest.raises(l2g.InputError, match="--column pip="):
        load(rows)


def test_finemap_files_are_one_study_and_the_likeliest_model_is_taken(tmp_path):
    def cred(name, posterior, body):
        return write(tmp_path / name, f"# Post-Pr(# of causal SNPs is {name[-1]}) = {posterior}\n{body}", " ")

    write(tmp_path / "b.snp", "index|rsid|chromosome|position|allele1|allele2\n1|rs7|2|500|A|G", " ")
    sets, _ = load(
        cred("a.cred1", 0.2, "index|cred1|prob1\n1|1:100:A:G|1"),
        cred("a.cred2", 0.8, "index|cred1|prob1|cred2|prob2\n1|1:100:A:G|0.6|1:900:A:G|1\n2|1:200:A:G|0.4|NA|NA"),
        cred("b.cred1", 1, "index|cred1|prob1\n1|rs7|1"),
    )
    assert sets.loci.select("locus", "lead_pos", "n_variants").rows() == [
        ("a:1", 100, 2),
        ("a:2", 900, 1),
        ("b", 500, 1),
    ]
    assert sets.loci["study"].n_unique() == 1


def test_a_flames_index_names_its_loci(tmp_path):
    write(tmp_path / "one.cred", "cred1|prob1\n1:100:A_G|1")
    write(tmp_path / "two.cred", "cred1|prob1\n2:100:A_G|1")
    sets, _ = load(write(tmp_path / "index.txt", "Filename|GenomicLocus\none.cred|7\n/moved/two.cred|8"))
    assert sets.loci.select("study", "locus").rows() == [("index", "7"), ("index", "8")]


def test_each_genome_wide_file_is_a_study(tmp_path):
    leads = pl.read_csv(EXAMPLE, separator="\t").drop("study")
    sets, _ = load(write(tmp_path / "ldl.tsv", leads), write(tmp_path / "hdl.tsv", leads))
    assert sets.loci["study"].value_counts().sort("study").rows() == [("hdl", leads.height), ("ldl", leads.height)]


def test_an_id_that_spells_a_position_is_not_shown_as_an_rsid():
    rows = credible_set().with_columns(rsid=pl.Series(["rs12740374", "1:109818306_G_C", "Affx-1"]))
    assert load(rows)[0].members["rsid"].to_list() == ["rs12740374", None, "Affx-1"]


def test_pandas_frames_are_read():
    frame = credible_set().to_pandas().astype({"chrom": object})
    frame.loc[0, "chrom"] = 1
    assert_frame_equal(load(frame)[0].members, load(credible_set())[0].members)


def test_names_of_chromosome_x(tmp_path):
    genes = [
        l2g.features(pl.DataFrame({"chrom": [name], "pos": [154326058]}), build="GRCh38")["gene"].to_list()
        for name in (23, "X", "chrX", "chr23", "x")
    ]
    assert "G6PD" in genes[0]
    assert all(other == genes[0] for other in genes)
    late = write(tmp_path / "x.tsv", [["chrom", "pos"], *([1, pos] for pos in range(1, 100_002)), ["X", 5]])
    assert load(late, kind="leads")[0].loci["chrom"][-1] == "X"


def test_too_few_variants_to_tell_the_build():
    with pytest.raises(l2g.InputError, match="--build"):
        load(credible_set().with_columns(pl.col("pos") + 7), build=None)
    assert load_input(EXAMPLE, GwasOptions(), ledger=Ledger()).build == "GRCh38"


def test_a_stated_build_that_the_positions_contradict():
    with pytest.raises(l2g.InputError, match=r"stated to be GRCh37.* 0\.0% in GRCh37 and \d\d+\.\d% in GRCh38"):
        load(EXAMPLE, build="hg19")
    unknown = credible_set().with_columns(pl.col("pos") + 7)
    assert load_input(unknown, GwasOptions(build="37"), ledger=Ledger()).build == "GRCh37"


@pytest.mark.parametrize("spelling", ["1:15791:C:T", "chr1_15791_C_T_b38", "1:15791:C_T", "chr1-15791-c-t"])
def test_position_and_alleles_inside_an_id(spelling):
    sets, _ = load(pl.DataFrame({"SNP": [spelling], "PIP": [1.0]}))
    assert sets.members.select("site", "ref", "alt").rows() == [(15791, "C", "T")]


def test_free_text_is_ignored_and_unknown_rsids_are_refused(tmp_path):
    noted = credible_set().with_columns(note=pl.Series(['"so-called', "5' end, #1", 'a 3" gap']))
    assert members(load(write(tmp_path / "x.tsv", noted))[0]) == members(load(credible_set())[0])
    with pytest.raises(l2g.InputError, match=r"positions are needed.*rs999999999"):
        load(pl.DataFrame({"rsid": ["rs999999999"], "pip": [1.0]}))


def test_repeats_count_once_and_conflicts_are_refused():
    sets, dropped = load(pl.concat([credible_set(rsid="rs1"), credible_set(rsid="rs2")]))
    assert members(sets) == members(load(credible_set())[0])
    assert (dropped, sets.loci["flags"][0]) == ({"repeated variant": 3}, "")
    with pytest.raises(l2g.InputError, match=r"1:109274968:G:T is given twice, with PIPs 0\.01 and 0\.6"):
        load(pl.concat([credible_set(), credible_set(pip=0.01)]))


def test_pips_above_one_are_rescaled_and_percentages_refused(tmp_path):
    sets, _ = load(credible_set()[:2].with_columns(pip=pl.Series([0.94, 0.34])))
    assert sets.members["pip"].to_list() == pytest.approx([0.94 / 1.28, 0.34 / 1.28])
    assert sets.loci["flags"][0] == "pip_rescaled"
    with pytest.raises(l2g.InputError, match=r"x\.tsv, line 2, column pip: '60\.0'.*divide by 100"):
        load(write(tmp_path / "x.tsv", credible_set().with_columns(pl.col("pip") * 100)))


def test_pips_that_sum_to_less_are_scored_and_flagged():
    result = l2g.score(credible_set().with_columns(pl.col("pip") * 0.8 / 0.98), build="GRCh38")
    assert result.loci["flags"][0] == "low_pip_sum;no_context"
    assert result.loci["top_score"][0] > 0


@pytest.mark.parametrize("column", ["cs", "locus"])
@pytest.mark.parametrize("label", [-1, 0])
def test_rows_in_no_set_form_none(column, label):
    rest = pl.DataFrame({"chrom": "1", "pos": range(109_000_000, 109_000_050), "pip": 0.02, column: label})
    own = credible_set().select("chrom", "pos", "pip", pl.lit(1).alias(column))
    sets, dropped = load(pl.concat([rest, own], how="vertical_relaxed"))
    assert (sets.loci["n_variants"].to_list(), dropped) == ([3], {"in no credible set": 50})


def test_sets_numbered_from_zero_are_kept():
    rows = pl.concat([credible_set(locus=0), credible_set(locus=1, chrom="2")[:1]])
    assert load(rows)[0].loci["locus"].to_list() == ["0", "1"]


def test_sets_of_one_name_are_kept_apart():
    shifted = credible_set(locus="1").with_columns(pl.col("pos") + 3_000_000)
    parts = [credible_set(locus="1"), shifted, credible_set(locus="1", chrom="2"), credible_set(locus="1", study="t")]
    sets, _ = load(pl.concat(parts))
    assert sets.loci["n_variants"].to_list() == [3] * 4
    assert sets.loci["flags"].to_list() == ["split", "", "split", "split"]


def test_a_set_of_4000_variants_is_scored():
    rows = pl.DataFrame({"chrom": 1, "pos": range(109_000_000, 109_400_000, 100), "pip": 1 / 4000})
    locus = l2g.score(rows, build="GRCh38").loci.row(0, named=True)
    assert locus["n_variants"] == 4000
    assert abs(locus["lead_pos"] - 109_200_000) <= 100


def test_rows_without_a_position_are_counted_and_their_loci_listed(tmp_path):
    path = write(tmp_path / "x.tsv", "locus|chrom|pos|pip\na|1|109274968|0.9\na|1|NA|0.1\nb|chrUn_gl000220|5|1")
    result = l2g.score(path, build="GRCh38")
    assert result.loci["flags"].to_list() == ["variants_dropped;no_context", "variants_dropped;no_usable_variant"]
    assert result.run["dropped"] == {str(path): {"no position": 2}}


def test_a_blank_locus_as_from_merged_cells_is_refused(tmp_path):
    with pytest.raises(l2g.InputError, match="line 3, column locus"):
        load(write(tmp_path / "x.tsv", [["locus", "chrom", "pos", "pip"], ["a", 1, 5, 0.5], ["", 1, 6, 0.5]]))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("formats/finemap.cred", 1),
        ("formats/finngen_R9_AB1_EBV.SUSIE.snp.bgz", 1),
        ("platform_10_loci/study_locus", 10),
    ],
)
def test_real_samples(data, name, count):
    sets, _ = load(data / name, build=None)
    totals = sets.members.group_by("set").agg(pl.col("pip").sum())["pip"]
    assert len(totals) == count
    assert totals.is_between(0.94, 1.001).all()
