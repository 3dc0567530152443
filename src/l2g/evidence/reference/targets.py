"""The genes of a release, in either of its layouts."""

from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.genome.genes import Genes
from l2g.readers.evidence.release_datasets import pieces, read_all
from l2g.tables import CHROM

_PLACE = tuple(f"genomicLocation.{name}" for name in ("chromosome", "start", "end", "strand"))
_CANONICAL = ("canonicalTranscript.start", "canonicalTranscript.end")


def read_targets(target: Path, transcript: Path | None) -> Genes:
    """A gene that has no canonical transcript keeps its own span."""
    inline = _CANONICAL[0] in pieces(target)[0].leaves
    if not inline and not transcript:
        raise InputError(
            f"{target} has no column canonicalTranscript, and there is no transcript data set beside it. "
            "Download that too."
        )
    columns = ["id", "approvedSymbol", "biotype", "tss", *_PLACE, *(_CANONICAL if inline else ())]
    genes = pl.concat(read_all(target, columns), rechunk=True)
    if inline or not transcript:
        genes = genes.with_columns(pl.col("canonicalTranscript").struct.field("start", "end"))
    else:
        genes = genes.join(_canonical_spans(transcript), left_on="id", right_on="targetId", how="left")
    place = pl.col("genomicLocation").struct
    genes = genes.select(
        "tss",
        "biotype",
        gene_id="id",
        gene="approvedSymbol",
        coding=pl.col("biotype").eq_missing("protein_coding"),
        chrom=place.field("chromosome").cast(CHROM, strict=False),
        start=pl.coalesce("start", place.field("start")),
        end=pl.coalesce("end", place.field("end")),
        strand=pl.when(place.field("strand").cast(pl.String).str.starts_with("-")).then(-1).otherwise(1),
    )
    own_start = pl.when(pl.col("strand") > 0).then("start").otherwise("end")
    placed = genes.drop_nulls(["chrom", "start", "end"]).with_columns(tss=pl.coalesce("tss", own_start))
    return Genes.of("Open Targets", "GRCh38", placed.unique("gene_id", keep="first"))


def _canonical_spans(transcript: Path) -> pl.DataFrame:
    batches = read_all(transcript, ["targetId", "isEnsemblCanonical", "exons.start", "exons.end"])
    exons = pl.concat(batch.filter("isEnsemblCanonical") for batch in batches).explode("exons").unnest("exons")
    return exons.group_by("targetId").agg(pl.col("start").min(), pl.col("end").max())
