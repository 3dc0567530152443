"""Supplied evidence never vanishes, and each call says what backs it."""

import polars as pl
import pytest
from samples import EXAMPLE, credible_set, write

import l2g
from l2g.pipeline import shards


def lead(chrom, pos, **more):
    return pl.DataFrame({"chrom": [str(chrom)], "pos": [pos], **more})


@pytest.mark.parametrize(
    ("chrom", "pos", "gene"), [(16, 53_767_042, "IRX3"), (3, 169_764_547, "TERC"), (1, 109_274_968, "KCNC4")]
)
def test_a_qtl_or_link_is_listed_whatever_the_genes_score_distance_or_biotype(chrom, pos, gene):
    link = pl.DataFrame({"chrom": [str(chrom)], "start": pos - 50, "end": pos + 50, "gene": gene, "score": 0.3})
    result = l2g.score(lead(chrom, pos), build="GRCh38", eqtl=lead(chrom, pos, gene=gene), links=(link, "GRCh38"))
    assert {"eqtl", "link"} <= set(result.evidence.filter(gene=gene)["kind"])
    assert gene in result.findings.genes["gene"]


def test_every_strong_qtl_is_listed_strongest_first_and_a_weak_one_only_for_an_explained_gene():
    def qtl(gene, tissue, pip):
        return credible_set(gene=gene, tissue=tissue, locus=gene + tissue).head(1).with_columns(pip=pip)

    qtls = [qtl("CELSR2", "skin", 0.001), qtl("CELSR2", "fat", 0.0001), qtl("KCNC4", "skin", 0.001)]
    qtls += [qtl("GSTM5", "lung", 0.2), qtl("GSTM5", "liver", 0.9), qtl("GSTM5", "skin", 0.001)]
    rows = l2g.score(credible_set(), build="GRCh38", eqtl=pl.concat(qtls)).evidence.filter(kind="eqtl")
    assert rows.select("gene", "tissue").rows() == [("CELSR2", "skin"), ("GSTM5", "liver"), ("GSTM5", "lung")]
    assert rows["value"].to_list() == pytest.approx([0.0006, 0.54, 0.12])


def test_every_coding_variant_is_listed_and_supports_its_gene():
    sets = credible_set()
    vep = sets.select(Location=pl.format("1:{}", "pos"), Allele="alt").head(2)
    vep = pl.concat(vep.with_columns(Gene=pl.lit(gene)) for gene in ("CELSR2", "KCNC4"))
    result = l2g.score(sets, build="GRCh38", vep=vep.with_columns(Consequence=pl.lit("missense_variant")))
    rows = result.evidence.filter(detail="missense_variant")
    assert sorted(rows.select("gene", "pip").rows()) == [
        (gene, pip) for gene in ("CELSR2", "KCNC4") for pip in (0.3, 0.6)
    ]
    assert result.genes.filter(gene="CELSR2")["support"].item() == "coding;nearest"


def test_support_names_the_kinds_of_strong_evidence():
    pcsk9 = lead(1, 55_041_000, gene="PCSK9")
    link = pl.DataFrame({"chrom": ["1"], "start": 55_040_900, "end": 55_041_100, "gene": "PCSK9", "score": 0.3})
    result = l2g.score(pcsk9.drop("gene"), build="GRCh38", pqtl=pcsk9, sqtl=pcsk9, links=(link, "GRCh38"))
    assert result.loci.select("top_gene", "support").row(0) == ("PCSK9", "pqtl;sqtl;link;nearest")
    assert result.genes["tissue"].count() == 0


def test_a_files_name_is_no_tissue_unless_its_column_says_so(tmp_path):
    qtl = lead(1, 55_041_000, gene="PCSK9")
    liver = write(tmp_path / "liver.tsv", qtl.with_columns(tissue=pl.lit("liver")))
    for files, tissue in (([qtl, qtl], None), ([qtl, liver], "liver")):
        assert l2g.score(qtl.drop("gene"), build="GRCh38", eqtl=files).genes["tissue"][0] == tissue


def test_the_loci_that_each_file_reached_are_counted_over_shards(tmp_path, monkeypatch, command):
    hits = l2g.score(EXAMPLE).loci.select("chrom", pos="lead_pos", gene="top_gene")
    some, none = (
        write(tmp_path / "some.tsv", hits[::4]),
        write(tmp_path / "none.tsv", lead(1, 55_041_000, gene="PCSK9")),
    )
    monkeypatch.setattr(shards, "SHARD_LOCI", 7)
    reached = l2g.score(EXAMPLE, eqtl=[some, none], pqtl=some).run["reached"]
    assert (reached["eqtl"], reached["pqtl"], reached["link"]) == ({"some": 5, "none": 0}, {"some": 5}, {})
    shown = command("score", EXAMPLE, "--eqtl", none, "--no-report", "-o", tmp_path / "out").stdout
    assert ["none", "eqtl", "0"] in [line.split() for line in shown.splitlines()]
    assert "genes.tsv" in shown


def test_a_file_that_is_in_the_reference_too_does_not_reach_its_locus_twice(tmp_path):
    leads, liver = pl.DataFrame({"chrom": ["1"], "pos": [109274968]}), tmp_path / "liver.tsv"
    leads.with_columns(gene=pl.lit("SORT1")).write_csv(liver, separator="\t")
    reference = l2g.reference.build(eqtl=liver, build="GRCh38", out=tmp_path / "reference")
    run = l2g.score(leads, build="GRCh38", eqtl=liver, reference=reference).run
    assert run["evidence"]["eqtl"] == ["liver", "liver"]
    assert run["reached"]["eqtl"] == {"liver": 1}
