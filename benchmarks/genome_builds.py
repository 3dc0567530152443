"""How often the top gene depends on the genome build.

Usage: python benchmarks/genome_builds.py [VARIANTS]

Random HapMap 3 variants are each scored alone, once in each build.
"""

import sys

import polars as pl

import l2g
from l2g.genome.builds import BUILDS
from l2g.genome.rsids import hapmap_sites
from l2g.tables import site_chrom, site_pos


def top_genes(variants: pl.DataFrame, build: str) -> pl.DataFrame:
    # A study for each variant, so that none is evidence for another.
    leads = variants.select("locus", study="locus", chrom=site_chrom(build).cast(pl.String), pos=site_pos(build))
    scores = l2g.score(leads, build=build).scores
    return scores.sort("score", "gene_id").group_by("locus").agg(pl.col("gene").last().alias(build))


def main(count: int = 2000) -> None:
    variants = hapmap_sites().sample(count, seed=1)
    variants = variants.with_columns(locus=pl.format("{}_{}", site_chrom("GRCh38"), site_pos("GRCh38")))
    tops = variants.select("locus")
    for build in BUILDS:
        tops = tops.join(top_genes(variants, build), on="locus", how="left")
    differing = tops.filter(pl.col(BUILDS[0]).ne_missing(pl.col(BUILDS[1])))
    print(differing.write_csv(separator="\t"))
    print(f"The top gene differs at {differing.height} of {count:,} variants ({differing.height / count:.2%}).")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
