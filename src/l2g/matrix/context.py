"""Trait context: how much a candidate resembles the genes at the study's loci on other chromosomes.

The same chromosome is left out because neighbouring paralogues, and second signals at one gene, would
vouch for themselves. No label or trained model enters here.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.genome.intervals import Ints
from l2g.knowledge.network import CHANNELS, Network, embedded_network, nodes_of, pathway_names
from l2g.matrix.candidates import lead_sites
from l2g.tables import CHROMOSOMES
from l2g.tables.set_tables import Sets

MIN_LOCI = 5
"""With fewer loci on other chromosomes, context is missing."""
SHOWN = 3
"""Partners or pathways named for a gene."""
_STEP = 2.0**-16
"""Shares are multiples of this, so that their sums are exact whatever the order."""
_NAMES = (*(f"context_{channel}" for channel in CHANNELS), "context", "context_nbh")
_EVIDENCE = {"set": pl.UInt32, "gene_row": pl.UInt32, "kind": pl.String, "measure": pl.String, "value": pl.Float64}


def local_shares(locus: Ints, footprint: Ints, tss: Ints) -> np.ndarray:
    """Each candidate's share of its locus, from its distances to the lead variant."""
    nearness = ((footprint + 5000.0) * (tss + 5000.0)) ** -0.6
    return nearness / np.bincount(locus, nearness)[locus]


@dataclass(frozen=True)
class Context:
    """The loci of a run. Studies are worked on one at a time, so none can affect another."""

    genes: Genes
    studies: pl.Series
    """Their names; a study's number is its place here."""
    study_of_set: Ints
    others: Ints
    """By study and chromosome, the loci on other chromosomes."""
    pairs: pl.DataFrame
    shares: np.ndarray
    own_network: Network | None = None
    """For controls, a network with the same genes as the embedded one."""
    features: pl.DataFrame = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", self._features(self.pairs, None))

    @property
    def network(self) -> Network:
        return self.own_network or embedded_network()

    def borrow(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The features of loci from elsewhere (set, gene_row, study), as if each were one more locus of that study."""
        numbers = np.arange(len(self.studies))
        study = rows["study"].replace_strict(self.studies, numbers, default=None, return_dtype=pl.Int64)
        return self._features(rows, study.fill_null(-1).to_numpy())

    def evidence(self, wanted: pl.DataFrame) -> pl.DataFrame:
        """What lies behind the positive values of some pairs (set, gene_row): partners, pathways, and expression."""
        rows = wanted.select("set", "gene_row").join(
            self.pairs.select("set", "gene_row").hstack(self.features), on=["set", "gene_row"], maintain_order="left"
        )
        rows = rows.filter(pl.col("context").is_not_null())
        if not rows.height:
            return pl.DataFrame(schema={**_EVIDENCE, "detail": pl.String})
        network, nodes = self.network, nodes_of(self.genes)[rows["gene_row"].to_numpy()]
        study = np.where(nodes >= 0, self.study_of_set[rows["set"].to_numpy()], -1)
        kinds = {
            "partners": (network.partner_terms, network.partner_weights, network.table["gene"]),
            "pathway": (network.pathway_terms, network.pathway_weights, pathway_names()),
        }
        found: dict[str, list[np.ndarray]] = {kind: [np.zeros((3, 0))] for kind in kinds}
        for at, sources, weights in self._by_study(study):
            for kind, (terms, worth, _) in kinds.items():
                row, item, weight = terms(nodes[at], sources, weights)
                # A gene with a small share of its locus is no reason to give a reader.
                keep = np.flatnonzero(weight >= 0.2)
                found[kind].append(np.stack([at[row[keep]], item[keep], weight[keep] * worth[item[keep]]]))
        details = {kind: _strongest(np.hstack(found[kind]), kinds[kind][2], rows.height) for kind in kinds}
        tissue = network.table["tissue"].gather(np.maximum(nodes, 0)).replace("", None)
        details["expression"] = ("highest in " + tissue).set(rows["context_expression"] < 2, None)
        return pl.concat(
            rows.select(
                "set", "gene_row", kind=pl.lit(kind), measure=pl.lit("z"), value=f"context_{kind}", detail=detail
            )
            .filter(pl.col("value") > 0, pl.col("detail").is_not_null())
            .cast({"set": pl.UInt32, "gene_row": pl.UInt32, "value": pl.Float64})
            for kind, detail in details.items()
        )

    def _features(self, rows: pl.DataFrame, borrowed: Ints | None) -> pl.DataFrame:
        gene_row = rows["gene_row"].to_numpy()
        study = self.study_of_set[rows["set"].to_numpy()] if borrowed is None else borrowed
        chrom = self.genes.table["chrom"].to_physical().to_numpy()[gene_row]
        enough = (study >= 0) & (self.others[study, chrom] >= MIN_LOCI) if len(self.studies) else study >= 0
        z = np.full((len(gene_row), len(CHANNELS)), np.nan, np.float32)
        if enough.any():
            nodes = nodes_of(self.genes)[gene_row]
            for at, sources, weights in self._by_study(np.where(nodes >= 0, study, -1)):
                if borrowed is None:
                    z[at] = _likeness(self.network, sources, sources, weights)[np.searchsorted(sources, nodes[at])]
                else:
                    z[at] = _likeness(self.network, nodes[at], sources, weights)
            z[nodes < 0] = 0
            z[~enough] = np.nan
        combined = (z[:, 0] + z[:, 1] + z[:, 2]) / np.float32(np.sqrt(len(CHANNELS)))
        frame = pl.DataFrame(dict(zip(_NAMES, [*z.T, combined], strict=False)), nan_to_null=True)
        gap = pl.col("context") - pl.col("context").max().over("set")
        return frame.with_columns(rows["set"]).with_columns(context_nbh=gap).select(_NAMES)

    def _by_study(self, study: Ints) -> Iterator[tuple[Ints, Ints, np.ndarray]]:
        """For each study with enough loci: its places in `study`, its candidates' nodes, and their weights."""
        nodes = nodes_of(self.genes)[self.pairs["gene_row"].to_numpy()]
        own = _groups(np.where(nodes >= 0, self.study_of_set[self.pairs["set"].to_numpy()], -1))
        for number, at in _groups(study).items():
            if self.others[number].max() >= MIN_LOCI and number in own:
                sources, inverse = np.unique(nodes[own[number]], return_inverse=True)
                yield at, sources, np.minimum(np.bincount(inverse, self.shares[own[number]]), 1.0)


def trait_context(sets: Sets, genes: Genes, pairs: pl.DataFrame, *, network: Network | None = None) -> Context:
    """Context for the candidates of a whole run. `pairs` has set, gene_row and distance, sorted by set and g."""
    studies = sets.loci["study"].unique().sort()
    study = sets.loci["study"].rank("dense").to_numpy().astype(np.int64) - 1
    locus, gene_row = pairs["set"].to_numpy(), pairs["gene_row"].to_numpy()
    leads = lead_sites(sets)
    shares = local_shares(locus, pairs["distance"].to_numpy(), np.abs(leads[locus] - genes.tss[gene_row]))
    with_genes = pairs["set"].unique().to_numpy()
    chrom = sets.loci["chrom"].to_physical().fill_null(0).to_numpy()
    cells = study[with_genes] * len(CHROMOSOMES) + chrom[with_genes]
    counts = np.bincount(cells, minlength=len(studies) * len(CHROMOSOMES)).reshape(-1, len(CHROMOSOMES))
    others = counts.sum(axis=1, keepdims=True) - counts
    shares = (np.rint(shares / _STEP) * _STEP).astype(np.float32)
    return Context(genes, studies, study, others, pairs.select("set", "gene_row"), shares, network)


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


def _groups(numbers: Ints) -> dict[int, Ints]:
    """The places of each number but -1."""
    order = pl.Series(numbers).arg_sort().to_numpy()
    ordered = numbers[order]
    starts = np.flatnonzero(np.diff(ordered, prepend=-1))
    return dict(zip(ordered[starts].tolist(), np.split(order, starts)[1:], strict=True))


def _strongest(terms: np.ndarray, names: pl.Series, rows: int) -> pl.Series:
    """For each row, the names of its strongest items, from an array of rows, items and strengths."""
    frame = pl.DataFrame({"row": terms[0].astype(np.int64), "item": terms[1].astype(np.int64), "strength": terms[2]})
    best = frame.sort("row", "strength", "item", descending=[False, True, False]).group_by("row").head(SHOWN)
    named = best.with_columns(name=names.gather(best["item"]))
    lists = named.group_by("row").agg(pl.col("name").unique(maintain_order=True).str.join("; "))
    return pl.repeat(None, rows, dtype=pl.String, eager=True).scatter(lists["row"], lists["name"])
