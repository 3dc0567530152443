import numpy as np
import polars as pl
import pytest

from l2g.errors import InputError
from l2g.genome.builds import BUILDS, check_positions, fit_variants, pool_fits
from l2g.genome.rsids import hapmap_sites, place_rsids
from l2g.tables import CHROM, SPAN, site

# rs7903146 in TCF7L2, rs1421085 in FTO and rs429358 in APOE; the last is a published lead, not of HapMap 3.
RSIDS = pl.Series(["rs7903146", "rs1421085", "rs429358"])
SITES = {
    "GRCh37": pl.Series([9 * SPAN + 114758349, 15 * SPAN + 53800954, 18 * SPAN + 45411941]),
    "GRCh38": pl.Series([9 * SPAN + 112998590, 15 * SPAN + 53767042, 18 * SPAN + 44908684]),
}
HAPMAP = hapmap_sites()


def leads(build, count, seed=0):
    """As in a real list, a fifth are known variants."""
    sites = HAPMAP[build].sample(count, seed=seed)
    return sites + np.where(np.arange(count) % 5, np.random.default_rng(seed).integers(40, 4000, count), 0)


@pytest.mark.parametrize("build", BUILDS)
def test_rsids_are_placed_once_each_as_they_were_spelled(build):
    given = pl.Series(["rs7903146", None, " RS1421085", "rs429358", "rs7903146", "rs0", "1:5", "rs" + "9" * 30])
    assert place_rsids(given, build).rows() == [*zip(given.gather([0, 2, 3]), SITES[build], strict=True)]
    assert place_rsids(pl.Series([None]), build).schema == {"rsid": pl.String, "site": pl.Int64}


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("row", range(3))
def test_one_rsid_settles_the_build(build, row):
    sites, rsids = SITES[build][[row]], RSIDS[[row]]
    assert fit_variants(sites).best is None
    assert fit_variants(sites, rsids).best == build
    assert pool_fits([fit_variants(sites, rsids), fit_variants(sites + 1000)]).best == build
    check_positions("leads", sites, rsids=rsids)


def test_an_rsid_at_one_position_in_both_builds_settles_nothing():
    rsids = pl.Series([f"rs{number}" for number in range(2_000_000, 2_020_000)])
    both = place_rsids(rsids, "GRCh37").join(place_rsids(rsids, "GRCh38"), on=["rsid", "site"]).head(5)
    assert both.height == 5
    assert fit_variants(both["site"], both["rsid"]).best is None
    check_positions("leads", both["site"], rsids=both["rsid"])


def test_one_row_in_the_other_build_is_named_by_its_rsid():
    sites = pl.Series([None, *SITES["GRCh38"][:2], SITES["GRCh37"][2]])
    with pytest.raises(InputError, match=r"mixes genome builds.*2 in GRCh38, but 1 in GRCh37 \(row 3\)"):
        check_positions("leads", sites, rsids=pl.Series([None, *RSIDS]), describe="row {}".format)


def test_mixed_builds_are_refused_without_rsids_and_only_stray_rows_are_named():
    named = []
    with pytest.raises(InputError, match=r"mixes genome builds.* in GRCh38, but \d+ in GRCh37"):
        sites = pl.concat([leads("GRCh38", 360), leads("GRCh37", 40, seed=1)])
        check_positions("leads", sites, describe=lambda row: named.append(row) or "")
    assert len(named) == 5
    assert min(named) >= 360


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(("error", "words"), [(-1, "0-based"), (1, "too high by 1")])
def test_positions_that_are_off_by_one_are_refused(build, error, words):
    with pytest.raises(InputError, match=f"{words}.*{build}"):
        check_positions("leads", leads(build, 50) + error)
    with pytest.raises(InputError, match=f"{words}.*rsIDs"):
        check_positions("leads", SITES[build][:1] + error, rsids=RSIDS[:1])


def test_positions_of_an_older_build_are_refused():
    with pytest.raises(InputError, match="not those of their rsIDs in GRCh37 or in GRCh38"):
        check_positions("leads", SITES["GRCh37"] - 10_010, rsids=RSIDS)


@pytest.mark.parametrize("build", BUILDS)
def test_one_build_raises_no_alarm(build):
    for seed, count in enumerate([0, 1, 2, 5, 20, 100, 3000, 300_000]):
        check_positions("leads", leads(build, count, seed))
    # Every third base of 150 kb of the MHC, where markers of both builds are dense.
    check_positions("region", pl.Series(5 * SPAN + np.arange(31_000_000, 31_150_000, 3)))
    # The builds are one base apart here, so each looks like the other shifted.
    check_positions("region", HAPMAP.filter(pl.col("GRCh38") - pl.col("GRCh37") == 1)[build])


@pytest.mark.parametrize("name", ["ukb_lead_variants.tsv.gz", "three_biobanks_lead_variants.grch37.tsv.gz"])
def test_no_real_study_raises_an_alarm(data, name):
    rows = pl.read_csv(data / "loci" / name, separator="\t", schema_overrides={"chrom": CHROM})
    for _, study in rows.with_columns(site=site()).group_by("study"):
        check_positions(name, study["site"])
    with pytest.raises(InputError, match="0-based"):
        check_positions(name, rows.select(site() - 1).to_series())
