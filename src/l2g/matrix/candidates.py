"""The genes that each locus is scored for."""

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.genome.intervals import Ints, gap
from l2g.tables import SPAN, WINDOW, site
from l2g.tables.set_tables import Sets


def candidates(sets: Sets, genes: Genes, *, coding: bool = True) -> pl.DataFrame:
    """set, gene_row and the lead's distance, for the genes within WINDOW of any member; sorted by set and g."""
    number, sites = sets.members["set"].to_numpy().astype(np.int64), sets.members["site"].to_numpy()
    first = np.flatnonzero(np.diff(number, prepend=-1))
    last = np.append(first[1:], len(number))[: len(first)] - 1
    row, gene_row = genes.near(sites[first], sites[last], coding=coding)
    row = number[first][row]
    keep = least_distance(set_keys(number, sites), row, genes.start[gene_row], genes.end[gene_row]) <= WINDOW
    return with_distance(sets, genes, row[keep], gene_row[keep])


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
