"""Moving positions between builds along a chain."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.genome.genes import Genes, embedded_genes
from l2g.genome.intervals import overlaps
from l2g.tables import SPAN


@dataclass(frozen=True, eq=False)
class Chain:
    """Aligned blocks: `start` and `end` are sites in the source, and `to` is where `start` lands.

    In a block with `strand` -1, later sites land earlier. Where blocks overlap, the higher `score` wins.
    """

    source: str
    target: str
    blocks: pl.DataFrame

    def reverse(self) -> "Chain":
        far = pl.col("to") + pl.col("strand") * (pl.col("end") - pl.col("start"))
        blocks = self.blocks.with_columns(
            start=pl.min_horizontal("to", far),
            end=pl.max_horizontal("to", far),
            to=pl.when(pl.col("strand") > 0).then("start").otherwise("end"),
        )
        return Chain(self.target, self.source, blocks.sort("start"))

    def lift_sites(self, sites: pl.Series) -> pl.DataFrame:
        """For each site, its new `site` and the `strand` of its block; null in a gap."""
        at = sites.to_numpy()
        row, block = overlaps(at, at, self.blocks["start"].to_numpy(), self.blocks["end"].to_numpy())
        hits = (
            self.blocks[block]
            .with_columns(row=row, site=pl.col("to") + pl.col("strand") * (pl.Series(at[row]) - pl.col("start")))
            .sort("row", "score", descending=[False, True], maintain_order=True)
            .unique("row", keep="first")
        )
        rows = pl.DataFrame({"row": np.arange(len(at))})
        return rows.join(hits, on="row", how="left", maintain_order="left").select("site", "strand")

    def lift(self, variants: pl.DataFrame) -> pl.DataFrame:
        """The rows with site, ref and alt in the target build. `site` is null where it does not lift."""
        lifted = variants.with_columns(self.lift_sites(variants["site"]))
        minus = pl.col("strand") < 0
        lengths = pl.col("ref").str.len_bytes(), pl.col("alt").str.len_bytes()
        # On the other strand an indel is anchored at another base, which only the sequence could tell.
        same_length = (lengths[0] == lengths[1]).fill_null(True)
        return lifted.with_columns(
            *(
                pl.when(minus & same_length).then(_reverse_complement(name)).otherwise(name).alias(name)
                for name in ("ref", "alt")
            ),
            site=pl.when(minus & same_length)
            .then(pl.col("site") - lengths[0].fill_null(1) + 1)
            .when(~minus)
            .then("site"),
        ).drop("strand")

    def lift_genes(self, genes: Genes) -> Genes:
        """The genes in the target build. One that does not lift whole takes its embedded place there, if it has one."""
        start, end, tss = (self.lift_sites(pl.Series(sites)) for sites in (genes.start, genes.end, genes.tss))
        stretch = (end["site"] - start["site"]) * start["strand"] / (pl.Series(genes.end - genes.start) + 1)
        stays = (tss["site"] // SPAN == pl.Series(genes.tss // SPAN)) & (start["strand"] == end["strand"])
        lifted = genes.table.with_columns(
            start=pl.min_horizontal(start["site"], end["site"].alias("end")) % SPAN,
            end=pl.max_horizontal(start["site"], end["site"].alias("end")) % SPAN,
            tss=tss["site"] % SPAN,
            strand=pl.col("strand") * start["strand"],
            cds_start=None,
            cds_end=None,
        ).filter(stays & stretch.is_between(0.5, 2))
        rest = genes.table.join(lifted, on="gene_id", how="anti").select("gene_id", "gene", "coding", "biotype")
        rest = rest.join(embedded_genes(self.target).table.drop("gene", "coding", "biotype"), on="gene_id")
        return Genes.of(genes.name, self.target, pl.concat([lifted, rest], how="diagonal_relaxed"))


def _reverse_complement(column: str) -> pl.Expr:
    return pl.col(column).str.replace_many(["A", "C", "G", "T"], ["T", "G", "C", "A"]).str.reverse()
