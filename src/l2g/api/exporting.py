"""`l2g.export`."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.io.intake import as_list
from l2g.io.output import check_folder, check_ours, new_folder, recorded_files, write_table
from l2g.options import takes
from l2g.options.export_options import ExportOptions
from l2g.results.peg.metadata import metadata_sheets
from l2g.results.peg.methods_text import methods_paragraph
from l2g.results.peg.sheets import workbook
from l2g.results.peg.study_tables import UNKNOWN_ALLELES, study_matrices, top_genes
from l2g.results.run_folder import read_findings
from l2g.tables.output_tables import Findings
from l2g.version import __version__

MOST_STUDIES = 5_000
RECORD = "export.json"
_WINDOWS_DEVICES = {"con", "prn", "aux", "nul", *(f"{port}{digit}" for port in ("com", "lpt") for digit in range(10))}


@dataclass(frozen=True)
class PegStudy:
    list: pl.DataFrame
    """The top gene of each locus."""
    matrix: pl.DataFrame
    """One row a locus and candidate gene."""
    metadata: dict[str, pl.DataFrame]
    """By sheet. What only the author knows is null."""


@dataclass(frozen=True)
class Exported:
    """What `l2g.export` returns."""

    studies: dict[str, PegStudy]
    methods: str
    left_to_do: list[str]
    """For the author, before submitting it."""


@takes(ExportOptions)
def export(options: ExportOptions) -> Exported:
    """A run, from its folder or its `Result`, in the PEGASUS standard. With `out`, also write the files."""
    if options.to != "peg":
        raise InputError(f"--to {options.to!r} is not known. Use peg.")
    if options.out is not None:
        check_folder(options.out, force=options.force)
    findings = _findings(options.run)
    loci = findings.loci.select("study", "n_genes").collect()
    if asked := as_list(options.study):
        _check_names(asked, loci["study"])
        loci = loci.filter(pl.col("study").is_in(asked))
    studies = {
        each.study: PegStudy(top_genes(each), each.table, metadata_sheets(each, findings.run))
        for each in study_matrices(findings, _with_candidates(loci))
    }
    studies = dict(sorted(studies.items()))
    exported = Exported(studies, methods_paragraph(findings.run), _left_to_do(studies.values(), loci))
    if options.out is not None:
        _write(exported, Path(options.out), findings, force=options.force)
    return exported


def _findings(run: object) -> Findings:
    if isinstance(run, str | os.PathLike):
        return read_findings(run)
    if isinstance(findings := getattr(run, "findings", None), Findings):
        return findings
    raise InputError(f"A {type(run).__name__} cannot be exported. Give the Result of l2g.score, or its folder.")


def _check_names(asked: list[str], studies: pl.Series) -> None:
    known = studies.unique().sort()
    if unknown := [name for name in asked if name not in known]:
        some = ", ".join(map(repr, known.head(5)))
        raise InputError(f"The run has no study {unknown[0]!r}. Name one as its table of loci does, such as {some}.")


def _with_candidates(loci: pl.DataFrame) -> list[str]:
    studies = loci.filter(pl.col("n_genes") > 0)["study"].unique().to_list()
    if not studies:
        raise InputError("No locus has a candidate gene, so there is nothing to export. The flags of the loci say why.")
    if len(studies) > MOST_STUDIES:
        raise InputError(
            f"The run has {len(studies):,} studies, and an export holds at most {MOST_STUDIES:,}. Choose with --study."
        )
    return studies


def _left_to_do(studies: Iterable[PegStudy], loci: pl.DataFrame) -> list[str]:
    tasks = ["Fill in the yellow cells of the metadata, and each [AUTHOR: ...] there and in methods.txt."]
    nameless = without_alleles = 0
    for study in studies:
        nameless += study.metadata["DatasetDescription"]["trait_description"].null_count()
        without_alleles += int(study.list["PrimaryVariantID"].str.ends_with(UNKNOWN_ALLELES).sum())
    if nameless:
        tasks.append(f"Name the trait in trait_description, which the standard requires (blank for {nameless:,}).")
    if without_alleles:
        tasks.append(
            f"The standard requires alleles, and {without_alleles:,} of the {loci.height:,} lead variants have none, "
            f"so their ids end in {UNKNOWN_ALLELES}. Score the loci again with columns ref and alt."
        )
    if empty := int((loci["n_genes"] == 0).sum()):
        tasks.append(f"Mention that {empty:,} of the {loci.height:,} loci are left out: they have no candidate gene.")
    return tasks


def _write(exported: Exported, out: Path, findings: Findings, *, force: bool) -> None:
    """The standard allows one study in a set of files, and one set in a folder."""
    inputs = [file["path"] for file in findings.run["inputs"]]
    names, earlier = _file_names(exported.studies), recorded_files(out / RECORD)
    with new_folder(out, force=force, ours=earlier, inputs=inputs) as work:
        for study, name in names.items():
            folder, tables = work / name if len(names) > 1 else work, exported.studies[study]
            folder.mkdir(exist_ok=True)
            for part, table in (("list", tables.list), ("matrix", tables.matrix)):
                spelled = table.with_columns(pl.col(pl.Boolean).cast(pl.String).str.to_uppercase())
                write_table(spelled, folder / f"{part}_{name}.tsv", missing="NA")
            content = workbook(tables.metadata, datetime.fromisoformat(findings.run["finished"]))
            (folder / f"metadata_{name}.xlsx").write_bytes(content)
        (work / "methods.txt").write_text(exported.methods + "\n", encoding="utf-8", errors="replace")
        files = sorted([RECORD, *(path.relative_to(work).as_posix() for path in work.rglob("*") if path.is_file())])
        check_ours(out, files, earlier)
        record = {"l2g": __version__, "studies": names, "files": files}
        (work / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def _file_names(studies: Iterable[str]) -> dict[str, str]:
    """For each study a name that any file system takes, and tells from the others whatever its case."""
    names, taken = {}, set(_WINDOWS_DEVICES)
    for number, study in enumerate(studies, 1):
        name = re.sub(r"[^A-Za-z0-9]+", "_", study)[:60].strip("_") or "study"
        names[study] = f"{name}-{number}" if name.lower() in taken else name
        taken.add(name.lower())
    return names
