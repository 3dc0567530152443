"""`coloc` between two GWAS."""

import itertools

import numpy as np
import polars as pl
import pytest
from coloc_samples import COUNTS, GWAS, H, coloc
from gwas_samples import START, r_coloc, saved, simulated, statistics, write_panel

import l2g
from l2g.api import signals
from l2g.genome.liftover import Chain

SECOND = statistics(simulated(COUNTS, {20: -8}, 1))
FORMS = {
    "statistics": lambda gwas: gwas,
    "sets": lambda gwas: l2g.finemap(gwas, build="GRCh38"),
    "leads": lambda gwas: gwas[20],
}


def test_two_files_of_statistics_match_r_either_way_round(tmp_path):
    files = saved(tmp_path, GWAS), saved(tmp_path, SECOND, "second.tsv")
    (expected,) = r_coloc(
        "as <- function(f) { d <- read.delim(f); list(beta=d$beta, varbeta=d$se^2, snp=as.character(d$pos), "
        f'type="quant", sdY=1) }}; show(coloc.abf(as("{files[0]}"), as("{files[1]}"))$summary)'
    )
    row = coloc(*files)
    assert row.select("n_variants", *H).row(0) == pytest.approx(expected, rel=1e-6)
    assert row.select("study", "qtl_study", "gene", "method").rows() == [("gwas", "second", None, "coloc-abf")]
    assert coloc(*reversed(files))["h4"].item() == pytest.approx(row["h4"].item())


@pytest.mark.parametrize(("first", "second"), list(itertools.product(FORMS, repeat=2)))
def test_any_two_forms_give_the_direction(first, second):
    (row,) = coloc(FORMS[first](GWAS), FORMS[second](SECOND)).to_dicts()
    method = "clpp" if "leads" in (first, second) else "coloc-sets" if "sets" in (first, second) else "coloc-abf"
    assert (row["direction"], row["method"]) == ("opposite", method)
    assert row["clpp"] > 0.05 and (method == "clpp" or row["h4"] > 0.9)


def test_a_panel_separates_the_signals_of_both(tmp_path):
    first, second = (
        statistics(simulated(COUNTS, own, seed)) for seed, own in enumerate([{20: 14, 70: 9}, {70: -9, 100: 14}])
    )
    pairs = coloc(first, second, ld=write_panel(tmp_path / "panel", COUNTS))
    assert pairs.height == 4 and pairs.filter(pl.col("h4") > 0.5)["direction"].to_list() == ["opposite"]
    assert coloc(first, second)["h3"].item() > 0.99


def test_a_second_gwas_in_the_other_build(tmp_path, monkeypatch):
    blocks = pl.DataFrame({"start": 1, "end": 200_000_000, "to": 1001, "strand": 1, "score": 1})
    monkeypatch.setattr(signals, "read_chains", lambda *_: [Chain("GRCh38", "GRCh37", blocks)])
    panel = write_panel(tmp_path / "panel", COUNTS)
    lifted = coloc(GWAS, (SECOND.with_columns(pl.col("pos") + 1000), "GRCh37"), ld=panel)
    assert lifted.drop("qtl").equals(coloc(GWAS, SECOND, ld=panel).drop("qtl"))


def test_a_gwas_with_a_column_of_nearby_genes_can_be_declared():
    annotated = SECOND.with_columns(gene=np.where(SECOND["pos"] < START + 10_000, "PSRC1", "SORT1"))
    assert coloc(GWAS, annotated, against="gwas").equals(coloc(GWAS, SECOND))
    with pytest.raises(l2g.InputError, match="Expected QTL"):
        coloc(GWAS, SECOND, against="qtl")


def test_a_second_gwas_with_no_signal_gives_no_rows():
    assert coloc(GWAS, statistics(simulated(COUNTS, {}))).is_empty()
