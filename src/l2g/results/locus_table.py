"""loci.tsv: the call at each locus, and the reasons to doubt it."""

import polars as pl

from l2g.evidence.search import Search
from l2g.results.support import support_in_words
from l2g.tables import WINDOW, add_flag, conform, variant_name
from l2g.tables.output_tables import LOCI_OUT

MHC = {"GRCh37": (28_477_797, 33_448_354), "GRCh38": (28_510_120, 33_480_577)}
"""On chromosome 6, as the Genome Reference Consortium bounds it."""


def locus_table(
    loci: pl.DataFrame, ranked: pl.DataFrame, calls: pl.DataFrame, local_winners: pl.DataFrame, search: Search
) -> pl.DataFrame:
    """`local_winners` has the set and gene_row that rank first without context and knowledge."""
    tops = ranked.group_by("set").agg(
        n_genes=pl.len(), top_gene=pl.col("gene").first(), top_score=pl.col("score").first()
    )
    top_calls = calls.filter("top")
    upset = local_winners.join(top_calls, on=["set", "gene_row"], how="anti")
    for more in (
        tops,
        top_calls.select("set", support_in_words()),
        upset.select("set", local_winner=search.genes.table["gene"].gather(upset["gene_row"])),
        _nearest(ranked, search),
        _leads(search),
        _in_deserts(search),
        search.unlifted(),
    ):
        loci = loci.join(more, on="set", how="left", maintain_order="left")
    for where, flag in (
        ((pl.col("method") == "lead") & (pl.col("n_variants") > 0), "lead_only"),
        ((pl.col("chrom") == "6") & pl.col("lead_pos").is_between(*MHC[search.genes.build]), "mhc"),
        (pl.col("in_desert") | (pl.col("n_genes").is_null() & pl.col("chrom").is_not_null()), "no_gene_within_500kb"),
        (pl.col("unlifted").is_not_null(), pl.format("unlifted={}", pl.col("unlifted").round_sig_figs(3))),
        (pl.col("local_winner").is_not_null(), pl.format("local_evidence_favours={}", "local_winner")),
    ):
        loci = loci.with_columns(add_flag(where, flag))
    return conform(loci.with_columns(pl.col("n_genes").fill_null(0)), LOCI_OUT)


def _nearest(ranked: pl.DataFrame, search: Search) -> pl.DataFrame:
    """Of genes that tie, the top gene is named, or else the coding one whose start is nearest."""
    tied = ranked.filter("nearest")
    to_start = (search.genes.table["tss"].gather(tied["gene_row"]) - tied["lead_pos"]).abs()
    tied = tied.sort(pl.col("rank") > 1, ~pl.col("coding"), pl.lit(to_start), "gene_row")
    return tied.unique("set", keep="first").select("set", nearest_gene="gene")


def _leads(search: Search) -> pl.DataFrame:
    # Effects and p-values are held in single precision, whose last digits are noise.
    beta, neglogp = (pl.col(name).cast(pl.Float64) for name in ("beta", "neglogp"))
    return search.members.filter("lead").select(
        "set",
        "rsid",
        lead_variant=variant_name(),
        beta=beta.round_sig_figs(6),
        p=pl.lit(10.0).pow(-neglogp).round_sig_figs(4),
        neglogp=neglogp.round_sig_figs(6),
    )


def _in_deserts(search: Search) -> pl.DataFrame:
    """The sets with no protein-coding gene within WINDOW."""
    spans = search.members.group_by("set").agg(low=pl.col("site").min(), high=pl.col("site").max())
    with_gene, _ = search.genes.near(spans["low"].to_numpy(), spans["high"].to_numpy(), window=WINDOW)
    return spans.filter(~pl.int_range(pl.len()).is_in(pl.Series(with_gene).implode())).select("set", in_desert=True)
