import math
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from labelled import GENES, made_up_labels
from polars.testing import assert_frame_equal

import l2g
from l2g.genome.genes import Genes, embedded_genes
from l2g.io import batches
from l2g.io.ledger import Ledger
from l2g.knowledge.network import embedded_network, nodes_of, pathway_names
from l2g.loci.loading import load_input
from l2g.matrix.candidates import PAPER_REACH
from l2g.matrix.catalog import gene_features
from l2g.matrix.study_level import StudyLevel
from l2g.matrix.trait_features import Knowledge
from l2g.options.gwas import GwasOptions

LIPID_GENES = ["PCSK9", "APOB", "HMGCR", "LPL", "ABCA1", "APOA1", "LIPC", "CETP", "LDLR", "NPC1L1"]


def run(leads, genes=GENES):
    """What lies behind some rows, and the rows."""
    options = GwasOptions(build=genes.build, kind="leads")
    sets = load_input(leads.select("study", "chrom", "pos"), options, ledger=Ledger()).sets
    level = StudyLevel(sets, genes, PAPER_REACH, own_loci=True, lent={}, knowledge=Knowledge(genes, {}))
    pairs = pl.concat([*level.pairs(), pl.DataFrame(schema={"context": pl.Float32})], how="diagonal")
    about = sets.loci.select("study", "chrom", "lead_pos")[pairs["set"]]
    return level, pairs.hstack(about).hstack(genes.table.select("gene_id", "gene", "tss")[pairs["gene_row"]])


def at_genes(names, genes=GENES):
    return genes.table[genes.find(pl.Series(names))].select("chrom", study=pl.lit("lipids"), pos="tss")


def test_values_equal_a_slow_loop():
    _, rows = run(
        pl.concat(
            [
                at_genes(LIPID_GENES).cast(pl.String),
                made_up_labels(12, studies=1).select("chrom", "study", "pos").cast(pl.String),
            ]
        )
    )
    network = embedded_network().table.to_dicts()
    node = {gene["gene_id"]: i for i, gene in enumerate(network)}
    size = Counter(pathway for gene in network for pathway in gene["pathways"])

    def likeness(a, b):
        return np.array(
            [
                (b in network[a]["partners"]) / math.sqrt(1 + len(network[b]["partners"])),
                sum(1 / size[pathway] for pathway in set(network[a]["pathways"]) & set(network[b]["pathways"])),
                np.dot(network[a]["expression"], network[b]["expression"]),
            ]
        )

    weight = defaultdict(float)
    for locus in rows.partition_by("set"):
        near = [((r["distance"] + 5000) * (abs(r["tss"] - r["lead_pos"]) + 5000)) ** -0.6 for r in locus.to_dicts()]
        for row, value in zip(locus.to_dicts(), near, strict=True):
            weight[row["study"], row["chrom"], node[row["gene_id"]]] += value / sum(near)
    for row in rows.sample(60, seed=0).to_dicts():
        a = node[row["gene_id"]]
        others = {b: min(u, 1) for (s, c, b), u in weight.items() if s == row["study"] and c != row["chrom"]}
        excess = sum(u * (likeness(a, b) - network[a]["mean"]) for b, u in others.items())
        z = excess / np.sqrt(sum(u * u for u in others.values()) * np.array(network[a]["variance"]))
        ours = [row["context_partners"], row["context_pathway"], row["context_expression"], row["context"]]
        assert ours == pytest.approx([*z, z.sum() / math.sqrt(3)], abs=5e-3)
    best = rows.select((pl.col("context") - pl.col("context").max().over("set")).alias("context_nbh"))
    assert_frame_equal(rows.select("context_nbh"), best)

    a = node["ENSG00000130164"]
    elsewhere = [b for b, gene in enumerate(network) if gene["chrom"] != network[a]["chrom"]]
    values = np.array([likeness(a, b) for b in elsewhere])
    mean = np.average(values, axis=0, weights=[network[b]["background"] for b in elsewhere])
    assert network[a]["mean"] == pytest.approx(mean, rel=1e-4)


@pytest.mark.parametrize("build", ["GRCh37", "GRCh38"])
def test_lipid_genes_vouch_for_each_other_and_say_why(build):
    genes = embedded_genes(build)
    context, rows = run(at_genes(LIPID_GENES, genes), genes)
    ldlr = rows.filter(gene="LDLR")
    assert ldlr["context"].item() > 5 and ldlr["context_nbh"].item() == 0
    details = dict(context.evidence(ldlr).select("kind", "detail").rows())
    assert set(details["partners"].split("; ")) <= set(LIPID_GENES) - {"LDLR"}
    own = embedded_network().table.filter(gene="LDLR")["pathways"][0]
    assert set(details["pathway"].split("; ")) <= set(pathway_names().gather(own))


def test_loci_on_the_same_chromosome_and_other_studies_change_nothing():
    leads = at_genes(LIPID_GENES)
    more = pl.concat(
        [at_genes(["APOE", "APOC2"]), leads.reverse(), at_genes(["APOC3"]).with_columns(study=pl.lit("a"))]
    )
    before, after = (run(x)[1].filter(gene="LDLR").select("^context.*$") for x in (leads, more))
    assert_frame_equal(before, after, check_exact=True)


def test_it_is_missing_with_fewer_than_five_loci_elsewhere():
    context, rows = run(at_genes(LIPID_GENES[:5]))
    assert rows["context"].count() == 0 and context.evidence(rows).is_empty()
    rows = run(at_genes([*LIPID_GENES[:5], "ANGPTL3", "LDLR"]))[1]
    assert rows["context"].null_count() == 0
    rows = run(at_genes([*LIPID_GENES[:5], "ANGPTL3"]))[1]
    assert set(rows.filter(pl.col("context").is_null())["chrom"]) == {"1"}


def context_of(leads, **options):
    matrix = l2g.features(leads.select("study", "chrom", "pos"), build="GRCh38", **options)
    return matrix.filter(chrom="19").select("gene", "^context.*$")


def test_a_lent_study_gives_what_its_loci_would_in_the_run_and_is_not_scored():
    whole, own = at_genes(LIPID_GENES), at_genes(["LDLR"])
    assert_frame_equal(context_of(own, context_from=whole), context_of(whole))
    assert l2g.score(own, build="GRCh38", context_from=whole).loci["flags"].to_list() == ["lead_only"]


def test_a_lent_study_that_repeats_the_runs_loci_adds_nothing():
    whole = at_genes(LIPID_GENES)
    assert_frame_equal(context_of(whole, context_from=whole), context_of(whole))


def test_a_lent_study_may_be_in_the_other_build():
    older = at_genes(LIPID_GENES, embedded_genes("GRCh37"))
    lent = context_of(at_genes(["LDLR"]), context_from=(older, "GRCh37"))
    assert lent["context"].to_list() == pytest.approx(context_of(at_genes(LIPID_GENES))["context"].to_list(), abs=0.3)


@pytest.mark.parametrize("header", ["", "gene\n"])
def test_a_list_of_genes_lends_context(tmp_path, header):
    (listed := tmp_path / "genes.txt").write_text(header + "\n".join(LIPID_GENES) + "\n")
    best = context_of(at_genes(["LDLR"]), context_from=listed).sort("context").row(-1, named=True)
    assert best["gene"] == "LDLR" and best["context"] > 5


def test_a_table_of_leads_with_a_gene_column_is_no_list_of_genes():
    leads = at_genes(LIPID_GENES).select(Chr="chrom", POS_b38="pos", Gene=pl.lit("TP53"))
    assert_frame_equal(context_of(at_genes(["LDLR"]), context_from=leads), context_of(at_genes(LIPID_GENES)))


def test_among_several_studies_context_is_lent_by_name_or_refused():
    own = pl.concat([at_genes(["LDLR"]), at_genes(["LDLR"]).with_columns(study=pl.lit("height"))])
    loci = l2g.score(own, build="GRCh38", context_from=at_genes(LIPID_GENES), knowledge=False).loci
    assert loci.filter(pl.col("flags").str.contains("no_context"))["study"].to_list() == ["height"]
    with pytest.raises(l2g.InputError, match="unclear which study"):
        l2g.score(own, build="GRCh38", context_from=at_genes(LIPID_GENES).drop("study"))


def test_a_signal_listed_twice_counts_once():
    sets = at_genes(LIPID_GENES).with_columns(locus=pl.Series(LIPID_GENES), pip=1.0)
    twice = pl.concat([sets, sets.with_columns(locus=pl.col("locus") + " again")])
    once, again = (l2g.score(rows, build="GRCh38").scores.filter(locus="LDLR") for rows in (sets, twice))
    assert_frame_equal(once, again, check_exact=True)


def test_the_size_of_a_batch_of_studies_changes_nothing(monkeypatch):
    leads = made_up_labels(60, studies=5).drop("gene_id")
    whole = l2g.score(leads, build="GRCh38")
    monkeypatch.setattr(batches, "LOCI_AT_ONCE", 20)
    batched = l2g.score(leads, build="GRCh38")
    assert_frame_equal(batched.scores, whole.scores, check_exact=True)
    assert_frame_equal(batched.evidence, whole.evidence, check_exact=True)


def test_other_gene_sets_match_by_id_then_symbol_and_unknown_genes_are_neutral():
    table = GENES.table.with_columns(
        pl.col("gene_id").replace({"ENSG00000130164": "3949", "ENSG00000169174": "new"}),
        pl.col("gene").replace({"PCSK9": "novel", "APOB": "renamed"}),
    )
    genes = Genes.of("other", "GRCh38", table)
    g = genes.index(pl.Series(["3949", "ENSG00000084674", "new"])).to_numpy()
    nodes = nodes_of(genes)[g]
    assert embedded_network().table["gene"].gather(nodes[:2]).to_list() == ["LDLR", "APOB"] and nodes[2] == -1
    assert pl.DataFrame(gene_features(genes, g)).drop("gene_is_coding").row(2) == (None,) * 5
    assert run(at_genes(LIPID_GENES), genes)[1].filter(gene="novel")["context"].item() == 0


def test_the_network_knows_textbook_facts():
    table = embedded_network().table
    albumin, actin = (table.filter(gene=name).row(0, named=True) for name in ("ALB", "ACTB"))
    assert albumin["tissue"] == "liver" and albumin["gene_specificity"] > 3 * actin["gene_specificity"]
    assert "PCSK9" in table["gene"].gather(table.filter(gene="LDLR")["partners"][0])
    assert not pathway_names().str.contains("^Defective").any()
