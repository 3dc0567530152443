"""The named non-coding genes that join a locus's candidates."""

import numpy as np
import polars as pl

from l2g.evidence.search import Search
from l2g.genome.intervals import points_within
from l2g.matrix.candidates import Reach, with_distance
from l2g.matrix.qtl import Regional
from l2g.tables.set_tables import Sets

FLANK = 1000
"""A gene holds a variant this near it too. A microRNA is under 100 bases long, and its promoter lies outside."""
STRONG_H4 = 0.5
_STRONG_LINK = 0.1
"""PIP times the link's quantile."""


def with_noncoding(pairs: pl.DataFrame, sets: Sets, search: Search, regional: Regional, reach: Reach) -> pl.DataFrame:
    """The pairs, and those of genes that hold a variant of the 95% set or that a QTL or a link names.

    The features of the whole study are 0 for those genes wherever their locus has them.
    """
    genes = search.genes
    if not reach.noncoding or not genes.named_noncoding.any():
        return pairs
    named = pl.concat(hits.select("set", "gene_row") for hits in (_holding(search), *_named(search, regional)))
    named = named.filter(genes.named_noncoding[named["gene_row"].to_numpy()]).unique()
    more = with_distance(sets, genes, named["set"].to_numpy(), named["gene_row"].to_numpy())
    more = more.filter(pl.col("distance") <= reach.window)
    first_of_locus = pairs.filter(pl.col("set").is_first_distinct()).drop("gene_row", "distance")
    neutral = first_of_locus.with_columns(pl.exclude("set") * 0)
    return pl.concat([pairs, more.join(neutral, on="set", how="left")]).sort("set", "gene_row")


def _holding(search: Search) -> pl.DataFrame:
    genes, members = search.genes, search.members.filter("in95").select("set", "site").sort("site")
    rows = np.flatnonzero(genes.named_noncoding)
    gene, member = points_within(genes.start[rows] - FLANK, genes.end[rows] + FLANK, members["site"].to_numpy())
    return members[member].with_columns(gene_row=rows[gene].astype(np.uint32))


def _named(search: Search, regional: Regional) -> list[pl.DataFrame]:
    qtls = [*(search.qtls(source).best for source in search.having("qtl_members")), regional.hits()]
    links = [search.links(source) for source in search.having("links")]
    return [
        *(hits.filter(~pl.col("trans"), pl.col("value") >= STRONG_H4, measure="h4") for hits in qtls),
        *(hits.filter(pl.col("pip") * pl.col("quantile") >= _STRONG_LINK) for hits in links),
    ]
