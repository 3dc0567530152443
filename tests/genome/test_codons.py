import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2g.genome.codons import outcome_shares
from l2g.genome.consequence import by_position
from l2g.genome.genes import Genes, embedded_genes
from l2g.tables import SPAN


def consequences(genes, rows):
    variants = pl.DataFrame(rows, schema={"site": pl.Int64, "ref": pl.String, "alt": pl.String}, orient="row")
    return by_position(variants.with_row_index("variant_row"), genes).sort("variant_row")


def made_up_gene(exons, cds, strand):
    table = {"gene_id": "G", "coding": True, "chrom": "1", "start": exons[0][0], "end": exons[-1][1], "tss": 1}
    table |= {"strand": strand, "cds_start": cds[0], "cds_end": cds[-1]}
    exons = pl.DataFrame([("G", *exon) for exon in exons], schema=["gene_id", "start", "end"], orient="row")
    return Genes.of("made up", "GRCh38", pl.DataFrame(table), exons)


@given(st.lists(st.integers(4, 30), min_size=2, max_size=5), st.integers(0, 4), st.sampled_from([1, -1]))
def test_places_in_codons_equal_a_walk_along_the_transcript(lengths, skipped, strand):
    exons = [(100 * i, 100 * i + length - 1) for i, length in enumerate(lengths, 1)]
    bases = [pos for start, end in exons for pos in range(start, end + 1)][skipped:]
    cds = bases[: len(bases) // 3 * 3]
    found = consequences(made_up_gene(exons, cds, strand), [(pos, None, None) for pos in cds[::strand]])
    assert found["term"].to_list() == ["likely_missense", "likely_missense", "likely_synonymous"] * (len(cds) // 3)
    assert found["refined_severity"].to_list() == pytest.approx([0.62, 0.66, 0.35] * (len(cds) // 3))
    assert set(found["severity"]) == {0.5}


def test_the_genetic_code_gives_the_textbook_certainties():
    shares = outcome_shares()
    assert shares[3, "CT"]["synonymous_variant"] == 1
    assert shares[1, "AG"]["missense_variant"] == 1
    assert all(outcomes["synonymous_variant"] == 0 for (place, _), outcomes in shares.items() if place == 2)


def test_alleles_are_read_on_the_genes_strand_in_either_order():
    # Base 100 is first in its codon on the plus strand, and base 108 on the minus strand.
    plus, minus = (made_up_gene([(100, 108)], (100, 108), strand) for strand in (1, -1))
    terms = ["likely_missense"] * 2 + ["coding_substitution"] * 2
    assert consequences(plus, [(100, *pair) for pair in ("AG", "GA", "CT", "TC")])["term"].to_list() == terms
    assert consequences(minus, [(108, *pair) for pair in ("TC", "CT", "GA", "AG")])["term"].to_list() == terms


def test_nothing_is_refined_without_a_frame_or_a_single_base():
    broken = consequences(made_up_gene([(100, 109)], (100, 109), 1), [(102, "C", "T")])
    others = consequences(made_up_gene([(100, 108)], (100, 108), 1), [(102, "CA", "TG"), (102, "CA", "C")])
    found = pl.concat([broken, others])
    assert found["term"].to_list() == ["coding_substitution", "coding_substitution", "frameshift_variant"]
    assert found["refined_severity"].equals(found["severity"])


@pytest.mark.parametrize(
    ("chrom", "pos37", "pos38", "alleles", "term"),
    [
        (1, 55505647, 55039974, "GT", "likely_missense"),  # PCSK9 R46L, plus strand
        (22, 44324727, 43928847, "CG", "coding_substitution"),  # PNPLA3 I148M, a third-base transversion
        (1, 11856378, 11796321, "GA", "likely_missense"),  # MTHFR A222V, minus strand
        (19, 11227602, 11116926, "CT", "likely_synonymous"),  # LDLR N591N, plus strand
        (7, 87138645, 87509329, "AG", "likely_synonymous"),  # ABCB1 I1145I, minus strand
    ],
)
def test_well_known_variants_in_both_builds(chrom, pos37, pos38, alleles, term):
    for build, pos in ("GRCh37", pos37), ("GRCh38", pos38):
        assert consequences(embedded_genes(build), [((chrom - 1) * SPAN + pos, *alleles)])["term"].to_list() == [term]
