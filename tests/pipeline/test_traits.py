"""Where a study's trait comes from, and what it does to a run."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import write

import l2g

LDLR = pl.DataFrame({"chrom": [19], "pos": [11_080_000]})
TRAIT = "hypercholesterolaemia"


def run(leads=LDLR, **options):
    return l2g.score(leads, build="GRCh38", **options)


def score_of(result, gene="LDLR"):
    return result.scores.filter(gene=gene)["score"].item()


def test_the_name_raises_the_traits_gene_and_says_why():
    plain, named = run(), run(trait=TRAIT)
    assert score_of(named) > score_of(plain) + 0.1
    assert plain.scores["score_knowledge"].count() == 0 and named.scores["score_knowledge"].null_count() == 0
    assert named.explanations.join(named.scores.filter(gene="LDLR"), on="gene_id")["knowledge"].item() > 1
    assert named.evidence.filter(gene="LDLR", category="knowledge")["detail"].str.starts_with("Mendelian: ").any()
    assert any("Add --trait" in note for note in plain.run["notes"])
    assert any(TRAIT in note for note in named.run["notes"])


@pytest.mark.parametrize("column", ["trait", "study"])
def test_a_trait_column_or_a_study_named_for_a_term_does_the_same(column):
    assert score_of(run(LDLR.with_columns(pl.lit(TRAIT).alias(column)))) == score_of(run(trait=TRAIT))


def test_a_study_named_by_a_code_is_not_guessed_at():
    assert score_of(run(LDLR.with_columns(study=pl.lit("AD")))) == score_of(run())


def test_an_unknown_name_in_a_column_is_flagged_and_scored_without_knowledge():
    result = run(LDLR.with_columns(trait=pl.lit("qzxv wkrp")))
    assert "unknown_trait" in result.loci["flags"].item() and score_of(result) == score_of(run())


def test_each_study_gets_its_own_trait():
    both = pl.concat(
        LDLR.with_columns(study=pl.lit(study), trait=pl.lit(trait)) for study, trait in (("a", TRAIT), ("b", "asthma"))
    )
    scores = run(both).scores
    for study, trait in (("a", TRAIT), ("b", "asthma")):
        assert_frame_equal(scores.filter(study=study).drop("study"), run(trait=trait).scores.drop("study"))
    with pytest.raises(l2g.InputError, match="single study"):
        run(both, trait=TRAIT)


def test_an_unknown_option_is_refused_and_knowledge_can_be_left_out():
    with pytest.raises(l2g.InputError, match="is a code"):
        run(trait="AD")
    assert score_of(run(LDLR.with_columns(trait=pl.lit(TRAIT)), knowledge=False)) == score_of(run())


def test_gene_sets_count_by_their_names(tmp_path):
    sets = write(tmp_path / "sets.gmt", "asthma|mine|KANK2|IL33|IL13\nshort tail|mine|SMARCA4|LDLR|TBXT")
    plain, more = run(trait="asthma"), run(trait="asthma", gene_sets=sets)
    assert score_of(more, "KANK2") > 1.2 * score_of(plain, "KANK2") and score_of(more) < score_of(plain)
    assert any("add nothing" in note for note in run(trait="glaucoma", gene_sets=sets).run["notes"])
    with pytest.raises(l2g.InputError, match="no trait is known"):
        run(gene_sets=sets)


def test_a_locus_without_context_says_so():
    result = run()
    assert "no_context" in result.loci["flags"].item()
    assert any(note.startswith("No trait context") for note in result.run["notes"])
