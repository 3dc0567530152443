"""Genes from a GTF file."""

from dataclasses import replace

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import BUILDS, check_build, fit_counts
from l2g.genome.genes import Genes, embedded_genes
from l2g.io import fields
from l2g.io.intake import Table, open_table
from l2g.io.layouts import Layout
from l2g.io.ledger import Ledger
from l2g.options import TableInput
from l2g.tables import conform
from l2g.tables.gene_tables import EXONS

_GTF = Layout(
    "GTF",
    {"chrom": "1", "feature": "3", "start": "4", "end": "5", "strand": "7", "attributes": "9"},
    pattern=r"[^\t]+\t[^\t]*\t\w+\t\d+\t\d+\t[^\t]*\t[+\-.]\t[^\t]*\t.*gene_id .*",
)
# The transcript that stands for a gene has the first of these tags, and then the longest coding sequence.
_TAGS = ("Ensembl_canonical", "MANE_Select", "appris_principal", "CCDS", "basic")


def read_gtf(source: TableInput, build: str | None, ledger: Ledger) -> Genes:
    table = open_table(source, [_GTF], what="a GTF file: nine tab-separated columns with gene_id", ledger=ledger)
    rows = pl.concat(_features(table, batch) for batch in table.batches())
    feature = pl.col("feature")
    in_cds = feature.is_in(["CDS", "stop_codon"])
    # A gene's own row counts as a transcript of last resort.
    transcripts = rows.group_by("gene_id", "chrom", "transcript").agg(
        pl.col("start", "tag").min(),
        pl.col("end", "gene", "biotype", "strand").max(),
        cds_start=pl.col("start").filter(in_cds).min(),
        cds_end=pl.col("end").filter(in_cds).max(),
        length=(pl.col("end") - pl.col("start") + 1).filter(in_cds).sum(),
    )
    transcripts = transcripts.with_columns(pl.col("gene", "biotype").max().over("gene_id"))
    order = [
        pl.col("chrom"),
        pl.col("transcript").is_null(),
        pl.col("tag"),
        -pl.col("length"),
        pl.col("start") - pl.col("end"),
    ]
    chosen = transcripts.sort(*order, "transcript").unique("gene_id", keep="first")
    has_cds = (pl.col("length") > 0) | (pl.col("length") == 0).all()
    chosen = chosen.with_columns(
        coding=(pl.col("biotype") == "protein_coding").fill_null(has_cds),
        tss=pl.when(pl.col("strand") > 0).then("start").otherwise("end"),
    )
    if not chosen["coding"].any():
        raise InputError(f"{table.name} has no protein-coding gene. Give a whole GTF from Ensembl or GENCODE.")
    exons = rows.filter(feature == "exon").join(
        chosen.filter("coding"), on=["gene_id", "chrom", "transcript"], how="semi"
    )
    genes = Genes.of(table.name, build or BUILDS[1], chosen, conform(exons, EXONS))
    fits = {name: np.abs(embedded_genes(name).tss_of(genes) - genes.tss) < 20_000 for name in BUILDS}
    fit = fit_counts(fits, "genes, those that start where they should")
    return replace(genes, build=check_build(table.name, fit, build))


def _features(table: Table, batch: pl.DataFrame) -> pl.DataFrame:
    def attribute(name: str) -> pl.Expr:
        return pl.col("attributes").str.extract(rf'(?:^|[; ]){name} "?([^";]+)')

    batch = batch.filter(pl.col("feature").is_in(["gene", "transcript", "exon", "CDS", "stop_codon"]))
    batch = batch.with_columns(
        fields.chromosome(table, batch), fields.position(table, batch, "start"), fields.position(table, batch, "end")
    )
    batch = table.ledger.drop(table.name, batch, pl.col("chrom").is_null(), "on an unplaced contig")
    batch = batch.with_columns(gene_id=attribute("gene_id").str.replace(r"^(ENSG\d+)\..*", "$1"))
    table.refuse(batch, pl.col("gene_id").is_null(), "attributes", "has no gene_id. Correct it.")
    table.refuse(
        batch, ~(pl.col("start") <= pl.col("end")).fill_null(False), "end", "lies before the start. Correct it."
    )
    tagged = (pl.when(pl.col("attributes").str.contains(tag, literal=True)).then(i) for i, tag in enumerate(_TAGS))
    return batch.select(
        *("gene_id", "chrom", "feature", "start", "end"),
        strand=pl.when(pl.col("strand") == "-").then(-1).otherwise(1),
        transcript=pl.when(pl.col("feature") != "gene").then(attribute("transcript_id")),
        gene=attribute("gene_name"),
        biotype=attribute("gene_(?:bio)?type"),
        tag=pl.coalesce(*tagged, len(_TAGS)),
    )
