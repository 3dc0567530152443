import json
import math
import shutil
import struct
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from releases import consequence, to_26_12, write_annotations, write_data_set, write_release
from samples import EXAMPLE, SORT1, credible_set, make_world, write, write_world

import l2g
from l2g.evidence import checksums, store
from l2g.evidence.reference import builder, reference_folder
from l2g.evidence.reference.access import Reference
from l2g.evidence.search import Search
from l2g.io import spill
from l2g.io.ledger import Ledger
from l2g.loci.checking import sets_from_rows
from l2g.loci.merging import merge_sets
from l2g.matrix.platform import PLATFORM_FEATURES
from l2g.readers.evidence import release_sets
from l2g.tables import conform
from l2g.tables.set_tables import SET_ROWS

FORMATS = Path(__file__).parent.parent / "formats"
WORLD = make_world(11)
GENES = [gene["id"] for gene in WORLD["genes"][:2]]
SETS = pl.DataFrame(WORLD["sets"], infer_schema_length=None)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return write_annotations(write_release(tmp_path_factory.mktemp("release"), WORLD), *GENES)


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
    matrix = features(SETS.select("chrom", "pos", "ref", "alt"), reference=release, borrow=False, kind="leads")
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
    newer = write_annotations(write_release(tmp_path / "newer" / "output", WORLD, new_layout=True), *GENES).parent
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


def test_a_cut_or_later_reference_is_refused(built, tmp_path):
    copy = shutil.copytree(built, tmp_path / "copy")
    file = copy / "source-0" / "qtl_members.parquet"
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(l2g.InputError, match=r"qtl_members\.parquet is missing or is not"):
        features(SETS, reference=copy)
    manifest = json.loads((copy / "reference.json").read_text())
    (copy / "reference.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(l2g.InputError, match=r"format 99.*Upgrade"):
        features(SETS, reference=copy)


def flips(file, count):
    """Change one bit at a time: some anywhere, and as many in the last 600 bytes, which are a Parquet footer."""
    content, random = file.read_bytes(), np.random.default_rng(0)
    for at in [
        *random.integers(0, len(content), count),
        *random.integers(max(0, len(content) - 600), len(content), count),
    ]:
        damaged = bytearray(content)
        damaged[at] ^= 1 << random.integers(8)
        file.write_bytes(damaged)
        yield at
    file.write_bytes(content)


def test_one_wrong_bit_in_any_file_is_noticed_on_opening(built, tmp_path):
    copy = shutil.copytree(built, tmp_path / "copy")
    files = [file for file in copy.rglob("*") if file.is_file()]
    assert len(files) >= 12
    for file in files:
        for _ in flips(file, 8):
            with pytest.raises(l2g.InputError, match=r"[Bb]uild (it|the reference) again"):
                reference_folder.read_reference(copy)


def test_one_wrong_bit_in_a_large_table_never_reaches_a_run(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "BLOCK", 64)
    monkeypatch.setattr(store, "ROW_GROUP", 20)
    rows = pl.DataFrame({"site": range(0, 3000, 10), "ref": "A", "alt": ["C", "G", "T"] * 100})
    path = store.write_store([rows], rows.schema, tmp_path / "table.parquet").path
    written, keys, refused = checksums.Checksums.of(path), np.array([500, 510, 2990]), 0
    for _ in flips(path, 150):
        try:
            assert_frame_equal(store.ParquetStore(path, rows.schema, written).at(keys), rows[[50, 51, 299]])
        except l2g.InputError:
            refused += 1
    assert 150 < refused < 300  # row groups that are not needed are not read


def test_a_raw_release_is_checked_by_its_page_checksums(release, tmp_path):
    file = shutil.copytree(release, tmp_path / "copy") / "intervals" / "part-0.parquet"
    rows = pq.read_table(file)
    pq.write_table(rows, file, compression="none", write_page_checksum=True, write_statistics=False)
    score = struct.pack("<d", rows["score"][0].as_py())
    file.write_bytes(file.read_bytes().replace(score, struct.pack("<d", 0.123)))
    with pytest.raises(l2g.InputError, match=r"part-0\.parquet: damaged Parquet"):
        features(SETS, reference=tmp_path / "copy")


def test_a_rebuild_removes_only_what_the_earlier_build_wrote(built, tmp_path):
    eqtl = credible_set(gene_id=SORT1)
    for number, earlier in enumerate((built, FORMATS / "reference-1")):
        folder = shutil.copytree(earlier, tmp_path / str(number))
        (folder / "source-2024-raw").mkdir()
        mine = [folder / "source-2024-raw" / "a.txt", folder / "source-0" / "notes.txt", folder / "exons.parquet"]
        for file in mine:
            file.write_text("mine")
        l2g.reference.build(eqtl=eqtl, build="GRCh38", out=folder, force=True)
        assert [file.read_text() for file in mine] == ["mine"] * 3
        assert not (folder / "source-0" / "links.parquet").exists()
        assert features(credible_set(), reference=folder)["eqtl_pics_clpp_max"].max() > -1


@pytest.mark.parametrize("is_input", [True, False])
def test_a_build_never_replaces_a_users_file(tmp_path, is_input):
    (tmp_path / "out").mkdir()
    credible_set(gene_id=SORT1).write_parquet(file := tmp_path / "out" / "genes.parquet")
    with pytest.raises(l2g.InputError, match="is not from an earlier run"):
        l2g.reference.build(
            eqtl=file if is_input else pl.read_parquet(file), build="GRCh38", out=file.parent, force=True
        )
    assert "pip" in pl.read_parquet(file).columns


def test_no_output_replaces_a_file_of_the_reference(release, built, tmp_path):
    copy, raw = shutil.copytree(built, tmp_path / "built"), shutil.copytree(release, tmp_path / "raw")
    with pytest.raises(l2g.InputError, match=r"genes\.parquet is not from an earlier run"):
        l2g.score(SETS, build="GRCh38", reference=copy, out=copy, format="parquet", force=True, report=False)
    for reference, name in ((copy, "source-0/links.parquet"), (raw, "study/part-0.parquet")):
        with pytest.raises(l2g.InputError, match="is an input"):
            features(SETS, reference=reference, out=reference / name, force=True)
        assert_frame_equal(features(SETS, reference=reference), features(SETS, reference=built))


def test_release_26_12_gives_what_26_09_gives(release, tmp_path, monkeypatch):
    monkeypatch.setattr(release_sets, "_SETS_TO_A_GROUP", 7)
    monkeypatch.setattr(spill, "HELD_BYTES", 1000)
    newer = write_annotations(to_26_12(write_release(tmp_path / "newer", WORLD, new_layout=True)), *GENES)
    expected = l2g.score(release / "credible_set", reference=release, report=False)
    built = l2g.reference.build(newer, out=tmp_path / "built")
    assert not list(built.rglob(".*"))
    for reference in (newer, built):
        assert_frame_equal(features(SETS, reference=reference), features(SETS, reference=release))
        assert_frame_equal(qtl_hits(reference), qtl_hits(release))
    found = l2g.score(newer / "credible_set", reference=built, report=False)
    assert_frame_equal(found.scores, expected.scores)
    assert_frame_equal(found.loci, expected.loci)
    shutil.rmtree(newer / "credible_set_variant")
    with pytest.raises(l2g.InputError, match="they are in credible_set_variant"):
        features(SETS, reference=newer)


def test_a_trans_flag_of_26_12_is_heeded(tmp_path):
    newer = to_26_12(write_release(tmp_path, WORLD, new_layout=True))
    write_data_set(
        newer, "credible_set", pl.read_parquet(newer / "credible_set").with_columns(qualityControls=["Trans QTL"])
    )
    assert qtl_hits(newer).is_empty()


def qtl_hits(folder, rows=None):
    """The strong QTLs of some sets, with their directions."""
    reference = Reference(folder, [], Ledger(), 1, None)
    rows = SETS.with_columns(beta=0.1) if rows is None else rows
    sets, genes = (
        merge_sets([sets_from_rows(conform(rows.with_columns(study=pl.lit("s")), SET_ROWS), "sets", Ledger())]),
        reference.genes("GRCh38"),
    )
    search = Search(sets, genes, reference.sources(sets, genes), None)
    hits = search.qtls(search.sources[0])
    found = hits.with_variant(hits.strong).select("set", "study", "kind", "tissue", "neglogp", "value", "direction")
    return found.sort("set", "study", "value")


def test_a_release_gives_directions_and_names_tissues(release, built):
    for reference in (release, built):
        found = qtl_hits(reference).drop_nulls("direction")
        assert set(found.select("kind", "tissue", "direction").rows()) == {
            ("eqtl", "liver", -1),
            ("sqtl", "liver", -1),
            ("pqtl", "liver", 1),
        }


def test_traits_mouse_phenotypes_and_drug_targets(release, built):
    first, second = GENES
    for folder in (release, built):
        reference = Reference(folder, [], Ledger(), 1, None)
        assert reference.study_traits().rows() == [("s", "Height", "EFO_0004339")]
        assert set(reference.gene_sets().rows()) == {(first, "MP:1", "short tail"), (second, "MP:2", "long tail")}
        assert set(reference.drug_targets().rows()) == {
            (first, "small molecule: Advanced Clinical; antibody: GO CC high conf", "phase 3"),
            (second, None, "approved"),
        }
    old = Reference(FORMATS / "reference-1", [], Ledger(), 1, None)
    assert (old.study_traits(), old.gene_sets(), old.drug_targets()) == (None, None, None)


def test_a_small_data_set_with_other_columns_is_named_and_not_used(release, tmp_path):
    copy, ledger = shutil.copytree(release, tmp_path / "copy"), Ledger()
    write_data_set(
        copy, "target_tractability", pl.read_parquet(copy / "target_tractability").rename({"category": "id"})
    )
    write_data_set(copy, "clinical_target", pl.DataFrame({"targetId": GENES, "phase": 4}))
    found = Reference(copy, [], ledger, 1, None).drug_targets()
    assert (found["tractability"].count(), found["clinical_stage"].count()) == (1, 0)
    assert "has no column maxClinicalStage" in ledger.notes[-1]


def test_a_borrowed_set_keeps_the_users_effect_and_not_the_lenders(built):
    lead = SETS.filter(locus="L3").sort("pip")[-1].with_columns(beta=0.3, neglogp=9.0, method=pl.lit("lead"))
    for rows, beta in ((lead, 0.3), (lead.with_columns(ref="alt", alt="ref"), -0.3)):
        lent = Reference(built, [], Ledger(), 1, None).lend_sets(conform(rows, SET_ROWS), "GRCh38")
        assert lent.height > 1
        assert lent.drop_nulls("beta").select("pos", "alt", "beta", "neglogp").rows() == [
            (lead["pos"][0], lead["alt"][0], beta, 9.0)
        ]


@pytest.mark.parametrize("version", [1, 2])
def test_a_reference_of_each_format_still_opens(version):
    """The folders are as their releases wrote them. Never write them again: add one for each new format."""
    reference = FORMATS / f"reference-{version}"
    lead = pl.DataFrame({"rsid": ["rs1000"]})
    matrix = l2g.features(lead, reference=reference).filter(gene="one")
    wanted = {
        "count_credset_95": 2,
        "eqtl_pics_clpp_max": math.log(0.7),
        "link_ave": 0.7,
        "vep_ave": 0.7 * 0.1 + 0.3 * 0.66,
    }
    assert matrix.select(*wanted).row(0, named=True) == pytest.approx(wanted)


def test_format_2_keeps_signed_effects_and_annotations():
    folder = FORMATS / "reference-2"
    rows = pl.DataFrame({"locus": "L", "chrom": "1", "pos": [1001000], "ref": "A", "alt": "G", "pip": 1.0, "beta": 2.0})
    assert qtl_hits(folder, rows).select("tissue", "direction").rows() == [("liver", -1)]
    reference = Reference(folder, [], Ledger(), 1, None)
    assert reference.study_traits().rows() == [("g", "Tail length", "EFO_0000001")]
    assert reference.gene_sets()["term"].to_list() == ["short tail", "long tail"]
    assert reference.drug_targets()["clinical_stage"].to_list() == ["phase 3", "approved"]


def test_a_bare_lead_borrows_a_set_and_an_rsid_is_looked_up(release, built):
    members = SETS.filter(locus="L3")
    lead, flags = members.sort("pip")[-1], pl.col("flags").str.replace(";no_context|no_context;", "")
    for reference in (release, built):
        result = l2g.score(pl.DataFrame({"rsid": [f"RS{lead['pos'][0]}", "rs1"]}), reference=reference)
        assert result.loci.select("lead_pos", "n_variants", flags).rows() == [
            (lead["pos"][0], members.height, "borrowed_set=s"),
            (None, 0, "variants_dropped;no_usable_variant"),
        ]
        assert result.run["reference"]["path"] == str(reference)
    kept = l2g.score(lead.select("chrom", "pos"), build="GRCh38", reference=built, borrow=False)
    assert kept.loci.select("n_variants", flags).rows() == [(1, "lead_only")]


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
