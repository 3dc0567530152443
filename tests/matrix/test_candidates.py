"""Which genes compete, and that none enters or leaves with a jump."""

import numpy as np
import polars as pl
import pytest
from labelled import GENES
from samples import plain_gene, write_gtf

import l2g
from l2g.matrix.candidates import to_nearest_gene
from l2g.tables import CHROMOSOMES, SPAN


def scores(chrom, pos, **options):
    result = l2g.score(pl.DataFrame({"chrom": [chrom], "pos": [pos]}), build="GRCh38", **options)
    return dict(result.scores.select("gene", "score").rows())


def test_genes_compete_beyond_500_kb_and_the_papers_rule_stays():
    assert "IRX3" in scores(16, 53_767_042)
    lead = pl.DataFrame({"chrom": [16], "pos": [53_767_042]})
    assert "IRX3" not in l2g.features(lead, build="GRCh38", feature_set="paper")["gene"]


def test_a_rival_just_past_500_kb_counts_as_much_as_one_just_within(tmp_path):
    genes = [plain_gene("LEFT", 4_502_000, 4_512_000, "-"), plain_gene("RIGHT", 5_510_000, 5_520_000)]
    found = scores(1, 5_000_000, genes=write_gtf(tmp_path / "genes.gtf", genes))
    assert found["LEFT"] == pytest.approx(found["RIGHT"], rel=0.1) and found["LEFT"] < 0.5


def test_a_desert_reaches_further(tmp_path):
    genes = [
        plain_gene(name, start, start + 9000) for name, start in (("A", 6_500_000), ("B", 7_400_000), ("C", 7_600_000))
    ]
    assert set(scores(1, 5_000_000, genes=write_gtf(tmp_path / "genes.gtf", genes))) == {"A", "B"}


@pytest.mark.parametrize("trait", [None, "body mass index"])
def test_moving_a_lead_by_20_kb_in_a_desert_moves_no_score_by_a_tenth(trait):
    random, starts = np.random.default_rng(1), GENES.start[GENES.coding & (GENES.start < 22 * SPAN)]
    sites = random.choice(starts, 20_000) + random.integers(-2_000_000, 2_000_000, 20_000)
    sites = sites[(sites % SPAN < 250_000_000) & (to_nearest_gene(sites, GENES) > 200_000)][:500]
    leads = pl.DataFrame(
        {"locus": range(500), "chrom": pl.Series(CHROMOSOMES).gather(sites // SPAN), "pos": sites % SPAN}
    )
    options = {"build": "GRCh38", "kind": "leads", "context": False, "trait": trait}
    before, after = (l2g.score(leads.with_columns(pl.col("pos") + step), **options).scores for step in (0, 20_000))
    both = before.join(after, on=["locus", "gene_id"], how="full").fill_null(0)
    assert 0 < (both["score"] - both["score_right"]).abs().max() <= 0.1


def test_a_named_non_coding_gene_is_a_candidate_if_it_holds_a_variant_or_evidence_names_it():
    assert "TERC" in scores(3, 169_764_547)
    assert "TERC" not in scores(3, 169_800_000)
    eqtl = pl.DataFrame({"chrom": [3], "pos": [169_800_000], "gene": ["TERC"]})
    assert "TERC" in scores(3, 169_800_000, eqtl=eqtl)
