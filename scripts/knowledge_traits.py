"""The traits that a name or an id can match: the terms of EFO, MONDO and HPO, with those of one name merged."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from knowledge_sources import Ontology, Term, hpo, indra_ontology, lineages, recent_ontology

from l2g.knowledge.plain_words import words_of

NOT_TRAITS = {
    "BFO:0000040",  # material entity
    "EFO:0000399",  # developmental stage
    "EFO:0000510",  # genetic modification
    "EFO:0000548",  # instrument
    "EFO:0000635",  # organism part
    "EFO:0001639",  # cancer cell line
    "EFO:0001646",  # anatomical modifier
    "EFO:0002694",  # experimental process
    "EFO:0002772",  # assay by molecule
    "EFO:0002773",  # assay by instrument
    "EFO:0002888",  # human cell line
    "EFO:0004000",  # mouse strain
    "EFO:0005060",  # instrument part
    "EFO:0010185",  # single cell information
    "HP:0000005",  # mode of inheritance
    "HP:0012823",  # clinical modifier
    "HP:0040279",  # frequency
    "MONDO:0005583",  # disease of other animals
    "MONDO:0021125",  # disease characteristic
}
TRAIT_ONTOLOGIES = ("EFO", "MONDO", "HP", "OBA", "Orphanet", "GO")
"""An obsolete term that gave way to one of another ontology was anatomy, a species or a chemical."""
TRAIT_ROOTS = {"EFO:0001444", "EFO:0000408", "EFO:0000651", "EFO:0000546"}
"""Measurement, disease, phenotype and injury. The copies cut EFO's other terms from their roots in other ontologies."""
LABORATORY = (
    r"[\d(]|\b(cells?|line|design|protocol|sample|file|data|genotype|per|assay|array|anlage|stage|plant|primordium"
    r"|barcode|library|read|role|unit|structure|system|factor|specimen|control|study|experiment|test|MMHCC|component|type|flag"
    r"|extraction|screen|replicate|status|collection|generation|[DR]NA|random)\b"
)


def all_terms(folder: Path) -> Ontology:
    """The three ontologies side by side. Older copies add the names and ids that terms have had."""
    terms = {}
    for name in ("EFO", "MONDO"):
        older = indra_ontology(folder, name.lower())
        for key, term in recent_ontology(folder, name).items():
            old = older.get(key, Term(term.name))
            terms[key] = replace(
                term,
                synonyms=[old.name, *term.synonyms, *old.synonyms],
                parents=term.parents or old.parents,
                other_ids=[other for other in old.other_ids if name == "MONDO" and other.startswith("Orphanet:")],
            )
    return terms | hpo(folder)


def without_obsolete(name: str) -> str:
    """A few of EFO's names also run on into their definition."""
    return re.sub(r"(?i)^obsolete[_ ]+|;(?=\w).*", "", name).strip()


def trait_terms(folder: Path) -> Ontology:
    """By the id that is shown. `other_ids` has those of merged and obsolete terms."""
    terms = all_terms(folder)
    lineage = lineages(terms)

    def is_trait(key: str) -> bool:
        term, name = terms[key], without_obsolete(terms[key].name)
        elsewhere = term.replaced_by and not term.replaced_by.startswith(TRAIT_ONTOLOGIES)
        if lineage[key] & NOT_TRAITS or elsewhere or not words_of(name):
            return False
        is_sure = not key.startswith("EFO") or term.replaced_by or lineage[key] & TRAIT_ROOTS
        return bool(is_sure or (re.match("[a-z]{3}", name) and not re.search(LABORATORY, name)))

    def successor(key: str) -> str:
        return successor(later) if (later := terms[key].replaced_by) in terms and later != key else key

    groups = defaultdict(list)
    for key in terms:
        if is_trait(current := successor(key)):
            groups[" ".join(words_of(without_obsolete(terms[current].name)))].append(key)
    traits = {}
    for keys in groups.values():
        keys.sort(key=lambda key: (successor(key) != key, key.startswith("HP"), terms[key].obsolete, key))
        members = [terms[key] for key in keys]
        names = [term.name for term in members] + [name for term in members for name in term.synonyms]
        others = [other for term in members for other in (*term.other_ids, term.replaced_by) if other]
        traits[keys[0]] = Term(
            without_obsolete(members[0].name),
            list(dict.fromkeys(map(without_obsolete, names)))[1:],
            [parent for term in members for parent in term.parents],
            [key for key in dict.fromkeys([*keys[1:], *others]) if key != keys[0] and key.startswith(TRAIT_ONTOLOGIES)],
            definition=next((term.definition for term in members if term.definition), ""),
        )
    return traits
