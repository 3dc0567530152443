"""What kind of QTL file it is, which of its rows count, and which way they point."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from samples import write

import l2g
from l2g.evidence import qtl_hits, qtl_tracing
from l2g.evidence.files import open_qtl, read_files
from l2g.evidence.search import Search
from l2g.genome.genes import embedded_genes
from l2g.genome.liftover import Chain
from l2g.io.ledger import Ledger
from l2g.loci.checking import sets_from_rows
from l2g.tables import conform
from l2g.tables.set_tables import SET_ROWS

POS = 109274968
GENES = embedded_genes("GRCh38")
GWAS = pl.DataFrame({"chrom": "1", "pos": [POS], "ref": "G", "alt": "T", "beta": 0.2, "pip": 1.0})


def checked(rows):
    return sets_from_rows(conform(rows.with_columns(study=pl.lit("s"), locus=pl.lit("L")), SET_ROWS), "gwas", Ledger())


def strong(eqtl, gwas=GWAS, ledger=None, chain=None):
    """Gene, CLPP and direction of each strong QTL."""
    sets = checked(gwas)
    [source] = read_files({"eqtl": eqtl}, GENES, "GRCh38", {}, ledger or Ledger(), sites=sets.members["site"]).sources
    hits = Search(sets, GENES, [source], chain).qtls(source)
    rows = hits.with_variant(hits.strong).select("gene_row", pl.col("value").round(6), "direction").rows()
    return sorted((GENES.table["gene"][gene_row], clpp, direction) for gene_row, clpp, direction in rows)


# In each, T raises SORT1, or else the file does not say which allele does.
DIRECTIONS = [
    (f"gene|chrom|pos|ref|alt|beta\nSORT1|1|{POS}|G|T|0.5", 1),
    (f"gene|chrom|pos|ref|alt|beta\nSORT1|1|{POS}|T|G|-0.5", 1),
    (f"gene|chrom|pos|effect_allele|other_allele|z\nSORT1|1|{POS}|G|T|-9", 1),
    (f"gene|chrom|pos|ref|alt|effect_allele|beta\nSORT1|1|{POS}|G|T|G|-0.5", 1),
    (f"gene|chrom|pos|REF|ALT|Tested allele|beta\nSORT1|1|{POS}|G|T|G|-0.5", 1),
    (f"gene|variant|effect_allele|beta\nSORT1|1:{POS}:G:T|G|-0.5", 1),
    (f"gene|SNP|A1|A2|beta|se|p\nSORT1|1:{POS}:G:T|G|T|-0.5|0.05|1e-23", 1),
    (f"gene_id|variant_id|slope|slope_se|pval_nominal\nSORT1|chr1_{POS}_G_T_b38|0.5|0.05|1e-23", 1),
    (f"molecular_trait_id|cs_id|variant|pip|beta\nSORT1|L1|chr1_{POS}_G_T|1|0.5", 1),
    (f"gene_id|region|cs_id|variant|pip|beta\nSORT1|chr1:1-2|L1|chr1_{POS}_G_T|1|0.5", 1),
    (f"Pvalue|SNP|SNPChr|SNPPos|AssessedAllele|OtherAllele|Zscore|Gene|FDR\n1e-19|rs1|1|{POS}|G|T|-9|SORT1|0", 1),
    (f"CHROM|GENPOS|ID|ALLELE0|ALLELE1|BETA|SE|LOG10P|gene\n1|{POS}|1:109817590:G:T:imp:v1|T|G|-0.5|0.05|23|SORT1", 1),
    (f"gene|chrom|pos|ref|alt\nSORT1|1|{POS}|G|T", None),
    (f"gene|chrom|pos|beta\nSORT1|1|{POS}|0.5", None),
    (f"gene|SNP|beta\nSORT1|1:{POS}:G:T|0.5", None),
    (f"gene|chrom|pos|allele1|allele2|beta\nSORT1|1|{POS}|G|T|0.5", None),
    (f"gene|variant|minor_allele|beta\nSORT1|1:{POS}:G:T|G|0.5", None),
    (f"gene|chrom|pos|ref|alt|beta\nSORT1|1|{POS}|G|T|0.5\nSORT1|1|{POS}|G|T|-0.5", None),
]


@pytest.mark.parametrize(("content", "direction"), DIRECTIONS)
def test_direction_is_right_or_empty(content, direction, tmp_path):
    path = write(tmp_path / "qtl.txt", content)
    assert strong(path) == [("SORT1", 1, direction)]
    assert strong(path, GWAS.with_columns(ref="alt", alt="ref", beta=-0.2)) == [("SORT1", 1, direction)]
    assert strong(path, GWAS.with_columns(beta=-0.2)) == [("SORT1", 1, direction and -direction)]


def swapped(rows, where):
    turned = rows.with_columns(ref="alt", alt="ref", beta=-pl.col("beta"))
    return pl.concat([turned.filter(where), rows.filter(~where)])


@given(st.integers(0, 10_000), st.sampled_from([1, -1]), st.sampled_from([1, -1]))
def test_a_known_direction_survives_swapped_alleles_and_either_strand_of_the_other_build(seed, truth, strand):
    random = np.random.default_rng(seed)
    alleles = random.choice(["AC", "GA", "CT", "TG"], 5)
    gwas = pl.DataFrame({"chrom": "1", "pos": POS + np.arange(5), "pip": 0.2, "beta": random.normal(size=5)})
    gwas = gwas.with_columns(ref=pl.Series([pair[0] for pair in alleles]), alt=pl.Series([pair[1] for pair in alleles]))
    there = 109817590
    qtl = gwas.with_columns(
        gene=pl.lit("SORT1"), beta=pl.col("beta") * truth, pos=there + strand * (pl.col("pos") - POS)
    )
    if strand < 0:
        qtl = qtl.with_columns(pl.col("ref", "alt").replace(list("ACGT"), list("TGCA")))
    blocks = pl.DataFrame({"start": [POS], "end": POS + 9, "to": there, "strand": strand, "score": 1})
    gwas, qtl = (swapped(rows, pl.Series(random.random(5) < 0.5)) for rows in (gwas, qtl))
    assert strong((qtl, "GRCh37"), gwas, chain=Chain("GRCh38", "GRCh37", blocks)) == [("SORT1", 0.2, truth)]


def test_every_strong_qtl_is_listed_and_the_most_significant_of_equals_is_best():
    sets = checked(pl.concat([GWAS.with_columns(pip=0.995), GWAS.with_columns(pl.col("pos") + 1, pip=0.005)]))
    rows = pl.DataFrame({"chrom": "1", "pos": [POS, POS, POS + 1], "gene": "SORT1", "tissue": list("abc")})
    [source] = read_files(
        {"eqtl": rows.with_columns(p=pl.Series([1e-30, 1e-9, 1e-50]))}, GENES, "GRCh38", {}, Ledger()
    ).sources
    search = Search(sets, GENES, [source], None)
    hits = search.qtls(source)
    assert sorted(hits.strong["tissue"]) == ["a", "b"]
    assert hits.best.select("measure", "tissue", "value").rows() == [
        ("clpp", "a", 0.995),
        ("h4", "a", pytest.approx(995 / (995 + 0.005))),
    ]
    assert search.qtls(source) is hits


@pytest.mark.parametrize(
    "columns",
    [
        {"qval": [1e-4, 0.71], "pval_beta": [0.01, 0.01]},
        {"FDR": ["<0.001", "0.2"]},
        {"q-value": [0.05, 0.051]},
        {"p.adj": [0.01, 0.6]},
        {"p_beta": [0.001, 0.6]},
        {"adj_beta_pval": [0.001, 0.6]},
        {"pval_perm": [0.001, 0.6]},
        {"BonferroniP": [0.001, 3.0]},
        {"is_eGene": [True, False]},
        {"significant": ["yes", "no"], "qval": [0.08, 0.2]},
        {"eGene": ["SORT1", "PSRC1"], "qval": [0.01, 0.2]},
        {"pval_nominal": [1e-5, 1e-3], "pval_nominal_threshold": [1e-5, 1e-5]},
        {"p": [1e-3, 0.2]},
        {"Wald.pval": [1e-3, 0.2]},
        {"beta": [0.5, 0.1], "se": [0.1, 0.1]},
    ],
)
def test_a_lead_that_its_file_calls_not_significant_is_counted_and_no_evidence(columns):
    ledger, rows = Ledger(), pl.DataFrame({"chrom": "1", "pos": POS, "gene": ["SORT1", "PSRC1"], **columns})
    assert strong(rows, ledger=ledger) == [("SORT1", 1, None)]
    assert ledger.dropped == {"data frame": {"not significant": 1}}


def test_a_pile_of_signals_is_listed_up_to_a_limit_and_traced_in_blocks(monkeypatch):
    monkeypatch.setattr(qtl_tracing, "_AT_ONCE", 7)
    pips = [round(0.3 + n / 100, 2) for n in range(40)]
    rows = GWAS.drop("pip").join(pl.DataFrame({"pip": pips, "study": map(str, pips), "gene": "SORT1"}), how="cross")
    found = strong(rows.with_columns(tissue=pl.when(pl.col("pip") > 0.3).then(pl.lit("a")).otherwise(pl.lit("b"))))
    assert found == [("SORT1", pip, 1) for pip in (0.3, *pips[-qtl_hits.MOST_LISTED :])]


def test_a_set_is_significant_or_not_as_a_whole():
    rows = pl.DataFrame({"chrom": "1", "pos": [POS, POS + 1] * 2, "gene": ["SORT1"] * 2 + ["PSRC1"] * 2, "pip": 0.5})
    assert strong(rows.with_columns(p=0.3, fdr=pl.Series([0.2, 0.01, 0.2, 0.2]))) == [("SORT1", 0.5, None)]


REGION = pl.DataFrame({"chrom": "1", "pos": POS + 100 * np.arange(30), "gene": "SORT1"})


def test_crowded_rows_never_pass_for_leads():
    with pytest.raises(l2g.InputError, match=r"not lead variants.*it has chrom, pos, gene, strength"):
        strong(REGION.with_columns(strength=3))
    with pytest.raises(l2g.InputError, match="--column pip="):
        strong(REGION[:2].with_columns(cs=1, alpha=0.5))


def test_columns_are_recognised_by_their_words():
    assert strong(REGION[:4].with_columns(**{"SUSIE.PP": 0.25})) == [("SORT1", 0.25, None)]
    table, regional = open_qtl(REGION.with_columns(**{"Score.pval": 0.4}), {}, Ledger())
    assert regional
    assert table.columns["p"] == "score_pval"


def test_an_id_that_ends_in_the_other_build_is_refused():
    with pytest.raises(l2g.InputError, match=r"fit GRCh37.*_b37"):
        strong(pl.DataFrame({"gene": ["SORT1"], "variant_id": "1_109817591_G_T_b37"}))


@given(st.integers(0, 10_000), st.booleans())
def test_leaving_out_what_cannot_matter_changes_no_hit_and_no_count(seed, with_pips):
    random = np.random.default_rng(seed)
    rows = pl.DataFrame(
        {
            "chrom": "1",
            "pos": POS + 50_000 * random.choice([0, 1, 2, 3, 4, 200], 40),
            "gene": random.choice(["SORT1", "PSRC1", "CELSR2", "none"], 40),
            "tissue": random.choice(list("abcde"), 40),
            "qval": random.choice([0.001, 0.001, 0.5], 40),
        }
    ).with_columns(**({"pip": 0.3} if with_pips else {}))
    sets, found = checked(GWAS), []
    for sites in (None, sets.members["site"]):
        [source] = read_files({"eqtl": rows}, GENES, "GRCh38", {}, ledger := Ledger(), sites=sites).sources
        best = Search(sets, GENES, [source], None).qtls(source).best
        found.append((best.drop("signal").sort("gene_row", "measure"), ledger.dropped))
    assert_frame_equal(found[0][0], found[1][0])
    assert found[0][1] == found[1][1]


def test_files_that_share_a_name_are_told_apart(tmp_path):
    rows = GWAS.with_columns(gene=pl.lit("SORT1"))
    for folder in "ab":
        (tmp_path / folder).mkdir()
    files = [write(tmp_path / name, rows) for name in ("a/x.tsv", "b/x.tsv", "a/y.tsv")]
    sources = read_files({"eqtl": [*files, rows, rows]}, GENES, "GRCh38", {}, Ledger()).sources
    assert [source.name for source in sources] == ["a/x", "b/x", "y", "eqtl 4", "eqtl 5"]


def test_gtex_egenes_that_are_not_significant(cases):
    result = l2g.score(cases / "sort1.tsv", build="GRCh38", eqtl=cases / "egenes.txt")
    assert result.run["dropped"] == {str(cases / "egenes.txt"): {"not significant": 1}}
    assert "eqtl" not in result.evidence["kind"]


def test_qtl_leads_are_placed_by_rsid_unless_most_are_unknown():
    gwas = pl.DataFrame({"chrom": ["1"], "pos": [109_274_968]})
    leads = pl.DataFrame({"rsid": ["rs12740374", "rs1999999998", "rs1999999999"], "gene": "SORT1"})
    assert l2g.coloc(gwas, leads[:2], build="GRCh38").select("gene", "clpp").rows() == [("SORT1", 1.0)]
    with pytest.raises(l2g.InputError, match="positions are needed"):
        l2g.coloc(gwas, leads, build="GRCh38")


def test_a_target_gene_outranks_the_gene_that_the_variant_lies_in():
    gwas = pl.DataFrame({"chrom": ["1"], "pos": [109_274_968]})
    leads = pl.concat([gwas, gwas]).with_columns(target_gene=pl.Series(["SORT1", "no such"]), gene=pl.lit("CELSR2"))
    assert l2g.coloc(gwas, leads, build="GRCh38")["gene"].to_list() == ["SORT1"]


def test_dap_g_clusters_are_sets_with_each_variants_own_pip():
    gwas = pl.DataFrame({"chrom": ["1"], "pos": [109_274_968]})
    members = {"variant_id": ["chr1_109274968_G_T_b38", "chr1_109274570_A_G_b38"], "variant_pip": [0.4, 0.59]}
    sets = pl.DataFrame({"tissue_id": "Liver", "gene_id": "SORT1", "cluster_id": 1, "cluster_pip": 0.99, **members})
    assert l2g.coloc(gwas, sets, build="GRCh38").select("tissue", "clpp").rows() == [("Liver", pytest.approx(0.4))]
