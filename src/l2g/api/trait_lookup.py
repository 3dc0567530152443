"""`traits`."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.genes import embedded_genes
from l2g.io.intake import as_list
from l2g.io.ledger import Ledger
from l2g.knowledge.gene_knowledge import SOURCES, WORTH_NAMING, TraitKnowledge, trait_knowledge
from l2g.knowledge.network import embedded_network
from l2g.knowledge.traits import known_trait
from l2g.options import takes
from l2g.options.trait_options import TraitOptions
from l2g.readers.annotation.gene_sets import read_gene_sets


@dataclass(frozen=True)
class TraitLookup:
    terms: pl.DataFrame
    """id, name and match (exact or closest) of the terms that the text was read as."""
    sets: pl.DataFrame
    """source, id, name, genes (their number) and likeness (0 to 1) of the sets whose names are most like it."""
    genes: pl.DataFrame
    """gene_id, gene, knowledge (the direct value) and reasons of the genes that those point to most."""


@takes(TraitOptions)
def traits(options: TraitOptions) -> TraitLookup:
    """The terms that a name or an id would match, and the genes that they point to.

    The options are those of `l2g traits`, described in docs/traits.md.
    """
    if options.top < 1:
        raise InputError(f"--top is {options.top}. Give 1 or more.")
    trait, ledger, gene_sets = known_trait(options.text), Ledger(), None
    if sources := as_list(options.gene_sets):
        gene_sets = read_gene_sets(sources, embedded_genes("GRCh38"), ledger)
        ledger.tell_dropped()
    knowledge = trait_knowledge(trait, gene_sets)
    terms = {
        "id": trait.ids,
        "name": [topic.name for topic in trait.topics],
        "match": ["closest" if topic.wording else "exact" for topic in trait.topics],
    }
    return TraitLookup(pl.DataFrame(terms), _sets(knowledge, options.top), _genes(knowledge, options.top))


def _sets(knowledge: TraitKnowledge, count: int) -> pl.DataFrame:
    sets = pl.concat(
        found.sets.table[found.rows].select(
            source=pl.lit(SOURCES[found.source][1]),
            id="id",
            name="name",
            genes=pl.col("nodes").list.len(),
            likeness=pl.Series(found.likeness).cast(pl.Float64).clip(0, 1).round(3),
        )
        for found in knowledge.matches
    )
    named = sets.filter(pl.col("likeness") >= WORTH_NAMING)
    return named.sort("likeness", descending=True, maintain_order=True).head(count)


def _genes(knowledge: TraitKnowledge, count: int) -> pl.DataFrame:
    direct = knowledge.values["direct"]
    nodes = np.argsort(-direct, kind="stable")[: min(count, np.count_nonzero(direct))]
    reasons = knowledge.reasons(nodes).filter(pl.col("kind").is_in([kind for kind, _ in SOURCES.values()]))
    reasons = reasons.sort("value", descending=True, maintain_order=True)
    genes = embedded_network().table.select("gene_id", "gene")[nodes]
    genes = genes.with_columns(node=nodes, knowledge=direct[nodes].astype(float).round(3))
    joined = reasons.group_by("node").agg(reasons=pl.col("detail").str.join("; "))
    return genes.join(joined, on="node", how="left", maintain_order="left").drop("node")
