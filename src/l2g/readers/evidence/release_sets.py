"""The credible sets of an Open Targets release.

Until 26.09 a set's row holds its members. From 26.12 they are a data set of their own, in no promised order.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.id_index import IdIndex
from l2g.io.intake import Table, existing_file, parquet_files
from l2g.io.ledger import Ledger, progress
from l2g.io.spill import Spill
from l2g.io.tasks import cores, run_tasks
from l2g.readers.evidence.release_datasets import Piece, parse_ids, pieces, read_all
from l2g.tables import conform

MEMBERS_DATA_SET = "credible_set_variant"
_CONFIDENCE = {
    "SuSiE fine-mapped credible set with in-sample LD": 1.0,
    "SuSiE fine-mapped credible set with out-of-sample LD": 0.75,
    "PICS fine-mapped credible set extracted from summary statistics": 0.5,
    "PICS fine-mapped credible set based on reported top hit": 0.25,
}
"""From 26.12 these are the numbers 4, 3, 2 and 1."""
_NESTED = ("studyId", "studyType", "variantId", "locus.variantId", "locus.posteriorProbability", "locus.logBF")
_NESTED_GWAS = (*_NESTED, "studyLocusId", "finemappingMethod", "confidence")
_NESTED_QTL = (*_NESTED, "isTransQtl", "pValueMantissa", "pValueExponent")
_SETS_TO_A_GROUP = 50_000
"""About a million members."""
_SETS_AT_ONCE = 5_000
_NEGLOGP = (-pl.col("pValueMantissa").log10() - pl.col("pValueExponent")).alias("neglogp")
_IS_GWAS = pl.col("studyType").eq_missing("gwas")


@dataclass(frozen=True)
class NestedSets:
    """A row group of sets that hold their members."""

    piece: Piece
    gwas: bool

    def batches(self) -> Iterator[pl.DataFrame]:
        """A row a set: row, study, lead, members; for a GWAS locus, method, confidence; for a QTL trans, neglogp."""
        # Decoding members is most of the work, and a row group may hold only the other kind of set.
        if not any(batch.filter(self.gwas == _IS_GWAS).height for batch in self.piece.frames(["studyType"])):
            return
        for batch in self.piece.frames(_NESTED_GWAS if self.gwas else _NESTED_QTL, ["beta", "locus.beta"]):
            yield _from_nested(batch, gwas=self.gwas)


@dataclass(frozen=True)
class GatheredSets:
    """Some sets, whose members wait in one group of a spill."""

    sets: pl.DataFrame
    members: Spill
    group: int

    def batches(self) -> Iterator[pl.DataFrame]:
        """As `NestedSets.batches`."""
        members = pl.concat([*self.members.parts(self.group)] or [pl.DataFrame(schema=_GATHERED)])
        leads = members.join(self.sets, left_on=["row", "variantId"], right_on=["row", "lead"], how="semi")
        listed = members.group_by("row").agg(members=pl.struct(pl.exclude("row", "neglogp")))
        sets = self.sets.join(leads.select("row", "neglogp").unique("row"), on="row", how="left")
        yield sets.join(listed, on="row", how="left").sort("row")


SetPiece = NestedSets | GatheredSets
_GATHERED = {"row": pl.Int64, "variantId": pl.String} | dict.fromkeys(
    ("posteriorProbability", "logBF", "beta", "neglogp"), pl.Float64
)


@contextmanager
def set_pieces(
    folder: Path, members: Path | None, ledger: Ledger, *, gwas: bool, scratch: Path | None = None
) -> Iterator[list[SetPiece]]:
    """The GWAS sets, or else all the others, in parts that can be read side by side."""
    found = pieces(folder)
    if "leadVariantId" not in found[0].leaves:
        yield [NestedSets(piece, gwas) for piece in found]
        return
    if not members or not members.exists():
        raise InputError(f"{folder} has no members: they are in {MEMBERS_DATA_SET}, beside it. Download that too.")
    columns = ["id", "studyId", "studyType", "leadVariantId", "fineMappingMethod", "confidence", "qualityControls"]
    sets = pl.concat(_from_flat(batch) for batch in read_all(folder, columns))
    if sets["locus"].n_unique() < sets.height:
        raise InputError(f"{folder}: two sets have the same id. Check that it holds the files of one release, once.")
    with Spill(scratch, by=pl.col("row") // _SETS_TO_A_GROUP) as spill:
        for batch in _flat_members(members, sets["locus"], ledger):
            spill.add(batch.filter(sets["gwas"].gather(batch["row"]) == gwas))
        next(spill.parts(), None)  # groups the last rows now, before several threads read
        parts = enumerate(sets.iter_slices(_SETS_TO_A_GROUP))
        yield [GatheredSets(part.filter(gwas=gwas), spill, group) for group, part in parts]


def _from_nested(batch: pl.DataFrame, *, gwas: bool) -> pl.DataFrame:
    if gwas:
        confidence = pl.col("confidence").cast(pl.String).replace_strict(_CONFIDENCE, default=0.0)
        own = [pl.col("studyLocusId").alias("locus"), pl.col("finemappingMethod").alias("method"), confidence]
    else:
        own = [pl.col("isTransQtl").fill_null(False).alias("trans"), _NEGLOGP]
    common = {"study": "studyId", "lead": "variantId", "lead_beta": "beta", "members": "locus"}
    return batch.filter(gwas == _IS_GWAS).select("row", *own, **common)


def _from_flat(batch: pl.DataFrame) -> pl.DataFrame:
    return batch.select(
        "row",
        pl.col("confidence").cast(pl.Float64) / len(_CONFIDENCE),
        locus="id",
        study="studyId",
        gwas=_IS_GWAS,
        lead="leadVariantId",
        lead_beta=None,
        method="fineMappingMethod",
        trans=pl.col("qualityControls").cast(pl.List(pl.String)).list.contains("Trans QTL").fill_null(False),
    )


def _flat_members(folder: Path, set_ids: pl.Series, ledger: Ledger) -> Iterator[pl.DataFrame]:
    """Batches of members, each with the `row` of its set."""
    columns = [
        "credibleSetId",
        "variantId",
        "posteriorProbability",
        "logBayesFactor",
        "pValueMantissa",
        "pValueExponent",
    ]
    # A secondary signal's own sign is that of its conditional effect.
    effects = ["conditionalBeta", "reportedBeta"]
    beta, index = pl.coalesce(pl.col(effects).cast(pl.Float64).fill_nan(None)), IdIndex(set_ids)
    for batch in progress(read_all(folder, columns, effects), f"{folder}, batches read"):
        batch = batch.with_columns(_NEGLOGP, row=index.rows(batch["credibleSetId"]), beta=beta, logBF="logBayesFactor")
        yield ledger.drop(str(folder), conform(batch, _GATHERED), pl.col("row").is_null(), "in no credible set")


def unfold_sets(sets: pl.DataFrame, name: str, ledger: Ledger) -> pl.DataFrame:
    """One row a member: `set` (as in `sets`), site, ref, alt, pip, lbf, and beta, which is for alt."""
    listed = sets.filter(pl.col("members").list.len() > 0)
    members = listed.select("set", "members").explode("members").unnest("members")
    if "beta" not in members.columns:
        members = members.with_columns(beta=None)
    members = members.with_columns(pl.col("posteriorProbability", "logBF", "beta").cast(pl.Float64).fill_nan(None))
    if members["beta"].has_nulls() and listed["lead_beta"].count():
        # A set made from a published lead has that lead's effect alone.
        own = listed[np.repeat(np.arange(listed.height), listed["members"].list.len())]
        of_lead = pl.when(pl.col("variantId") == own["lead"]).then(own["lead_beta"].cast(pl.Float64))
        members = members.with_columns(pl.col("beta").fill_null(of_lead))
    members = members.select("set", *parse_ids(members["variantId"]), "beta", pip="posteriorProbability", lbf="logBF")
    if members["site"].has_nulls() or members["pip"].has_nulls():
        members = ledger.drop(name, members, pl.col("site").is_null(), "no position")
        members = ledger.drop(name, members, pl.col("pip").is_null(), "no PIP")
    for pip in members.filter(~pl.col("pip").is_between(0, 1.001))["pip"].head(1):
        raise InputError(f"{name}, column posteriorProbability: {pip} is not a probability. Correct it.")
    return members


def gwas_batches(table: Table) -> Iterator[pl.DataFrame]:
    """The GWAS sets in a `credible_set` table, a row each, for `loci_and_members`."""
    for batch in _gwas_on_disk(table, table.path) if table.path else [_gwas_in_memory(table)]:
        yield from batch.iter_slices(_SETS_AT_ONCE) if batch.height else [batch]


def loci_and_members(batch: pl.DataFrame, name: str, ledger: Ledger) -> tuple[pl.DataFrame, pl.DataFrame]:
    batch = batch.with_row_index("set")
    loci = batch.select(
        "set",
        "study",
        "locus",
        pl.col("method").fill_null("supplied"),
        "confidence",
        flags=pl.lit(""),
        lead_site=parse_ids(batch["lead"])["site"],
    )
    return loci, unfold_sets(batch, name, ledger)


def _gwas_on_disk(table: Table, path: Path) -> Iterator[pl.DataFrame]:
    members = (path.resolve() if path.is_dir() else path.resolve().parent).with_name(MEMBERS_DATA_SET)
    for file in parquet_files(members):
        existing_file(file, table.ledger)
    others = sum(piece.rows for piece in pieces(path))
    with set_pieces(path, members, table.ledger, gwas=True) as parts:
        for batches in run_tasks(
            lambda _, part: list(part.batches()), parts, shared=None, threads=min(len(parts), cores())
        ):
            others -= sum(map(len, batches))
            yield from batches
    table.ledger.count(table.name, "not a GWAS set", others)


def _gwas_in_memory(table: Table) -> pl.DataFrame:
    outer = {name.partition(".")[0] for name in _NESTED_GWAS}
    if missing := sorted(name for name in outer if name.lower() not in table.header):
        raise InputError(
            f"{table.name} has no column {missing[0]}. Give the path of the release's credible_set folder."
        )
    frame = table.read({name: name.lower() for name in (*outer, "beta") if name.lower() in table.header})
    frame = frame.with_columns(row="line", beta=pl.col("beta") if "beta" in frame.columns else None)
    return _from_nested(table.ledger.drop(table.name, frame, ~_IS_GWAS, "not a GWAS set"), gwas=True)
