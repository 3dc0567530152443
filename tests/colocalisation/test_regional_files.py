"""Regional QTL files as their makers write them, in any order and in many blocks."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from coloc_samples import CATALOGUE, CELSR2, COUNTS, GTEX, GWAS, QTL, SORT1, H, coloc, for_scoring, opened, qtl_of
from gwas_samples import START, saved, simulated, statistics, tool, write_panel
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import l2g
from l2g.api import signals
from l2g.colocalisation import qtl_rows
from l2g.evidence import files
from l2g.io.ledger import Ledger
from l2g.tables.grouping import numbered

EQTLGEN = QTL.select(
    Pvalue="p", SNP=pl.format("rs{}", "pos"), SNPChr="chrom", SNPPos="pos", AssessedAllele="alt", OtherAllele="ref",
    Zscore=pl.col("beta") / pl.col("se"), Gene="gene_id", GeneChr=1, GenePos=5, NrSamples=500, FDR=1.0,
)  # fmt: skip
# The id spells the position in the other build.
REGENIE = QTL.select(
    CHROM="chrom", GENPOS="pos", ID=pl.format("1:{}:A:G:imp:v1", pl.col("pos") + 542_622), ALLELE0="ref", ALLELE1="alt",
    TEST=pl.lit("ADD"), BETA="beta", SE="se", LOG10P=-pl.col("p").log10(), gene="gene_id",
)  # fmt: skip
BY_ID = QTL.select("beta", "se", "p", gene="gene_id", SNP=pl.format("1:{}:A:G", "pos"), A1="alt", A2="ref")


_TURNED = GTEX.with_columns(-pl.col("slope"), effect_allele=QTL["ref"], other_allele=QTL["alt"])
LAYOUTS = {
    "eQTLGen": EQTLGEN,
    "REGENIE": REGENIE,
    "REGENIE with assays": REGENIE.with_columns(protein=pl.col("gene") + ":Q99523:OID20213:v1").drop("gene"),
    "ids beside alleles": BY_ID,
    "GTEx with an effect allele": _TURNED,
    "eQTL Catalogue with an effect allele": CATALOGUE.with_columns(-pl.col("beta"), effect_allele="ref"),
    "tensorQTL with rsIDs": _TURNED.with_columns(variant_id=EQTLGEN["SNP"], chr=QTL["chrom"], pos_b38=QTL["pos"]),
    "MetaBrain": QTL.select(
        Gene="gene_id", GenePos=5, SNPChr="chrom", SNPPos="pos", SNPAlleles=pl.lit("A/G"), SNPEffectAllele="ref",
        MetaP="p", MetaBeta=-pl.col("beta"), MetaSE="se",
    ),
    "ImmuNexUT": QTL.select(
        pl.col("beta").alias("slope(ALT)"), Gene_id="gene_id", CHR="chrom", TSS_position=5, Variant_ID=EQTLGEN["SNP"],
        REF="ref", ALT="alt", Variant_CHR="chrom", Variant_position_start="pos", nominal_P_value="p",
    ),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_makers_layouts_give_the_same_answer(tmp_path, layout):
    columns = ["gene", "method", "direction", *H]
    found = coloc(qtl=saved(tmp_path, LAYOUTS[layout], "qtl.txt", " "))
    assert_frame_equal(found.select(columns), coloc().select(columns), abs_tol=0.02)


def test_ukb_ppps_table_of_leads_gives_the_assays_gene_at_its_grch38_position():
    lead = {
        "Variant ID (CHROM:GENPOS (hg37):A0:A1:imp:v1)": f"1:{GWAS['pos'][20] + 542_622}:A:G:imp:v1",
        "CHROM": 1, "GENPOS (hg38)": GWAS["pos"][20], "UKBPPP ProteinID": "SORT1:Q99523:OID20213:v1",
        "Assay Target": "SORT1", "BETA (discovery, wrt. A1)": -0.4, "SE (discovery)": 0.01, "BETA (replication)": 0.1,
        "log10(p) (discovery)": 349.1, "log10(p) (replication)": 0.5, "cis/trans": "cis", "Ensembl gene ID": CELSR2,
    }  # fmt: skip
    assert coloc(qtl=pl.DataFrame([lead])).select("gene", "direction").rows() == [("SORT1", "opposite")]


def test_an_id_gives_no_direction_beside_alleles_whose_roles_are_unknown():
    lead = GTEX[20].with_columns(alleleA=pl.lit("G"), alleleB=pl.lit("A"))
    assert coloc(qtl=lead)["direction"].to_list() == [None]


def test_several_p_values_do_not_block_qtl_leads():
    lead = QTL[20].drop("p", "se").with_columns(p_liver=1e-9, p_blood=1e-3)
    assert coloc(qtl=lead).select("gene", "direction").rows() == [("SORT1", "opposite")]


def test_the_catalogues_marginal_effect_gives_no_direction_for_an_overshadowed_set():
    sets = CATALOGUE[[20, 70]].with_columns(cs_id=pl.Series(["L1", "L2"]), pip=1.0, beta=-0.3)
    for pvalues, expected in ([1e-30, 1e-9], "opposite"), ([1e-9, 1e-30], None):
        found = coloc(qtl=sets.with_columns(pvalue=pl.Series(pvalues))).filter(qtl="L1")
        assert found["direction"].to_list() == [expected]


@pytest.mark.parametrize("sign, expected", [(1, "opposite"), (-1, "same")])
def test_z_scores_alone_give_a_direction_against_qtl_leads(sign, expected):
    gwas = GWAS.select("chrom", "pos", "ref", "alt", z=sign * pl.col("beta") / pl.col("se"))
    assert coloc(gwas, QTL[20])["direction"].to_list() == [expected]


@pytest.mark.parametrize(
    "name",
    [
        "discovery_chr1_SORT1:Q99523:OID20213:v1:Cardiometabolic.txt",
        "combined_chr1_SORT1_Q99523_OID20213_v1_Cardiometabolic.txt",
        "SORT1_Q99523_OID20213_v1_Cardiometabolic/chr1.txt",
        "discovery_chr1_SORT1Q99523OID20213v1Cardiometabolic.txt",
        "discovery_chr1_SORT1\uf03aQ99523\uf03aOID20213\uf03av1\uf03aCardiometabolic.txt",
        "SORT1_OID20213.txt",
    ],
)
def test_a_protein_is_taken_from_the_name_of_its_file(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    path = saved(tmp_path, REGENIE.filter(gene=SORT1).drop("gene"), name, " ")
    assert coloc(qtl=path).select("gene", "direction").rows() == [("SORT1", "opposite")]
    assert for_scoring(GWAS, opened(path))["SORT1"]["h4"] > 0.9


@pytest.mark.parametrize("name", ["SORT1.regenie", "discovery_chr1_IL12B_SORT1:P29460_Q99523:OID20213:v1:Oncology"])
def test_a_protein_is_scored_under_a_plain_name_or_as_part_of_a_complex(tmp_path, name):
    path = saved(tmp_path, REGENIE.filter(gene=SORT1).drop("gene"), name, " ")
    assert list(for_scoring(GWAS, opened(path))) == ["SORT1"]


def test_a_qtl_file_that_names_no_gene_is_refused(tmp_path):
    with pytest.raises(l2g.InputError, match="neither a column nor the file's name says which gene"):
        coloc(qtl=saved(tmp_path, REGENIE.drop("gene"), "protein.txt"), against="qtl")


@pytest.mark.parametrize("name", ["qtl_snp_a1_a2.tsv", "eqtlgen.txt", "ukbppp_gene.txt"])
def test_the_sample_files(cases, name):
    rows = {row["gene"]: row for row in l2g.coloc(cases / "gwas.tsv", cases / name, build="GRCh38").to_dicts()}
    assert rows["PSRC1"]["h3"] == pytest.approx(0.9998, abs=2e-4)
    assert rows["SORT1"]["h4"] > 0.9 and rows["SORT1"]["direction"] == "opposite"


def test_a_proteins_distant_signal_does_not_hide_the_near_one():
    far = START + 50_000_000 + 500 * np.arange(120)
    gwas = pl.concat([GWAS, statistics(simulated(COUNTS, {70: 9}), far)])
    near = qtl_of(SORT1, {20: -6.5}, 1)
    both = pl.concat([near, qtl_of(SORT1, {70: 30}, 2).with_columns(pos=far)])
    assert_frame_equal(coloc(gwas, both)[0], coloc(gwas, near))


@given(st.lists(st.tuples(*[st.sampled_from(["A", "G", "", None])] * 2), min_size=1))
def test_rows_are_numbered_as_a_dictionary_would(rows):
    numbers, firsts = numbered(pl.DataFrame(rows, schema={"ref": pl.String, "alt": pl.String}, orient="row"))
    expected = list(dict.fromkeys(rows))
    assert ([rows[first] for first in firsts], numbers.tolist()) == (expected, [expected.index(row) for row in rows])


@pytest.mark.parametrize("order", ["gene_id", "pos", "se"])
def test_neither_blocks_nor_order_nor_spilling_change_the_result(tmp_path, monkeypatch, order):
    gwas, qtl = (pl.concat([frame, frame.with_columns(chrom=pl.lit("2"))]) for frame in (GWAS, QTL))
    expected = coloc(gwas, qtl).drop("qtl_study")
    far_repeated_and_unplaced = [qtl.with_columns(chrom=pl.lit("3")), qtl[::7], qtl[:5].with_columns(pos=None)]
    path = saved(tmp_path, pl.concat([qtl, *far_repeated_and_unplaced]).sort(order))
    monkeypatch.setattr(qtl_rows, "_HELD_BYTES", 10_000)
    ledger, open_qtl = Ledger(), files.open_qtl
    monkeypatch.setattr(signals, "Ledger", lambda: ledger)

    def in_small_blocks(*arguments):
        table, regional = open_qtl(*arguments)
        return replace(table, blocks=replace(table.blocks, size=9_000)), regional

    monkeypatch.setattr(files, "open_qtl", in_small_blocks)
    assert_frame_equal(coloc(gwas, path).drop("qtl_study"), expected)
    assert ledger.dropped[str(path)] == {"no position": 5, "repeated variant": qtl[::7].height}


def test_repeats_that_disagree_are_refused_with_their_lines(tmp_path):
    path = saved(tmp_path, pl.concat([QTL, QTL[3].with_columns(beta=5.0)]))
    with pytest.raises(l2g.InputError, match="lines 5 and 362: the variant at position 109201501"):
        coloc(qtl=path)


def test_the_output_never_replaces_an_input(tmp_path):
    gwas, qtl = saved(tmp_path, GWAS), saved(tmp_path, QTL, "qtl.tsv")
    panel = write_panel(tmp_path / "panel", COUNTS)
    for out in (gwas, qtl, tmp_path / "panel.bim"):
        before = out.read_bytes()
        with pytest.raises(l2g.InputError, match="input"):
            coloc(gwas, f"{qtl}@GRCh38", ld=panel, out=out, force=True)
        assert out.read_bytes() == before


def test_an_index_changes_no_result(tmp_path):
    elsewhere = QTL.with_columns(chrom=pl.lit("2"), pos=pl.col("pos") + 9)
    path = saved(tmp_path, pl.concat([QTL, elsewhere]).sort("chrom", "pos"), "qtl.tsv")
    tool("bgzip", "-k", path)
    tool("tabix", "-S1", "-s1", "-b2", "-e2", f"{path}.gz")
    assert_frame_equal(coloc(qtl=f"{path}.gz"), coloc(qtl=path))
    assert coloc(GWAS.with_columns(chrom=3), f"{path}.gz").is_empty()
