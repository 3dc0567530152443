"""Whether more of a gene raises or lowers the trait."""

import random

import polars as pl
import pytest
from samples import EXAMPLE, credible_set

import l2g

STOP = {"chrom": "1", "pos": 55_046_549, "ref": "C", "alt": "A"}
"""A made-up variant in PCSK9."""


def swapped(rows, where=True):
    """The same associations, with the other allele as the effect allele."""
    turned = {"ref": pl.col("alt"), "alt": pl.col("ref"), "beta": -pl.col("beta")}
    return rows.with_columns(pl.when(where).then(other).otherwise(name).alias(name) for name, other in turned.items())


def effects(result):
    return {(study, gene): effect for study, gene, effect in result.genes.select("study", "gene", "effect").rows()}


def gene_row(result, gene):
    return result.genes.row(by_predicate=pl.col("gene") == gene, named=True)


def simulate(rng):
    """Sets and QTLs in which a gene's level causes the trait, and its sign wherever some alleles can be aligned."""
    sets, qtls, truth = [], [], {}
    for number, (chrom, pos, gene) in enumerate(l2g.score(EXAMPLE).loci.select("chrom", "lead_pos", "top_gene").rows()):
        for study in range(3):
            slope, on_gene = rng.choice([-1, 1]), rng.choice([-0.4, 0.4])
            size = rng.randint(1, 4)
            for step in range(size):
                ref, alt = rng.choice([rng.sample("ACGT", 2)] * 4 + [("T", "TG"), ("TG", "T")])
                if len(ref + alt) == 2 and {ref, alt} not in ({"A", "T"}, {"C", "G"}):
                    truth[f"s{study}", gene] = "raises" if slope > 0 else "lowers"
                tagged = on_gene * rng.choice([-1, 1])  # alt may go with either allele of the causal variant
                variant = {"chrom": chrom, "pos": pos + 10 * study + step, "ref": ref, "alt": alt, "pip": 1 / size}
                sets.append({"study": f"s{study}", "locus": str(number), **variant, "beta": slope * tagged / 10})
                qtls.append({"locus": f"{number}-{study}", "gene": gene, **variant, "beta": tagged})
    return pl.DataFrame(sets), pl.DataFrame(qtls), truth


@pytest.mark.parametrize(("seed", "kind"), [(1, "eqtl"), (2, "pqtl")])
def test_no_simulated_direction_is_wrong_and_swapping_alleles_changes_none(seed, kind):
    sets, qtls, truth = simulate(random.Random(seed))
    found = effects(l2g.score(sets, build="GRCh38", **{kind: qtls}))
    told = {key: effect for key, effect in found.items() if effect}
    assert told == {key: effect for key, effect in truth.items() if key in found}
    assert len(told) > 30
    some = pl.int_range(pl.len()) % 3 == 0
    for ours, theirs in ((swapped(sets), qtls), (sets, swapped(qtls)), (swapped(sets, some), swapped(qtls, ~some))):
        assert effects(l2g.score(ours, build="GRCh38", **{kind: theirs})) == found


def test_tissues_that_disagree_each_keep_their_direction():
    lead = credible_set(gene="CELSR2").head(1).select("chrom", "pos", "ref", "alt", "gene")
    qtls = lead.join(pl.DataFrame({"tissue": ["lung", "liver"], "beta": [-1.0, 1.0], "p": [1e-9, 1e-30]}), how="cross")
    result = l2g.score(credible_set(beta=-0.2), build="GRCh38", eqtl=qtls)
    rows = result.evidence.filter(kind="eqtl").select("tissue", "direction").rows()
    assert rows == [("liver", "lowers"), ("lung", "raises")]
    assert [gene_row(result, "CELSR2")[name] for name in ("effect", "tissue")] == ["mixed", "liver"]


@pytest.mark.parametrize(
    ("sets", "kind", "qtls"),
    [
        (credible_set(), "eqtl", credible_set(beta=1.0)),
        (credible_set(beta=0.2), "eqtl", credible_set()),
        (credible_set(beta=0.2).drop("ref", "alt"), "eqtl", credible_set(beta=1.0)),
        (credible_set(beta=0.2), "sqtl", credible_set(beta=1.0)),
        (credible_set(beta=0.2), "eqtl", credible_set(beta=1.0).with_columns(pl.col("pip") / 100)),
    ],
    ids=["no GWAS effect", "no QTL effect", "no alleles", "splicing", "weak colocalisation"],
)
def test_the_effect_is_empty_when_unsure(sets, kind, qtls):
    result = l2g.score(sets, build="GRCh38", **{kind: qtls.with_columns(gene=pl.lit("CELSR2"))})
    assert result.evidence.filter(kind=kind).height
    assert result.genes["effect"].count() == 0


@pytest.mark.parametrize(
    ("term", "pip", "effect"),
    [("stop_gained", 0.95, "raises"), ("missense_variant", 0.95, None), ("stop_gained", 0.03, None)],
)
def test_a_broken_gene_that_lowers_the_trait_means_that_more_of_it_raises_it(term, pip, effect):
    vep = pl.DataFrame({"Location": [f"1:{STOP['pos']}"], "Allele": "A", "Gene": "PCSK9", "Consequence": term})
    rows = [STOP | {"pip": pip}, STOP | {"pos": STOP["pos"] + 900, "pip": 1 - pip}]
    sets = pl.DataFrame(rows).with_columns(locus=pl.lit("a"), beta=-0.5)
    for given in (sets, swapped(sets)):
        assert gene_row(l2g.score(given, build="GRCh38", vep=vep), "PCSK9")["effect"] == effect


def test_a_position_alone_does_not_tell_which_allele_is_broken():
    result = l2g.score(pl.DataFrame([STOP | {"alt": "CA", "beta": -0.5}]), build="GRCh38")
    assert "frameshift_variant" in result.evidence["detail"]
    assert gene_row(result, "PCSK9")["effect"] is None


def test_ldl_with_gtex(data):
    sets = pl.read_csv(data / "loci/ldl_credible_sets.tsv", separator="\t", schema_overrides={"chrom": pl.String})
    eqtl = pl.read_parquet(data / "evidence/gtex_v8_eqtl_leads.parquet")
    result = l2g.score(sets, eqtl=eqtl)
    assert gene_row(result, "PCSK9")["n_signals"] >= 5
    assert [gene_row(result, "SORT1")[name] for name in ("effect", "tissue")] == ["lowers", "Liver"]
    for ours, theirs in ((swapped(sets), eqtl), (sets, swapped(eqtl))):
        after, before = effects(l2g.score(ours, eqtl=theirs)), effects(result)
        assert {key: after[key] for key in before if key in after} == {
            key: before[key] for key in after if key in before
        }


def test_regional_statistics_give_the_direction_that_their_lead_variants_show():
    gwas, eqtl = (
        pl.read_csv(EXAMPLE.parent / "synthetic" / f"{name}.tsv", separator="\t") for name in ("gwas", "eqtl")
    )
    gwas, eqtl = (table.rename({"other_allele": "ref", "effect_allele": "alt"}) for table in (gwas, eqtl))
    rows = l2g.score(gwas, build="GRCh38", eqtl=eqtl).evidence.filter(kind="eqtl").drop_nulls("direction")
    assert set(rows["measure"]) == {"CLPP", "log2(H4/H3)"}
    for gene, variant, direction in rows.select("gene", "variant", "direction").rows():
        ours = gwas.row(by_predicate=pl.col("pos") == int(variant.split(":")[1]), named=True)
        theirs = eqtl.filter(pos=ours["pos"], gene=gene).row(0, named=True)
        together = (ours["beta"] * theirs["beta"] > 0) == (ours["alt"] == theirs["alt"])
        assert direction == ("raises" if together else "lowers")
    turned = l2g.score(gwas, build="GRCh38", eqtl=swapped(eqtl)).evidence.filter(kind="eqtl").drop_nulls("direction")
    assert turned["direction"].to_list() == rows["direction"].to_list()
