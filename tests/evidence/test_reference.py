import json
import math
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from releases import consequence, write_release
from samples import EXAMPLE, SORT1, credible_set, make_world, write, write_world

import l2g
from l2g.evidence import store
from l2g.evidence.reference import builder
from l2g.io import spill
from l2g.matrix.platform import PLATFORM_FEATURES

WORLD = make_world(11)
SETS = pl.DataFrame(WORLD["sets"], infer_schema_length=None)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return write_release(tmp_path_factory.mktemp("release"), WORLD)


@pytest.fixture(scope="module")
def built(release, tmp_path_factory):
    return l2g.reference.build(release, out=tmp_path_factory.mktemp("built") / "reference")


def features(inputs, **options):
    return l2g.features(inputs, **{"build": "GRCh38"} | options)


def test_a_release_gives_what_the_same_evidence_gives_as_files(release, tmp_path):
    options = write_world(tmp_path, WORLD)
    from_files = features(SETS, **options | {"links": options["links"][-1], "vep": None})
    from_release = features(release / "credible_set", reference=release)
    columns = ["locus", "gene_id", "^dist.*$", "^.qtl_.*$", "^link_.*$", "^gene_count.*$"]
    assert_frame_equal(from_release.select(columns), from_files.select(columns), rel_tol=1e-5, abs_tol=1e-5)


def test_consequences_are_scored_from_their_terms(release):
    genes = {gene["id"]: gene for gene in WORLD["genes"]}
    severity = {"SO_0001631": 0, "SO_0001583": 0.66, "SO_0001627": 0.1}
    matrix = features(SETS.select("chrom", "pos", "ref", "alt"), reference=release, borrow=False)
    expected = [
        severity[consequence(pos, genes[name])[-1]] for pos, name in matrix.select("lead_pos", "gene_id").rows()
    ]
    assert matrix["vep_credset_max"].to_list() == pytest.approx(expected)
    assert len(set(expected)) == 3


def test_raw_built_and_both_layouts_agree(release, built, tmp_path, monkeypatch):
    expected = features(SETS, reference=release)
    assert_frame_equal(features(SETS, reference=built), expected, check_exact=True)
    monkeypatch.setattr(spill, "SORTED_AT_ONCE", 50)
    monkeypatch.setattr(store, "ROW_GROUP", 7)
    newer = write_release(tmp_path / "newer" / "output", WORLD, new_layout=True).parent
    for reference in (newer, l2g.reference.build(newer, out=tmp_path / "built")):
        assert_frame_equal(features(SETS, reference=reference), expected, check_exact=True)


@given(st.lists(st.tuples(st.integers(0, 90), st.integers(0, 30)), max_size=60), st.sets(st.integers(0, 130)))
def test_a_store_returns_exactly_the_rows_at_its_keys(tmp_path_factory, intervals, keys):
    schema = {"start": pl.Int64, "end": pl.Int64}
    rows = [(start, start + length) for start, length in intervals]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spill, "SORTED_AT_ONCE", 16)
        patch.setattr(store, "ROW_GROUP", 3)
        waiting, table = spill.Spill(), pl.DataFrame(rows, schema=schema, orient="row")
        for part in (table[:0], *table.iter_slices(5)):
            waiting.add(part)
        stored = store.sorted_store(waiting, schema, tmp_path_factory.mktemp("store") / "x.parquet")
        found = stored.at(np.array(sorted(keys), dtype=np.int64))
    assert found["start"].is_sorted()
    assert sorted(found.rows()) == sorted(row for row in rows if any(row[0] <= key <= row[1] for key in keys))


def test_a_reference_of_the_users_files_gives_what_the_files_give(tmp_path):
    options = write_world(tmp_path, WORLD)
    reference = l2g.reference.build(out=tmp_path / "reference", **options)
    assert_frame_equal(features(SETS, reference=reference), features(SETS, **options), check_exact=True)


def test_a_missing_column_is_an_error(release, tmp_path):
    copy = shutil.copytree(release, tmp_path / "copy")
    file = copy / "credible_set" / "part-1.parquet"
    pl.read_parquet(file).drop("isTransQtl").write_parquet(file)
    with pytest.raises(l2g.InputError, match=r"part-1\.parquet has no column isTransQtl"):
        l2g.reference.build(copy, out=tmp_path / "reference")
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


def test_an_interrupted_build_leaves_the_old_reference(release, built, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    old = shutil.copytree(built, tmp_path / "reference")
    monkeypatch.setattr(builder, "write_reference", interrupt)
    with pytest.raises(KeyboardInterrupt):
        l2g.reference.build(release, out=old, force=True)
    assert_frame_equal(features(SETS, reference=old), features(SETS, reference=built))


def test_a_damaged_or_later_reference_is_refused(built, tmp_path):
    copy = shutil.copytree(built, tmp_path / "copy")
    file = copy / "source-0" / "qtl_members.parquet"
    content = file.read_bytes()
    for damaged in (content[:-9], content[:200] + bytes(20) + content[220:]):
        file.write_bytes(damaged)
        with pytest.raises(l2g.InputError, match=r"qtl_members\.parquet is"):
            features(SETS, reference=copy)
    manifest = json.loads((copy / "reference.json").read_text())
    (copy / "reference.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(l2g.InputError, match=r"format 99.*Upgrade"):
        features(SETS, reference=copy)


def test_a_reference_of_format_1_still_opens():
    """The folder is as the first release wrote it. Never write it again: add one for each new format."""
    reference = Path(__file__).parent.parent / "formats" / "reference-1"
    lead = pl.DataFrame({"rsid": ["rs1000"]})
    matrix = l2g.features(lead, reference=reference).filter(gene="one")
    wanted = {
        "count_credset_95": 2,
        "eqtl_pics_clpp_max": math.log(0.7),
        "link_ave": 0.7,
        "vep_ave": 0.7 * 0.1 + 0.3 * 0.66,
    }
    assert matrix.select(*wanted).row(0, named=True) == pytest.approx(wanted)


def test_a_bare_lead_borrows_a_set_and_an_rsid_is_looked_up(release, built):
    members = SETS.filter(locus="L3")
    lead = members.sort("pip")[-1]
    for reference in (release, built):
        result = l2g.score(pl.DataFrame({"rsid": [f"RS{lead['pos'][0]}", "rs1"]}), reference=reference)
        assert result.loci.select("lead_pos", "n_variants", "flags").rows() == [
            (lead["pos"][0], members.height, "borrowed_set=s"),
            (None, 0, "variants_dropped;no_usable_variant"),
        ]
        assert result.run["reference"]["path"] == str(reference)
    kept = l2g.score(lead.select("chrom", "pos"), build="GRCh38", reference=built, borrow=False)
    assert kept.loci.select("n_variants", "flags").rows() == [(1, "lead_only")]


def test_grch37_input_is_lifted_with_the_references_chain(release, built, tmp_path):
    chain = write(tmp_path / "x.chain", "chain|1|1|249250621|+|0|8000000|1|248956422|+|1000|8001000|1\n8000000", " ")
    older = SETS.with_columns(pl.col("pos") - 1000)
    with pytest.raises(l2g.InputError, match="--chain"):
        features(older, build="GRCh37", reference=built)
    expected = features(SETS, reference=built).with_columns(pl.col("lead_pos") - 1000)
    with_chain = l2g.reference.build(release, chain=chain, out=tmp_path / "reference")
    for options in ({"reference": with_chain}, {"reference": release, "chain": chain}):
        assert_frame_equal(features(older, build="GRCh37", **options), expected)


def test_variants_that_the_release_lacks_get_consequences_by_position(peer):
    matrix = l2g.features(EXAMPLE, reference=peer / "case_100" / "input")
    assert matrix.filter(gene="PCSK9").select("distance", "vep_credset_max").rows() == [(0, 0.5)]


def test_the_platforms_features_equal_gentropys(peer):
    case = peer / "case_100"
    ours = l2g.features(case / "input/credible_set", reference=case / "input", feature_set="platform")
    theirs = pl.read_parquet(case / "expected/feature_matrix")
    keys = ["studyLocusId", "geneId"]
    same = [name for name in PLATFORM_FEATURES if name.startswith(("distance", "e2g")) or "Coloc" in name]
    assert len(PLATFORM_FEATURES) == 31
    assert len(same) == 24
    assert all(theirs[name].max() > 0 for name in same)
    assert_frame_equal(*(frame.sort(keys).select(*keys, *same) for frame in (ours, theirs)), abs_tol=1e-6, rel_tol=0)


def test_the_platforms_prediction_table(tmp_path):
    eqtl = credible_set(gene_id=SORT1)
    result = l2g.score(EXAMPLE, eqtl=eqtl, out=tmp_path / "out", format="parquet", platform_table=True, report=False)
    table = pl.read_parquet(tmp_path / "out" / "l2g_prediction.parquet")
    entry = pl.Struct({"name": pl.String, "value": pl.Float32, "shapValue": pl.Float32})
    assert dict(table.schema) == {
        "studyLocusId": pl.String,
        "geneId": pl.String,
        "score": pl.Float64,
        "features": pl.List(entry),
        "shapBaseValue": pl.Float32,
    }
    assert table["score"].to_list() == result.scores.filter(pl.col("score") >= 0.05)["score"].to_list()
    total = table["shapBaseValue"] + table["features"].list.eval(pl.element().struct.field("shapValue")).list.sum()
    assert (1 / (1 + (-total).exp())).to_list() == pytest.approx(table["score"].to_list(), abs=1e-4)
