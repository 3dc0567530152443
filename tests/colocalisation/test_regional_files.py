"""Regional QTL files as their makers write them, in any order and in many blocks."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from coloc_samples import COUNTS, GWAS, QTL, SORT1, H, coloc, for_scoring, opened, qtl_of
from gwas_samples import START, saved, simulated, statistics, tool, write_panel
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import l2g
from l2g.api import signals
from l2g.colocalisation import qtl_rows
from l2g.colocalisation.grouping import numbered
from l2g.evidence import files
from l2g.io.ledger import Ledger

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


@pytest.mark.parametrize("qtl", [EQTLGEN, REGENIE, BY_ID], ids=["eQTLGen", "REGENIE", "ids beside alleles"])
def test_other_makers_layouts_give_the_same_answer(tmp_path, qtl):
    columns = ["gene", "method", "direction", *H]
    found = coloc(qtl=saved(tmp_path, qtl, "qtl.txt", " "))
    assert_frame_equal(found.select(columns), coloc().select(columns), abs_tol=0.02)


@pytest.mark.parametrize(
    "name",
    [
        "discovery_chr1_SORT1:Q99523:OID20213:v1:Cardiometabolic.txt",
        "combined_chr1_SORT1_Q99523_OID20213_v1_Cardiometabolic.txt",
        "SORT1_Q99523_OID20213_v1_Cardiometabolic/chr1.txt",
    ],
)
def test_a_protein_is_taken_from_the_name_of_its_file(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    path = saved(tmp_path, REGENIE.filter(gene=SORT1).drop("gene"), name, " ")
    assert coloc(qtl=path).select("gene", "direction").rows() == [("SORT1", "opposite")]
    assert for_scoring(GWAS, opened(path))["SORT1"]["h4"] > 0.9


def test_a_qtl_file_that_names_no_gene_is_refused(tmp_path):
    with pytest.raises(l2g.InputError, match="neither a column nor the file's name says which gene"):
        coloc(qtl=saved(tmp_path, REGENIE.drop("gene"), "SORT1.txt"), against="qtl")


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
