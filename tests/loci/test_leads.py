"""Lists of leads as papers print them, rsIDs, builds that a file states, and the direction of effect."""

import math

import polars as pl
import pytest
from input_samples import KNOWN, PEAK_BETA, PEAKS, lead_effects, leads, leads_of, load, loaded, sets, statistics
from samples import EXAMPLE, write

import l2g
from l2g.io.ledger import Ledger
from l2g.loci.loading import load_input
from l2g.options.gwas import GwasOptions

TWO = [("3", 4000011), ("5", 9000011)]
IN_38 = [(chrom, late) for chrom, _, late in KNOWN.values()]
IN_37 = [(chrom, early) for chrom, early, _ in KNOWN.values()]


@pytest.mark.parametrize(
    "text",
    [
        "Chr|Pos|EA|OR|P|OR|P\n3|4000011|G|1.1|1e-9|1.2|0.3\n5|9000011|G|1.1|1e-9|1.2|0.4",
        "Chr|Pos|P\n3|4000011|4.1 \u00d7 10 \u201312\n5|9000011|<1E-300",
        "Chr|Pos|Beta|P\n3|4000011|0.1, 0.2|1e-9; 1e-20\n5|9000011|see text|NS*",
        "Chr.|Position (bp)|P_EUR|P_EAS\n3|4,000,011|1e-9|0.4\n5|9,000,011|0.2|1e-12",
        "Chr|Pos|Trait|P\n3|4000011|t|1e-9\n5|9000011|t|1e-9\n\nChr, chromosome; P, from the joint model|||",
        "SNP|Chr|Pos\nNovel loci||\na|3|4000011\nKnown loci||\nb|5|9000011\n* Pos is in bp",
        "n|CHR|BP.index|proxies\n1|3|4000011|rs1(0.9), rs2(0.8), rs3(0.7), rs4(0.7)\n2|5|9000011|rs5(0.9)",
        "ID|Lead variant\n1|3:4000011:A:G\n2|5:9000011:A:G",
        "SNP|Chr:Pos|P_replication\nrs999999998|3:4000011|0.4\nrs999999999|5:9000011|0.2",
        "Locus|SNP|Chr|Pos|Test|Locus|SNP\nA|a|3|4000011|ADD|B|b\nC|c|5|9000011|REC|D|d",
        "chr_name|chr_position\n3|4000011\n5|9000011",
        "3:4000011\n \nchr5_9000011_A_G",
    ],
)
def test_an_optional_column_or_a_note_never_blocks_leads(text, tmp_path):
    path = tmp_path / "x.tsv"
    path.write_text(text.replace("|", "\t") + "\n", encoding="utf-8")
    assert leads_of(path) == TWO


def test_a_table_with_no_header_is_told_so(tmp_path):
    with pytest.raises(l2g.InputError, match=r"header.*missing"):
        load(write(tmp_path / "x.bed", "chr3|4000010|4000011|a|0.7\nchr3|4000110|4000111|a|0.3"))


@pytest.mark.parametrize("header", ["", "rsid\n", "Lead SNP\n", "my favourites\n"])
def test_bare_rsids_need_no_build(header, tmp_path):
    path = write(tmp_path / "x.txt", header + "RS12740374\nrs7412")
    given, _ = loaded(path, build=None)
    assert (given.build, leads_of(path, build=None), leads_of(path, build="hg19")) == ("GRCh38", IN_38, IN_37)


def test_rsids_are_placed_row_by_row_and_the_rest_are_named():
    rows = pl.DataFrame({"SNP": ["rs12740374", "3:4000011:A:G", "rs7412", "rs999999999"]})
    given, ledger = loaded(rows, build="GRCh37")
    assert leads_of(rows, build="GRCh37") == [IN_37[0], TWO[0], IN_37[1], (None, None)]
    assert given.sets.loci["locus"][-1] == "rs999999999"
    assert any("no position is known for rs999999999" in note for note in ledger.notes)


def test_an_rsid_beside_one_position_settles_the_build_for_the_rest():
    rows = pl.DataFrame({"rsid": list(KNOWN), "chr": ["1", None], "pos": [IN_37[0][1], None]})
    assert leads_of(rows, build=None) == IN_37


def test_losing_most_loci_is_refused_before_the_build_is_asked_for():
    rows = pl.DataFrame({"SNP": ["3:4000011", "rs999999998", "rs999999999"]})
    with pytest.raises(l2g.InputError, match=r"2 of its 3 loci.*rs999999998, rs999999999"):
        load(rows, build=None)
    with pytest.raises(l2g.InputError, match=r"1 of its 1 loci.*rs999999999"):
        load(pl.DataFrame({"locus": "a", "rsid": ["rs7412", "rs999999999"], "pip": [0.1, 0.9]}))


def test_a_reference_places_the_rsids_that_the_embedded_table_lacks():
    def lookup(rsids):
        return pl.DataFrame({"rsid": ["rs999999999"], "site": [2 * 2**32 + 4000011], "ref": "A", "alt": "G"})

    rows = pl.DataFrame({"rsid": ["rs999999999", "rs7412"]})
    found = load_input(rows, GwasOptions(), ledger=Ledger(), lookup=lookup).sets.loci
    assert found["locus"].to_list() == ["3:4000011:A:G", "19:44908822"]


def test_a_panel_places_rsids_in_its_own_build(tmp_path):
    write(tmp_path / "p.bim", f"1|rs999999999|0|{IN_37[0][1] + 9}|G|A")
    write(tmp_path / "p.fam", [[f"f{number}", f"i{number}", 0, 0, 0, -9] for number in range(400)])
    (tmp_path / "p.bed").write_bytes(b"\x6c\x1b\x01" + b"\xe2" * 100)
    found = leads_of(pl.DataFrame({"rsid": ["rs999999999", "rs7412"]}), build=None, ld=f"{tmp_path}/p@GRCh37")
    assert found == [("1", IN_37[0][1] + 9), IN_37[1]]


@pytest.mark.parametrize("make", [leads, sets, statistics])
def test_a_title_or_an_id_states_the_build(make):
    titled = make().rename({"pos": "POS_b37"})
    ids = make().with_columns(variant=pl.format("{}_{}_A_G_b37", "chrom", "pos"))
    for rows in (titled, ids, ids.drop("chrom", "pos")):
        assert loaded(rows, build=None)[0].build == "GRCh37"
        with pytest.raises(l2g.InputError, match=r"in GRCh37 according to .*b37"):
            load(rows)
    assert leads_of(ids.with_columns(pl.col("pos") + 5)) == [(chrom, pos + 5) for chrom, pos in PEAKS]


def test_of_positions_in_both_builds_those_in_the_runs_are_taken():
    rows = leads().rename({"pos": "pos_hg19"}).with_columns(pos_hg38=pl.col("pos_hg19") + 5)
    assert leads_of(rows, build="GRCh37") == PEAKS
    assert leads_of(rows, build=None) == [(chrom, pos + 5) for chrom, pos in PEAKS]


def test_ids_of_both_builds_and_zero_based_positions_are_refused():
    with pytest.raises(l2g.InputError, match="both builds"):
        load(pl.DataFrame({"variant": ["3_4000011_A_G_b37", "chr5_9000011_A_G_b38"]}))
    example = pl.read_csv(EXAMPLE, separator="\t").select("chrom", "pos")
    with pytest.raises(l2g.InputError, match="0-based"):
        load(example.with_columns(pl.col("pos") - 1))


ID = pl.format("{}:{}:A:G", "chrom", "pos")
OF_A = -pl.col("beta")
A, G = pl.lit("A"), pl.lit("G")


@pytest.mark.parametrize("make", [leads, sets, statistics])
@pytest.mark.parametrize(
    ("columns", "effect"),
    [
        ({"REF": A, "ALT": G, "b": "beta"}, PEAK_BETA),
        ({"REF": A, "ALT": G, "effect_allele": A, "b": OF_A}, PEAK_BETA),
        ({"REF": A, "ALT": G, "A1": A, "b": OF_A}, PEAK_BETA),
        ({"A1": G, "A2": A, "Allele tested (effect allele)": A, "b": OF_A}, PEAK_BETA),
        ({"REF": A, "ALT": G, "CodedAllele": A, "OR": OF_A.exp()}, PEAK_BETA),
        ({"SNP": ID, "EA": A, "b": OF_A}, PEAK_BETA),
        ({"ALLELE0": A, "ALLELE1": G, "b": "beta"}, PEAK_BETA),
        ({"Allele1": A, "Allele2": G, "b": "beta"}, None),
        ({"REF": A, "ALT": G, "Allele1": A, "b": OF_A}, None),
        ({"A1": A, "A2": G, "A2_FREQ": pl.lit(0.2), "b": "beta"}, None),
        ({"SNP": ID, "b": "beta"}, None),
        ({"SNP": ID, "minor_allele": A, "b": "beta"}, None),
    ],
)
def test_the_direction_of_effect_is_right_or_empty(make, columns, effect):
    rows = make().with_columns(**columns).drop("ref", "alt", "beta")
    assert lead_effects(rows) == [effect] * 3


def test_ref_and_alt_keep_their_order_beside_an_effect_allele():
    rows = leads()[:1].with_columns(ref=pl.lit("TG"), alt=pl.lit("T"), effect_allele=pl.lit("TG"))
    assert load(rows)[0].members["ref", "alt", "beta"].row(0) == ("TG", "T", pytest.approx(-PEAK_BETA))


def htp(effect, controls):
    return statistics().select(
        Name=ID, Chr="chrom", Pos="pos", Ref=G, Alt=A, Trait=pl.lit("t"), Effect=effect, LCI_Effect=0, UCI_Effect=2,
        Pval="p", Num_Cases=900, Num_Controls=pl.lit(controls, pl.Int64),
    )  # fmt: skip


@pytest.mark.parametrize(
    "make",
    [
        lambda: htp(OF_A.exp(), 5000),
        lambda: htp(OF_A, None),
        lambda: statistics().select("chrom", "pos", "p", EA=A, OA=G, Effect=OF_A.exp()),
        lambda: statistics().select(
            Chrom="chrom", Pos="pos", Name=ID, effectAllele=A, otherAllele=G, Beta=OF_A, Pval="p", SE="se", ImpMAF=0.2
        ),
        lambda: statistics().select(
            "beta", "se", chr="chrom", rs=ID, ps="pos", allele1=G, allele0=A, p_wald="p", p_lrt=1
        ),
        lambda: statistics().select(
            chromosome="chrom",
            position="pos",
            alleleA=A,
            alleleB=G,
            frequentist_add_pvalue="p",
            frequentist_add_beta_1="beta",
        ),
        lambda: statistics().select("beta", "se", variant=ID, minor_allele=A, minor_AF=0.2, ytx=1, pval="p"),
    ],
)
def test_direction_in_the_layouts_of_tools_and_biobanks(make):
    assert lead_effects(make()) == [PEAK_BETA] * 3


def test_leads_get_a_p_value_from_their_effect():
    expected = -math.log10(math.erfc(12 / math.sqrt(2)))
    assert load(leads().drop("p"))[0].members["neglogp"].to_list() == pytest.approx([expected] * 3)
