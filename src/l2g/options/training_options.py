"""Options of `train` and `evaluate`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from l2g.options import Flag, Force, OutFolder, PathLike, TableInput
from l2g.options.matrix_options import MatrixOptions

Labels = Annotated[
    TableInput,
    Flag("", "LABELS...", "Gold standards, tables of loci and genes, or labelled Platform matrices.", repeats=True),
]
Confidence = Annotated[str, Flag("--confidence", "high|medium|low", "The least that is kept.")]


@dataclass(frozen=True)
class TrainOptions(MatrixOptions):
    labels: Labels
    _: KW_ONLY
    out: OutFolder = None
    loci: Annotated[
        TableInput, Flag("--loci", "FILE", "The studies' credible sets or leads, if not the labels' own.", repeats=True)
    ] = None
    confidence: Confidence = "medium"
    string: Annotated[
        TableInput, Flag("--string", "FILE", "STRING's files or an edge table, to filter negatives.", repeats=True)
    ] = None
    ranges: Annotated[str, Flag("--ranges", "default|2021", "2021 takes the paper's features and ranges.")] = "default"
    trials: Annotated[int | None, Flag("--trials", "N", "Settings to try in each fold: 1, or 1000 for 2021.")] = None
    metric: Annotated[str | None, Flag("--metric", "NAME", "log-loss, average-precision or balanced-accuracy.")] = None
    seed: Annotated[int, Flag("--seed", "N", "The same seed gives the same model.")] = 0


@dataclass(frozen=True)
class EvaluateOptions:
    scores: Annotated[TableInput, Flag("", "SCORES", "The folder that `l2g score` wrote, or its scores.")]
    labels: Labels
    _: KW_ONLY
    out: Annotated[PathLike | None, Flag("-o --out", "FILE", "Save every metric as a table.")] = None
    confidence: Confidence = "medium"
    force: Force = False
