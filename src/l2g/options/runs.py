"""Options of `score` and `features`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from l2g.options import Flag, OutFile, OutFolder, PathLike
from l2g.options.gwas import Inputs
from l2g.options.matrix_options import MatrixOptions


@dataclass(frozen=True)
class ScoreOptions(MatrixOptions):
    inputs: Inputs
    _: KW_ONLY
    out: OutFolder = None
    model: Annotated[PathLike | None, Flag("--model", "DIR", "A model from `l2g train`.")] = None
    format: Annotated[str, Flag("--format", "tsv|parquet", "Of the output tables.")] = "tsv"
    report: Annotated[bool, Flag("--no-report", None, "Write no report.html.")] = True
    platform_table: Annotated[
        bool, Flag("--platform-table", None, "With Parquet, add a table in the Platform's l2g_prediction schema.")
    ] = False


@dataclass(frozen=True)
class FeatureOptions(MatrixOptions):
    inputs: Inputs
    _: KW_ONLY
    out: OutFile = None
    feature_set: Annotated[str, Flag("--set", "paper|all|platform", "Which features.")] = "all"
