"""Link files as their makers write them."""

import polars as pl
import pytest
from samples import write

import l2g
from l2g.evidence.files import read_files
from l2g.genome.genes import embedded_genes
from l2g.io.ledger import Ledger
from l2g.tables import site_pos

STARTS = dict(embedded_genes("GRCh38").table.filter("coding").select("gene", "tss").rows())


def links(file, build="GRCh38"):
    """Gene, first base, last base, score and tissue of each link; and the counts of dropped rows."""
    genes, ledger = embedded_genes(build), Ledger()
    rows = read_files({"links": file}, genes, build, {}, ledger).sources[0].stores["links"].frame
    names = genes.table["gene"].gather(rows["gene_row"])
    rows = rows.select(names, site_pos("start"), site_pos("end"), pl.col("score").cast(pl.Float64).round(3), "tissue")
    return sorted(rows.rows()), dict(*ledger.dropped.values())


def test_the_bedpe_of_abc_and_re2g_names_its_gene(tmp_path):
    start = STARTS["SORT1"] + 3000
    row = f"chr1\t109274000\t109274500\tchr1\t{start}\t{start}\tSORT1_genic|chr1:109274000-109274500\t0.4\t.\t.\n"
    (path := tmp_path / "x.bedpe").write_text(row)
    assert links(path) == ([("SORT1", 109274001, 109274500, 0.4, "x")], {})


def test_an_anchor_that_is_a_point_finds_the_gene_that_starts_beside_it(tmp_path):
    start = STARTS["SORT1"] + 40
    path = write(tmp_path / "x.bedpe", f"chr1|109274000|109274500|chr1|{start}|{start}|loop|2")
    assert ("SORT1", 109274001, 109274500, 2, "x") in links(path)[0]


def test_sce2g_is_scored_by_its_own_score(tmp_path):
    header = "chr|start|end|TargetGene|CellType|ABC.Score|ARC.E2G.Score|E2G.Score|E2G.Score.qnorm"
    path = write(tmp_path / "x.tsv", f"{header}\nchr1|109274000|109274500|SORT1|K562|0.1|0.2|0.3|0.4")
    assert links(path) == ([("SORT1", 109274001, 109274500, 0.4, "K562")], {})


def test_a_peak_matrix_gives_a_link_for_each_cell_type_that_reaches_5(tmp_path):
    bait = f"1|{STARTS['SORT1'] - 99}|{STARTS['SORT1'] + 99}|7"
    path = write(
        tmp_path / "x.txt",
        "baitChr|baitStart|baitEnd|baitID|baitName|oeChr|oeStart|oeEnd|oeID|oeName|dist|Mon|nCD4|clusterID|clusterPostProb\n"
        f"{bait}|SORT1;unknown|1|109270001|109271000|8|.|-120000|5|4.9|30|0.9\n"
        f"{bait}|probe17|1|109272001|109273000|9|.|-120000|6|7|30|0.9\n"
        f"{bait}|SORT1|1|109283001|109284000|10|PSRC1|-110000|0|8|NA|NA\n"
        f"{bait}|SORT1|1|109290001|109291000|11|.|-100000|1|2|30|0.9",
    )
    assert links(path) == (
        [
            ("PSRC1", STARTS["SORT1"] - 99, STARTS["SORT1"] + 99, 8, "nCD4"),
            ("SORT1", 109270001, 109271000, 5, "Mon"),
            ("SORT1", 109272001, 109273000, 6, "Mon"),
            ("SORT1", 109272001, 109273000, 7, "nCD4"),
            ("SORT1", 109283001, 109284000, 8, "nCD4"),
        ],
        {"not significant": 1},
    )


def test_a_peak_matrix_takes_no_other_column_for_a_cell_type(tmp_path):
    header = "n|baitChr|baitStart|baitEnd|baitName|oeChr|oeStart|oeEnd|Mon|note"
    path = write(tmp_path / "x.txt", f"{header}\n17|1|109350001|109355000|SORT1|1|109270001|109271000|6|seen")
    assert links(path) == ([("SORT1", 109270001, 109271000, 6, "Mon")], {})


def test_chicagos_ibed(tmp_path):
    header = (
        "bait_chr|bait_start|bait_end|bait_name|otherEnd_chr|otherEnd_start|otherEnd_end|otherEnd_name|N_reads|score"
    )
    rows = (f"chr1|109350001|109355000|SORT1|chr1|109270001|109271000|.|40|{score}" for score in (6.5, 3))
    path = write(tmp_path / "liver.txt", "\n".join([header, *rows]))
    assert links(path) == ([("SORT1", 109270001, 109271000, 6.5, "liver")], {"not significant": 1})


def test_the_starts_that_a_file_states_settle_its_build():
    genes = embedded_genes("GRCh37").table.filter(pl.col("gene").is_in(["SORT1", "PSRC1", "CELSR2"]))
    rows = genes.select("chrom", start=109_600_000, end=109_600_500, TargetGene="gene", TargetGeneTSS="tss", Score=1)
    assert len(links(rows, "GRCh37")[0]) == 3
    with pytest.raises(l2g.InputError, match=r"fit GRCh37.*start where the file says"):
        links(rows)


def test_links_at_promoters_settle_the_build_where_distant_links_do_not():
    genes = embedded_genes("GRCh37").table.filter("coding")[::400]
    rows = pl.concat(
        genes.select("chrom", "gene_id", start=pl.col("tss") + away, end=pl.col("tss") + away + 200)
        for away in (0, 20_000_000, 20_000_500)
    ).filter(pl.col("end") < 250e6)
    with pytest.raises(l2g.InputError, match=r"fit GRCh37.*a link at their start"):
        links(rows)


def test_published_samples(cases):
    rows, dropped = links(cases / "re2g.bedpe")
    assert len(rows) + dropped.pop("unknown gene", 0) == 300
    assert (len(rows) >= 297, dropped) == (True, {})
    assert [row[3] for row in links(cases / "sce2g.tsv.gz")[0] if row[:2] == ("XKR3", 16821450)] == [0.507]
    assert [row[0] for row in links(cases / "chicago.ibed", "GRCh37")[0]] == ["SORT1"]
    assert {row[3:] for row in links(cases / "peakmatrix.tsv", "GRCh37")[0]} == {(5.8, "Mon")}
    with pytest.raises(l2g.InputError, match="fit GRCh37"):
        links(cases / "abc_grch37.tsv")


@pytest.mark.parametrize(("title", "expected"), [("P-Value_Bias", 1.0), ("loop_score", 0.25)])
def test_the_eighth_column_of_a_bedpe_file_is_no_score_under_another_title(tmp_path, title, expected):
    rows = f"chr1 s1 e1 chr2 s2 e2 cc {title}\nchr1 109274500 109275500 chr1 109395000 109400000 12 0.25\n"
    (file := tmp_path / "loops.bed").write_text(rows.replace(" ", "\t"))
    run = l2g.score(pl.DataFrame({"chrom": ["1"], "pos": [109_274_968]}), build="GRCh38", links=file, report=False)
    assert run.evidence.filter(kind="link", gene="SORT1")["value"].to_list() == [expected]
