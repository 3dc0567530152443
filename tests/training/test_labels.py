import gzip
import json
import math

import numpy as np
import polars as pl
import pytest
import yaml
from labelled import GENES
from polars.testing import assert_frame_equal

import l2g
from l2g import InputError
from l2g.io.ledger import Ledger
from l2g.matrix.catalog import BY_NAME, score_name
from l2g.readers.annotation.gene_scores import read_gene_scores
from l2g.readers.annotation.interactions import read_interactions
from l2g.readers.labels.gold_standards import open_labels, read_labels, read_matrix
from l2g.training.labelling import Tally, mark_interactions, select_labels
from l2g.training.platform_matrix import convert_matrix

PCSK9, LDLR, APOB = "ENSG00000169174", "ENSG00000130164", "ENSG00000084674"


def record(study, gene, confidence, neglogp, pos=55039974):
    return {
        "association_info": {"otg_id": study, "neg_log_pval": neglogp, "ancestry": ["EUR"]},
        "gold_standard_info": {"gene_id": gene, "highest_confidence": confidence, "evidence": [{"class": "drug"}]},
        "metadata": {"set_label": "ours"},
        "sentinel_variant": {
            "alleles": {"reference": "G", "alternative": "T"},
            **({"locus_GRCh38": {"chromosome": "1", "position": pos}} if pos else {}),
        },
    }


RECORDS = [
    record("medium but strong", PCSK9, "Medium", 90.0),
    record("weak", PCSK9, "High", 8.0),
    record("kept", PCSK9, "High", 20.0),
    record("low", LDLR, "Low", 30.0),
    record("unplaced", APOB, "High", 30.0, pos=None),
]


def save(path, content):
    path.write_bytes(gzip.compress(content.encode()) if path.suffix == ".gz" else content.encode())
    return path


def as_tsv(records):
    flat = pl.json_normalize(records)
    return flat.select(name for name, dtype in flat.schema.items() if not dtype.is_nested()).write_csv(separator="\t")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("a.json", "\n".join(map(json.dumps, RECORDS))),
        ("a.jsonl.gz", "\n".join(map(json.dumps, RECORDS))),
        ("a.yaml", yaml.safe_dump(RECORDS)),
        ("a.tsv", as_tsv(RECORDS)),
    ],
    ids=["json", "lines named json", "lines", "yaml", "tsv"],
)
def test_the_gold_standard_schema_in_every_form(tmp_path, name, content):
    tally, path = Tally(Ledger()), save(tmp_path / name, content)
    kept = select_labels(read_labels(open_labels(path, tally.ledger)), GENES, 1, tally)
    assert kept.select("study", "chrom", "GRCh38", "gene", "source").rows() == [
        ("kept", "1", 55039974, "PCSK9", "ours")
    ]
    assert tally.table["count"].to_list() == [5, 4, 3, 1]
    assert tally.ledger.dropped[str(path)] == {"low confidence": 1, "no position": 1, "repeated locus and gene": 2}


def test_a_plain_table_keeps_a_variant_for_each_study_and_drops_negatives():
    frame = pl.DataFrame({"study": ["a", "b", "b"], "variant": "1:55039974:G:T", "gene": "pcsk9", "label": [1, 1, 0]})
    kept = select_labels(read_labels(open_labels(frame, Ledger())), GENES, 1, Tally(Ledger()))
    assert kept.select("study", "pos", "gene_id").rows() == [("a", 55039974, PCSK9), ("b", 55039974, PCSK9)]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.json", json.dumps(RECORDS)[:-9], "a.json: not valid JSON"),
        ("a.json", "[1]", "record 1: it is not a set of keys"),
        ("a.json", "[]", "no records"),
        ("a.json", '[{"x": 1}]', "a.json: no known layout"),
        ("a.yaml", "a: [", "not valid YAML"),
        (
            "a.json",
            json.dumps([record("s", PCSK9, "Sure", 1)]),
            "record 1, column gold_standard_info.highest_confidence: 'Sure'",
        ),
        ("a.tsv", "locus\tgene\tlabel\n1\tAPOB\tmaybe\n", "line 2, column label: 'maybe' is not a label"),
    ],
    ids=range(7),
)
def test_bad_labels_are_refused(tmp_path, name, content, words):
    with pytest.raises(InputError, match=words):
        read_labels(open_labels(save(tmp_path / name, content), Ledger()))


def test_real_gold_standards(data):
    read = read_labels(open_labels(data / "labels" / "gwas_gold_standards.191108.jsonl.gz", Ledger()))
    assert read.height == 2435 and read["GRCh37"].count() > 2400
    assert read_labels(open_labels(data / "labels" / "otg_gs_230511.jsonl.gz", Ledger())).height == 1279


def test_partners_of_the_positive_are_marked_from_strings_files_or_an_edge_table(tmp_path):
    links = save(
        tmp_path / "links.txt.gz", "protein1 protein2 combined_score\n9606.P1 9606.P2 700\n9606.P1 9606.P3 699\n"
    )
    names = "".join(
        f"9606.P{i}\t{gene}\tEnsembl_gene\n9606.P{i}\tTP53\tother\n" for i, gene in enumerate((LDLR, PCSK9, APOB), 1)
    )
    aliases = save(tmp_path / "aliases.txt", "#string_protein_id\talias\tsource\n" + names)
    edges = read_interactions([links, aliases], GENES, Ledger())
    plain = pl.DataFrame({"gene1": "LDLR", "gene2": ["PCSK9", "APOB"], "score": [0.7, 0.5]})
    assert_frame_equal(edges, read_interactions([plain], GENES, Ledger()), check_row_order=False)
    rows = pl.DataFrame({"set": [0, 0, 0, 1, 1], "gene_id": [PCSK9, LDLR, APOB, APOB, LDLR], "label": [1, 0, 0, 1, 0]})
    rows = rows.with_columns(pl.col("label") == 1, missed=False, source=pl.lit("s"))
    assert mark_interactions(rows, edges, Tally(Ledger()))["interacts"].to_list() == [False, True, False, False, False]
    with pytest.raises(InputError, match=r"'9606.P1' is in no edge.*protein.aliases"):
        read_interactions([links], GENES, Ledger())


def test_gene_scores(tmp_path):
    text = (
        "gene\tchr\tnote\tscore\tProtein attenuation\nLDLR\t19\tx\t1.5\tNA\nPCSK9\t1\ty\t-2\t0.25\nnobody\t1\tz\t0\t0\n"
    )
    pops = pl.DataFrame({"ENSGID": [APOB], "PoPS_Score": [3.0], "Y": [9.0]})
    ledger = Ledger()
    scores = read_gene_scores([save(tmp_path / "s.tsv", text), pops], GENES, ledger, score_name)
    assert scores.columns == ["gene_row", "user_score", "proteinAttenuation", "PoPS_Score"]
    assert scores.drop("gene_row").rows() == [(-2, 0.25, None), (None, None, 3), (1.5, None, None)]
    assert ledger.dropped[str(tmp_path / "s.tsv")] == {"unknown gene": 1}
    for bad, words in {"1.5x": "is not a number", "inf": "is not finite"}.items():
        with pytest.raises(InputError, match=f"line 2, column score: '{bad}' {words}"):
            read_gene_scores([save(tmp_path / "s.tsv", text.replace("1.5", bad))], GENES, ledger)
    with pytest.raises(InputError, match="several different scores"):
        read_gene_scores([save(tmp_path / "s.tsv", text.replace("PCSK9", "LDLR"))], GENES, ledger)


def test_a_gene_score_never_takes_the_name_of_a_feature():
    names = [name for name in BY_NAME if name != "proteinAttenuation"]
    scores = read_gene_scores(
        [pl.DataFrame({"gene_id": [LDLR], **{name: [1.0] for name in names}})], GENES, Ledger(), score_name
    )
    assert scores.columns[1:] == [f"user_{name}" for name in names]


def test_a_platform_matrix_converts_to_the_features_of_the_same_sets():
    random = np.random.default_rng(1)
    places = GENES.table[GENES.find(pl.Series(["PCSK9", "LDLR", "APOE", "CETP", "HNF1A"]))]
    sets = pl.DataFrame(
        [
            (gene, chrom, int(tss + random.integers(-8000, 8000)), pip)
            for i, (gene, chrom, tss) in enumerate(places.select("gene", "chrom", "tss").rows())
            for pip in ([0.5, 0.3, 0.16] if i else [0.97])
        ],
        ["locus", "chrom", "pos", "pip"],
        orient="row",
    )
    options = {"build": "GRCh38", "eqtl": sets.select("chrom", "pos", gene="locus").gather_every(2)}
    ours, theirs = l2g.features(sets, **options), l2g.features(sets, feature_set="platform", **options)
    theirs = theirs.with_columns(goldStandardSet=pl.col("geneId").is_in(places["gene_id"].implode()))
    converted = convert_matrix(read_matrix(open_labels(theirs, Ledger())), GENES, "matrix", Ledger())
    both = converted.join(ours.filter(pl.col("dist_tss_sentinel") < math.log(450_000)), on=["locus", "gene_id"])
    assert both.height > 60 and both["eqtl_pics_clpp_max"].max() > -1
    for name in ("dist_foot_sentinel", "dist_tss_sentinel", "dist_foot_ave", "dist_tss_ave"):
        assert np.abs(both[name].exp() - both[f"{name}_right"].exp()).max() < 100, name
    assert both["eqtl_pics_clpp_max"].to_list() == pytest.approx(both["eqtl_pics_clpp_max_right"].to_list(), abs=1e-5)
    assert both["eqtl_coloc_h4_max"].to_list() == pytest.approx(both["eqtl_coloc_h4_max_right"].to_list(), abs=1e-5)
    assert both.filter(locus="PCSK9")["vep_ave"].null_count() == 0
    known = both.drop_nulls("vep_ave")
    assert known["vep_ave"].to_list() == pytest.approx(known["vep_ave_right"].to_list())


def test_a_later_releases_consequence_scale_is_mapped_back():
    stored = {"stop_gained": 0.90, "missense": 0.68, "synonymous": 0.46, "intron": 0.32, "upstream": 0.22}
    matrix = pl.DataFrame({"studyLocusId": list(stored), "vepMaximum": list(stored.values())}).with_columns(
        geneId=pl.lit(LDLR), goldStandardSet=1, distanceSentinelFootprint=1.0, distanceSentinelTss=1.0, vepMean=0.1
    )
    rows = convert_matrix(read_matrix(open_labels(matrix, Ledger())), GENES, "matrix", Ledger())
    levels = dict(rows.select("locus", "vep_credset_max").rows())
    assert [levels[term] for term in stored] == pytest.approx([1, 0.66, 0.33, 0.1, 0])
    assert "vep_ave" not in rows.columns
    mixed = pl.concat([matrix, matrix.head(1).with_columns(studyLocusId=pl.lit("older"), vepMaximum=0.33)])
    with pytest.raises(InputError, match=r"vepMaximum: 0\.33 is not on the consequence scale"):
        convert_matrix(read_matrix(open_labels(mixed, Ledger())), GENES, "matrix", Ledger())
