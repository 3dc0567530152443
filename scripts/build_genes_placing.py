"""Placing gene models in the other build, even where that build lacks part or all of their sequence."""

from collections import Counter

import numpy as np
import polars as pl

from l2g.genome.intervals import gap, overlaps
from l2g.genome.liftover import Chain
from l2g.tables import CHROM, CHROMOSOMES, SPAN, site
from l2g.tables.grouping import Ints

REACH = 1_000_000
"""A gene that the other build lacks is still a candidate for variants this near, so it is placed beside them."""
ANCHOR = 10_000
"""A shorter block may be a repeat from elsewhere, and does not say where its neighbours lie."""
SLACK = 300_000
"""How much a gene's pieces may shift against each other: the other build's assembly gaps are this wide."""


class Blocks:
    """A chain's blocks as arrays."""

    def __init__(self, chain: Chain) -> None:
        self.start, self.end, self.to, self.strand = (
            chain.blocks[name].to_numpy() for name in ("start", "end", "to", "strand")
        )
        self.size = self.end - self.start + 1

    def move(self, block: Ints, sites: Ints | int) -> Ints:
        """Where sites land by the offset of a block, whether or not they lie in it."""
        return self.to[block] + self.strand[block] * (sites - self.start[block])

    def carrying(self, start: int, end: int, inside: Ints, own: tuple[int, int] | None) -> Ints:
        """Of the blocks that overlap a gene, the one that holds most of it and those in line with that one."""
        held = np.minimum(self.end[inside], end) - np.maximum(self.start[inside], start) + 1
        landing = self.move(inside, np.maximum(self.start[inside], start))
        # In a segmental duplication, the copy to take is the one that the other build's own annotation names.
        far_end = self.move(inside, np.minimum(self.end[inside], end))
        low, high = own or (-1, -1)
        expected = (np.minimum(landing, far_end) <= high) & (np.maximum(landing, far_end) >= low)
        same_chromosome = landing // SPAN == start // SPAN
        best = np.lexsort((held, same_chromosome, expected))[-1]
        shift = np.abs(self.move(inside, start) - self.move(inside[best], start))
        in_line = inside[(self.strand[inside] == self.strand[inside[best]]) & (shift < SLACK)]
        return self._in_order(in_line, inside[best])

    def _in_order(self, blocks: Ints, best: int) -> Ints:
        """Outwards from the best block, those that keep their order in the other build."""
        kept = [best]
        for side, direction in ((blocks[blocks > best], 1), (blocks[blocks < best][::-1], -1)):
            last = best
            for block in side:
                before, after = (last, block)[::direction]
                if self.strand[best] * (self.to[after] - self.move(before, self.end[before])) > 0:
                    kept.append(block)
                    last = block
        return np.sort(kept)

    def beside(self, start: int, end: int) -> Ints:
        """The nearest long block that stays on the chromosome, if one is within reach."""
        distance = np.maximum(self.start - end, start - self.end)
        near = np.flatnonzero((distance < REACH) & (self.size >= ANCHOR) & (self.to // SPAN == start // SPAN))
        return near[np.argsort(distance[near], kind="stable")[:1]]

    def place(self, blocks: Ints, sites: Ints) -> tuple[Ints, np.ndarray]:
        """Each site by its nearest block, and whether it lies in that block."""
        distances = gap(sites[:, None], self.start[blocks], self.end[blocks])
        return self.move(blocks[distances.argmin(1)], sites), distances.min(1) == 0


def fill_holes(chain: Chain, anchors: pl.DataFrame) -> Chain:
    """The chain with blocks made from `anchors` (start, end, to, strand) where it has none.

    Ensembl's chain skips regions that GRCh38 assembled anew, such as 17q12 with HNF1B. Anchors in one hole that
    follow each other with the same offset make one block.
    """
    starts, ends = chain.blocks["start"].to_numpy(), chain.blocks["end"].to_numpy()
    covered, _ = overlaps(anchors["start"].to_numpy(), anchors["end"].to_numpy(), starts, ends)
    free = anchors.filter(~pl.int_range(pl.len()).is_in(covered)).sort("start", "end", "to")
    free = free.with_columns(
        hole=np.searchsorted(starts, free["start"].to_numpy()), offset=pl.col("to") - pl.col("strand") * pl.col("start")
    )
    runs = free.group_by(run=pl.struct("hole", "offset", "strand").rle_id()).agg(
        pl.col("start", "to", "strand").first(), pl.col("end").max(), score=0
    )
    blocks = pl.concat([chain.blocks, runs.select(chain.blocks.columns)], how="vertical_relaxed")
    return Chain(chain.source, chain.target, blocks.sort("start", "end", "to"))


def place_genes(
    genes: pl.DataFrame, exons: pl.DataFrame, chain: Chain, own_places: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The genes and exons in the chain's target. `own_places` has gene_id, chrom, start, end and strand there.

    An end that does not align keeps its distance from the nearest base that does. An exon that does not align is
    left out, since the other build's variants there are not in it.
    """
    blocks = Blocks(chain)
    genes = genes.join(
        own_places.select("gene_id", own_low=site("start"), own_high=site("end"), own_strand="strand"),
        on="gene_id",
        how="left",
    )
    spans = genes.select(low=site("start"), high=site("end"))
    gene, block = overlaps(spans["low"].to_numpy(), spans["high"].to_numpy(), blocks.start, blocks.end)
    overlapping = np.split(block, np.searchsorted(gene, np.arange(1, genes.height)))
    exons_of = dict(exons.group_by("gene_id").agg(bounds=pl.concat_list("start", "end")).iter_rows())
    placed, placed_exons, ways = [], [], Counter[str]()
    for row, (low, high), inside in zip(genes.iter_rows(named=True), spans.iter_rows(), overlapping, strict=True):
        own = (row["own_low"], row["own_high"]) if row["own_low"] and row["own_low"] // SPAN == low // SPAN else None
        if own and not len(inside):
            ways["by the other build's annotation"] += row["coding"]
            span = {"start": own[0] % SPAN, "end": own[1] % SPAN, "strand": row["own_strand"]}
            placed.append(row | span | {"cds_start": None, "cds_end": None})
            continue
        used = blocks.carrying(low, high, inside, own) if len(inside) else blocks.beside(low, high)
        if not len(used):
            continue
        origin = low - row["start"]
        ends, aligned = blocks.place(used, np.array([low, high]))
        chrom = int(blocks.to[used[0]] // SPAN)
        start, end = sorted(np.maximum(ends - chrom * SPAN, 1))
        ways["whole" if aligned.all() else "in part" if len(inside) else "beside"] += row["coding"]
        row |= {"chrom": CHROMOSOMES[chrom], "start": int(start), "end": int(end)}
        row["strand"] *= int(blocks.strand[used[0]])
        if row["cds_start"] is not None:
            cds, _ = blocks.place(used, origin + np.array([row["cds_start"], row["cds_end"]]))
            row["cds_start"], row["cds_end"] = sorted(int(bound) for bound in cds - chrom * SPAN)
        placed.append(row)
        if row["gene_id"] in exons_of:
            before = np.array(exons_of[row["gene_id"]])
            after, aligned = blocks.place(used, origin + before.ravel())
            after = np.sort(after.reshape(-1, 2) - chrom * SPAN)
            stretch = (np.diff(after).ravel() + 1) / (np.diff(before).ravel() + 1)
            found = aligned.reshape(-1, 2).any(1) & (stretch < 2)
            placed_exons += [(row["gene_id"], int(first), int(last)) for first, last in after[found]]
    print("Protein-coding genes placed:", dict(ways))
    return (
        pl.DataFrame(placed, schema={**genes.schema, "chrom": pl.String}).cast({"chrom": CHROM}),
        pl.DataFrame(placed_exons, schema=["gene_id", "start", "end"], orient="row"),
    )
