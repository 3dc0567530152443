"""How well consequence by position tells protein-altering variants from synonymous ones.

Usage: python benchmarks/genome_consequence.py DATA_FOLDER

CALDERA's list of protein-altering variants is the truth. It has no alleles and no synonymous variants, so the coding
substitutions of the UK Biobank credible sets supply both: one that is not on the list counts as synonymous.
"""

import sys
from pathlib import Path

import polars as pl

from l2g.genome.consequence import by_position
from l2g.genome.genes import embedded_genes
from l2g.tables import CHROM, site


def of_listed(listed: pl.DataFrame) -> None:
    genes, unknown = embedded_genes("GRCh37"), pl.lit(None, pl.String)
    variants = listed.select(genes.index(listed["ensgid"]), site=site("BP", "CHR"), ref=unknown, alt=unknown)
    variants = variants.with_row_index("variant_row")
    terms = variants.join(by_position(variants, genes), on=["variant_row", "gene_row"], how="left")["term"]
    print(f"{len(terms):,} listed variants with a gene, without alleles:")
    print(terms.fill_null("outside the transcript").value_counts(sort=True, normalize=True))


def of_credible_sets(sets: pl.DataFrame, listed: pl.DataFrame) -> None:
    # The positions of these two studies are too high by 1.
    variants = sets.filter(~pl.col("study").is_in(["Baso", "PrC"]), pl.col("rsid").str.starts_with("rs"))
    variants = variants.select("rsid", "ref", "alt", site=site()).unique().with_row_index("variant_row")
    variants = variants.with_columns(listed=pl.col("rsid").is_in(listed["SNP"].implode()))
    variants = variants.filter(pl.col("ref").str.len_bytes() == pl.col("alt").str.len_bytes())
    bare = variants.with_columns(pl.lit(None, pl.String).alias(allele) for allele in ("ref", "alt"))
    for name, given in ("with", variants), ("without", bare):
        found = by_position(given, embedded_genes("GRCh38")).filter(severity=0.5).join(variants, on="variant_row")
        print(f"Coding substitutions of the credible sets, {name} alleles; {found['listed'].mean():.1%} are listed:")
        print(found.group_by("term").agg(pl.len(), pl.col("listed").mean()).sort("term"))


def main(data: Path) -> None:
    options = {"separator": "\t", "schema_overrides": {"CHR": CHROM, "chrom": CHROM}, "null_values": "NA"}
    listed = pl.read_csv(data / "evidence/coding_variants.grch37.tsv.gz", **options)
    with pl.Config(tbl_rows=-1):
        of_listed(listed.drop_nulls("ensgid"))
        of_credible_sets(pl.read_csv(data / "loci/ukb_credible_sets.tsv.gz", **options), listed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
