"""The genes that each locus is scored for."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.genome.intervals import gap
from l2g.tables import SPAN, WINDOW, site
from l2g.tables.grouping import Ints, Runs
from l2g.tables.set_tables import Sets

PAIRS = {"set": pl.UInt32, "gene_row": pl.UInt32, "distance": pl.Int64}


@dataclass(frozen=True)
class Reach:
    """Which genes are a locus's candidates. A model's folder records its own."""

    window: int
    """Protein-coding genes this near any variant of the set."""
    furthest: int
    """In a desert the window is counted from the nearest gene, up to this distance in all."""
    noncoding: bool = False


PAPER_REACH = Reach(WINDOW, WINDOW)
WIDE_REACH = Reach(1_000_000, 3_000_000, noncoding=True)


def candidates(sets: Sets, genes: Genes, reach: Reach = PAPER_REACH, *, coding: bool = True) -> pl.DataFrame:
    """set, gene_row and the lead's distance, sorted by set and gene_row."""
    number, sites = sets.members["set"].to_numpy().astype(np.int64), sets.members["site"].to_numpy()
    members = Runs.of(number)
    first, last = members.starts, members.starts + members.sizes - 1
    window = np.minimum(reach.window + to_nearest_gene(lead_sites(sets)[number[first]], genes), reach.furthest)
    row, gene_row = genes.near(sites[first] - window, sites[last] + window, window=0, coding=coding)
    keep = gap(sites[first][row], genes.start[gene_row], genes.end[gene_row]) <= window[row]
    # Only a gene that is not near the set's first variant needs the search through all of them.
    rest = np.flatnonzero(~keep)
    stretch = genes.start[gene_row[rest]], genes.end[gene_row[rest]]
    keep[rest] = least_distance(set_keys(number, sites), number[first][row[rest]], *stretch) <= window[row[rest]]
    return with_distance(sets, genes, number[first][row[keep]], gene_row[keep])


def to_nearest_gene(sites: Ints, genes: Genes) -> Ints:
    """The distance to a protein-coding gene: about SPAN if the chromosome has none."""
    starts = np.r_[genes.start[genes.coding], 100 * SPAN]
    furthest_end = np.maximum.accumulate(np.r_[-SPAN, genes.end[genes.coding]])
    after = np.searchsorted(starts, sites, "right")
    return np.maximum(np.minimum(starts[after] - sites, sites - furthest_end[after]), 0)


def with_distance(sets: Sets, genes: Genes, number: Ints, gene_row: Ints) -> pl.DataFrame:
    distance = gap(lead_sites(sets)[number], genes.start[gene_row], genes.end[gene_row])
    return pl.DataFrame({"set": number.astype(np.uint32), "gene_row": gene_row.astype(np.uint32), "distance": distance})


def lead_sites(sets: Sets) -> Ints:
    return sets.loci.select(site("lead_pos").fill_null(-SPAN)).to_series().to_numpy()


def set_keys(number: Ints, sites: Ints) -> Ints:
    """A set's number and a position in one integer, so that one search finds a place within a set."""
    return number.astype(np.int64) * SPAN + (sites & (SPAN - 1))


def least_distance(keys: Ints, number: Ints, starts: Ints, ends: Ints) -> Ints:
    """From each interval to the nearest of its set's members, whose sorted `keys` are given."""
    starts, ends = set_keys(number, starts), set_keys(number, ends)
    after = np.searchsorted(keys, starts)
    # A neighbour in another set is nearly SPAN away, so it never wins.
    sides = (keys[np.clip(after + step, 0, len(keys) - 1)] for step in (-1, 0))
    return np.minimum(*(gap(side, starts, ends) for side in sides))
