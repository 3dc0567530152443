import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2g.errors import InputError
from l2g.knowledge.network import knowledge_table
from l2g.knowledge.phrases import Phrases, vocabulary
from l2g.knowledge.plain_words import words_of
from l2g.knowledge.traits import LONGEST_NAME, known_trait, match_trait, suggest_traits

ASTHMA, HEIGHT, DIABETES = "MONDO:0004979", "EFO:0004339", "MONDO:0005148"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Asthma | non-cancer illness code, self-reported", "asthma"),
        ("Non-cancer illness code, self-reported: asthma", "asthma"),
        ("41202#J45#J45 Asthma", "asthma"),
        ("Date J45 first reported (asthma)", "asthma"),
        ("  ASTHMA ", "asthma"),
        ("Psoriasis [East Asian]", "psoriasis"),
        ("Gout, strict definition (controls excluding all cancers)", "gout"),
        ("Type II diabetes (adjusted for BMI)", "type 2 diabetes mellitus"),
        ("type_1_diabetes", "type 1 diabetes mellitus"),
        ("Coeliac disease", "celiac disease"),
        ("Haemoglobin levels", "hemoglobin measurement"),
        ("Schizophenia", "schizophrenia"),
        ("Atrial fibrilaltion", "atrial fibrillation"),
        ("Parkinson\u2019s disease", "Parkinson disease"),
        ("Blood metabolite levels [glycine]", "glycine measurement"),
        ("IL-6 levels", "interleukin-6 measurement"),
        ("LDL cholesterol", "low density lipoprotein cholesterol measurement"),
        ("LDL direct", "low density lipoprotein cholesterol measurement"),
        ("T2DadjBMI", "type 2 diabetes mellitus"),
        ("BMI", "body mass index"),
        ("Gout or psoriasis", "gout; psoriasis"),
    ],
)
def test_names_as_people_write_them(text, name):
    trait = match_trait(text)
    assert (trait.text, trait.name, trait.is_exact) == (text, name, True)


def test_a_near_name_is_said_to_be_only_the_closest():
    assert str(match_trait("Standing height")) == f"closest term: body height ({HEIGHT})"
    assert str(match_trait("height")) == f"body height ({HEIGHT})"


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("MONDO:0004979", (ASTHMA,)),
        ("mondo_0004979", (ASTHMA,)),
        ("EFO_0000270", (ASTHMA,)),  # obsolete
        ("HP:0002099", (ASTHMA,)),
        ("http://www.ebi.ac.uk/efo/EFO_0004339", (HEIGHT,)),
        ("OBA_VT0001253", (HEIGHT,)),
        ("['EFO_0001360', 'EFO_0004339']", (DIABETES, HEIGHT)),
        ("EFO_0000270;MONDO_0004979", (ASTHMA,)),
        ("my own words (EFO:0004339)", (HEIGHT,)),
        ("asthma EFO_9999999", (ASTHMA,)),
    ],
)
def test_ids_in_any_spelling(text, ids):
    assert match_trait(text).ids == ids


def test_a_name_and_its_id_are_one_trait():
    assert len({match_trait("Asthma"), match_trait("EFO_0000270"), match_trait("asthma (MTAG)")}) == 1


@pytest.mark.parametrize(
    "text",
    [
        *("AD", "ad", "CAD", "cad_2018", "MS", "AD risk", "AD levels", "AD (adjusted for BMI)", "EGFR"),
        *("GCST001", "study1", "study 1", "trait_3", "pheno", "test", "my gwas", "lead_variants", "I9_HYPTENS"),
        *("", " ", "|", "asdfgh", "hello world", "not a real trait", "qwerty disease", "EFO_9999999"),
    ],
)
def test_codes_and_nonsense_are_never_guessed_at(text):
    assert match_trait(text) is None
    assert match_trait(text, exact=True) is None


def test_a_study_name_counts_only_if_it_is_a_term():
    assert match_trait("Type_2_diabetes", exact=True).ids == (DIABETES,)
    assert match_trait("EFO_0004339", exact=True).ids == (HEIGHT,)
    for name in ("BMI", "T2D", "Standing height", "asthmaa", "asthma_cohort", "liver"):
        assert match_trait(name) is not None
        assert match_trait(name, exact=True) is None


def test_a_refusal_names_its_cause_and_what_may_be_meant():
    assert {"coronary artery disorder", "cold agglutinin disease"} <= set(suggest_traits("CAD"))
    with pytest.raises(InputError, match=r"'AD' is a code.*Did you mean 'Alzheimer disease'"):
        known_trait("AD")
    with pytest.raises(InputError, match=r"'asdfgh' matches no known term\. Give its name in full"):
        known_trait("asdfgh")
    with pytest.raises(InputError, match="is no id known here"):
        known_trait("EFO_9999999")
    with pytest.raises(InputError, match="longer than the limit"):
        known_trait("asthma " * LONGEST_NAME)


def test_spellings_of_one_name_have_the_same_words():
    assert words_of("Oesophageal tumours") == words_of("esophageal tumor")
    assert words_of("M\u00e9ni\u00e8re's disease") == words_of("Meniere disease")
    assert words_of("\u03b2-carotene levels") == words_of("beta carotene")
    assert words_of("vitamin A") != words_of("vitamin")


def test_the_stored_names_were_made_by_todays_rules():
    terms, names = knowledge_table("traits"), Phrases(knowledge_table("trait_names"))
    for term in np.random.default_rng(0).choice(terms.height, 2000).tolist():
        assert vocabulary().phrase(terms["name"][term]) == names.phrase(np.searchsorted(names.owner, term))


def test_likeness_equals_that_of_plain_cosines():
    known = vocabulary()
    phrases = [known.phrase(name) for name in ("bone density", "gout", "low bone mineral density", "kidney stone")]
    names, query = Phrases.of(enumerate(phrases), known), known.query([known.phrase("mineral content of bone")])

    def cosines(vectors):
        rows = np.array([vectors(list(phrase.words)) for phrase in [known.phrase("mineral content of bone"), *phrases]])
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return pytest.approx(rows[1:] @ rows[0], abs=1e-5)

    assert names.by_spelling(query) == cosines(lambda words: known.rarity * np.isin(range(len(known.rarity)), words))
    assert names.by_meaning(query) == cosines(lambda words: known.vectors[words].sum(axis=0))
    assert names.by_meaning(query, np.arange(4)) == pytest.approx(names.by_meaning(query), abs=1e-5)


@given(st.lists(st.one_of(st.text(max_size=8), st.sampled_from([*"()[]|;#", "gout", "EFO_", "or", "levels"]))))
def test_any_text_gives_a_trait_or_a_refusal(parts):
    text = " ".join(parts)
    if trait := match_trait(text):
        assert trait.ids
        assert np.isfinite([topic.query().meaning for topic in trait.topics]).all()
    else:
        with pytest.raises(InputError):
            known_trait(text)


def test_nearly_all_names_of_real_studies_match(data):
    names = pl.read_csv(data / "loci" / "ukb_traits.tsv", separator="\t")["trait"]
    assert sum(match_trait(name) is not None for name in names) >= 0.9 * len(names)
