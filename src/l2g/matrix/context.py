"""Trait context: how much a candidate resembles the genes at the study's loci on other chromosomes.

The same chromosome is left out because neighbouring paralogues, and second signals at one gene, would
vouch for themselves. No label or trained model enters here.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.genome.intervals import Ints
from l2g.knowledge.network import CHANNELS, Network, embedded_network, nodes_of, pathway_names
from l2g.matrix.grid import places_of
from l2g.tables import CHROMOSOMES

MIN_LOCI = 5
"""With fewer loci on other chromosomes, context is missing."""
SHOWN = 3
"""Partners or pathways named for a gene."""
_STEP = 2.0**-16
"""Shares are multiples of this, so that their sums are exact whatever the order."""
BY_CHANNEL = [f"context_{channel}" for channel in CHANNELS]


@dataclass(frozen=True)
class Vouchers:
    """The genes that speak for a study."""

    nodes: Ints
    """Sorted."""
    weights: np.ndarray
    loci: Ints
    """How many loci they come from, by chromosome."""

    @property
    def enough(self) -> np.ndarray:
        """By chromosome, whether the others hold enough loci."""
        return self.loci.sum() - self.loci >= MIN_LOCI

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
    first_of_set = np.diff(number.astype(np.int64), prepend=-1) != 0
    found = {}
    for study_row, at in places_of(study).items():
        known = at[nodes[at] >= 0]
        sources, place = np.unique(nodes[known], return_inverse=True)
        loci = np.bincount(chrom[at[first_of_set[at]]], minlength=len(CHROMOSOMES))
        found[study_row] = Vouchers(sources, np.minimum(np.bincount(place, share[known]), 1.0), loci)
    return found


@dataclass(frozen=True)
class Context:
    """Studies are worked on one at a time, so none can affect another. Rows have study_row, set and gene_row."""

    genes: Genes
    vouchers: Mapping[int, Vouchers]
    own_network: Network | None = None
    """For controls, a network with the same genes as the embedded one."""

    @property
    def network(self) -> Network:
        return self.own_network or embedded_network()

    def features(self, rows: pl.DataFrame) -> pl.DataFrame:
        z = np.full((rows.height, len(CHANNELS)), np.nan, np.float32)
        for at, nodes, vouchers in self._by_study(rows):
            known = nodes >= 0
            z[at[~known]] = 0
            z[at[known]] = _likeness(self.network, nodes[known], vouchers.nodes, vouchers.weights)
        combined = z.sum(axis=1) / np.float32(np.sqrt(len(CHANNELS)))
        frame = pl.DataFrame(dict(zip([*BY_CHANNEL, "context"], [*z.T, combined], strict=True)), nan_to_null=True)
        return frame.with_columns(context_nbh=pl.col("context") - pl.col("context").max().over(rows["set"]))

    def evidence(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        """What lies behind the rows' positive values of BY_CHANNEL: set, gene_row, kind, measure, value and detail."""
        rows = rows.filter(pl.any_horizontal(pl.col(BY_CHANNEL) > 0))
        if not rows.height:
            return []
        network = self.network
        kinds = {
            "partners": (network.partner_terms, network.partner_weights, network.table["gene"]),
            "pathway": (network.pathway_terms, network.pathway_weights, pathway_names()),
        }
        found: dict[str, list[np.ndarray]] = {kind: [] for kind in kinds}
        for at, nodes, vouchers in self._by_study(rows):
            for kind, (terms, worth, _) in kinds.items():
                row, item, weight = terms(nodes, vouchers.nodes, vouchers.weights)
                # A gene with a small share of its locus is no reason to give a reader.
                keep = np.flatnonzero(weight >= 0.2)
                found[kind].append(np.stack([at[row[keep]], item[keep], weight[keep] * worth[item[keep]]]))
        details = {kind: _strongest(np.hstack(found[kind]), kinds[kind][2], rows.height) for kind in kinds}
        tissue = network.table["tissue"].gather(nodes_of(self.genes)[rows["gene_row"].to_numpy()]).replace("", None)
        details["expression"] = ("highest in " + tissue).set(rows["context_expression"] < 2, None)
        return [
            rows.select(
                "set", "gene_row", kind=pl.lit(kind), measure=pl.lit("z"), value=f"context_{kind}", detail=detail
            ).filter(pl.col("value") > 0, pl.col("detail").is_not_null())
            for kind, detail in details.items()
        ]

    def _by_study(self, rows: pl.DataFrame) -> Iterator[tuple[Ints, Ints, Vouchers]]:
        """For each study: the places of its rows that have context, their nodes, and its vouchers."""
        gene_row = rows["gene_row"].to_numpy()
        nodes, chrom = nodes_of(self.genes)[gene_row], _chromosomes(self.genes)[gene_row]
        for study_row, at in places_of(rows["study_row"].to_numpy()).items():
            vouchers = self.vouchers.get(study_row)
            if vouchers and len(vouchers.nodes) and len(at := at[vouchers.enough[chrom[at]]]):
                yield at, nodes[at], vouchers


def _chromosomes(genes: Genes) -> np.ndarray:
    return genes.table["chrom"].to_physical().to_numpy()


def _likeness(network: Network, nodes: Ints, sources: Ints, weights: np.ndarray) -> np.ndarray:
    """By node and channel, a z-score of the weighted likeness to the sources on other chromosomes."""
    sums = np.empty((len(nodes), len(CHANNELS)))
    row, partner, weight = network.partner_terms(nodes, sources, weights)
    sums[:, 0] = np.bincount(row, weight * network.partner_weights[partner], len(nodes))
    row, pathway, weight = network.pathway_terms(nodes, sources, weights)
    sums[:, 1] = np.bincount(row, weight * network.pathway_weights[pathway], len(nodes))
    # Nodes run along the genome, so each chromosome's sources are one stretch.
    terms = np.column_stack([weights, weights**2, network.expression[sources] * weights[:, None]])
    starts = np.flatnonzero(np.diff(network.chrom[sources], prepend=-1))
    own = np.zeros((len(CHROMOSOMES), terms.shape[1]))
    own[network.chrom[sources[starts]]] = np.add.reduceat(terms, starts)
    elsewhere = (own.sum(axis=0) - own)[network.chrom[nodes]]
    total, squares = elsewhere[:, :1], elsewhere[:, 1:2]
    sums[:, 2] = np.einsum("ij,ij->i", elsewhere[:, 2:], network.expression[nodes].astype(float))
    mean, variance = network.moments
    return (sums - total * mean[nodes]) / np.sqrt(np.maximum(squares, _STEP) * variance[nodes])


def _strongest(terms: np.ndarray, names: pl.Series, rows: int) -> pl.Series:
    """For each row, the names of its strongest items, from an array of rows, items and strengths."""
    frame = pl.DataFrame({"row": terms[0].astype(np.int64), "item": terms[1].astype(np.int64), "strength": terms[2]})
    best = frame.sort("row", "strength", "item", descending=[False, True, False]).group_by("row").head(SHOWN)
    named = best.with_columns(name=names.gather(best["item"]))
    lists = named.group_by("row").agg(pl.col("name").unique(maintain_order=True).str.join("; "))
    return pl.repeat(None, rows, dtype=pl.String, eager=True).scatter(lists["row"], lists["name"])
