import gzip

import polars as pl
import pytest

from l2g.errors import InputError
from l2g.genome.genes import embedded_genes
from l2g.io.ledger import Ledger
from l2g.readers.annotation.gene_sets import read_gene_sets

LDLR, APOB, HBB = "ENSG00000130164", "ENSG00000084674", "ENSG00000244734"
EXPECTED = {(LDLR, "lipid uptake"), (APOB, "lipid uptake"), (HBB, "red cells")}
GMT = "lipid uptake\tna\tLDLR\tAPOB\nred cells\tna\tHBB\n"


def read(folder, name, content, ledger=None):
    path = folder / name
    path.write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    return read_gene_sets([path], embedded_genes("GRCh38"), ledger or Ledger())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sets.gmt", GMT),
        ("sets.GMT.gz", GMT),
        ("sets.gmt.txt", "\ufeff" + GMT.replace("\n", "\t\t\r\n\r\n")),
        ("enrichr.gmt", "lipid uptake\t\tLDLR,1.0\tAPOB,0.5\nred cells\t\tHBB,1.0\n"),
        ("profiler.gmt", f"GO:1\tlipid uptake\t{LDLR}\t{APOB}\nREAC:R-HSA-2\tred cells\t{HBB}.4\n"),
        ("sets.csv", "Term,Symbol\nlipid uptake,ldlr\nlipid uptake,APOB\nred cells,HBB\n"),
        ("ids.tsv", f"gene_id\tterm_id\tterm\n{LDLR}\tX:1\tlipid uptake\nAPOB\tX:1\tlipid uptake\nHBB\t\tred cells\n"),
        ("go.tsv", "gene\tterm\tname\nLDLR\tX:1\tlipid uptake\nAPOB\tX:1\tlipid uptake\nHBB\tX:2\tred cells\n"),
    ],
)
def test_each_form_gives_the_same_sets(tmp_path, name, content):
    assert set(read(tmp_path, name, content).rows()) == EXPECTED


def test_every_dropped_row_is_counted(tmp_path):
    ledger = Ledger()
    sets = read(tmp_path, "sets.gmt", GMT + "red cells\tna\tHBB\tNOSUCH1\tNOSUCH2\nbare\tna\n\tna\tLDLR\n", ledger)
    assert set(sets.rows()) == EXPECTED
    counts = {"unknown gene": 2, "repeated row": 1, "set without genes": 1, "no term": 1}
    assert list(ledger.dropped.values()) == [counts]


def test_sources_are_merged():
    frames = [pl.DataFrame({"gene": genes, "term": "x y"}) for genes in (["LDLR", "HBB"], ["HBB"])]
    assert read_gene_sets(frames, embedded_genes("GRCh38"), Ledger()).rows() == [(LDLR, "x y"), (HBB, "x y")]
    assert read_gene_sets([], embedded_genes("GRCh38"), Ledger()).columns == ["gene_id", "term"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("sets.gmt", GMT.replace("\t", ","), "line 1: .* has no tabs"),
        ("sets.gmt", "", "holds no named set"),
        ("entrez.gmt", "lipid uptake\tna\t3949\t338\n", "no set holds a known gene"),
        ("bare.gmt", "lipid uptake\tLDLR\tAPOB\nred cells\tHBB\tHBA1\n", "second column holds genes"),
        ("ids.tsv", "gene_id\tterm\nLDLR\tMP:0000001\n", "give each a name in words"),
        ("genes.tsv", "gene_id\tscore\nLDLR\t1\n", "gene_id \\(or gene\\) and term"),
    ],
)
def test_what_cannot_be_used_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_mouse_phenotypes_are_read_as_they_stand(data):
    sets = read_gene_sets([data / "knowledge" / "mouse_phenotypes.tsv.gz"], embedded_genes("GRCh38"), Ledger())
    assert sets.filter(gene_id=LDLR)["term"].str.contains("cholesterol").any()
    assert sets["gene_id"].n_unique() > 13_000
