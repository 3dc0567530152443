"""loci.tsv: the call at each locus, and the reasons to doubt it."""

import polars as pl

from l2g.evidence.search import Search
from l2g.tables import add_flag, conform
from l2g.tables.output_tables import LOCI_OUT

MHC = {"GRCh37": (28_477_797, 33_448_354), "GRCh38": (28_510_120, 33_480_577)}
"""On chromosome 6, as the Genome Reference Consortium bounds it."""


def locus_table(loci: pl.DataFrame, ranked: pl.DataFrame, search: Search) -> pl.DataFrame:
    tops = ranked.group_by("set").agg(
        n_genes=pl.len(), top_gene=pl.col("gene").first(), top_score=pl.col("score").first()
    )
    # Among genes that all hold the lead, the nearest is the one whose start is.
    nearest = ranked.filter(pl.col("distance") == pl.col("distance").min().over("set"))
    to_start = (search.genes.table["tss"].gather(nearest["gene_row"]) - nearest["lead_pos"]).abs()
    nearest = nearest.sort(pl.lit(to_start), "gene_row").unique("set", keep="first").select("set", nearest_gene="gene")
    for more in (tops, nearest, search.unlifted()):
        loci = loci.join(more, on="set", how="left", maintain_order="left")
    for where, flag in (
        ((pl.col("method") == "lead") & (pl.col("n_variants") > 0), "lead_only"),
        ((pl.col("chrom") == "6") & pl.col("lead_pos").is_between(*MHC[search.genes.build]), "mhc"),
        (pl.col("n_genes").is_null() & pl.col("chrom").is_not_null(), "no_gene_within_500kb"),
        (pl.col("unlifted").is_not_null(), pl.format("unlifted={}", pl.col("unlifted").round_sig_figs(3))),
    ):
        loci = loci.with_columns(add_flag(where, flag))
    return conform(loci.with_columns(pl.col("n_genes").fill_null(0)), LOCI_OUT)
