"""What an Open Targets release says of genes, studies and tissues, and not of variants."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import polars as pl

from l2g.io.ledger import Ledger
from l2g.readers.evidence.release_datasets import pieces, read_all
from l2g.tables import conform
from l2g.tables.evidence_tables import ANNOTATIONS

DataSets = Mapping[str, Path]

_MODALITIES = {"SM": "small molecule", "AB": "antibody", "PR": "degrader", "OC": "other"}
_ASSESSMENTS = (
    # The strongest first: in the clinic, then for small molecules, for antibodies and for degraders.
    *("Approved Drug", "Advanced Clinical", "Phase 1 Clinical"),
    *("Structure with Ligand", "High-Quality Ligand", "High-Quality Pocket", "Med-Quality Pocket", "Druggable Family"),
    *("UniProt loc high conf", "GO CC high conf", "UniProt loc med conf", "UniProt SigP or TMHMM", "GO CC med conf"),
    "Human Protein Atlas loc",
    *("Literature", "UniProt Ubiquitination", "Database Ubiquitination", "Half-life Data", "Small Molecule Binder"),
)
_STAGES = {
    # The furthest first. A withdrawn drug was once approved.
    "APPROVAL": "approved",
    "PHASE_4": "approved",
    "WITHDRAWAL": "withdrawn",
    "PREAPPROVAL": "preapproval",
    "PHASE_3": "phase 3",
    "PHASE_2_3": "phase 2/3",
    "PHASE_2": "phase 2",
    "PHASE_1_2": "phase 1/2",
    "PHASE_1": "phase 1",
    "EARLY_PHASE_1": "early phase 1",
    "IND": "IND",
    "PRECLINICAL": "preclinical",
    "UNKNOWN": "unknown",
}


def read_annotation(name: str, data_sets: DataSets, ledger: Ledger) -> pl.DataFrame | None:
    """One of ANNOTATIONS, or None if the release lacks it."""
    rows = _READERS[name](data_sets, ledger)
    return None if rows is None or rows.is_empty() else conform(rows, ANNOTATIONS[name]).unique().sort(pl.all())


def tissue_names(data_sets: DataSets, ledger: Ledger) -> dict[str, str]:
    """UBERON_0002107 is liver."""
    rows = _optional(data_sets, "biosample", ["biosampleId", "biosampleName"], ledger)
    return {} if rows is None else dict(rows.select("biosampleId", "biosampleName").drop_nulls().iter_rows())


def _study_traits(data_sets: DataSets, ledger: Ledger) -> pl.DataFrame | None:
    if "study" not in data_sets:
        return None
    mapped = ["diseaseIds", "traitFromSourceMappedIds"]
    batches = read_all(data_sets["study"], ["studyId", "studyType"], ["traitFromSource", *mapped])
    ids = pl.coalesce(pl.col(mapped).cast(pl.List(pl.String)).list.join(";").replace("", None))
    trait = pl.coalesce(pl.col("traitFromSource").cast(pl.String).replace("", None), ids)
    gwas = (batch.filter(studyType="gwas").select(study="studyId", trait=trait, trait_ids=ids) for batch in batches)
    return pl.concat(gwas).drop_nulls("trait")


def _gene_sets(data_sets: DataSets, ledger: Ledger) -> pl.DataFrame | None:
    names = {"gene_id": "targetFromSourceId", "term_id": "modelPhenotypeId", "term": "modelPhenotypeLabel"}
    rows = _optional(data_sets, "mouse_phenotype", list(names.values()), ledger)
    return None if rows is None else rows.select(**names).drop_nulls()


def _drug_targets(data_sets: DataSets, ledger: Ledger) -> pl.DataFrame | None:
    parts = []
    if (
        rows := _optional(data_sets, "target_tractability", ["targetId", "modality", "category|id", "value"], ledger)
    ) is not None:
        rows = rows.filter("value").sort(_rank("modality", [*_MODALITIES]), _rank("category", _ASSESSMENTS), "category")
        strongest = rows.unique(["targetId", "modality"], keep="first", maintain_order=True)
        phrase = pl.format("{}: {}", pl.col("modality").replace(_MODALITIES), "category")
        parts.append(strongest.group_by(gene_id="targetId").agg(tractability=phrase.str.join("; ")))
    if (rows := _optional(data_sets, "clinical_target", ["targetId", "maxClinicalStage"], ledger)) is not None:
        rows = rows.drop_nulls("maxClinicalStage").sort(_rank("maxClinicalStage", [*_STAGES]), "maxClinicalStage")
        stage = pl.col("maxClinicalStage").replace(_STAGES).first()
        parts.append(rows.group_by(gene_id="targetId").agg(clinical_stage=stage))
    return pl.concat(parts, how="align") if parts else None


def _rank(column: str, order: Sequence[str]) -> pl.Expr:
    """A value that a later release brings comes last."""
    return pl.col(column).replace_strict(list(order), list(range(len(order))), default=len(order))


def _optional(data_sets: DataSets, name: str, columns: Sequence[str], ledger: Ledger) -> pl.DataFrame | None:
    """A data set that a run can do without. A column that has had several names ("a|b") is given the first."""
    if name not in data_sets:
        return None
    present, renamed = pieces(data_sets[name])[0].leaves, {}
    for names in (column.split("|") for column in columns):
        if not (found := [alias for alias in names if alias in present]):
            ledger.note(f"{data_sets[name]} has no column {names[0]}, so it is not used.")
            return None
        renamed[found[0]] = names[0]
    return pl.concat(read_all(data_sets[name], list(renamed))).rename(renamed)


_READERS: Mapping[str, Callable[[DataSets, Ledger], pl.DataFrame | None]] = {
    "study_traits": _study_traits,
    "gene_sets": _gene_sets,
    "drug_targets": _drug_targets,
}
