import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import SORT1, credible_set, make_world, plain_gene, write, write_gtf, write_world
from slow_features import grouped, locus_features

import l2g
from l2g.colocalisation import shared_variants as set_products
from l2g.matrix.catalog import COLUMNS, FEATURES
from l2g.pipeline import shards

PAPER = [feature.name for feature in FEATURES if feature.paper]


def test_the_paper_has_51_features():
    matrix = l2g.features(credible_set(), build="GRCh38", feature_set="paper")
    assert len(PAPER) == 51
    assert matrix.columns[7:] == PAPER


@pytest.mark.parametrize("seed", range(5))
def test_every_feature_equals_a_slow_loop(seed, tmp_path):
    world = make_world(seed)
    matrix = l2g.features(pl.DataFrame(world["sets"], infer_schema_length=None), **write_world(tmp_path, world))
    assert matrix["gene_is_coding"].min() == 1
    expected = {
        (locus, gene): values
        for (locus,), members in grouped(world["sets"], "locus").items()
        for gene, values in locus_features(members, world).items()
    }
    assert set(matrix.select("locus", "gene_id").rows()) == set(expected)
    for row in matrix.fill_null(float("nan")).iter_rows(named=True):
        wanted = expected[row["locus"], row["gene_id"]]
        assert {name: row[name] for name in wanted} == pytest.approx(wanted, rel=1e-5, abs=1e-5, nan_ok=True)
    evidence = [f.name for f in COLUMNS if f.category in ("distance", "qtl", "chromatin", "pathogenicity")]
    assert {*evidence, *PAPER} - set(wanted) == {"proteinAttenuation", "vep_altering"}  # which have tests of their own
    assert all(matrix[name].n_unique() > 1 for name in evidence)


def test_shards_and_blocks_change_nothing(tmp_path, monkeypatch):
    world = make_world(7)
    sets, options = pl.DataFrame(world["sets"], infer_schema_length=None), write_world(tmp_path, world)
    whole = l2g.features(sets, **options)
    monkeypatch.setattr(shards, "SHARD_LOCI", 3)
    monkeypatch.setattr(set_products, "_PAIRS", 2)
    assert_frame_equal(l2g.features(sets, **options), whole, check_exact=True)


def test_not_measured_is_null_and_nothing_found_is_zero():
    elsewhere = pl.DataFrame({"chrom": ["1"], "start": [109_500_000], "end": [109_500_100], "gene_id": [SORT1]})
    matrix = l2g.features(credible_set(), build="GRCh38", links=elsewhere)
    assert matrix["link_max"].to_list() == [0] * matrix.height
    for name in ("pchic_max", "eqtl_pics_clpp_max", "polyphen_ave", "proteinAttenuation"):
        assert matrix[name].count() == 0


def test_protein_attenuation_comes_from_gene_scores():
    scores = pl.DataFrame({"gene": ["SORT1"], "proteinAttenuation": [0.25]})
    matrix = l2g.features(credible_set(), build="GRCh38", gene_scores=scores, feature_set="paper")
    assert matrix.drop_nulls("proteinAttenuation").select("gene", "proteinAttenuation").rows() == [("SORT1", 0.25)]


def test_a_variant_deep_inside_a_long_gene(tmp_path):
    gtf = write_gtf(tmp_path / "genes.gtf", [plain_gene("LONG", 1_000_000, 2_200_000)])
    matrix = l2g.features(pl.DataFrame({"chrom": [1], "pos": [1_700_000]}), build="GRCh38", genes=gtf)
    assert matrix.select("gene", "distance", "dist_foot_min").rows() == [("LONG", 0, 0)]


def test_a_gene_in_a_gap_between_members_is_no_candidate(tmp_path):
    genes = [plain_gene("EDGE", 1_500_000, 1_510_000), plain_gene("GAP", 1_500_001, 1_510_000)]
    rows = pl.DataFrame({"locus": "a", "chrom": 1, "pos": [1_000_000, 2_100_000], "pip": 0.5})
    matrix = l2g.features(rows, build="GRCh38", genes=write_gtf(tmp_path / "genes.gtf", genes), feature_set="paper")
    assert matrix["gene"].to_list() == ["EDGE"]


def test_a_mirrored_locus_has_the_same_distances(tmp_path):
    world, axis = make_world(3), 9_000_000
    mirrored = [
        plain_gene(gene["id"], axis - gene["end"], axis - gene["start"], "+" if gene["strand"] == "-" else "-")
        | {"coding": gene["coding"]}
        for gene in world["genes"]
    ]
    sets = pl.DataFrame(world["sets"], infer_schema_length=None)

    def distances(rows, genes):
        matrix = l2g.features(rows, build="GRCh38", genes=write_gtf(tmp_path / "genes.gtf", genes))
        return matrix.sort("locus", "gene_id").select("locus", "gene_id", "^dist.*$", "^gene_count.*$")

    turned = distances(sets.with_columns(pos=axis - pl.col("pos")), mirrored)
    assert_frame_equal(distances(sets, world["genes"]), turned, abs_tol=1e-6, rel_tol=1e-6)


def test_a_variant_midway_gives_a_stable_order(tmp_path):
    genes = [plain_gene("B", 990_000, 1_000_000, "-"), plain_gene("A", 1_020_000, 1_030_000)]
    lead = pl.DataFrame({"chrom": [1], "pos": [1_010_000]})
    for order in (genes, genes[::-1]):
        scores = l2g.score(lead, build="GRCh38", genes=write_gtf(tmp_path / "genes.gtf", order)).scores
        assert scores.select("gene", "rank").rows() == [("B", 1), ("A", 2)]
        assert scores["score"].n_unique() == 1


def test_the_gtf_canonical_transcript_is_taken(tmp_path):
    about = 'gene_id "ENSG00000000001.5"; gene_name "ONE"; gene_type "protein_coding";'
    gtf = write(
        tmp_path / "genes.gtf",
        f"""
        ##description: two transcripts
        chr1|x|gene|1000|90000|.|+|.|{about}
        chr1|x|transcript|1000|90000|.|+|.|{about} transcript_id "T1"; tag "basic";
        chr1|x|transcript|50000|60000|.|+|.|{about} transcript_id "T2"; tag "basic"; tag "Ensembl_canonical";
        """,
    )
    matrix = l2g.features(pl.DataFrame({"chrom": [1], "pos": [2000]}), build="GRCh38", genes=gtf)
    assert matrix.select("gene_id", "gene", "distance").rows() == [("ENSG00000000001", "ONE", 48_000)]


@pytest.mark.parametrize(
    ("term", "polyphen", "harm"),
    [
        ("synonymous_variant", "-", 0),
        ("missense_variant", "-", 1),
        ("missense_variant", "benign(0)", 0.6),
        ("missense_variant", "probably_damaging(1)", 1.4),
        ("stop_gained", "-", 2),
    ],
)
def test_harm_to_the_protein_is_weighted_by_pip_and_scaled_by_polyphen(tmp_path, term, polyphen, harm):
    rows = pl.DataFrame({"locus": "a", "chrom": 1, "pos": [109_340_000, 109_500_000], "pip": [0.75, 0.25]})
    header = "#Uploaded_variation|Location|Allele|Gene|Consequence|PolyPhen"
    vep = write(tmp_path / "vep.txt", f"{header}\nv|1:109340000|T|{SORT1}|{term}|{polyphen}")
    matrix = l2g.features(rows, build="GRCh38", vep=vep)
    assert matrix.filter(gene="SORT1")["vep_altering"].item() == pytest.approx(0.75 * harm)
