"""Trait context: how much a candidate resembles the genes at the study's loci on other chromosomes.

The same chromosome is left out because neighbouring paralogues, and second signals at one gene, would
vouch for themselves. No label or trained model enters here.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.genome.intervals import distinct
from l2g.knowledge.network import CHANNELS, Network, Nodes, embedded_network, nodes_of, pathway_names
from l2g.tables import CHROMOSOMES
from l2g.tables.grouping import Ints, Runs, grouped, places_of

MIN_LOCI = 5
"""With fewer loci on other chromosomes, context is missing."""
SHOWN = 3
"""Partners or pathways named for a gene."""
_STEP = 2.0**-16
"""Shares are multiples of this, so that their sums are exact whatever the order."""
_ROWS_AT_ONCE = 8000
_LEAST_ROWS = 250
"""However few rows a study has, its tables of weights are as much work as this many."""
BY_CHANNEL = [f"context_{channel}" for channel in CHANNELS]


@dataclass(frozen=True)
class Vouchers:
    """The genes that speak for a study."""

    nodes: Ints
    """Sorted."""
    weights: np.ndarray
    loci: Ints
    """How many loci they come from, by chromosome."""

    def joined(self, other: "Vouchers") -> "Vouchers":
        """With those of another study of the trait. It may have found the same loci, so nothing is added up."""
        nodes, place = np.unique(np.r_[self.nodes, other.nodes], return_inverse=True)
        weights = np.zeros(len(nodes))
        np.maximum.at(weights, place, np.r_[self.weights, other.weights])
        return Vouchers(nodes, weights, np.maximum(self.loci, other.loci))


def local_shares(locus: Ints, footprint: Ints, tss: Ints) -> np.ndarray:
    """Each candidate's share of its locus, from its distances to the lead variant."""
    nearness = ((footprint + 5000.0) * (tss + 5000.0)) ** -0.6
    return np.rint(nearness / np.bincount(locus, nearness)[locus] / _STEP) * _STEP


def study_vouchers(shares: pl.DataFrame, genes: Genes) -> dict[int, Vouchers]:
    """By the study's number, from rows of study_row, set, gene_row and share, grouped by set."""
    study, number, gene_row, share = (shares[name].to_numpy() for name in ("study_row", "set", "gene_row", "share"))
    nodes, chrom = nodes_of(genes)[gene_row], _chromosomes(genes)[gene_row]
    sets = Runs.of(number)
    studies = distinct(study[sets.starts].astype(np.int64))
    place = sets.spread(np.searchsorted(studies, study[sets.starts]))
    loci = np.zeros((len(studies), len(CHROMOSOMES)), np.int64)
    np.add.at(loci, (place[sets.starts], chrom[sets.starts]), 1)
    known = np.flatnonzero(nodes >= 0)
    order, same_gene = grouped(place[known], nodes[known])
    known = known[order]
    firsts, weights = known[same_gene.starts], np.minimum(same_gene.sum(share[known]), 1.0)
    bounds = pairwise(np.searchsorted(place[firsts], np.arange(len(studies) + 1)).tolist())
    return {
        study_row: Vouchers(nodes[firsts[start:stop]], weights[start:stop], own)
        for study_row, (start, stop), own in zip(studies.tolist(), bounds, loci, strict=True)
    }


def has_enough(loci: Ints) -> np.ndarray:
    """By chromosome, whether the others hold enough loci. `loci` is that of some Vouchers, or a row for each."""
    return loci.sum(axis=-1, keepdims=True) - loci >= MIN_LOCI


@dataclass(frozen=True)
class _Studies:
    """A few studies side by side, since one alone is too little work for an array."""

    at: Ints
    """The places of their rows that have context."""
    asked: Nodes
    sources: Nodes
    weights: np.ndarray


@dataclass(frozen=True)
class Context:
    """No study can affect another. Rows have study_row, set and gene_row."""

    genes: Genes
    vouchers: Mapping[int, Vouchers]

    def features(self, rows: pl.DataFrame) -> pl.DataFrame:
        z = np.full((rows.height, len(CHANNELS)), np.nan, np.float32)
        for some in self._by_studies(rows):
            z[some.at] = np.where(some.asked.node[:, None] >= 0, _likeness(embedded_network(), some), 0)
        combined = z.sum(axis=1) / np.float32(np.sqrt(len(CHANNELS)))
        frame = pl.DataFrame(dict(zip([*BY_CHANNEL, "context"], [*z.T, combined], strict=True)), nan_to_null=True)
        return frame.with_columns(context_nbh=pl.col("context") - pl.col("context").max().over(rows["set"]))

    def evidence(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        """What lies behind the rows' positive values of BY_CHANNEL: set, gene_row, kind, measure, value and detail."""
        rows = rows.filter(pl.any_horizontal(pl.col(BY_CHANNEL) > 0))
        if not rows.height:
            return []
        network = embedded_network()
        kinds = {
            "partners": (network.partner_terms, network.partner_weights, network.table["gene"]),
            "pathway": (network.pathway_terms, network.pathway_weights, pathway_names()),
        }
        found: dict[str, list[np.ndarray]] = {kind: [] for kind in kinds}
        for some in self._by_studies(rows):
            for kind, (terms, worth, _) in kinds.items():
                row, item, weight = terms(some.asked, some.sources, some.weights)
                # A gene with a small share of its locus is no reason to give a reader.
                keep = np.flatnonzero(weight >= 0.2)
                found[kind].append(np.stack([some.at[row[keep]], item[keep], weight[keep] * worth[item[keep]]]))
        details = {kind: _strongest(np.hstack(found[kind]), kinds[kind][2], rows.height) for kind in kinds}
        tissue = network.table["tissue"].gather(nodes_of(self.genes)[rows["gene_row"].to_numpy()]).replace("", None)
        details["expression"] = ("highest in " + tissue).set(rows["context_expression"] < 2, None)
        return [
            rows.select(
                "set", "gene_row", kind=pl.lit(kind), measure=pl.lit("z"), value=f"context_{kind}", detail=detail
            ).filter(pl.col("value") > 0, pl.col("detail").is_not_null())
            for kind, detail in details.items()
        ]

    def _by_studies(self, rows: pl.DataFrame) -> Iterator[_Studies]:
        gene_row, places = rows["gene_row"].to_numpy(), places_of(rows["study_row"].to_numpy())
        nodes, chrom = nodes_of(self.genes)[gene_row], _chromosomes(self.genes)[gene_row]
        vouched = [study for study in places if study in self.vouchers and len(self.vouchers[study].nodes)]
        work = np.cumsum([max(len(places[study]), _LEAST_ROWS) for study in vouched], dtype=np.int64)
        for together in places_of(work // _ROWS_AT_ONCE).values():
            studies = [vouched[place] for place in together]
            vouchers = [self.vouchers[study] for study in studies]
            at, study = _end_to_end([places[study] for study in studies])
            enough = has_enough(np.stack([each.loci for each in vouchers]))[study, chrom[at]]
            if enough.any():
                asked = Nodes(nodes[at[enough]], study[enough], len(studies))
                sources = Nodes(*_end_to_end([each.nodes for each in vouchers]), len(studies))
                yield _Studies(at[enough], asked, sources, np.concatenate([each.weights for each in vouchers]))


def _end_to_end(lists: list[Ints]) -> tuple[Ints, Ints]:
    """The items, and the list that each is from."""
    return np.concatenate(lists), np.repeat(np.arange(len(lists)), list(map(len, lists)))


def _chromosomes(genes: Genes) -> np.ndarray:
    return genes.table["chrom"].to_physical().to_numpy()


def _likeness(network: Network, some: _Studies) -> np.ndarray:
    """By row and channel, a z-score of the weighted likeness to its study's sources on other chromosomes."""
    asked, sources, weights = some.asked, some.sources, some.weights
    nodes, sums = asked.node, np.empty((len(asked.node), len(CHANNELS)))
    row, partner, weight = network.partner_terms(asked, sources, weights)
    sums[:, 0] = np.bincount(row, weight * network.partner_weights.take(partner), len(nodes))
    row, pathway, weight = network.pathway_terms(asked, sources, weights)
    sums[:, 1] = np.bincount(row, weight * network.pathway_weights.take(pathway), len(nodes))

    # Nodes run along the genome, so each chromosome's sources are one stretch.
    chrom = network.chrom[sources.node]
    stretches = Runs.of(sources.study, chrom)

    def elsewhere(values: np.ndarray) -> np.ndarray:
        """For each row, the sums of the sources' values over the other chromosomes."""
        own = np.zeros((asked.studies, len(CHROMOSOMES), values.shape[1]))
        own[sources.study[stretches.starts], chrom[stretches.starts]] = stretches.sum(values)
        others = (own.sum(axis=1, keepdims=True) - own).reshape(-1, values.shape[1])
        return others.take(asked.study * len(CHROMOSOMES) + network.chrom[nodes], axis=0)

    total, squares = np.hsplit(elsewhere(np.column_stack([weights, weights**2])), 2)
    profiles = elsewhere(network.expression.take(sources.node, axis=0) * weights[:, None])
    sums[:, 2] = np.einsum("ij,ij->i", profiles, network.expression.take(nodes, axis=0).astype(float))
    mean, variance = (moment.take(nodes, axis=0) for moment in network.moments)
    return (sums - total * mean) / np.sqrt(np.maximum(squares, _STEP) * variance)


def _strongest(terms: np.ndarray, names: pl.Series, rows: int) -> pl.Series:
    """For each row, the names of its strongest items, from an array of rows, items and strengths."""
    frame = pl.DataFrame({"row": terms[0].astype(np.int64), "item": terms[1].astype(np.int64), "strength": terms[2]})
    best = frame.sort("row", "strength", "item", descending=[False, True, False]).group_by("row").head(SHOWN)
    named = best.with_columns(name=names.gather(best["item"]))
    lists = named.group_by("row").agg(pl.col("name").unique(maintain_order=True).str.join("; "))
    return pl.repeat(None, rows, dtype=pl.String, eager=True).scatter(lists["row"], lists["name"])
