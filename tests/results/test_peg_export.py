import json
import zipfile

import polars as pl
import pytest
from peg_standard import faults, read_folder
from polars.testing import assert_frame_equal
from samples import EXAMPLE, credible_set, make_world, write, write_world

import l2g
from l2g.api import exporting
from l2g.results.peg.methods_text import methods_paragraph
from l2g.results.peg.streams import STREAMS

SYNTHETIC = EXAMPLE.with_name("synthetic")


@pytest.fixture(scope="module")
def lipids():
    leads = pl.read_csv(EXAMPLE, separator="\t").with_columns(trait=pl.lit("hypercholesterolemia"), beta=-0.1, p=1e-20)
    return l2g.score(leads.rename({"alt": "effect_allele", "ref": "other_allele"}))


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Every kind of evidence, from files and from data frames."""
    world = make_world(1)
    sets = pl.DataFrame(world["sets"], infer_schema_length=None)
    return l2g.score(sets, **write_world(tmp_path_factory.mktemp("private-folder"), world))


def test_a_run_meets_the_standard(lipids, tmp_path):
    exported = l2g.export(lipids, out=tmp_path / "peg")
    assert faults(tmp_path / "peg") == set()
    listed, matrix, sheets = read_folder(tmp_path / "peg")
    assert [row["GeneSymbol"] for row in listed] == lipids.loci["top_gene"].to_list()
    assert [row["GeneID"] for row in matrix] == lipids.scores["gene_id"].to_list()
    assert [float(row["INT_L2G_Score"]) for row in matrix] == pytest.approx(lipids.scores["score"].to_list(), rel=1e-5)
    pcsk9 = next(row for row in matrix if row["GeneSymbol"] == "PCSK9")
    wanted = {"PrimaryVariantID": "chr1:55039974:G:T", "rsID": "rs11591147", "Var_PIP": "NA", "GWAS_Beta": "-0.1"}
    wanted |= {"GWAS_NegLog10P": "20.0", "PROX_Distance": "0", "PROX_NearestGene": "TRUE"}
    assert wanted.items() <= pcsk9.items()
    assert not [name for name in (*matrix[0], *listed[0]) if name.startswith(("COLOC", "CHROMATIN"))]
    assert sheets["DatasetDescription"][0]["trait_description"] == "hypercholesterolemia"
    assert (tmp_path / "peg" / "methods.txt").read_text(encoding="utf-8") == exported.methods + "\n"


def test_what_only_the_author_knows_is_blank_and_named(crowded, tmp_path):
    exported = l2g.export(crowded, out=tmp_path / "peg")
    assert faults(tmp_path / "peg") - {"GeneID", "GeneSymbol"} == {"trait_description"}  # its genes are made up
    assert set(read_folder(tmp_path / "peg")[2]["DatasetDescription"][0].values()) == {""}
    assert any("trait_description" in task for task in exported.left_to_do)


def test_each_cell_is_the_strongest_row_of_the_evidence(crowded):
    matrix = l2g.export(crowded).studies["s"].matrix
    columns = {
        ("link", "link score"): ("CHROMATIN_Link_Score", 0),
        ("polyphen", "PolyPhen"): ("FUNC_PolyPhen_Score", 0),
    }
    columns["consequence", "severity"] = "FUNC_Consequence_Severity", 0.5
    for letter in "eps":
        columns[f"{letter}qtl", "CLPP"] = f"COLOC_{letter}QTL_CLPP", 0.01
        columns[f"{letter}qtl", "log2(H4/H3)"] = f"COLOC_{letter}QTLBayes_Log2H4H3", 2
    evidence = crowded.evidence.rows(named=True)
    for what, (header, least) in columns.items():
        rows = [row for row in evidence if (row["kind"], row["measure"]) == what and row["value"] >= least]
        expected = [
            max((row["value"] for row in rows if (row["locus"], row["gene_id"]) == pair), default=None)
            for pair in matrix.select("LocusID", "GeneID").rows()
        ]
        assert matrix[header].to_list() == expected and matrix[header].count(), header


def test_every_kind_of_evidence_has_its_columns(lipids, crowded):
    kinds = {row for result in (lipids, crowded) for row in result.evidence.select("category", "kind").rows()}
    assert kinds - {(stream.category, stream.kind) for stream in STREAMS} == {("distance", "distance")}


def test_the_list_ticks_what_was_considered_and_not_what_was_found():
    far_away = credible_set(gene="PCSK9").with_columns(pos=pl.col("pos") - 54_235_000)
    study = l2g.export(l2g.score(credible_set(), build="GRCh38", eqtl=far_away)).studies["s"]
    assert study.matrix["COLOC_eQTL_CLPP"].count() == 0
    assert study.list.select(pl.col(pl.Boolean)).drop("INT_TopGene_author_conclusion").rows(named=True) == [
        {"PROX": True, "FUNC": True, "COLOC": True}
    ]


def test_files_are_named_with_their_checksums_and_without_their_folders(crowded, tmp_path):
    exported = l2g.export(crowded, out=tmp_path / "peg")
    sources = exported.studies["s"].metadata["Source"].filter(source_tag="source_vep")
    (checksum,) = (file["sha256"] for file in crowded.run["inputs"] if file["path"].endswith("vep.txt"))
    assert sources.select("file_name", "note").rows() == [("vep.txt", f"SHA-256 {checksum}")]
    assert "private-folder" not in str(read_folder(tmp_path / "peg")) + exported.methods


@pytest.mark.parametrize("format", ["tsv", "parquet"])
def test_a_folder_gives_what_its_result_does(crowded, format, tmp_path):
    crowded.write(tmp_path / "run", format=format, report=False)
    read, held = l2g.export(tmp_path / "run").studies["s"], l2g.export(crowded).studies["s"]
    assert_frame_equal(read.matrix, held.matrix)
    assert_frame_equal(read.list, held.list)
    for name, sheet in held.metadata.items():
        assert_frame_equal(read.metadata[name], sheet)


def test_each_study_has_a_folder_whatever_its_name(tmp_path, monkeypatch):
    names = ["GCST123", "../up", "LDL-C", "ldl/c", "NUL", "β", "=1+1", "x" * 300]
    sets = pl.concat(credible_set(study=name, locus=name, trait=f"={name}") for name in names)
    result = l2g.score(sets, build="GRCh38")
    l2g.export(result, out=tmp_path / "peg")
    folders = json.loads((tmp_path / "peg" / "export.json").read_text())["studies"]
    assert sorted(folders) == sorted(names) and len({name.lower() for name in folders.values()} - {"nul"}) == len(names)
    assert [path.name for path in tmp_path.iterdir()] == ["peg"]
    for folder in folders.values():
        assert faults(tmp_path / "peg" / folder) == set()
    assert read_folder(tmp_path / "peg" / "GCST123")[2]["DatasetDescription"][0]["gwas_source"] == "GCST123"
    formula = tmp_path / "peg" / folders["=1+1"]
    assert read_folder(formula)[1][0]["LocusID"] == "'=1+1"
    with zipfile.ZipFile(next(formula.glob("*.xlsx"))) as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")

    monkeypatch.setattr(exporting, "MOST_STUDIES", 2)
    with pytest.raises(l2g.InputError, match="has 8 studies, and an export holds at most 2"):
        l2g.export(result)
    assert list(l2g.export(result, study=["ldl/c", "LDL-C"]).studies) == ["LDL-C", "ldl/c"]
    with pytest.raises(l2g.InputError, match="no study 'HDL'"):
        l2g.export(result, study="HDL")


def test_unknown_alleles_and_unscored_loci_are_told():
    leads = pl.DataFrame({"chrom": ["1", "1"], "pos": [109274968, 134_000_000]})
    exported = l2g.export(l2g.score(leads, build="GRCh38"))
    (study,) = exported.studies.values()
    assert study.list["PrimaryVariantID"].to_list() == ["chr1:109274968:N:N"]
    told = " ".join(exported.left_to_do)
    assert "1 of the 2 lead variants have none" in told and "1 of the 2 loci are left out" in told
    with pytest.raises(l2g.InputError, match="nothing to export"):
        l2g.export(l2g.score(leads[1:], build="GRCh38"))


def test_the_methods_state_what_the_run_did(lipids, crowded):
    plain, rich = methods_paragraph(lipids.run), methods_paragraph(crowded.run)
    for words in ("20 loci (GRCh38)", f"l2g {l2g.__version__}", lipids.run["model"]["id"], "GENCODE", "(STRING)",
                  "No eQTLs, pQTLs, sQTLs, or chromatin links were supplied"):  # fmt: skip
        assert words in plain and (words not in rich or words.startswith(("l2g", lipids.run["model"]["id"])))
    for words in ("colocalisation with eQTLs", "genes.gtf", "pchicJung", "not compared", "No prior knowledge"):
        assert words in rich
    assert "fine-mapped" not in plain + rich


def test_evidence_that_the_model_ignores_is_shown_but_not_said_to_have_counted(crowded, tmp_path):
    crowded.write(tmp_path / "run", report=False)
    for unscored in ([], ["link"]):
        (tmp_path / "run" / "run.json").write_text(json.dumps(crowded.run | {"unscored": unscored}))
        exported = l2g.export(tmp_path / "run")
        assert ("no weight to chromatin links" in exported.methods) == bool(unscored)
    study = exported.studies["s"]
    assert study.matrix["CHROMATIN_Link_Score"].count() and not study.list["CHROMATIN"].any()
    assert not study.metadata["Integration"]["evidence_streams_included"].str.contains("CHROMATIN").any()


def test_a_category_that_the_model_lacks_is_not_said_to_have_counted(lipids, tmp_path):
    lipids.write(tmp_path / "run", report=False)
    by_distance = lipids.run["model"] | {"features": ["dist_foot_min"]}
    (tmp_path / "run" / "run.json").write_text(json.dumps(lipids.run | {"model": by_distance}))
    exported = l2g.export(tmp_path / "run")
    ticked = [
        column.name for column in exported.studies["LDL cholesterol"].list.select(pl.col(pl.Boolean)) if column.any()
    ]
    assert ticked == ["PROX", "INT_TopGene_author_conclusion"]
    assert all(words in exported.methods for words in ("Evidence was distance.", "not compared", "No prior knowledge"))


def test_a_reference_is_named_as_a_source(tmp_path):
    l2g.reference.build(eqtl=credible_set(gene="SORT1"), build="GRCh38", out=tmp_path / "atlas")
    exported = l2g.export(l2g.score(credible_set(), build="GRCh38", reference=tmp_path / "atlas"))
    study = exported.studies["s"]
    assert study.matrix.drop_nulls("COLOC_eQTL_CLPP")["GeneSymbol"].to_list() == ["SORT1"]
    assert "reference" in study.metadata["Source"].filter(source_tag="source_eqtl")["note"].item()
    assert "The reference was made from" in exported.methods and str(tmp_path) not in exported.methods


def test_the_methods_tell_fine_mapping_from_sets_that_were_supplied():
    options = {"build": "GRCh38", "ld": SYNTHETIC / "panel", "p_threshold": 1e-6, "window": 250_000}
    own = l2g.export(l2g.score(SYNTHETIC / "gwas.tsv", trait="MONDO:0004979", **options))
    for words in (
        "within 250 kb of each lead variant with p < 1e-06",
        "stepwise",
        "At 2 loci",
        "asthma, MONDO:0004979",
    ):
        assert words in own.methods
    dataset = own.studies["gwas"].metadata["DatasetDescription"]
    assert dataset.select("trait_description", "trait_ontology_id").rows() == [("asthma", "MONDO_0004979")]
    supplied = l2g.export(l2g.score(l2g.finemap(SYNTHETIC / "gwas.tsv", **options), build="GRCh38")).methods
    assert "At 2 loci the credible set was supplied" in supplied and "fine-mapped" not in supplied


def test_an_authors_own_file_is_not_replaced(lipids, tmp_path):
    (tmp_path / "methods.txt").write_text("My draft")
    with pytest.raises(l2g.InputError, match=r"methods\.txt is not from an earlier run"):
        l2g.export(lipids, out=tmp_path, force=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"methods.txt": "My draft"}


def test_the_command_replaces_only_its_own_files(command, lipids, tmp_path):
    lipids.write(run := tmp_path / "run", report=False)
    before = {path: path.read_bytes() for path in run.rglob("*.*")}
    assert "not empty" in command("export", run, "--to", "peg", "-o", run).stderr
    l2g.export(l2g.score(credible_set(), build="GRCh38"), out=run, force=True)
    mine = write(run / "list_mine.tsv", "a|b")
    done = command("export", run, "--to", "peg", "-o", run, "--force")
    assert done.returncode == 0 and "yellow cells" in done.stdout
    assert all(path.read_bytes() == content for path, content in before.items())
    assert sorted(run.glob("list_*")) == [run / "list_LDL_cholesterol.tsv", mine]


def test_what_cannot_be_exported_is_refused(lipids, tmp_path):
    with pytest.raises(l2g.InputError, match="--to 'vcf' is not known"):
        l2g.export(lipids, to="vcf")
    with pytest.raises(l2g.InputError, match="A DataFrame cannot be exported"):
        l2g.export(lipids.scores)
    with pytest.raises(l2g.InputError, match=r"has no run\.json"):
        l2g.export(tmp_path)
