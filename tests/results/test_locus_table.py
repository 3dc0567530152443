import polars as pl
import pytest
from samples import EXAMPLE, credible_set

import l2g


def test_the_lead_variant_is_described():
    sets = credible_set(rsid=None).with_columns(rsid=pl.Series(["rs1", "rs2", None]), beta=-0.16, p=3.4e-250)
    row = l2g.score(sets, build="GRCh38").loci.select("lead_variant", "rsid", "beta", "p").row(0)
    assert row == ("1:109274968:G:T", "rs1", -0.16, pytest.approx(3.4e-250, rel=1e-9, abs=0))


def test_p_comes_from_the_effect_and_its_error_and_its_logarithm_never_underflows():
    rows = [l2g.score(credible_set(beta=beta, se=0.01), build="GRCh38").loci for beta in (0.0196, 0.6)]
    assert rows[0]["p"].item() == pytest.approx(0.05, abs=1e-4)
    assert rows[1]["neglogp"].item() == pytest.approx(
        783.606, abs=0.01
    )  # 60 squared / 2 / ln 10 + log10(60 sqrt(pi/2))


def test_genes_that_both_hold_the_lead_are_both_nearest_and_explained():
    result = l2g.score(pl.DataFrame({"chrom": [1], "pos": [67_215_986]}), build="GRCh38")
    tied = result.scores.filter(distance=0)
    assert set(tied["gene"]) == {"IL23R", "C1orf141"}
    assert result.loci["nearest_gene"].item() == result.loci["top_gene"].item()
    assert set(tied["gene_id"]) <= set(result.explanations["gene_id"])
    assert result.genes.join(tied, on="gene_id")["support"].str.contains("nearest").all()


def test_the_flag_names_the_gene_that_wins_without_context():
    leads = pl.read_csv(EXAMPLE, separator="\t").select("chrom", "pos")
    shifted = pl.concat(leads.with_columns(pl.col("pos") + shift) for shift in (-150_000, 150_000))
    together, alone = (l2g.score(shifted, build="GRCh38", context=context).loci for context in (True, False))
    named = together["flags"].str.extract(r"local_evidence_favours=([^;]+)")
    assert named.count()
    assert named.fill_null(together["top_gene"]).to_list() == alone["top_gene"].to_list()
    assert not (named == together["top_gene"]).any()
    assert not alone["flags"].str.contains("local_evidence").any()
