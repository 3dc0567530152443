"""Trait knowledge: what the name of a study's trait says of each gene."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.knowledge.gene_knowledge import TraitKnowledge, trait_knowledge
from l2g.knowledge.network import nodes_of
from l2g.knowledge.traits import Trait
from l2g.matrix.catalog import FEATURES
from l2g.readers.annotation.gene_sets import GeneSets
from l2g.tables.grouping import Ints, places_of

_NAMES = [feature.name for feature in FEATURES if feature.category == "knowledge" and feature.formula is None]


@dataclass(frozen=True)
class Knowledge:
    """Rows have study_row, set and gene_row."""

    genes: Genes
    traits: Mapping[int, Trait]
    """By the study's number."""
    gene_sets: GeneSets | None = None

    def features(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not self.traits:
            return pl.DataFrame()
        values = {name: np.full(rows.height, np.nan, np.float32) for name in _NAMES}
        for at, nodes, known in self._by_trait(rows):
            for source, by_node in known.values.items():
                values[f"knowledge_{source}"][at] = np.where(nodes >= 0, by_node[nodes], 0)
        return pl.DataFrame(values, nan_to_null=True)

    def matches_gene_sets(self) -> bool:
        return any(trait_knowledge(trait, self.gene_sets).values["gene_sets"].any() for trait in self.traits.values())

    def evidence(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        """The terms and genes behind the rows' values: set, gene_row, kind, measure, value and detail."""
        parts = []
        for at, nodes, known in self._by_trait(rows):
            reasons = known.reasons(np.unique(nodes[nodes >= 0])).cast({"node": pl.Int64})
            pairs = rows[at].select("set", "gene_row", node=nodes, measure=pl.lit("weight"))
            parts.append(pairs.join(reasons, on="node", maintain_order="left_right").drop("node"))
        return parts

    def _by_trait(self, rows: pl.DataFrame) -> Iterator[tuple[Ints, Ints, TraitKnowledge]]:
        """For each trait: the places of its studies' rows, their nodes, and what is known."""
        numbers = {trait: number for number, trait in enumerate(dict.fromkeys(self.traits.values()))}
        of_study = {study: numbers[trait] for study, trait in self.traits.items()}
        of_row = rows["study_row"].replace_strict(of_study, default=len(numbers), return_dtype=pl.Int64)
        places, gene_row = places_of(of_row.to_numpy()), rows["gene_row"].to_numpy()
        for trait, number in numbers.items():
            if (at := places.get(number)) is not None:
                yield at, nodes_of(self.genes)[gene_row[at]], trait_knowledge(trait, self.gene_sets)
