import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import l2g
from l2g.knowledge.gene_knowledge import PARTNER_UNIT, UNIT, trait_knowledge
from l2g.knowledge.named_sets import embedded_sets
from l2g.knowledge.network import Lists, embedded_network
from l2g.knowledge.traits import match_trait

NETWORK = embedded_network()


def nodes(*symbols):
    return np.array([NETWORK.table["gene"].index_of(symbol) for symbol in symbols])


def gene_sets(**sets):
    rows = [(NETWORK.table["gene_id"][int(node)], name) for name, genes in sets.items() for node in nodes(*genes)]
    return pl.DataFrame(rows, schema=["gene_id", "term"], orient="row")


@pytest.fixture(scope="module")
def cholesterol():
    return trait_knowledge(match_trait("LDL cholesterol"))


@pytest.mark.parametrize(
    ("trait", "gene"),
    [("LDL cholesterol", "LDLR"), ("bilirubin levels", "UGT1A1"), ("platelet count", "MPL"), ("urate", "SLC2A9")],
)
def test_a_textbook_gene_is_in_the_top_hundredth(trait, gene):
    direct = trait_knowledge(match_trait(trait)).values["direct"]
    assert (direct >= direct[nodes(gene)]).mean() < 0.01


def test_a_measured_protein_points_to_its_gene():
    product = trait_knowledge(match_trait("C-reactive protein levels")).values["product"]
    assert product.argmax() == nodes("CRP")[0]


def test_values_are_finite_and_one_for_each_gene(cholesterol):
    assert set(cholesterol.values) == {
        *("mendelian", "go", "reactome", "product", "direct", "partners", "function", "expression")
    }
    for values in cholesterol.values.values():
        assert (values.dtype, values.shape) == (np.float32, (NETWORK.table.height,))
        assert np.isfinite(values).all()


def test_values_equal_those_of_plain_loops(cholesterol):
    seeds = dict(zip(cholesterol.seeds.tolist(), cholesterol.seed_weights.tolist(), strict=True))
    partners = NETWORK.table["partners"].to_list()
    likeness = sum(weight * (NETWORK.function @ NETWORK.function[seed]) for seed, weight in seeds.items())
    for node in nodes("LDLR", "SORT1", "PSRC1", "HBB").tolist():
        total = sum(
            weight
            for found in cholesterol.matches
            for row, weight in zip(found.rows.tolist(), found.weights, strict=True)
            if node in found.sets.table["nodes"][row]
        )
        met = sum(seeds.get(other, 0) / math.sqrt(1 + len(partners[other])) for other in partners[node])
        expected = {
            "direct": math.log1p(total / UNIT),
            "partners": math.log1p(met / math.sqrt(1 + len(partners[node])) / PARTNER_UNIT),
            "function": math.asinh((likeness[node] - likeness.mean()) / likeness.std()),
        }
        assert {kind: cholesterol.values[kind][node] for kind in expected} == pytest.approx(expected, abs=1e-3)


def test_reasons_name_the_term_and_the_partners(cholesterol):
    receptor, haemoglobin = nodes("LDLR", "HBB")
    reasons = cholesterol.reasons(np.array([-1, receptor, receptor]))
    details = dict(reasons.select("kind", "detail").rows())
    assert set(reasons["node"]) == {receptor}
    assert len(details) == reasons.height
    assert details["mendelian"].startswith("Mendelian: ") and "cholesterol" in details["mendelian"]
    assert "PCSK9" in details["partners"] and "LDLR," not in details["function"] + ","
    assert "function" not in cholesterol.reasons(np.array([haemoglobin]))["kind"]
    assert cholesterol.reasons(np.array([], np.int64)).schema == reasons.schema


def test_a_users_set_counts_by_its_name():
    sets = gene_sets(HALLMARK_CHOLESTEROL_HOMEOSTASIS=["OR4F5", "PSRC1"], **{"coat colour": ["HBB"]})
    knowledge = trait_knowledge(match_trait("total cholesterol"), sets)
    assert set(np.flatnonzero(knowledge.values["gene_sets"])) == set(nodes("OR4F5", "PSRC1"))
    assert "Gene set: HALLMARK_CHOLESTEROL_HOMEOSTASIS" in knowledge.reasons(nodes("PSRC1"))["detail"]


@pytest.mark.parametrize("sets", [gene_sets(zzqq=["HBB"]), gene_sets(cholesterol=["HBB"]).clear()])
def test_sets_that_say_nothing_change_nothing(cholesterol, sets):
    knowledge = trait_knowledge(match_trait("LDL cholesterol"), sets)
    assert not knowledge.values["gene_sets"].any()
    assert all(np.array_equal(values, knowledge.values[kind]) for kind, values in cholesterol.values.items())
    assert knowledge.reasons(nodes("LDLR")).equals(cholesterol.reasons(nodes("LDLR")))


def test_risk_genes_of_common_diseases_are_not_called_mendelian():
    sets = embedded_sets().table.filter(pl.col("source").is_in(["phenotype", "disease"]))
    mendelian = set(sets["nodes"].explode())
    assert mendelian >= set(nodes("LDLR", "CFTR", "BRCA1"))
    assert not mendelian & set(nodes("TCF7L2", "IL23R", "PTPN22", "HLA-DRB1", "IRF5"))


@given(st.lists(st.lists(st.integers(0, 9), max_size=6), max_size=8))
def test_sums_of_lists_equal_a_loop(lists):
    values = np.arange(10.0) ** 2
    sums = Lists.of(pl.Series(lists, dtype=pl.List(pl.Int64))).sums(values)
    assert sums.tolist() == [sum(values[item] for item in items) for items in lists]


def test_the_lookup_lists_terms_sets_and_genes():
    found = l2g.traits("gout", gene_sets=gene_sets(gout=["PSRC1"]), top=400)
    assert found.terms.rows() == [("MONDO:0005393", "gout", "exact")]
    assert found.sets.filter(source="Gene set").select("name", "genes").rows() == [("gout", 1)]
    assert found.genes["knowledge"].is_sorted(descending=True)
    assert "Mendelian: " in found.genes.filter(gene="HPRT1")["reasons"].item()
    with pytest.raises(l2g.InputError, match="--top is 0"):
        l2g.traits("gout", top=0)


def test_the_command_prints_the_match_and_refuses_a_code(command):
    done = command("traits", "EFO_0004611", "--top", 30)
    assert "Matched: low density lipoprotein cholesterol measurement (EFO:0004611)" in done.stdout
    assert "PCSK9" in done.stdout
    refused = command("traits", "AD")
    assert refused.returncode == 2
    assert "Alzheimer disease" in refused.stderr
