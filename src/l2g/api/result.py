"""What `l2g.score` returns."""

import json
import operator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.io.long_table import LongTable
from l2g.io.output import check_folder, check_ours, new_folder, write_table
from l2g.options import PathLike
from l2g.pipeline.prepare import Prepared
from l2g.pipeline.provenance import files_read
from l2g.pipeline.shards import shard_contributions, shard_predictions
from l2g.results.run_folder import FIGURE_FILES, FORMATS, earlier_files, write_figure_data
from l2g.results.run_tables import RunTables
from l2g.tables.gene_tables import EXONS
from l2g.tables.output_tables import Findings

if TYPE_CHECKING:
    from l2g.report.figure import Figure


def check_output(out: PathLike, *, format: str, platform_table: bool, force: bool) -> None:
    if format not in FORMATS:
        raise InputError(f"--format {format!r} is not known. Use tsv or parquet.")
    if platform_table and format != "parquet":
        raise InputError("--platform-table has nested columns. Add --format parquet.")
    check_folder(out, force=force)
    check_ours(Path(out), [f"genes.{format}", *FIGURE_FILES], earlier_files(Path(out)))


class Result:
    """The tables of a run, as Polars data frames. `run` is the content of run.json."""

    def __init__(self, prepared: Prepared, made: RunTables, run: dict[str, Any]) -> None:
        self._prepared, self._tables, self._gene_rows, self.run = prepared, made.tables, made.gene_rows, run
        self._inputs = [path.absolute() for path in files_read(prepared)]  # the current folder may change

    @cached_property
    def scores(self) -> pl.DataFrame:
        """One row a locus and candidate gene."""
        return self._tables["scores"].collect()

    @cached_property
    def loci(self) -> pl.DataFrame:
        """One row an input locus."""
        return self._tables["loci"].collect()

    @cached_property
    def genes(self) -> pl.DataFrame:
        """One row a study and gene that ranks first or scores 0.05 or more at any of its loci, best first."""
        return self._tables["genes"].collect()

    @cached_property
    def explanations(self) -> pl.DataFrame:
        """For each gene that ranks first, scores 0.05 or more or is nearest, terms that sum to its log-odds."""
        return self._tables["explanations"].collect()

    @cached_property
    def evidence(self) -> pl.DataFrame:
        """All strong evidence, for any gene, and the best item of each kind behind an explained one."""
        return self._tables["evidence"].collect()

    def contributions(self) -> pl.DataFrame:
        """As `explanations`, with a column a feature. This works the features out again."""
        return pl.concat(self._prepared.each_shard(shard_contributions))

    def plot(self, locus: str, *, study: str | None = None) -> "Figure":
        """The report's figure of one locus. `study` is needed only if several have a locus of that name."""
        from l2g.report.figure import locus_figure

        return locus_figure(self.findings, locus, study)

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
        with new_folder(out, force=force, ours=earlier_files(Path(out)), inputs=self._inputs) as work:
            if platform_table:
                tables["l2g_prediction"] = LongTable(work.parent)
                tables["l2g_prediction"].extend(self._prepared.each_shard(shard_predictions))
            writers = [partial(write_table, table, work / f"{name}.{format}") for name, table in tables.items()]
            writers.append(partial(write_figure_data, self.findings, work))
            if report:  # first, since it is mostly Python's work, and Polars can write the tables beside it
                from l2g.report.page import write_report

                writers.insert(0, partial(write_report, self.findings, work / "report.html"))
            with ThreadPoolExecutor(min(self._prepared.threads, 2)) as pool:
                list(pool.map(operator.call, writers))
            files = sorted(path.relative_to(work).as_posix() for path in work.rglob("*") if path.is_file())
            record = json.dumps(self.run | {"files": files}, indent=2)
            (work / "run.json").write_text(record + "\n", encoding="utf-8")

    @cached_property
    def findings(self) -> Findings:
        """The tables as the report and the terminal read them: lazily, as they may not fit in memory."""
        prepared, gene_rows = self._prepared, np.array(self._gene_rows, np.int64)
        genes = prepared.setting.genes
        return Findings(
            **{name: self._tables[name].lazy() for name in ("scores", "loci", "explanations", "evidence")},
            targets=self._tables["genes"].lazy(),
            sets=prepared.sets,
            genes=genes.table[gene_rows],
            exons=genes.exons(gene_rows).select(list(EXONS)).sort(list(EXONS)),
            points=prepared.points,
            run=self.run,
        )

    def __repr__(self) -> str:
        return f"<l2g.Result: {self.run['loci']:,} loci in {self.run['build']}>"

    def _repr_html_(self) -> str:
        from l2g.report.page import notebook_summary

        return notebook_summary(self.findings)
