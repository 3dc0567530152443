"""Sets of genes that have names, and the weight that a trait gives each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl

from l2g.knowledge.network import Lists, embedded_network, knowledge_table
from l2g.knowledge.phrases import Phrases, Query, vocabulary
from l2g.tables.grouping import Ints

USERS = "gene_sets"
"""The source of the sets that a user gives."""
BY_SPELLING = 0.2
"""The part of two names' likeness that comes from shared words. The rest comes from their meaning."""
NEAREST = 120
"""Sets taken from each source."""
FLOOR = 0.25
"""The likeness of names that have nothing to do with each other is below this."""
PRODUCT_FLOOR = 0.8
"""A gene's own name counts only if it is nearly the trait's."""
LARGEST_SET = 5000
"""A user's set of more genes says nothing of any of them."""


@dataclass(frozen=True, eq=False)
class NamedSets:
    table: pl.DataFrame
    """source, id, name and nodes, with each source's sets together."""
    names: Phrases

    @cached_property
    def members(self) -> Lists:
        return Lists.of(self.table["nodes"], np.uint16)

    @cached_property
    def _worth(self) -> np.ndarray:
        """Being one of a few genes says more than being one of many."""
        size = np.diff(self.members.starts)
        return np.log(embedded_network().table.height / size) / size**0.6

    @cached_property
    def _sources(self) -> dict[str, slice]:
        runs = self.table["source"].rle().struct.unnest()
        ends = runs["len"].cum_sum()
        return {source: slice(end - count, end) for (count, source), end in zip(runs.rows(), ends, strict=True)}

    def likeness(self, queries: Sequence[Query]) -> np.ndarray:
        """For each set, the likeness of its closest name to the closest query."""
        best = np.zeros(self.table.height, np.float32)
        for query in queries:
            alike = BY_SPELLING * self.names.by_spelling(query) + (1 - BY_SPELLING) * self.names.by_meaning(query)
            rows = np.flatnonzero(alike > FLOOR)
            np.maximum.at(best, self.names.owner[rows], alike[rows])
        return best

    def matches(self, queries: Sequence[Query]) -> list["Matches"]:
        """For each source, the sets whose names are most like a query."""
        likeness, found = self.likeness(queries), []
        for source, stretch in self._sources.items():
            rows = stretch.start + np.flatnonzero(likeness[stretch])
            floor = PRODUCT_FLOOR if source == "product" else FLOOR
            if len(rows) > NEAREST:
                floor = max(floor, np.partition(likeness[rows], -NEAREST - 1)[-NEAREST - 1])
            rows = rows[likeness[rows] > floor]
            alike = likeness[rows]
            found.append(Matches(source, self, rows, alike, (alike - floor) * alike**2 * self._worth[rows]))
        return found


@dataclass(frozen=True, eq=False)
class Matches:
    """Some sets of one source."""

    source: str
    sets: NamedSets
    rows: Ints
    likeness: np.ndarray
    weights: np.ndarray
    """What each gives to every one of its genes."""

    def by_node(self) -> np.ndarray:
        match, node = self.sets.members.take(self.rows)
        return np.bincount(node, self.weights[match], embedded_network().table.height)


@cache
def embedded_sets() -> NamedSets:
    return NamedSets(knowledge_table("sets"), Phrases(knowledge_table("set_names")))


def user_sets(gene_sets: pl.DataFrame) -> NamedSets:
    """From rows of gene_id and term. The last result is kept, since every trait of a run asks for it."""
    if not _last or _last[0][0] is not gene_sets:
        _last[:] = [(gene_sets, _index(gene_sets))]
    return _last[0][1]


_last: list[tuple[pl.DataFrame, NamedSets]] = []


def _index(gene_sets: pl.DataFrame) -> NamedSets:
    nodes = embedded_network().table.select("gene_id").with_row_index("nodes")
    table = gene_sets.select("gene_id", name="term").drop_nulls().join(nodes, on="gene_id")
    table = table.group_by("name").agg(pl.col("nodes").unique().sort()).sort("name")
    table = table.filter(pl.col("nodes").list.len() <= LARGEST_SET)
    table = table.with_columns(source=pl.lit(USERS), id=pl.lit(None, pl.String))
    # MSigDB starts each name with that of its collection.
    names = table["name"].str.replace(r"^(HALLMARK|GO(BP|CC|MF)?|HP|MP|REACTOME|KEGG|BIOCARTA|WP|PID)_", "")
    return NamedSets(table, Phrases.of(enumerate(map(vocabulary().phrase, names)), vocabulary()))
