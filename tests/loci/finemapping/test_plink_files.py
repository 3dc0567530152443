"""PLINK 2's files, as plink2 writes them, and rsIDs from a panel."""

import numpy as np
import polars as pl
import pytest
from gwas_samples import START, genotypes, simulated, statistics, tool, write_panel
from polars.testing import assert_frame_equal

import l2g
from l2g.io.ledger import Ledger
from l2g.readers.statistics.panel import Panel, find_rsids
from l2g.tables import SPAN

COUNTS = genotypes()
GWAS = statistics(simulated(COUNTS, {20: 14, 70: -10}))


@pytest.mark.parametrize(
    ("form", "ending"), [(["--make-pgen"], ""), (["--make-pgen", "vzs"], ".pgen"), (["--make-bpgen"], "")]
)
def test_a_plink2_panel_gives_the_sets_of_a_plink1_panel(tmp_path, form, ending):
    counts = np.where(np.random.default_rng(0).random(COUNTS.shape) < 0.01, np.nan, COUNTS)
    old = write_panel(tmp_path / "old", counts)
    tool("plink2", "--bfile", old, *form, "--out", tmp_path / "new1")
    expected = l2g.finemap(GWAS, build="GRCh38", ld=old)
    assert expected["locus"].n_unique() == 2
    assert_frame_equal(l2g.finemap(GWAS, build="GRCh38", ld=tmp_path / ("new{chrom}" + ending)), expected)


def from_vcf(folder, records, *options):
    titles = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *(f"s{i}" for i in range(60))]
    lines = ["##fileformat=VCFv4.2", '##FORMAT=<ID=DS,Number=A,Type=Float,Description="">', "\t".join(titles)]
    lines += ["\t".join([*place.split(), ".", ".", ".", keys, *calls * 20]) for place, keys, calls in records]
    (folder / "panel.vcf").write_text("\n".join(lines) + "\n")
    tool("plink2", "--vcf", folder / "panel.vcf", *options, "--make-pgen", "--out", folder / "panel")
    return Panel(folder / "panel", "GRCh38", [], Ledger()).fileset(0)


def test_each_alt_allele_is_a_variant(tmp_path):
    records = [("1 7 rs1 A G,T", "GT", ["0/1", "1/2", "2/2"]), ("1 9 rs2 C T", "GT", ["1/1", "./.", "0/0"])]
    files = from_vcf(tmp_path, records)
    assert files.variants.select("site", "alt").rows() == [(7, "G"), (7, "T"), (9, "T")]
    np.testing.assert_array_equal(files.genotypes(np.array([2, 1, 0]))[:, :3], [[2, np.nan, 0], [0, 1, 2], [1, 1, 0]])


def test_dosages_are_read(tmp_path):
    files = from_vcf(tmp_path, [("1 7 rs1 A G", "GT:DS", ["0/0:0.25", "0/1:0.5", "1/1:1.75"])], "dosage=DS")
    assert files.genotypes(np.array([0]))[0, :3].tolist() == [0.25, 0.5, 1.75]


@pytest.mark.parametrize("ending", ["pgen", "pvar"])
def test_a_cut_off_plink2_file_is_refused(tmp_path, ending):
    tool("plink2", "--bfile", write_panel(tmp_path / "old", COUNTS), "--make-pgen", "--out", tmp_path / "new")
    whole = (tmp_path / f"new.{ending}").read_bytes()
    (tmp_path / f"new.{ending}").write_bytes(whole[:-500] if ending == "pgen" else whole[: whole.rindex(b"\n1") + 1])
    with pytest.raises(l2g.InputError, match=r"not a whole PLINK \.pgen file"):
        l2g.finemap(GWAS, build="GRCh38", ld=tmp_path / "new")


def test_rsids_are_found_where_they_name_one_site(tmp_path):
    write_panel(tmp_path / "p1", COUNTS[:3], [START, START + 5, START + 5], [("G", "A"), ("G", "A"), ("T", "A")])
    write_panel(tmp_path / "p2", COUNTS[:2], [70, 90], chrom="2")
    for number, names in ((1, ["rs1", "rs7", "rs7"]), (2, ["rs1", "RS5:90:A:G"])):
        rows = [line.split() for line in (tmp_path / f"p{number}.bim").read_text().splitlines()]
        lines = ("\t".join([row[0], name, *row[2:]]) + "\n" for row, name in zip(rows, names, strict=True))
        (tmp_path / f"p{number}.bim").write_text("".join(lines))
    found, build = find_rsids(f"{tmp_path}/p{{chrom}}@hg19", pl.Series(["rs1", "rs5", "rs7", "rs8"]), Ledger())
    assert (found.rows(), build) == ([("rs7", START + 5, None, None), ("rs5", SPAN + 90, "A", "G")], "GRCh37")
