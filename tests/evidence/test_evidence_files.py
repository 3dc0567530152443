import json
import math

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import CELSR2, EXAMPLE, PSRC1, SORT1, credible_set, write

import l2g
from l2g.evidence.files import read_files
from l2g.evidence.search import Search
from l2g.genome.genes import embedded_genes
from l2g.io.ledger import Ledger
from l2g.loci.checking import sets_from_rows
from l2g.tables import conform
from l2g.tables.set_tables import SET_ROWS


def feature(name, rows=None, build="GRCh38", **options):
    matrix = l2g.features(credible_set() if rows is None else rows, build=build, **options)
    floor = math.log(1e-10) + 1e-3 if "clpp" in name else 0
    return {gene: pytest.approx(value, rel=1e-5) for gene, value in matrix.select("gene", name).rows() if value > floor}


def qtl(pos, ref, alt, gene=SORT1, chrom="1"):
    return pl.DataFrame({"chrom": [chrom], "pos": pos, "ref": ref, "alt": alt, "gene_id": gene})


def chain(path, *blocks):
    """From GRCh37 to GRCh38 on chromosome 3. Each block is (start, size, start in GRCh38, strand), 0-based."""
    lines = []
    for start, size, to, strand in blocks:
        to = to if strand == "+" else 198295559 - to - size
        lines += [
            f"chain 1 chr3 198022430 + {start} {start + size} chr3 198295559 {strand} {to} {to + size} 1",
            size,
            "",
        ]
    path.write_text("\n".join(map(str, lines)))
    return path


START = embedded_genes("GRCh38").table.filter(gene_id=SORT1)["tss"][0]
LINKS = {
    "ENCODE-rE2G": f"#chr|start|end|TargetGene|TargetGeneEnsemblID|CellType|ABC.Score.Feature|Score\n"
    f"chr1|109274967|109274968|OLD|{SORT1}|liver cell|0.1|0.9",
    "ABC": "chr|start|end|name|TargetGene|CellType|ABC.Score\nchr1|109274967|109274968|e|SORT1|liver|0.1",
    "BEDPE": f"chr1|109274967|109274968|chr1|{START - 1}|{START}|loop|7",
    "BEDPE with a header": f"chrom1|start1|end1|chrom2|start2|end2\n1|{START - 1}|{START}|1|109274967|109274968",
    "Jung pairs": "tissue|kind|chrom1|start1|end1|chrom2|start2|end2|fdr|dist_res\n"
    f"LI|po|chr1|{START}|{START}|chr1|109274968|109274968|0.01|3",
    "plain with no header": "chr1|109274967|109274968|SORT1|0.5",
}


@pytest.mark.parametrize("layout", LINKS)
def test_each_link_layout_reaches_exactly_its_base(layout, tmp_path):
    path = write(tmp_path / "links.txt", LINKS[layout])
    assert feature("link_ave", links=path) == {"SORT1": 0.6}
    for shift in (-1, 1):
        assert feature("link_ave", credible_set()[:1].with_columns(pl.col("pos") + shift), links=path) == {}


def test_gene_names_match_or_are_counted(tmp_path):
    names = [f"{SORT1}.17", "dda3", "2-Sep"]  # DDA3 is no approved symbol, now or before
    old = pl.DataFrame({"chrom": "1", "pos": [155235843], "gene": "GBA"})
    assert list(feature("eqtl_pics_clpp_max", old.drop("gene"), eqtl=old)) == ["GBA1"]
    path = write(tmp_path / "qtl.tsv", pl.DataFrame({"chrom": 1, "pos": 109274968, "gene": names}))
    assert feature("eqtl_pics_clpp_max", eqtl=path) == {"SORT1": math.log(0.6)}
    assert l2g.score(credible_set(), build="GRCh38", eqtl=path).run["dropped"] == {str(path): {"unknown gene": 2}}


def test_a_file_with_no_known_gene_is_refused():
    rows = pl.DataFrame({"chrom": 1, "pos": 109274968, "gene": [f"ILMN_{n}" for n in range(20)]})
    with pytest.raises(l2g.InputError, match=r"ILMN_0.*Ensembl gene ids"):
        feature("eqtl_pics_clpp_max", eqtl=rows)


def test_qtl_sets_whose_pip_column_is_unknown_do_not_pass_for_leads():
    rows = pl.DataFrame({"chrom": 1, "pos": range(109274960, 109274980), "gene": "SORT1", "cs": 1, "alpha": 0.05})
    with pytest.raises(l2g.InputError, match="--column pip="):
        feature("eqtl_pics_clpp_max", eqtl=rows)
    assert feature("eqtl_pics_clpp_max", eqtl=rows, columns={"pip": "alpha"}) == {"SORT1": math.log(0.6 * 0.05)}


def test_a_tissue_in_two_spellings_is_one():
    rows = credible_set(gene="SORT1").with_columns(tissue=pl.Series(["liver", "Liver", "LIVER."]))
    assert feature("eqtl_pics_clpp_max", eqtl=rows) == {"SORT1": math.log(0.6**2 + 0.3**2 + 0.08**2)}


def test_trans_qtls_are_no_evidence():
    rows = pl.concat([qtl(109274968, "G", "T"), qtl(109274968, "G", "T", PSRC1)])
    rows = rows.with_columns(cis_or_trans=pl.Series(["trans", "cis"]))
    assert list(feature("pqtl_pics_clpp_max", pqtl=rows)) == ["PSRC1"]


def test_allele_order_and_case_change_nothing():
    evidence = {"eqtl": pl.concat([qtl(109274968, "G", "T"), qtl(109279544, "GA", "G", PSRC1)]), "build": "GRCh38"}
    swapped = credible_set().with_columns(ref=pl.col("alt").str.to_lowercase(), alt=pl.col("ref").str.to_lowercase())
    assert_frame_equal(l2g.score(swapped, **evidence).scores, l2g.score(credible_set(), **evidence).scores)
    assert set(feature("eqtl_pics_clpp_max", swapped, **evidence)) == {"SORT1", "PSRC1"}


def test_another_allele_at_the_same_position_does_not_match():
    assert feature("eqtl_pics_clpp_max", eqtl=qtl(109274968, "G", "A")) == {}


def test_the_exact_order_of_an_indel_wins():
    both = pl.concat([qtl(109279544, "GA", "G"), qtl(109279544, "G", "GA", PSRC1)])
    assert feature("eqtl_pics_clpp_max", eqtl=both) == {"SORT1": math.log(0.08)}


def test_swaps_strands_and_gaps_in_a_chain(tmp_path):
    path = chain(tmp_path / "x.chain", (195240000, 1000, 195513204, "+"), (195250000, 1000, 195520000, "-"))
    rows = pl.DataFrame(
        {"chrom": "3", "pos": [195240670, 195250001, 195245000], "ref": "C", "alt": "T", "pip": [0.5, 0.3, 0.2]}
    )
    eqtl = pl.concat([qtl(195513874, "T", "C", "PPP1R2", "3"), qtl(195521000, "G", "A", "APOD", "3")])
    options = {"build": "GRCh37", "eqtl": (eqtl, "GRCh38"), "chain": path}
    assert feature("eqtl_pics_clpp_max", rows, **options) == {"PPP1R2": math.log(0.5), "APOD": math.log(0.3)}
    assert "unlifted=0.2" in l2g.score(rows, **options).loci["flags"][0].split(";")
    with pytest.raises(l2g.InputError, match="--chain GRCh37_to_GRCh38"):
        l2g.score(rows, **options | {"chain": None})


def test_evidence_in_the_other_build_is_refused():
    eqtl = pl.read_csv(EXAMPLE, separator="\t").with_columns(gene_id=pl.lit(SORT1))
    with pytest.raises(l2g.InputError, match=r"0\.0% in GRCh37 and .*% in GRCh38.*@GRCh38"):
        l2g.score(pl.DataFrame({"chrom": "1", "pos": [109817590]}), build="GRCh37", eqtl=eqtl)
    genes = embedded_genes("GRCh37").table.filter("coding")[::100]
    links = genes.select("chrom", "gene_id", start=pl.col("tss") + 500, end=pl.col("tss") + 900)
    with pytest.raises(l2g.InputError, match=r"100\.0% in GRCh37.*@GRCh37"):
        l2g.score(credible_set(), build="GRCh38", links=links)


@pytest.mark.parametrize("name", ["pchic_jung2019", "pchic_cd34", "fantom5_enhancer_tss", "abc_heart"])
def test_real_links_in_the_other_build_are_refused(data, name):
    with pytest.raises(l2g.InputError, match="fit GRCh37"):
        l2g.features(EXAMPLE, links=data / "evidence" / f"{name}.grch37.tsv.gz")


# The first member is missense in SORT1 and the third, a deletion, a frameshift in PSRC1. The rows for another
# allele and for an insertion at the same places must not count.
VEP = {
    "default": "#Uploaded_variation|Location|Allele|Gene|Consequence|Extra\n"
    f"a|1:109274968|T|{SORT1}|missense_variant,intron_variant|IMPACT=MODERATE;PolyPhen=benign(0.25)\n"
    f"a|1:109274968|A|{SORT1}|stop_gained|IMPACT=HIGH\n"
    f"b|1:109279545|-|{PSRC1}|frameshift_variant|IMPACT=HIGH\n"
    f"c|1:109279544-109279545|A|{SORT1}|frameshift_variant|IMPACT=HIGH",
    "vcf": '##INFO=<ID=CSQ,Number=.,Type=String,Description="VEP. Format: Allele/Consequence/Gene/PolyPhen">\n'
    "#CHROM|POS|ID|REF|ALT|QUAL|FILTER|INFO\n"
    f"1|109274968|.|G|A,T|.|.|CSQ=A/stop_gained/{SORT1}/,T/missense_variant&intron_variant/{SORT1}/benign(0.25)\n"
    f"1|109279544|.|GA|G|.|.|AC=1;CSQ=-/frameshift_variant/{PSRC1}/\n"
    f"1|109279544|.|G|GA|.|.|CSQ=A/frameshift_variant/{SORT1}/",
}
RECORDS = [
    (109274968, 109274968, "G/T", "T", SORT1, "missense_variant", 0.25),
    (109274968, 109274968, "G/A", "A", SORT1, "stop_gained", None),
    (109279545, 109279545, "A/-", "-", PSRC1, "frameshift_variant", None),
    (109279545, 109279544, "-/A", "A", SORT1, "frameshift_variant", None),
]


@pytest.mark.parametrize("form", ["default", "vcf", "json"])
def test_each_vep_format(form, tmp_path):
    path = tmp_path / "vep.txt"
    if form == "json":
        records = (
            {"seq_region_name": "1", "start": start, "end": end, "allele_string": alleles}
            | {
                "transcript_consequences": [
                    {"variant_allele": a, "gene_id": g, "consequence_terms": [t], "polyphen_score": p}
                ]
            }
            for start, end, alleles, a, g, t, p in RECORDS
        )
        path.write_text("\n".join(map(json.dumps, records)))
    else:
        path.write_text(VEP[form].replace("|", "\t").replace("/", "|") + "\n")
    severities = feature("vep_ave", vep=path)
    assert (severities["SORT1"], severities["PSRC1"]) == (0.6 * 0.66, 0.08)
    assert feature("polyphen_credset_max", vep=path) == {"SORT1": 0.25}


def test_the_allele_with_a_consequence_is_named_in_either_order(tmp_path):
    path = tmp_path / "vep.vcf"
    path.write_text(VEP["vcf"].replace("|", "\t").replace("/", "|").rpartition("\n")[0] + "\n")
    genes = embedded_genes("GRCh38")
    sources = read_files({"vep": path}, genes, "GRCh38", {}, Ledger()).sources
    for rows in (credible_set(), credible_set().with_columns(ref="alt", alt="ref")):
        rows = conform(rows.with_columns(study=pl.lit("s"), locus=pl.lit("L")), SET_ROWS)
        found = Search(sets_from_rows(rows, "sets", Ledger()), genes, sources, None).consequences()
        stated = found.filter(source="vep")
        assert set(stated.select("term", "allele").rows()) == {("missense_variant", "T"), ("frameshift_variant", "G")}
        assert stated["refined_severity"].equals(stated["severity"])
        assert found.filter(source="by position")["allele"].count() == 0


def test_vep_overrides_position_only_for_the_gene_it_names(tmp_path):
    assert feature("vep_credset_max")["CELSR2"] == 0.1
    row = "#Uploaded_variation|Location|Allele|Gene|Consequence\na|1:109274968|T|{}|downstream_gene_variant"
    lead = credible_set()[:1]
    assert "CELSR2" in feature("vep_credset_max", lead, vep=write(tmp_path / "a.txt", row.format(PSRC1)))
    assert "CELSR2" not in feature("vep_credset_max", lead, vep=write(tmp_path / "b.txt", row.format(CELSR2)))


def test_real_vep_output_gives_polyphen_features(data):
    matrix = l2g.features(data / "loci/mpn_abf_credible_sets.tsv.gz", vep=data / "evidence/mpn_vep_tab.txt.gz")
    assert matrix["polyphen_credset_max"].null_count() == 0
    assert "CHEK2" in matrix.filter(pl.col("polyphen_credset_max") > 0)["gene"]
