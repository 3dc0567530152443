"""From one row group of a release's data set to rows of our tables."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from l2g.evidence.store import at_keys
from l2g.genome.consequence import TERMS
from l2g.genome.genes import Genes
from l2g.genome.id_index import IdIndex
from l2g.io.ledger import Ledger
from l2g.readers.evidence.release_annotations import tissue_names
from l2g.readers.evidence.release_datasets import Piece, parse_ids, read_all
from l2g.readers.evidence.release_sets import SetPiece, unfold_sets
from l2g.readers.loci.members import factor_weights
from l2g.tables import CHROM, site
from l2g.tables.grouping import Ints

Tables = Iterator[tuple[str, pl.DataFrame]]

_KINDS = {"eqtl": "eqtl", "sceqtl": "eqtl", "pqtl": "pqtl"} | dict.fromkeys(
    ("sqtl", "tuqtl", "scsqtl", "sctuqtl"), "sqtl"
)
_SIGNALS_PER_SITE = 1 << 26
"""A signal's key is its lead's site and its row in the release, so that neighbours are stored together."""
_LEAST_SCORE = {"string": 0.75, "intact": 0.42}
"""The Platform's thresholds. Other databases count whatever their score."""


@dataclass
class Job:
    data_sets: Mapping[str, Path]
    genes: Genes
    keys: Ints | None
    ledger: Ledger
    kinds: set[str] = field(default_factory=set)
    studies: pl.DataFrame = field(default_factory=pl.DataFrame)
    """gene_row, kind and tissue of each QTL study, in the order of `study_index`."""
    study_index: IdIndex | None = None
    link_scores: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Every link's score, sorted."""

    def prepare(self, tables: Collection[str]) -> None:
        if "qtl_members" in tables:
            batches = read_all(self.data_sets["study"], ["studyId", "studyType", "geneId"], ["biosampleFromSourceId"])
            studies = pl.concat(batch.filter(pl.col("studyType").is_in(_KINDS)) for batch in batches)
            tissue = pl.col("biosampleFromSourceId").cast(pl.String).replace(tissue_names(self.data_sets, self.ledger))
            kind = pl.col("studyType").replace_strict(_KINDS, return_dtype=pl.String)
            self.studies = studies.select(self.genes.index(studies["geneId"]), kind=kind, tissue=tissue).rechunk()
            self.study_index = IdIndex(studies["studyId"])
        if "links" in tables:
            scores = (batch["score"].cast(pl.Float32) for batch in read_all(self.data_sets["links"], ["score"]))
            self.link_scores = np.concatenate([part.filter(part > 0).drop_nans().to_numpy() for part in scores])
            self.link_scores.sort()

    def fork(self) -> "Job":
        """With its own counts, for one thread."""
        return replace(self, ledger=Ledger(), kinds=set())

    def wanted(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows whose first column is at the keys, if there are any."""
        return rows if self.keys is None else at_keys(rows, self.keys)


def qtls(job: Job, piece: SetPiece) -> Tables:
    name = str(job.data_sets["credible_set"])
    if not job.study_index or job.studies.is_empty():
        return
    for sets in piece.batches():
        sets = sets.with_columns(*job.studies[job.study_index.rows(sets["study"])])
        sets = job.ledger.drop(name, sets, pl.col("kind").is_null(), "no eQTL, pQTL or sQTL study")
        sets = job.ledger.drop(name, sets, pl.col("gene_row").is_null(), "unknown gene")
        # Only the Platform's trans-pQTL feature has a use for a trans signal.
        sets = job.ledger.drop(name, sets, pl.col("trans") & (pl.col("kind") != "pqtl"), "trans QTL")
        signal = parse_ids(sets["lead"])["site"].fill_null(0) * _SIGNALS_PER_SITE + pl.col("row")
        sets = sets.with_row_index("set").with_columns(signal=signal)
        members = unfold_sets(sets, name, job.ledger).with_columns(factor_weights("set"))
        totals = members.group_by("set").agg(total=pl.col("pip").sum(), factors=pl.col("weight").first().is_not_null())
        signals = sets.drop("members").join(totals, on="set")
        job.kinds.update(signals["kind"].unique(), signals.filter("factors")["kind"].unique() + "_factors")
        members = job.wanted(members.select("site", pl.exclude("site")))
        yield "qtl_members", members.with_columns(sets["signal"].gather(members["set"]))
        yield "qtl_signals", signals.join(members, on="set", how="semi")


def gwas_sets(job: Job, piece: SetPiece) -> Tables:
    for sets in piece.batches():
        sets = job.wanted(sets.select(*parse_ids(sets["lead"]), pl.all()).drop_nulls("site")).with_row_index("set")
        members = unfold_sets(sets, str(job.data_sets["credible_set"]), job.ledger)
        leads = sets.select("site", "ref", "alt", "confidence", "study", "locus")[members["set"]]
        yield "gwas_sets", leads.hstack(members.select("pip", pl.col("site", "ref", "alt").name.prefix("member_")))


def consequences(job: Job, piece: Piece) -> Tables:
    """Some 30 genes are listed for each variant, nearly all with severity 0, so only their codes are looked at."""
    job.kinds.add("vep")
    columns = ["variantId", "transcriptConsequences.targetId", "transcriptConsequences.variantFunctionalConsequenceIds"]
    terms = pl.DataFrame(TERMS, schema=["term", "id", "severity"], orient="row").with_row_index("order")
    for batch in piece.arrow(columns, coded=True):
        variants = parse_ids(pl.Series(batch["variantId"]))
        entries = batch["transcriptConsequences"]
        targets, ids = entries.values.field("targetId"), entries.values.field("variantFunctionalConsequenceIds")
        vocabulary = pl.Series(ids.values.dictionary).str.replace(":", "_")
        order = vocabulary.replace_strict(terms["id"], terms["order"], default=None, return_dtype=pl.UInt32)
        codes = pl.Series(ids.values.indices).fill_null(len(order)).to_numpy()
        hit = np.flatnonzero(np.append(order.is_not_null().to_numpy(), False)[codes])
        entry = _owner(ids, hit)
        target = pl.Series(targets.dictionary).gather(pl.Series(targets.indices).gather(entry))
        found = terms[order.gather(codes[hit])].with_columns(job.genes.index(target), variant=_owner(entries, entry))
        found = found.sort("order", maintain_order=True).unique(["variant", "gene_row"], keep="first")
        found = job.ledger.drop(str(job.data_sets["variant"]), found, pl.col("gene_row").is_null(), "unknown gene")
        yield "consequences", job.wanted(variants[found["variant"]].hstack(found).drop_nulls("site"))
        placed = job.ledger.drop(str(job.data_sets["variant"]), variants, pl.col("site").is_null(), "no position")
        yield "variants", job.wanted(placed)


def rsids(job: Job, piece: Piece) -> Tables:
    for batch in piece.frames(["variantId", "rsIds"]) if "rsIds" in piece.leaves else ():
        rows = parse_ids(batch["variantId"]).with_columns(number=batch["rsIds"]).explode("number")
        number = pl.col("number").cast(pl.String).str.strip_prefix("rs").cast(pl.Int64, strict=False)
        yield "rsids", job.wanted(rows.select(number, "site", "ref", "alt").drop_nulls(["number", "site"]))


def links(job: Job, piece: Piece) -> Tables:
    job.kinds.add("link")
    name = str(job.data_sets["links"])
    for batch in piece.frames(["chromosome", "start", "end", "geneId", "score"], ["biosampleName", "biosampleId"]):
        batch = batch.with_columns(
            pl.col("start", "end").cast(pl.Int64, strict=False),
            pl.col("score").cast(pl.Float32).fill_nan(None),
            chrom=pl.col("chromosome").cast(CHROM, strict=False),
        )
        # The release keeps the 0-based starts of ENCODE's BED files.
        batch = batch.select((site("start") + 1).alias("start"), site("end").alias("end"), pl.exclude("start", "end"))
        batch = job.ledger.drop(name, batch, (pl.col("start") + pl.col("end")).is_null(), "no position")
        batch = job.ledger.drop(name, batch, pl.col("score").fill_null(0) <= 0, "score not above 0")
        batch = job.wanted(batch)
        scores = batch["score"].to_numpy()
        ranks = np.searchsorted(job.link_scores, scores, "left") + np.searchsorted(job.link_scores, scores, "right")
        batch = batch.with_columns(
            job.genes.index(batch["geneId"]),
            quantile=pl.Series((ranks + 1) / 2 / max(1, len(job.link_scores))),
            tissue=pl.coalesce(pl.col("biosampleName", "biosampleId").cast(pl.String), pl.lit("unspecified")),
        )
        yield "links", job.ledger.drop(name, batch, pl.col("gene_row").is_null(), "unknown gene")


def interactions(job: Job, piece: Piece) -> Tables:
    for batch in piece.frames(["sourceDatabase", "targetA", "targetB", "scoring"]):
        database = pl.col("sourceDatabase")
        least = database.replace_strict(_LEAST_SCORE, default=None, return_dtype=pl.Float64)
        batch = batch.filter(database.is_not_null(), least.is_null() | (pl.col("scoring") >= least))
        first, second = job.genes.index(batch["targetA"]), job.genes.index(batch["targetB"])
        for protein, partner in ((first, second), (second, first)):
            yield "interactions", pl.DataFrame({"protein": protein, "partner": partner}).filter(protein != partner)


def _owner(lists: Any, values: Ints) -> Ints:
    """The row of an Arrow list array that holds each of some of its values."""
    return np.searchsorted(pl.Series(lists.offsets).to_numpy(), values.astype(np.int32), "right") - 1
