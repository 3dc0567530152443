"""The files of an output folder, and reading them back for a figure or an export."""

import json
from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.io.output import FORMULA, recorded_files, write_parquet
from l2g.options import PathLike
from l2g.tables import Schema
from l2g.tables.output_tables import EVIDENCE, GENES_OUT, LOCI_OUT, SCORES, Findings
from l2g.tables.set_tables import Sets

FORMATS = ("tsv", "parquet")
FIGURE_DATA = "figure_data"
"""The folder of what figures and exports need beyond the tables."""
FIGURE_FILES = [f"{FIGURE_DATA}/{name}.parquet" for name in ("loci", "members", "genes", "exons", "points")]


def earlier_files(folder: Path) -> list[str]:
    """What an earlier run wrote in a folder, going by its own record. Nothing else there is ours to remove."""
    try:
        record = json.loads((folder / "run.json").read_bytes())
        if "files" in record or "l2g" not in record:
            return recorded_files(folder / "run.json")
        format = record["options"]["format"]
    except (OSError, ValueError, KeyError, TypeError):
        return []
    # Release 0.1.0 listed no files.
    return [*(f"{name}.{format}" for name in ("scores", "loci", "explanations", "evidence")), "report.html"]


def write_figure_data(findings: Findings, folder: Path) -> None:
    (folder / FIGURE_DATA).mkdir()
    tables: dict[str, pl.DataFrame | pl.LazyFrame | None] = {
        "loci": findings.sets.loci,
        "members": findings.sets.scan(),
        "genes": findings.genes,
    }
    for name, table in (tables | {"exons": findings.exons, "points": findings.points}).items():
        if table is not None:
            write_parquet(table.lazy(), folder / FIGURE_DATA / f"{name}.parquet")


def read_findings(folder: PathLike) -> Findings:
    """What a run found, from the folder that it wrote."""
    folder = Path(folder)
    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} has no run.json. Name a folder that `l2g score` wrote.")
    if not (folder / FIGURE_DATA).is_dir():
        raise InputError(f"{folder} has no {FIGURE_DATA} folder, which l2g 0.1.0 did not write. Run `l2g score` again.")
    try:
        return _read(folder)
    except (FileNotFoundError, ValueError, pl.exceptions.PolarsError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{folder} is not as `l2g score` wrote it ({cause}). Run it again.") from error


def _read(folder: Path) -> Findings:
    def stored(name: str) -> pl.DataFrame:
        return pl.read_parquet(folder / FIGURE_DATA / f"{name}.parquet", glob=False)

    sets, loci = Sets(stored("loci"), stored("members")), _table(folder, "loci", LOCI_OUT)
    if not loci.select("study", "locus").collect().equals(sets.loci.select("study", "locus")):
        raise ValueError("the rows of its table of loci have been changed")
    return Findings(
        scores=_table(folder, "scores", SCORES),
        loci=loci.with_columns(pl.col("flags").fill_null("")),
        explanations=_table(
            folder, "explanations", dict.fromkeys(("study", "locus", "gene_id"), pl.String), pl.Float64
        ),
        evidence=_table(folder, "evidence", EVIDENCE),
        targets=_table(folder, "genes", GENES_OUT),
        sets=sets,
        genes=stored("genes"),
        exons=stored("exons"),
        points=stored("points") if (folder / FIGURE_DATA / "points.parquet").exists() else None,
        run=json.loads((folder / "run.json").read_text(encoding="utf-8")),
    )


def _table(folder: Path, name: str, schema: Schema, other_type: type[pl.DataType] = pl.String) -> pl.LazyFrame:
    if (path := folder / f"{name}.parquet").exists():
        table = pl.scan_parquet(path, glob=False)
        table.select(list(schema)).collect_schema()  # fails now, and not later, if a column is missing
        return table
    text = pl.read_csv(folder / f"{name}.tsv", separator="\t", infer_schema=False, glob=False)
    without_apostrophes = text.with_columns(pl.all().str.replace(f"^'({FORMULA[1:]})", "$1"))
    types = {**dict.fromkeys(text.columns, other_type), **schema}
    return without_apostrophes.with_columns(pl.col(name).cast(dtype) for name, dtype in types.items()).lazy()
