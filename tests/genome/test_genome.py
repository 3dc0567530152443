import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2g.genome.builds import BUILDS, _markers, fit_variants
from l2g.genome.consequence import by_position
from l2g.genome.genes import embedded_genes
from l2g.genome.id_index import IdIndex
from l2g.genome.intervals import overlaps
from l2g.io.ledger import Ledger
from l2g.readers.annotation.chains import read_chain
from l2g.tables import CHROM, SPAN, site

INTERVALS = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 25)), max_size=15)


@given(INTERVALS, INTERVALS)
def test_overlaps_equal_a_double_loop(queries, intervals):
    queries, intervals = (
        np.cumsum(np.array(sorted(x), dtype=np.int64).reshape(-1, 2), 1) for x in (queries, intervals)
    )
    expected = [(i, j) for i, (a, b) in enumerate(queries) for j, (c, d) in enumerate(intervals) if a <= d and c <= b]
    assert list(zip(*overlaps(*queries.T, *intervals.T), strict=True)) == expected


@given(st.lists(st.text("ab", max_size=3), unique=True), st.lists(st.none() | st.text("ab", max_size=3)))
def test_an_index_of_ids_equals_a_search_of_the_list(known, wanted):
    rows = IdIndex(pl.Series(known, dtype=pl.String)).rows(pl.Series(wanted, dtype=pl.String))
    assert rows.to_list() == [known.index(name) if name in known else None for name in wanted]


@pytest.mark.parametrize("count", [3, 30, 3000, 300_000])
def test_arbitrary_positions_settle_no_build(count):
    rng = np.random.default_rng(count)
    for _ in range(max(1, 3000 // count)):
        assert fit_variants(rng.integers(0, 22, count) * SPAN + rng.integers(1, 50_000_000, count)).best is None


def test_a_mix_of_builds_settles_none():
    assert fit_variants(np.concatenate([_markers(build)[::5000] for build in BUILDS])).best is None


@pytest.mark.parametrize(("build", "share"), [("GRCh37", 0.98), ("GRCh38", 0.99)])
def test_embedded_genes_agree_with_gencode(data, build, share):
    theirs = pl.read_csv(data / f"genes/gencode_v47.{build.lower()}.tsv.gz", separator="\t", infer_schema=False)
    both = theirs.join(embedded_genes(build).table, left_on="ENSGID", right_on="gene_id")
    overlap = (pl.col("start") <= pl.col("END").cast(int)) & (pl.col("end") >= pl.col("START").cast(int))
    assert both.height > share * theirs.height
    assert both.filter(overlap, (pl.col("strand") > 0) == (pl.col("STRAND") == "+")).height > 0.99 * both.height


def test_known_coding_variants_are_coding_by_position(data):
    known = pl.read_csv(data / "evidence/coding_variants.grch37.tsv.gz", separator="\t", infer_schema=False)
    genes, none = embedded_genes("GRCh37"), pl.lit(None, pl.String)
    known = known.with_columns(
        genes.index(known["ensgid"]), chrom=pl.col("CHR").cast(CHROM), pos=pl.col("BP").cast(int)
    )
    variants = known.select("gene_row", site=site(), ref=none, alt=none).with_row_index("variant_row")
    found = by_position(variants, genes).join(variants, on=["variant_row", "gene_row"])
    assert (found["severity"] >= 0.5).sum() > 0.85 * known.height


def test_ensembls_chain_lifts_markers_to_markers_and_back(data):
    chain = read_chain(data / "chains/GRCh37_to_GRCh38.chain.gz", Ledger())
    start = pl.Series(_markers("GRCh37")[::100])
    lifted = chain.lift_sites(start)["site"]
    assert lifted.is_in(pl.Series(_markers("GRCh38")).implode()).sum() > 0.99 * len(start)
    back = chain.reverse().lift_sites(lifted.drop_nulls())["site"]
    assert (back == start.filter(lifted.is_not_null())).mean() > 0.999
    assert chain.lift_sites(pl.Series([2 * SPAN + 195240670]))["site"][0] == 2 * SPAN + 195513874
