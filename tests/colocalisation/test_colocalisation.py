"""Colocalisation against R's coloc, a slow loop and worked examples."""

import contextlib
import gzip
import math

import numpy as np
import polars as pl
import pytest
from coloc_samples import (
    CATALOGUE,
    COUNTS,
    GTEX,
    GWAS,
    LDLR,
    QTL,
    SORT1,
    H,
    coloc,
    for_scoring,
    opened,
    qtl_of,
    susie,
)
from gwas_samples import START, changed, dropped, r_coloc, saved, simulated, statistics, write_panel
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import l2g
from l2g.colocalisation.hypotheses import Priors, Side, compare
from l2g.readers.evidence.qtl_statistics import is_regional
from l2g.tables.grouping import Runs


def test_hypotheses_match_r(tmp_path):
    qtl = QTL.filter(pl.col("pos") % 7 > 0)
    expected = r_coloc(
        f'g <- read.delim("{saved(tmp_path, GWAS)}"); q <- read.delim("{saved(tmp_path, qtl, "qtl.tsv")}"); '
        'as <- function(d) list(beta=d$beta, varbeta=d$se^2, snp=as.character(d$pos), type="quant", sdY=1); '
        "for (one in split(q, q$gene_id)) show(coloc.abf(as(g), as(one), p12=5e-6)$summary)"
    )
    ours = coloc(qtl=qtl, p12=5e-6).sort("gene_id")
    assert ours.select("n_variants", *H).to_numpy() == pytest.approx(np.array(expected), rel=1e-6)


def test_susie_factors_match_r_for_each_pair_of_signals(tmp_path):
    gwas, qtl = susie({20: 8}, {70: 7}, {}), susie({70: 9}, {100: 6}, {}, molecular_trait_id="SORT1:probe.1")
    (expected,) = r_coloc(
        'bf <- function(f) { d <- read.delim(f); m <- t(d[c("lbf_variable1", "lbf_variable2")]); '
        "colnames(m) <- d$variant; m }; "
        f's <- coloc.bf_bf(bf("{saved(tmp_path, gwas)}"), bf("{saved(tmp_path, qtl, "qtl.tsv")}"), p12=1e-5)$summary; '
        "s <- s[order(s$idx1, s$idx2), ]; show(c(s$PP.H3.abf, s$PP.H4.abf))"
    )
    ours = coloc(gwas, qtl).sort("locus", "qtl")
    assert ours.select("gene", "method").unique().rows() == [("SORT1", "coloc-susie")]
    assert [*ours["h3"], *ours["h4"]] == pytest.approx(expected, abs=1e-6)
    assert (ours["h4"] > 0.9).to_list() == [False, False, True, False]


@pytest.mark.parametrize(
    ("gwas", "qtl", "gene", "variants", "h3", "h4"),
    [
        ("LDLC_HMGCR", "FUSION_muscle_HMGCR_gene", "HMGCR", 2823, 0.0238258, 0.976163),
        ("LC_GWAS_subset.GRCh38.sorted", "BLUEPRINT_PE.T-cell_ge.nominal.sorted", "RBMS1", 1773, 0.0185052, 0.981495),
    ],
)
def test_real_pairs_match_r(data, gwas, qtl, gene, variants, h3, h4):
    files = data / f"gwas/coloc/{gwas}.vcf.gz", data / f"gwas/coloc/{qtl}.tsv.gz"
    best = l2g.coloc(*files).row(0, named=True)
    assert (best["gene"], best["h4"]) == (gene, pytest.approx(h4, abs=0.01))
    best = l2g.coloc(*files, trait_sd=1, window=1_000_000).row(0, named=True)
    assert (best["n_variants"], best["h3"], best["h4"]) == pytest.approx((variants, h3, h4), abs=2e-6)


SIGNALS = st.lists(st.dictionaries(st.integers(0, 5), st.floats(-5, 25), min_size=1), min_size=1, max_size=3)


@given(SIGNALS, SIGNALS)
def test_sparse_products_equal_a_loop_over_configurations(first, second):
    def side(signals):
        signal, variant, lbf = zip(*((i, *item) for i, own in enumerate(signals) for item in own.items()), strict=True)
        return Side.of(Runs.of(np.array(signal)), np.array(variant), np.array(lbf), np.ones_like)

    expected = []
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            if shared := a.keys() & b.keys():
                weights = [
                    1,
                    sum(1e-4 * math.exp(a[v]) for v in shared),
                    sum(1e-4 * math.exp(b[v]) for v in shared),
                    sum(1e-8 * math.exp(a[v] + b[w]) for v in shared for w in shared if v != w),
                    sum(1e-5 * math.exp(a[v] + b[v]) for v in shared),
                ]
                expected.append([i, j, len(shared), *(weight / sum(weights) for weight in weights)])
    ours = (
        compare(side(first), side(second), Priors()).sort("first", "second").select("first", "second", "n_variants", *H)
    )
    assert ours.to_numpy().ravel() == pytest.approx(np.ravel(expected), abs=1e-9)


def test_whole_regions_are_used_when_a_susie_file_lists_its_sets_too():
    gwas = susie({20: 8}).with_columns(cs=pl.Series(np.where(np.arange(120) == 20, 1, -1)), pip=1.0)
    assert coloc(gwas, susie({20: 9}, gene="SORT1")).select("method", "n_variants").rows() == [("coloc-susie", 120)]


def test_the_table_says_which_gene_shares_the_signal_and_which_way():
    rows = {row["gene"]: row for row in coloc().to_dicts()}
    assert rows["SORT1"]["h4"] > 0.9 and rows["SORT1"]["direction"] == "opposite" and rows["SORT1"]["flags"] == ""
    assert rows["PSRC1"]["h3"] > 0.9
    assert rows["CELSR2"]["h1"] > 0.9 and (rows["CELSR2"]["flags"], rows["CELSR2"]["clpp"]) == ("weak_qtl", None)


@pytest.mark.parametrize(
    "qtl",
    [
        CATALOGUE,
        GTEX,
        QTL.with_columns(ref="alt", alt="ref", beta=-pl.col("beta")),
        pl.concat([CATALOGUE.with_columns(rsid=pl.lit(name)) for name in ("rs1", "rs2")]).reverse(),
    ],
    ids=["catalogue", "gtex", "exchanged alleles", "repeated rows"],
)
def test_layouts_agree(tmp_path, qtl):
    assert_frame_equal(coloc(qtl=saved(tmp_path, qtl)).drop("qtl", "qtl_study"), coloc().drop("qtl", "qtl_study"))


def test_unusable_qtl_rows_are_counted(tmp_path):
    table = opened(saved(tmp_path, changed(changed(CATALOGUE, 3, se="NA"), 4, se="-1")))
    assert for_scoring(GWAS, table)["SORT1"]["llr"] > 3
    assert dropped(table) == {"missing standard error": 1, "standard error not positive and finite": 1}


def test_qtl_files_with_nothing_to_use(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(CATALOGUE.write_csv().encode())[:-300])
    for qtl, message in ((tmp_path / "cut.gz", "cut short"), (saved(tmp_path, CATALOGUE.clear()), "no rows")):
        with pytest.raises(l2g.InputError, match=message):
            coloc(qtl=qtl, out=tmp_path / "out.tsv")
    assert not (tmp_path / "out.tsv").exists()


def test_no_signal_or_no_overlap_gives_an_empty_table():
    assert coloc(statistics(simulated(COUNTS, {}))).is_empty()
    assert coloc(qtl=QTL.with_columns(chrom=2)).is_empty()


def test_a_second_gwas_signal_colocalises_given_a_panel(tmp_path):
    gwas = statistics(simulated(COUNTS, {20: 12, 70: 9}))
    assert coloc(gwas).filter(pl.col("h4") > 0.8)["gene"].to_list() == ["SORT1"]
    pairs = coloc(gwas, ld=write_panel(tmp_path / "panel", COUNTS))
    assert pairs.filter(pl.col("h4") > 0.8)["gene"].to_list() == ["SORT1", "PSRC1"]


def test_a_qtl_whose_peak_the_gwas_did_not_test_is_no_evidence():
    # Among the shared variants alone, the QTL's foothill looks like its peak.
    qtl, gwas = qtl_of(SORT1, {20: 6, 70: 12}, 1), GWAS[:50]
    (row,) = coloc(gwas, qtl).to_dicts()
    assert row["h4"] > 0.9 and row["flags"] == "low_overlap"
    scored = for_scoring(gwas, opened(qtl))["SORT1"]
    assert scored["llr"] is None and scored["clpp"] < 1e-10


def test_scoring_gets_cis_qtls_with_a_signal_and_the_same_clpp_in_two_steps():
    qtl = pl.concat([QTL, qtl_of(LDLR, {20: 9}, 4), qtl_of("NO_SUCH_GENE", {20: 9}, 4)])
    table = opened(qtl)
    one, two = for_scoring(GWAS, table), for_scoring(l2g.finemap(GWAS, build="GRCh38"), opened(qtl))
    assert one.keys() == two.keys() == {"SORT1", "PSRC1"}
    assert dropped(table) == {"trans QTL": 1, "signal of an unknown gene": 1}
    best = l2g.coloc(GWAS, QTL, build="GRCh38").row(0, named=True)
    assert one["SORT1"]["llr"] == pytest.approx(math.log2(best["h4"] / best["h3"]))
    assert one["SORT1"]["neglogp"] == pytest.approx(-math.log10(QTL.filter(gene_id=SORT1)["p"].min()))
    assert all(one[gene]["clpp"] == two[gene]["clpp"] for gene in one)
    assert one["SORT1"]["llr"] - 0.2 < two["SORT1"]["llr"] <= one["SORT1"]["llr"]


def test_credible_sets_give_clpp():
    def sets(pips, **columns):
        return pl.DataFrame({"chrom": 1, "pos": START + np.arange(3), "ref": "A", "alt": "G", "pip": pips, **columns})

    gwas, qtl = sets([0.6, 0.3, 0.1], beta=1.0), sets([0.2, 0.7, 0.1], beta=-1.0, gene="SORT1", cs="L1")[:2]
    (row,) = coloc(gwas, qtl.with_columns(ref="alt", alt="ref")).to_dicts()
    assert row["clpp"] == pytest.approx(0.6 * 0.2 + 0.3 * 0.7)
    assert [row[name] for name in ("method", "n_variants", "h4", "direction", "qtl")] == ["clpp", 2, None, "same", "L1"]
    (row,) = coloc(*(side.with_columns(lbf=20 + pl.col("pip").log()) for side in (gwas, qtl))).to_dicts()
    same = 0.33  # the QTL set holds 0.9 of its signal, and the rest is not shared
    assert (row["method"], row["h4"]) == ("coloc-sets", pytest.approx(1000 * same / (1000 * same + 1 - same)))


def test_regions_are_told_from_leads():
    assert all(is_regional(opened(qtl)) for qtl in (QTL, CATALOGUE, GTEX, susie({20: 9}, gene="SORT1")))
    leads = CATALOGUE.sort("pvalue").unique("gene_id", keep="first")
    assert not is_regional(opened(leads))
    assert not is_regional(opened(pl.concat([leads, leads.with_columns(pl.col("position") + 40_000)])))
    assert is_regional(opened(GTEX.filter(pl.col("pval_nominal") < 1e-4)))


def test_real_lists_of_leads_are_not_regions(data):
    for name in ("sqtl_gtex_leads", "pqtl_ukb_leads"):
        assert not is_regional(opened(data / f"evidence/{name}.tsv.gz"))


@given(
    st.sampled_from([QTL, CATALOGUE, GTEX, susie({20: 9}, {}, gene="SORT1")]),
    st.lists(
        st.tuples(st.integers(0, 24), st.integers(0, 11), st.sampled_from(["", "NA", "0", "-1", "inf", "1e308", "x"])),
        max_size=4,
    ),
)
def test_damaged_qtl_files_give_a_result_or_an_input_error(tmp_path_factory, qtl, edits):
    lines = [qtl.columns, *map(list, qtl[5:29].cast(pl.String).rows())]
    for row, column, value in edits:
        lines[row][column % qtl.width] = value
    path = tmp_path_factory.mktemp("fuzz") / "qtl.tsv"
    path.write_text("".join("\t".join(line) + "\n" for line in lines))
    with contextlib.suppress(l2g.InputError):
        assert coloc(qtl=path)["h4"].is_between(0, 1).all()
