"""From a trait's name or id to terms of EFO, MONDO and HPO."""

import re
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.knowledge.network import knowledge_table
from l2g.knowledge.phrases import Phrase, Phrases, Query, vocabulary
from l2g.knowledge.plain_words import words_of
from l2g.knowledge.trait_wording import Wording, is_code, is_vague, spelled_out

LONGEST_NAME = 2000
"""Characters. The GWAS Catalog's longest has under 500."""
CLOSE_ENOUGH = 0.6
"""The least likeness, from 0 to 1, at which a term is taken for a name."""
CLOSE_IF_WITHIN = 0.42
"""The same for a term whose words are all in the name, which is at worst too broad."""
SURE = 0.85
SAME = 0.999
_OWN_NAME, _STUDIED = 0.02, 0.03
"""What breaks near ties: a term's own name over a synonym, and a term of EFO over a rare disease."""
_COMPARED = 200
"""The names that share most words with a query, which are then compared by meaning."""
_SUGGESTED = 5
_WORTH_SUGGESTING = 0.3
_LONGEST_CODE = 3
_ID = r"(?i)(?:https?://\S*/)?(?<![a-z])(EFO|MONDO|HPO?|OBA|GO|ORPHA(?:NET)?)[\s:_-]*((?:VT)?\d+)\b"


@dataclass(frozen=True)
class Topic:
    """One term that a name was matched to."""

    term: int
    likeness: float = 1.0
    wording: Phrase | None = None
    """The name's own words, if they are not those of the term."""
    is_within: bool = True
    """Whether the name has all of the term's words."""

    @property
    def name(self) -> str:
        return _terms()["name"][self.term]

    @property
    def is_close(self) -> bool:
        return self.likeness >= (CLOSE_IF_WITHIN if self.is_within else CLOSE_ENOUGH)

    def query(self) -> Query:
        names = _names()
        rows = range(*np.searchsorted(names.owner, [self.term, self.term + 1]))
        wordings = [names.phrase(row) for row in rows]
        # The term's name counts as much as all its synonyms.
        weights = [1.0] + [1 / (len(wordings) - 1) for _ in wordings[1:]]
        if self.wording:
            wordings, weights = [*wordings, self.wording], [*weights, 2 * sum(weights)]
        query = vocabulary().query(wordings, weights)
        # A definition names the organ or the process, as "alanine aminotransferase measurement" does not.
        meaning = query.meaning + self.likeness**2 * vocabulary().query(_definition(self.term)).meaning
        return replace(query, meaning=meaning / np.linalg.norm(meaning))


@dataclass(frozen=True)
class Trait:
    text: str = field(compare=False)
    """As it was given. Traits that were written differently and read alike are equal."""
    name: str
    """The names of the terms that it matched."""
    ids: tuple[str, ...]
    topics: tuple[Topic, ...]

    @property
    def is_exact(self) -> bool:
        """If not, the terms are only the closest, and the text's own words count too."""
        return not any(topic.wording for topic in self.topics)

    def __str__(self) -> str:
        return f"{'' if self.is_exact else 'closest term: '}{self.name} ({', '.join(self.ids)})"


@lru_cache(maxsize=1 << 14)
def match_trait(text: str, *, exact: bool = False) -> Trait | None:
    """The trait that a name, an id or a list of ids stands for, or None.

    With `exact`, only ids and a term's own words count, since the text may not be meant as a trait at all.
    """
    if len(text) > LONGEST_NAME:
        return None
    name = re.sub(_ID, " ", text)
    topics = _by_id(text) if not exact or is_vague(name) else []
    topics = topics or (_named_exactly(text) if exact else _by_name(name))
    if not topics:
        return None
    topics = list({topic.term: topic for topic in topics}.values())
    terms = _terms()[[topic.term for topic in topics]]
    return Trait(text, "; ".join(terms["name"]), tuple(terms["id"]), tuple(topics))


def load_names() -> None:
    """Read now what matching any name needs."""
    vocabulary()
    _names()


def known_trait(text: str) -> Trait:
    """The trait that a user has named, or an error with suggestions."""
    if trait := match_trait(text):
        return trait
    if len(text) > LONGEST_NAME:
        raise InputError(f"The trait's name is longer than the limit of {LONGEST_NAME:,} characters. Shorten it.")
    if re.search(_ID, text):
        raise InputError(f"The trait {text[:200]!r} is no id known here. Give the trait's name instead.")
    suggestions = suggest_traits(text)
    problem = "is a code, which could mean several things" if is_code(text) and suggestions else "matches no known term"
    perhaps = f" Did you mean {' or '.join(map(repr, suggestions))}?" if suggestions else ""
    raise InputError(f"The trait {text[:200]!r} {problem}.{perhaps} Give its name in full, or an EFO, MONDO or HP id.")


def suggest_traits(text: str) -> list[str]:
    """Names of terms that the text may have meant, best first."""
    text = text[:LONGEST_NAME]
    codes = Phrases(knowledge_table("trait_codes"))
    abbreviated = [topic for topic in _closest(vocabulary().phrase(text), codes) if topic.likeness >= SAME]
    similar = [] if is_vague(text) else _closest(vocabulary().phrase(text, mend=True), _names())
    terms = dict.fromkeys(topic.term for topic in [*abbreviated, *similar] if topic.likeness >= _WORTH_SUGGESTING)
    return _terms()["name"].gather(pl.Series(list(terms)[:_SUGGESTED], dtype=pl.UInt32)).to_list()


@cache
def _terms() -> pl.DataFrame:
    return knowledge_table("traits")


@cache
def _names() -> Phrases:
    """Sorted by term, with a term's own name before its synonyms. Abbreviations are not among them."""
    return Phrases(knowledge_table("trait_names"))


@cache
def _is_studied() -> np.ndarray:
    """By term, whether EFO has it. EFO's terms were added for studies, and the others are mostly rare diseases."""
    return _terms()["in_efo"].to_numpy()


@cache
def _definitions() -> pl.DataFrame:
    return knowledge_table("trait_definitions")


def _definition(term: int) -> list[Phrase]:
    rows = _definitions().slice(_definitions()["owner"].search_sorted(term), 1).rows()
    return [Phrase(tuple(words)) for owner, words in rows if owner == term]


@cache
def _ids() -> pl.DataFrame:
    return knowledge_table("trait_ids")


def _by_id(text: str) -> list[Topic]:
    topics = []
    for ontology, number in re.findall(_ID, text.upper()):
        prefix = {"HPO": "HP", "ORPHA": "ORPHANET"}.get(ontology, ontology)
        key = f"{prefix}:{number if prefix == 'ORPHANET' else number.zfill(7)}"
        at = _ids()["id"].search_sorted(key)
        topics += [Topic(term) for found, term in _ids().slice(at, 1).rows() if found == key]
    return topics


def _same(name: str) -> list[Topic]:
    """The term that has just these words as a name."""
    if is_vague(name) or (is_code(name) and is_code(name.lower())):
        return []
    return [topic for topic in _closest(vocabulary().phrase(name), _names())[:1] if not topic.wording]


def _same_in_full(name: str) -> list[Topic]:
    return _same(spelled_out(name)) or _same(name)


def _named_exactly(name: str) -> list[Topic]:
    """A study called "liver" is not thereby of "abnormality of the liver"."""
    found = _same(name) if is_code(name) else _same_in_full(name)
    is_organ = found and found[0].name.startswith("Abnormal") and "abnormal" not in name.lower()
    return [] if is_organ else found


def _by_name(name: str) -> list[Topic]:
    if found := _same_in_full(name):
        return found
    # UK Biobank writes "answer | question". The answer is the trait, unless it is "Yes" or a part of the body.
    answer = _by_wording(Wording.of(name.partition("|")[0])) if "|" in name else []
    return answer if answer and answer[0].likeness >= SURE else _by_wording(Wording.of(name)) or answer


def _by_wording(wording: Wording) -> list[Topic]:
    whole = _read(wording.whole)
    if whole and not whole[0].wording:
        return whole
    head = _read(wording.head) if wording.asides else whole
    asides = sorted((topic for aside in wording.asides for topic in _read(aside)), key=lambda topic: -topic.likeness)
    if asides and (wording.is_panel or not head):
        return asides[:1]
    if head and not head[0].wording:
        return head
    # "Gout or psoriasis" is two traits, but "cleft lip and palate" is one, which was found above.
    parts = [found for part in re.split(r"(?i)\b(?:or|and)\b|[,;/]", wording.head) for found in _same(part)]
    best = max(head, whole, key=_likeness)
    return parts if len(parts) > 1 and not re.search(r"(?i)\bratio", wording.whole) else best or parts


def _read(name: str) -> list[Topic]:
    """The closest term, if it is close enough."""
    spelled = spelled_out(name)
    if (found := _same_in_full(name)) or is_code(spelled):
        return found
    phrases = dict.fromkeys(vocabulary().phrase(way, mend=True) for way in (spelled, name))
    close = ([topic for topic in _closest(phrase, _names()) if topic.is_close][:1] for phrase in phrases)
    best = max(close, key=_likeness)
    # "AD levels" is still a code, unless a term has just that name, as for "IL-6 levels".
    return [] if best and best[0].wording and max(map(len, words_of(spelled))) <= _LONGEST_CODE else best


def _likeness(topics: list[Topic]) -> float:
    return topics[0].likeness if topics else 0.0


@lru_cache(maxsize=64)
def _closest(phrase: Phrase, names: Phrases) -> list[Topic]:
    """Terms that share words with the phrase, best first."""
    if not phrase.words:
        return []
    query = vocabulary().query([phrase])
    spelling = names.by_spelling(query)
    rows = np.flatnonzero(spelling > 0.1)
    rows = rows[np.argsort(-spelling[rows], kind="stable")[:_COMPARED]]
    known, covered = len(phrase.words) / (len(phrase.words) + phrase.unknown), names.covered(query, rows)
    # A term that says less than the name is a safer guess than one that says more.
    likeness = (spelling[rows] * np.sqrt(covered) + known * names.by_meaning(query, rows)) / 2
    terms = names.owner[rows]
    is_own = (rows == 0) | (names.owner[rows - 1] != terms)
    is_same = (spelling[rows] > SAME) & (phrase.unknown == 0)
    merit = np.round(is_same + likeness + _OWN_NAME * is_own + _STUDIED * _is_studied()[terms], 4)
    return [
        Topic(int(terms[at]))
        if names.phrase(rows[at]) == phrase
        else Topic(int(terms[at]), round(float(likeness[at]), 3), phrase, bool(covered[at] > SAME))
        for at in np.argsort(-merit, kind="stable")[: 4 * _SUGGESTED]
    ]
