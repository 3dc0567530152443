"""The embedded gene network, as arrays. A gene's row in it is its `node`."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
import polars as pl

from l2g.genome.genes import DATA, Genes
from l2g.tables import CHROMOSOMES
from l2g.tables.grouping import Ints, expand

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
        return row, self.items.take(at)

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


@dataclass(frozen=True)
class Nodes:
    """Some genes of each of a few studies, which are numbered from 0."""

    node: Ints
    study: Ints
    studies: int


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

    def partner_terms(self, asked: Nodes, sources: Nodes, weights: np.ndarray) -> tuple[Ints, Ints, np.ndarray]:
        """Every (i, partner of the i-th gene on another chromosome, the partner's weight in that gene's study)."""
        width = self.table.height
        dense = np.zeros(asked.studies * width)
        dense[sources.study * width + sources.node] = weights
        row, partner = self._distant_partners.take(asked.node)
        return row, partner, dense.take((asked.study * width).take(row) + partner)

    def pathway_terms(self, asked: Nodes, sources: Nodes, weights: np.ndarray) -> tuple[Ints, Ints, np.ndarray]:
        """Every (i, pathway of the i-th gene, the weight in that gene's study of its members on other chromosomes)."""
        width, chromosomes = len(self.pathway_weights), len(CHROMOSOMES)
        source, holder = self.pathways.take(sources.node)
        row, pathway = self.pathways.take(asked.node)
        held = (sources.study * width).take(source) + holder
        # The few pathways in play in each study are numbered afresh, from 1, to keep the table of sums small.
        number = np.zeros(asked.studies * width, np.int32)
        number[held] = np.arange(1, len(held) + 1)
        slots, wanted = number.take(held), number.take((asked.study * width).take(row) + pathway)
        amounts, count = weights.take(source), len(held) + 1
        total = np.bincount(slots, amounts, count)
        own = np.bincount(slots * chromosomes + self.chrom[sources.node].take(source), amounts, count * chromosomes)
        return row, pathway, total.take(wanted) - own.take(wanted * chromosomes + self.chrom[asked.node].take(row))

    @cached_property
    def _distant_partners(self) -> Lists:
        starts, partners = self.partners.starts, self.partners.items
        distant = np.repeat(self.chrom, np.diff(starts)) != self.chrom.take(partners)
        return Lists(np.append(0, np.cumsum(distant))[starts], partners[distant])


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
