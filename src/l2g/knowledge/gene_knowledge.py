"""What a trait's name says of each gene: directly, by the sets that it is in, and by its likeness to those genes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from l2g.knowledge.named_sets import USERS, Matches, embedded_sets, user_sets
from l2g.knowledge.network import embedded_network
from l2g.knowledge.traits import Trait
from l2g.readers.annotation.gene_sets import GeneSets
from l2g.tables.grouping import Ints

SOURCES = {
    "phenotype": ("mendelian", "Mendelian"),
    "disease": ("mendelian", "Mendelian"),
    "go": ("go", "GO"),
    "reactome": ("reactome", "Reactome"),
    "product": ("product", "Gene product"),
    USERS: ("gene_sets", "Gene set"),
}
"""For each source of sets, the value that it adds to and the word for it in evidence."""
UNIT = 0.03
"""Direct values are ln(1 + summed weight / UNIT)."""
PARTNER_UNIT = 0.005
SEEDS = 500
"""The genes with most direct knowledge, from which it is spread."""
SHOWN = 3
WORTH_NAMING = 0.5
"""A set whose name is less like the trait's adds a little, but would puzzle a reader."""
_WORTH_SAYING = {"direct": 0.5, "partners": 1.0, "spread": float(np.arcsinh(2))}
"""The least values that get a reason. For function and expression it is a z-score of 2."""
_REASONS = {"node": pl.Int64, "kind": pl.String, "value": pl.Float64, "detail": pl.String}


@dataclass(frozen=True, eq=False)
class TraitKnowledge:
    values: dict[str, np.ndarray]
    """Float32 by node. More is always better.

    Direct, from 0: mendelian, go, reactome, product, gene_sets (if there are any), and `direct` for all together.
    Spread: partners (from 0), and function and expression (asinh of a z-score over genes).
    """
    matches: list[Matches]
    seeds: Ints
    seed_weights: np.ndarray

    def reasons(self, nodes: Ints) -> pl.DataFrame:
        """node, kind (a key of `values`), value and detail, for the values that are worth a reader's time."""
        nodes = np.unique(nodes[nodes >= 0]).astype(np.int64)
        reasons = [
            (node, kind, float(self.values[kind][node]), detail)
            for kind, details in (self._sets_of(nodes) | self._likes_of(nodes)).items()
            for node, detail in details.items()
        ]
        return pl.DataFrame(reasons, schema=_REASONS, orient="row").sort("node", maintain_order=True)

    def _sets_of(self, nodes: Ints) -> dict[str, dict[int, str]]:
        """For each kind and gene, its set whose name is closest to the trait's."""
        best: dict[str, dict[int, tuple[float, str]]] = {}
        for found in self.matches:
            kind, title = SOURCES[found.source]
            wanted = np.zeros(len(self.values[kind]), bool)
            wanted[nodes] = self.values[kind][nodes] >= _WORTH_SAYING["direct"]
            order = np.argsort(-found.likeness, kind="stable")[: np.count_nonzero(found.likeness >= WORTH_NAMING)]
            place, node = found.sets.members.take(found.rows[order])
            genes, first = np.unique(node[wanted[node]], return_index=True)
            match = order[place[wanted[node]][first]]
            names = found.sets.table["name"].gather(found.rows[match])
            own = best.setdefault(kind, {})
            for gene, likeness, name in zip(genes.tolist(), found.likeness[match].tolist(), names, strict=True):
                own[gene] = max(own.get(gene, (0.0, "")), (likeness, f"{title}: {name}"))
        return {kind: {gene: detail for gene, (_, detail) in own.items()} for kind, own in best.items()}

    def _likes_of(self, nodes: Ints) -> dict[str, dict[int, str]]:
        """For each kind of spread and gene, the seeds or the tissue behind it."""
        network = embedded_network()
        alike = nodes[self.values["function"][nodes] >= _WORTH_SAYING["spread"]]
        likeness = network.function[alike] @ network.function[self.seeds].T
        joined = nodes[self.values["partners"][nodes] >= _WORTH_SAYING["partners"]]
        row, partner = network.partners.take(joined)
        edges = np.zeros((len(joined), len(self.seeds)))
        is_seed = np.isin(partner, self.seeds)
        edges[row[is_seed], np.searchsorted(self.seeds, partner[is_seed])] = network.partner_weights[partner[is_seed]]
        expressed = nodes[self.values["expression"][nodes] >= _WORTH_SAYING["spread"]]
        tissues = zip(expressed.tolist(), network.table["tissue"].gather(expressed), strict=True)
        return {
            "function": self._name_seeds("resembles", alike, np.maximum(likeness, 0) ** 2),
            "partners": self._name_seeds("interacts with", joined, edges),
            "expression": {
                node: f"expressed like the trait's genes, highest in {tissue}" for node, tissue in tissues if tissue
            },
        }

    def _name_seeds(self, verb: str, nodes: Ints, closeness: np.ndarray) -> dict[int, str]:
        parts = closeness * self.seed_weights * (nodes[:, None] != self.seeds)
        strongest = np.argsort(-parts, axis=1, kind="stable")[:, :SHOWN]
        return {
            node: f"{verb} {', '.join(self._seed_symbols[seed] for seed in seeds if own[seed] > 0)}"
            for node, seeds, own in zip(nodes.tolist(), strongest.tolist(), parts, strict=True)
            if own.any()
        }

    @cached_property
    def _seed_symbols(self) -> list[str]:
        return embedded_network().table["gene"].gather(self.seeds).to_list()


def trait_knowledge(trait: Trait, gene_sets: GeneSets | None = None) -> TraitKnowledge:
    """For many traits, pass the same `gene_sets` object each time: its names are then read once."""
    queries = [topic.query() for topic in trait.topics]
    matches = embedded_sets().matches(queries)
    sums = {kind: np.zeros(embedded_network().table.height) for kind, _ in SOURCES.values()}
    if gene_sets is None:
        del sums[USERS]
    else:
        matches += user_sets(gene_sets).matches(queries)
    for found in matches:
        sums[SOURCES[found.source][0]] += found.by_node()
    sums["direct"] = np.sum(list(sums.values()), axis=0)
    values = {kind: np.log1p(total.astype(np.float32) / np.float32(UNIT)) for kind, total in sums.items()}
    seeds, weights = _seeds(values["direct"])
    return TraitKnowledge(values | _spread(seeds, weights), matches, seeds, weights)


def _seeds(direct: np.ndarray) -> tuple[Ints, np.ndarray]:
    """The best genes in order of node, and weights of length 1 that fall to 0 at the cut."""
    cut = np.partition(direct, -SEEDS - 1)[-SEEDS - 1]
    seeds = np.flatnonzero(direct > cut)
    weights = direct[seeds] ** 2 - cut**2
    return seeds, weights / max(np.linalg.norm(weights), 1e-9)


def _spread(seeds: Ints, weights: np.ndarray) -> dict[str, np.ndarray]:
    network = embedded_network()
    seed, partner = network.partners.take(seeds)
    met = np.bincount(partner, (weights * network.partner_weights[seeds])[seed], network.table.height)
    return {
        "partners": np.log1p(met * network.partner_weights / PARTNER_UNIT).astype(np.float32),
        "function": _resemblance(network.function, seeds, weights),
        "expression": _resemblance(network.tissues, seeds, weights),
    }


def _resemblance(profiles: np.ndarray, seeds: Ints, weights: np.ndarray) -> np.ndarray:
    likeness = profiles @ (weights @ profiles[seeds])
    return np.arcsinh((likeness - likeness.mean()) / max(likeness.std(), 1e-9)).astype(np.float32)
