import math
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from labelled import GENES, made_up_labels
from polars.testing import assert_frame_equal

from l2g.genome.genes import Genes, embedded_genes
from l2g.io.ledger import Ledger
from l2g.knowledge.network import embedded_network, nodes_of, pathway_names
from l2g.loci.loading import load_input
from l2g.matrix.candidates import candidates
from l2g.matrix.catalog import gene_features
from l2g.matrix.context import trait_context
from l2g.options.gwas import GwasOptions

LIPID_GENES = ["PCSK9", "APOB", "HMGCR", "LPL", "ABCA1", "APOA1", "LIPC", "CETP", "LDLR", "NPC1L1"]


def run(leads, genes=GENES):
    sets = load_input(leads.select("study", "chrom", "pos"), GwasOptions(build=genes.build), ledger=Ledger()).sets
    pairs = candidates(sets, genes)
    context = trait_context(sets, genes, pairs)
    about = sets.loci.select("study", "chrom", "lead_pos")[pairs["set"]]
    return context, pl.concat(
        [pairs, about, genes.table.select("gene_id", "gene", "tss")[pairs["gene_row"]], context.features],
        how="horizontal",
    )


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


def test_a_borrowed_locus_gets_what_it_would_in_the_study():
    whole = run(at_genes(LIPID_GENES))[1].filter(chrom="19")
    context, _ = run(at_genes([gene for gene in LIPID_GENES if gene != "LDLR"]))
    assert_frame_equal(context.borrow(whole), whole.select("^context.*$"))


def test_other_gene_sets_match_by_id_then_symbol_and_unknown_genes_are_neutral():
    table = GENES.table.with_columns(
        pl.col("gene_id").replace({"ENSG00000130164": "3949", "ENSG00000169174": "new"}),
        pl.col("gene").replace({"PCSK9": "novel", "APOB": "renamed"}),
    )
    genes = Genes.of("other", "GRCh38", table)
    g = genes.index(pl.Series(["3949", "ENSG00000084674", "new"])).to_numpy()
    nodes = nodes_of(genes)[g]
    assert embedded_network().table["gene"].gather(nodes[:2]).to_list() == ["LDLR", "APOB"] and nodes[2] == -1
    assert pl.DataFrame(gene_features(genes, g)).row(2) == (0, 0, 0, 0)
    assert run(at_genes(LIPID_GENES), genes)[1].filter(gene="novel")["context"].item() == 0


def test_the_network_knows_textbook_facts():
    table = embedded_network().table
    albumin, actin = (table.filter(gene=name).row(0, named=True) for name in ("ALB", "ACTB"))
    assert albumin["tissue"] == "liver" and albumin["gene_specificity"] > 3 * actin["gene_specificity"]
    assert "PCSK9" in table["gene"].gather(table.filter(gene="LDLR")["partners"][0])
    assert not pathway_names().str.contains("^Defective").any()
