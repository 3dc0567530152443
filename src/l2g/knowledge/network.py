"""The embedded gene network, as arrays. A gene's row in it is its `node`."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
import polars as pl

from l2g.genome.genes import DATA, Genes
from l2g.genome.intervals import Ints, expand
from l2g.tables import CHROMOSOMES

CHANNELS = ("partners", "pathway", "expression")
"""The ways in which two genes can be alike."""
PROFILE_UNIT = 40
"""A stored profile's typical length."""


def partner_weight(degree: np.ndarray) -> np.ndarray:
    """Meeting a hub says less than meeting a gene with few partners."""
    return 1 / np.sqrt(1.0 + degree)


def pathway_weight(size: np.ndarray) -> np.ndarray:
    return 1 / np.maximum(size, 1.0)


@dataclass(frozen=True)
class Lists:
    """A list of numbers for each node, or each of some other things, end to end."""

    starts: Ints
    items: np.ndarray

    @classmethod
    def of(cls, lists: pl.Series, dtype: type[np.integer] = np.int64) -> "Lists":
        """A narrower `dtype` saves a copy of long lists of which few are used."""
        starts = np.r_[0, np.cumsum(lists.list.len().to_numpy(), dtype=np.int64)]
        return cls(starts, lists.explode().drop_nulls().to_numpy().astype(dtype, copy=False))

    def take(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Every (i, item) with the item in the list of nodes[i]."""
        row, at = expand(self.starts[nodes], self.starts[nodes + 1])
        return row, self.items[at]

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each list, the sum of its items' values, which may be rows."""
        places, columns = self._columns
        sums = np.zeros((len(places), *values.shape[1:]), values.dtype)
        for items in columns:
            sums[: len(items)] += values.take(items, axis=0)
        return sums.take(places, axis=0)

    @cached_property
    def _columns(self) -> tuple[Ints, list[Ints]]:
        """With the longest lists first: each list's place, and the first items, the second items and so on.

        For many short lists, adding whole columns is several times faster than `np.add.reduceat`.
        """
        lengths = np.diff(self.starts)
        order = np.argsort(-lengths.astype(np.int16), kind="stable")
        places, firsts = np.empty_like(order), self.starts[order]
        places[order] = np.arange(len(order))
        longer = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
        return places, [self.items[firsts[:count] + column] for column, count in enumerate(longer)]


@dataclass(frozen=True, eq=False)
class Network:
    table: pl.DataFrame
    """One row a protein-coding gene, as scripts/build_network.py writes it."""

    @cached_property
    def chrom(self) -> Ints:
        return self.table["chrom"].to_physical().to_numpy().astype(np.int64)

    @cached_property
    def partners(self) -> Lists:
        return Lists.of(self.table["partners"])

    @cached_property
    def pathways(self) -> Lists:
        return Lists.of(self.table["pathways"])

    @cached_property
    def partner_weights(self) -> np.ndarray:
        return partner_weight(np.diff(self.partners.starts))

    @cached_property
    def pathway_weights(self) -> np.ndarray:
        return pathway_weight(np.bincount(self.pathways.items))

    @cached_property
    def expression(self) -> np.ndarray:
        return self.table["expression"].to_numpy()

    @cached_property
    def function(self) -> np.ndarray:
        """By node, a profile of the gene's pathways, partners and expression together. Columns sum to 0."""
        return _profiles("function")

    @cached_property
    def tissues(self) -> np.ndarray:
        """Likewise, of where it is expressed. Unlike `expression`, it is ruled by the gene's highest tissues."""
        return _profiles("tissues")

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """By node and channel: mean and variance of the likeness to a random gene of another chromosome."""
        return self.table["mean"].to_numpy(), self.table["variance"].to_numpy()

    def partner_terms(self, nodes: Ints, sources: Ints, weights: np.ndarray) -> tuple[Ints, Ints, np.ndarray]:
        """Every (i, partner of nodes[i], the partner's weight), which is 0 on the gene's own chromosome."""
        dense = np.zeros(self.table.height)
        dense[sources] = weights
        row, partner = self.partners.take(nodes)
        return row, partner, dense[partner] * (self.chrom[partner] != self.chrom[nodes][row])

    def pathway_terms(self, nodes: Ints, sources: Ints, weights: np.ndarray) -> tuple[Ints, Ints, np.ndarray]:
        """Every (i, pathway of nodes[i], the weight of its members on other chromosomes)."""
        source, holder = self.pathways.take(sources)
        row, pathway = (source, holder) if nodes is sources else self.pathways.take(nodes)
        # The few pathways in play are numbered afresh, from 1, to keep the table of sums small.
        number = np.zeros(len(self.pathway_weights), np.int64)
        number[holder] = 1
        present = np.flatnonzero(number)
        number[present] = np.arange(1, len(present) + 1)
        width, amounts, slots = len(present) + 1, weights[source], number[holder]
        total = np.bincount(slots, amounts, width)
        own = np.bincount(self.chrom[sources][source] * width + slots, amounts, len(CHROMOSOMES) * width)
        return row, pathway, total[number[pathway]] - own[self.chrom[nodes][row] * width + number[pathway]]


def knowledge_table(name: str, columns: list[str] | None = None) -> pl.DataFrame:
    """A table that scripts/build_knowledge.py wrote."""
    return pl.read_parquet(DATA / "knowledge" / f"{name}.parquet", columns=columns, glob=False)


def _profiles(kind: str) -> np.ndarray:
    profiles = knowledge_table("gene_profiles", [kind])[kind].to_numpy() * np.float32(1 / PROFILE_UNIT)
    profiles -= profiles.mean(axis=0)
    return profiles


@cache
def embedded_network() -> Network:
    return Network(pl.read_parquet(DATA / "network.parquet", glob=False))


@cache
def pathway_names() -> pl.Series:
    return pl.read_parquet(DATA / "network_pathways.parquet", glob=False)["name"]


@lru_cache(maxsize=4)
def nodes_of(genes: Genes) -> Ints:
    """The node of each `gene_row`, by id or else by symbol; -1 if the network has no such gene on that chromosome."""
    ours = embedded_network().table.select("gene_id", "gene", "chrom").with_row_index("node")
    by_id = genes.table.select("gene_id", "gene", "chrom", "coding").join(
        ours.drop("gene"), on=["gene_id", "chrom"], how="left", maintain_order="left"
    )
    lost = (
        by_id.with_row_index("gene_row")
        .filter(pl.col("coding") & pl.col("node").is_null())
        .select("gene_row", "gene", "chrom")
    )
    nodes = by_id["node"].cast(pl.Int64).fill_null(-1).to_numpy(writable=True)
    found = lost.join(ours.filter(pl.col("gene").is_unique()), on=["gene", "chrom"])
    nodes[found["gene_row"].to_numpy()] = found["node"].to_numpy()
    return nodes
