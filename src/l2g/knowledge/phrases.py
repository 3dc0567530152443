"""How alike two names are, by the words that they share and by what their words mean.

A name's vector is the sum of its words' vectors, which scripts/knowledge_vectors.py fitted to a sentence model's.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from string import ascii_lowercase

import numpy as np
import polars as pl

from l2g.knowledge.network import Lists, knowledge_table
from l2g.knowledge.plain_words import words_of
from l2g.tables.grouping import Ints

_SHORTEST_MENDED = 5
_LONGEST_MENDED = 30
_SHORTEST_STEM = 6


@dataclass(frozen=True)
class Phrase:
    words: tuple[int, ...]
    """Rows of the vocabulary, sorted."""
    unknown: int = 0
    """How many more words it had."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    table: pl.DataFrame
    """word, rarity (its inverse document frequency) and vector (in units of scale), commonest first."""

    @cached_property
    def rows(self) -> dict[str, int]:
        return dict(zip(self.table["word"].to_list(), range(self.table.height), strict=True))

    @cached_property
    def rarity(self) -> np.ndarray:
        return self.table["rarity"].to_numpy()

    @cached_property
    def vectors(self) -> np.ndarray:
        return self.vectors_of(slice(None))

    def vectors_of(self, words: Ints | list[int] | slice) -> np.ndarray:
        """Matching a name needs few, and unpacking them all is a twentieth of a small run."""
        packed, scale = self._packed
        return packed[words] * scale[words, None]

    @cached_property
    def _packed(self) -> tuple[np.ndarray, np.ndarray]:
        return self.table["vector"].to_numpy(), self.table["scale"].to_numpy()

    def phrase(self, name: str, *, mend: bool = False) -> Phrase:
        """With `mend`, a word that is not known is read as one that a slip of a key would explain, or as its stem."""
        rows = [
            self._mended(word) if mend and word not in self.rows else self.rows.get(word) for word in words_of(name)
        ]
        return Phrase(tuple(sorted({row for row in rows if row is not None})), rows.count(None))

    def _mended(self, word: str) -> int | None:
        if not word.isalpha() or len(word) < _SHORTEST_MENDED:
            return None
        cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)] if len(word) <= _LONGEST_MENDED else []
        slips = (
            (head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1),
            (head + letter + tail for head, tail in cuts for letter in ascii_lowercase),
            (head + tail[1:] for head, tail in cuts if len(word) > _SHORTEST_MENDED),
            (head + letter + tail[1:] for head, tail in cuts for letter in ascii_lowercase if len(word) > 6),
        )
        for spellings in slips:
            if known := [self.rows[spelling] for spelling in spellings if spelling in self.rows]:
                return min(known)
        # Chemical names end in their family, as isovalerylcarnitine does.
        stems = (word[-length:] for length in range(min(len(word), _LONGEST_MENDED), _SHORTEST_STEM - 1, -1))
        return next((self.rows[stem] for stem in stems if stem in self.rows), None)

    def query(self, wordings: Sequence[Phrase], weights: Sequence[float] | None = None) -> "Query":
        """The weighted mean of some wordings of one thing."""
        meaning = np.zeros(self._packed[0].shape[1], np.float32)
        spelling: dict[int, float] = {}
        for phrase, weight in zip(wordings, weights or [1.0] * len(wordings), strict=True):
            words = list(phrase.words)
            vector, rarity = self.vectors_of(words).sum(axis=0), self.rarity[words]
            meaning += weight * vector / max(np.linalg.norm(vector), 1e-9)
            # A word that is not known is as rare as any.
            length = np.sqrt(rarity @ rarity + phrase.unknown * self.rarity[-1] ** 2)
            for word, share in zip(words, (rarity / length).tolist(), strict=True):
                spelling[word] = spelling.get(word, 0) + weight * share
        length = float(np.linalg.norm(meaning))
        shares = np.array(list(spelling.values()), np.float32) / (sum(weights) if weights else len(wordings))
        return Query(np.array(list(spelling), np.int64), shares, meaning / max(length, 1e-9))


@dataclass(frozen=True, eq=False)
class Query:
    words: Ints
    shares: np.ndarray
    """Each word's part of a unit vector of rarities."""
    meaning: np.ndarray

    @cached_property
    def by_word(self) -> np.ndarray:
        return vocabulary().vectors @ self.meaning


@dataclass(frozen=True, eq=False)
class Phrases:
    """Many names, to be compared with one query at a time."""

    table: pl.DataFrame
    """`owner`, `words`, and the lengths `meaning` and `spelling` of their two vectors. No name is without words."""

    @classmethod
    def of(cls, names: Iterable[tuple[int, Phrase]], known: Vocabulary) -> "Phrases":
        owned = [(owner, phrase) for owner, phrase in names if phrase.words]
        counts = np.array([len(phrase.words) for _, phrase in owned], np.int64)
        unknown = np.array([phrase.unknown for _, phrase in owned], np.uint32)
        items = np.array([word for _, phrase in owned for word in phrase.words], np.uint16)
        words = Lists(np.r_[0, np.cumsum(counts)], items)
        flat = pl.DataFrame({"row": np.repeat(np.arange(len(owned)), counts), "words": items})
        table = flat.group_by("row", maintain_order=True).agg("words")
        table = table.select(pl.Series("owner", [owner for owner, _ in owned], pl.UInt32), "words")
        spelling = words.sums(known.rarity**2) + unknown * known.rarity[-1] ** 2
        # Words that are not known would have pointed elsewhere, each about as far as a known one.
        meaning = np.linalg.norm(words.sums(known.vectors), axis=1) * np.sqrt(1 + unknown / counts)
        lengths = {"meaning": meaning, "spelling": np.sqrt(spelling)}
        return cls(table.with_columns(pl.Series(*pair, dtype=pl.Float32) for pair in lengths.items()))

    @cached_property
    def words(self) -> Lists:
        return Lists.of(self.table["words"])

    @cached_property
    def owner(self) -> Ints:
        return self.table["owner"].to_numpy().astype(np.int64)

    @cached_property
    def _lengths(self) -> tuple[np.ndarray, np.ndarray]:
        return self.table["meaning"].to_numpy(), self.table["spelling"].to_numpy()

    @cached_property
    def _holders(self) -> Lists:
        """By word, the rows that hold it."""
        order = np.argsort(self.words.items.astype(np.uint16), kind="stable")
        rows = np.repeat(np.arange(self.table.height, dtype=np.int32), np.diff(self.words.starts))
        counts = np.bincount(self.words.items, minlength=vocabulary().table.height)
        return Lists(np.r_[0, np.cumsum(counts)], rows[order])

    def phrase(self, row: int) -> Phrase:
        return Phrase(tuple(self.words.items[self.words.starts[row] : self.words.starts[row + 1]].tolist()))

    def by_spelling(self, query: Query) -> np.ndarray:
        """The cosine of each name's rarities with the query's."""
        word, row = self._holders.take(query.words)
        products = query.shares * vocabulary().rarity[query.words]
        return np.bincount(row, products[word], self.table.height).astype(np.float32) / self._lengths[1]

    def covered(self, query: Query, rows: Ints) -> np.ndarray:
        """For some rows, the length of the part of their rarities that the query has too, from 0 to 1."""
        row, word = self.words.take(rows)
        shared = np.bincount(row, vocabulary().rarity[word] ** 2 * np.isin(word, query.words), len(rows))
        return np.sqrt(shared) / self._lengths[1][rows]

    def by_meaning(self, query: Query, rows: Ints | None = None) -> np.ndarray:
        """The cosine of each name's vector with the query's, or that of some rows."""
        if rows is None:
            return self.words.sums(query.by_word) / self._lengths[0]
        row, word = self.words.take(rows)
        products = vocabulary().vectors_of(word) @ query.meaning
        return np.bincount(row, products, len(rows)) / self._lengths[0][rows]


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary(knowledge_table("words"))
