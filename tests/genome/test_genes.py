import numpy as np
import polars as pl
import pytest

from l2g.genome.builds import BUILDS
from l2g.genome.genes import Genes, embedded_genes, former_names
from l2g.genome.rsids import hapmap_sites
from l2g.io.ledger import Ledger
from l2g.readers.annotation.gtf import read_gtf
from l2g.tables import conform
from l2g.tables.gene_tables import GENES

OLD, NEW = (embedded_genes(build) for build in BUILDS)


def gene(genes, symbol):
    return genes.table.row(by_predicate=pl.col("gene") == symbol, named=True)


def test_the_builds_hold_the_same_genes():
    old, new = (genes.table.select("gene_id", "gene", "biotype", "coding").sort("gene_id") for genes in (OLD, NEW))
    assert old.equals(new)
    assert new["gene"].str.to_uppercase().is_unique().all()


def test_nearly_every_coding_gene_has_the_same_exon_lengths_in_both_builds():
    def lengths(genes):
        exons = genes.exons(np.flatnonzero(genes.coding))
        return exons.group_by("gene_id").agg(lengths=(pl.col("end") - pl.col("start")).sort())

    both = lengths(NEW).join(lengths(OLD), on="gene_id", how="left")
    assert both["lengths"].eq_missing(both["lengths_right"]).mean() > 0.97


def test_a_variant_lies_in_the_same_genes_in_both_builds():
    variants = hapmap_sites().sample(20_000, seed=1)

    def holding(genes):
        sites = variants[genes.build].to_numpy()
        variant, gene_row = genes.near(sites, sites, window=0)
        return set(zip(variant, genes.table["gene_id"].gather(gene_row), strict=True))

    assert len(holding(OLD) ^ holding(NEW)) < 0.001 * len(holding(NEW))


@pytest.mark.parametrize(
    ("symbol", "chrom", "pos"),
    [
        ("PECAM1", "17", 62_400_000),  # most of it is a gap in GRCh37
        ("PRAG1", "8", 8_200_000),  # inverted between the builds
        ("ACAN", "15", 89_350_000),
        ("HNF1B", "17", 36_098_040),  # rs4430796, which Ensembl's chain skips
        ("MSMB", "10", 51_555_000),  # inverted and skipped
    ],
)
def test_hard_genes_have_their_place_in_grch37(symbol, chrom, pos):
    found = gene(OLD, symbol)
    assert found["coding"]
    assert found["chrom"] == chrom
    assert found["start"] < pos < found["end"] < found["start"] + 100_000


@pytest.mark.parametrize(("symbol", "residues"), [("PCSK9", 692), ("NOTCH1", 2555), ("IL17A", 155), ("HNF1B", 557)])
@pytest.mark.parametrize("genes", [OLD, NEW], ids=BUILDS)
def test_coding_exons_spell_the_whole_protein(genes, symbol, residues):
    exons = genes.exons(genes.find(pl.Series([symbol])).to_numpy())
    coding = (pl.min_horizontal("end", "cds_end") - pl.max_horizontal("start", "cds_start") + 1).clip(0)
    assert exons.select(coding.sum()).item() == 3 * (residues + 1)


def test_read_through_models_are_known_but_not_coding():
    assert gene(NEW, "HERC3")["gene_id"] == "ENSG00000138641"
    rows = NEW.table[NEW.find(pl.Series(["ENSG00000287542", "APOC4-APOC2", "INS-IGF2"]))]
    assert rows.select("biotype", "coding").unique().rows() == [("readthrough", False)]
    assert all(gene(NEW, symbol)["coding"] for symbol in ("HLA-DRB1", "NKX2-5", "MT-ND1", "APOC2", "H1-2"))


@pytest.mark.parametrize("genes", [OLD, NEW], ids=BUILDS)
def test_named_noncoding_genes_are_rna_genes_with_names_of_their_own(genes):
    named = genes.table.filter(genes.named_noncoding)
    assert {"TERC", "MIR137", "H19", "CDKN2B-AS1", "HCP5", "RNU4ATAC"} <= set(named["gene"])
    assert not {"Y_RNA", "U6", "RNU6-2P", "RN7SL5P", "PTENP1", "NANOGP11", "LDLR", "INS-IGF2"} & set(named["gene"])
    assert not named["gene"].str.starts_with("ENSG").any()


def test_former_names_lead_to_todays_gene():
    names = former_names()
    assert names.filter(name="RAB7L1")["gene_id"].item() == gene(NEW, "RAB29")["gene_id"]
    assert not names["name"].is_in(NEW.table["gene"].implode()).any()


def test_a_y_copy_of_a_pseudoautosomal_gene_is_found_on_x():
    assert NEW.table[NEW.find(pl.Series(["ENSG00000292354"]))].select("gene", "chrom").row(0) == ("SHOX", "X")


def test_genes_stored_without_biotypes_take_the_embedded_ones():
    stored = NEW.table.filter(pl.col("gene").is_in(["TERC", "LDLR", "PTENP1"])).drop("biotype")
    genes = Genes("stored", "GRCh38", conform(stored, GENES))
    assert genes.table["biotype"].to_list() == ["lncRNA", "transcribed_processed_pseudogene", "protein_coding"]
    assert genes.named_noncoding.tolist() == [True, False, False]


def test_a_gtf_gives_its_own_biotypes_and_one_coding_gene_a_symbol(tmp_path):
    rows = [("G2", "TWIN", "protein_coding"), ("G1", "TWIN", "protein_coding"), ("G3", "RNA1", "lincRNA")]
    rows += [("G4", "AC012345.1", "lincRNA"), ("G5", "RELIC", "processed_pseudogene")]
    lines = (
        f'1\tmade\tgene\t{i}000\t{i}500\t.\t+\t.\tgene_id "{id_}"; gene_name "{name}"; gene_biotype "{biotype}";\n'
        for i, (id_, name, biotype) in enumerate(rows, 1)
    )
    (tmp_path / "genes.gtf").write_text("".join(lines))
    genes = read_gtf(tmp_path / "genes.gtf", "GRCh38", Ledger())
    assert genes.table["gene"].to_list() == ["G2", "TWIN", "RNA1", "AC012345.1", "RELIC"]
    assert genes.table["biotype"].to_list() == [biotype for _, _, biotype in rows]
    assert genes.named_noncoding.tolist() == [False, False, True, False, False]
