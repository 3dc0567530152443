"""What `l2g.score` returns."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from l2g.errors import InputError
from l2g.io.output import check_folder, new_folder, write_table
from l2g.io.spill import Spill
from l2g.options import PathLike
from l2g.pipeline.prepare import Prepared
from l2g.pipeline.shards import shard_contributions, shard_predictions
from l2g.tables.output_tables import Findings

if TYPE_CHECKING:
    from l2g.report.figure import Figure

_TABLES = ("scores", "loci", "explanations", "evidence", "l2g_prediction")
_OWN_FILES = (*(f"{name}.{format}" for name in _TABLES for format in ("tsv", "parquet")), "report.html", "run.json")


def check_output(out: PathLike, *, format: str, platform_table: bool, force: bool) -> None:
    if format not in ("tsv", "parquet"):
        raise InputError(f"--format {format!r} is not known. Use tsv or parquet.")
    if platform_table and format != "parquet":
        raise InputError("--platform-table has nested columns. Add --format parquet.")
    check_folder(out, force=force)


class Result:
    """The tables of a run, as Polars data frames. `run` is the content of run.json."""

    def __init__(self, prepared: Prepared, tables: Mapping[str, Spill], run: dict[str, Any]) -> None:
        self._prepared, self._tables, self.run = prepared, tables, run

    @cached_property
    def scores(self) -> pl.DataFrame:
        """One row a locus and candidate gene."""
        return self._tables["scores"].collect()

    @cached_property
    def loci(self) -> pl.DataFrame:
        """One row an input locus."""
        return self._tables["loci"].collect()

    @cached_property
    def explanations(self) -> pl.DataFrame:
        """For each gene that ranks first or scores 0.05 or more, terms that sum to its score's log-odds."""
        return self._tables["explanations"].collect()

    @cached_property
    def evidence(self) -> pl.DataFrame:
        """The strongest item of each kind behind each of those genes."""
        return self._tables["evidence"].collect()

    def contributions(self) -> pl.DataFrame:
        """As `explanations`, with a column a feature. This works the features out again."""
        return pl.concat(self._prepared.each_shard(shard_contributions))

    def plot(self, locus: str, *, study: str | None = None) -> "Figure":
        """The report's figure of one locus. `study` is needed only if several have a locus of that name."""
        from l2g.report.figure import locus_figure

        return locus_figure(self._findings(), locus, study)

    def write(
        self,
        out: PathLike,
        *,
        format: str = "tsv",
        report: bool = True,
        platform_table: bool = False,
        force: bool = False,
    ) -> None:
        """Write the output folder. It appears whole or not at all."""
        check_output(out, format=format, platform_table=platform_table, force=force)
        tables = dict(self._tables)
        with new_folder(out, force=force, ours=_OWN_FILES) as work:
            if platform_table:
                tables["l2g_prediction"] = Spill(work.parent)
                for part in self._prepared.each_shard(shard_predictions):
                    tables["l2g_prediction"].add(part)
            for name, table in tables.items():
                write_table(table, work / f"{name}.{format}")
            if report:
                from l2g.report.page import write_report

                write_report(self._findings(), work / "report.html")
            (work / "run.json").write_text(json.dumps(self.run, indent=2) + "\n", encoding="utf-8")

    def _findings(self) -> Findings:
        tables = {name: table.lazy() for name, table in self._tables.items()}
        return Findings(**tables, sets=self._prepared.sets, genes=self._prepared.setting.genes.table, run=self.run)

    def __repr__(self) -> str:
        return f"<l2g.Result: {self.run['loci']:,} loci in {self.run['build']}>"

    def _repr_html_(self) -> str:
        from l2g.report.page import notebook_summary

        return notebook_summary(self._findings())
