"""Signals are counted once, and a gene's row follows from its calls."""

import itertools
import math
import random
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import EXAMPLE, credible_set

import l2g
from l2g.evidence.reference.access import Reference
from l2g.io import batches
from l2g.io.ledger import Ledger
from l2g.results.independence import ECHO_REACH, LD_REACH, rival_calls, signal_numbers
from l2g.tables import CHROM, conform, site
from l2g.tables.set_tables import LOCI, MEMBERS, Sets

PCSK9 = 55_039_974


def at_pcsk9(**offsets):
    """A fine-mapped set for each keyword, of variants at those distances from the gene's start."""
    rows = [(name, PCSK9 + offset, 1 / len(own)) for name, own in offsets.items() for offset in own]
    return pl.DataFrame(rows, ["locus", "pos", "pip"], orient="row").with_columns(chrom=1, study=pl.lit("s"))


def pcsk9(sets):
    result = l2g.score(sets, build="GRCh38", context=False)
    return result.genes.row(by_predicate=pl.col("gene") == "PCSK9", named=True), result.scores.filter(gene="PCSK9")


def test_independent_sets_add_up():
    gene, scores = pcsk9(at_pcsk9(a=[100, 200], b=[3000, 3100], c=[-9000]))
    assert gene["n_signals"] == 3
    assert gene["combined_score"] == pytest.approx(1 - (1 - scores["score"]).product())
    assert (gene["best_score"], gene["best_locus"]) == scores.select("score", "locus").sort("score").row(-1)


@pytest.mark.parametrize(
    "sets",
    [
        at_pcsk9(a=[100, 200], listed_twice=[100, 200]),
        at_pcsk9(a=[100, 200], sharing=[200, 300], chained=[300, 400]),
        at_pcsk9(lead=[100], proxy=[900], far_proxy=[-30_000]).drop("pip"),
    ],
)
def test_one_signal_counts_once(sets):
    gene, scores = pcsk9(sets)
    assert scores.height > 1
    assert (gene["n_signals"], gene["combined_score"]) == (1, scores["score"].max())


def random_sets(rng):
    places = sorted((rng.choice("12"), rng.randrange(60) * 100_000 + 1) for _ in range(25))
    loci = [
        {"set": number, "study": rng.choice("ab"), "chrom": chrom, "lead_pos": pos,
         "method": rng.choice(["SuSiE"] * 4 + ["lead", "PICS"]),
         "flags": rng.choice([""] * 20 + ["mhc;near_stronger_signal"])}
        for number, (chrom, pos) in enumerate(places)
    ]  # fmt: skip
    members = [
        {"set": locus["set"], "chrom": locus["chrom"], "pos": locus["lead_pos"] + step * 100_000, "in95": step < 3}
        for locus in loci
        for step in (0, *rng.sample(range(1, 5), rng.randrange(3)))
    ]
    table = pl.DataFrame(members).cast({"chrom": CHROM}).with_columns(site=site())
    return loci, members, Sets(conform(pl.DataFrame(loci), LOCI), conform(table, MEMBERS))


@pytest.mark.parametrize("seed", range(30))
def test_signals_equal_those_of_a_slow_loop(seed):
    loci, members, sets = random_sets(random.Random(seed))

    def reach(locus):
        return ECHO_REACH if locus["flags"] else 0 if locus["method"] == "SuSiE" else LD_REACH

    def credible(locus):
        return {member["pos"] for member in members if member["set"] == locus["set"] and member["in95"]}

    groups = {locus["set"]: frozenset([locus["set"]]) for locus in loci}
    for one, other in itertools.permutations(loci, 2):
        near = abs(one["lead_pos"] - other["lead_pos"]) <= reach(one) or credible(one) & credible(other)
        if near and (one["study"], one["chrom"]) == (other["study"], other["chrom"]):
            merged = groups[one["set"]] | groups[other["set"]]
            groups |= dict.fromkeys(merged, merged)
    found = signal_numbers(sets, sets.loci["set"]).group_by("signal").agg("set")
    assert set(map(frozenset, found["set"])) == set(groups.values())


def test_with_a_panel_only_leads_in_ld_are_one_signal():
    flags = ["", "in_ld_with=0", "", "mhc;in_ld_with=1;p_assumed", "in_ld_with=unwanted", "in_ld_with=unwanted"]
    rows = [(number, str(number), 1000 * number, flag) for number, flag in enumerate(flags)]
    loci = pl.DataFrame(rows, ["set", "locus", "lead_pos", "flags"], orient="row")
    loci = conform(loci.with_columns(study=pl.lit("s"), chrom=pl.lit("1"), method=pl.lit("PICS")), LOCI)
    sets = Sets(loci, conform(loci.with_columns(site=site("lead_pos"), in95=True), MEMBERS))
    assert signal_numbers(sets, loci["set"], ld_checked=True)["signal"].to_list() == [0, 0, 2, 0, 4, 4]
    assert signal_numbers(sets, loci["set"])["signal"].to_list() == [0] * 6


def test_the_table_follows_from_the_scores_whatever_the_size_of_its_parts(monkeypatch):
    leads = pl.read_csv(EXAMPLE, separator="\t")
    sets = pl.concat(
        leads.select(pl.col("pos") + shift, "chrom", study=pl.lit(study), locus=pl.col("rsid") + str(shift), pip=1.0)
        for study, shift in (("b", 0), ("b", 5000), ("a", 0))
    )
    result = l2g.score(sets, build="GRCh38")
    called = {}
    for row in result.scores.iter_rows(named=True):
        if row["rank"] == 1 or row["score"] >= 0.05:
            called.setdefault((row["study"], row["gene_id"]), []).append(row["score"])
    assert result.genes.height == len(called)
    for row in result.genes.iter_rows(named=True):
        scores = called[row["study"], row["gene_id"]]
        assert (row["n_signals"], row["best_score"]) == (len(scores), max(scores))
        assert row["combined_score"] == pytest.approx(1 - math.prod(1 - score for score in scores))
    assert result.genes.equals(result.genes.sort("study", -pl.col("combined_score"), maintain_order=True))
    monkeypatch.setattr(batches, "LOCI_AT_ONCE", 7)
    in_batches = l2g.score(sets, build="GRCh38")
    assert_frame_equal(in_batches.genes, result.genes, check_exact=True)
    assert_frame_equal(in_batches.evidence, result.evidence, check_exact=True)


def test_rival_calls_are_shared_signals_of_other_studies_with_another_gene():
    elsewhere = credible_set(study="d").with_columns(pl.col("pos") + 1)
    result = l2g.score(pl.concat([*(credible_set(study=name) for name in "abc"), elsewhere]), build="GRCh38")
    loci = result.loci.with_row_index("set").with_columns(top_gene=pl.Series(["X", "X", "Y", "Z"]))
    rivals = rival_calls(result.findings.sets, loci)
    assert rivals.select("set", "other_set").rows() == [(0, 2), (1, 2), (2, 0), (2, 1)]
    assert rivals["clpp"].to_list() == pytest.approx([0.6**2 + 0.3**2 + 0.08**2] * 4)


def test_a_reference_adds_tractability_and_clinical_stage_where_it_has_them():
    folder = Path(__file__).parents[1] / "formats" / "reference-2"
    known = Reference(folder, [], Ledger(), 1, None).drug_targets()
    leads = pl.read_parquet(folder / "genes.parquet").select(pl.col("chrom").cast(pl.String), pos="tss")
    genes = l2g.score(leads, build="GRCh38", reference=folder).genes
    assert genes.columns[-3:] == ["tissue", "tractability", "clinical_stage"]
    assert set(genes.select(known.columns).drop_nulls("clinical_stage").rows()) == set(known.rows()) != set()
    assert l2g.score(EXAMPLE).genes.columns[-1] == "tissue"
