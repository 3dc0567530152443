"""Options of every command that reads a GWAS."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from l2g.options import Flag, Force, PathLike, TableInput, Threads

Inputs = Annotated[
    TableInput, Flag("", "INPUT...", "Credible sets, lead variants or summary statistics.", repeats=True)
]


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    build: Annotated[
        str | None, Flag("--build", "GRCh37|GRCh38", "The input's build, if its positions do not settle it.")
    ] = None
    chain: Annotated[
        TableInput, Flag("--chain", "FILE", "A liftover chain, for files in the other build.", repeats=True)
    ] = None
    columns: Annotated[
        Mapping[str, str] | None, Flag("--column", "OURS=THEIRS", "Name a column of an unknown layout.", repeats=True)
    ] = None
    force: Force = False
    threads: Threads = None

    @property
    def column_names(self) -> dict[str, str]:
        return {ours.lower(): theirs for ours, theirs in (self.columns or {}).items()}


@dataclass(frozen=True, kw_only=True)
class GwasOptions(ReadingOptions):
    ld: Annotated[
        PathLike | None, Flag("--ld", "PREFIX", "A PLINK 1 or 2 panel. {chrom} in it stands for the chromosome.")
    ] = None
    kind: Annotated[
        str | None, Flag("--kind", "leads|sumstats", "What the table holds, if its rows leave that unclear.")
    ] = None
    p_threshold: Annotated[float, Flag("--p-threshold", "P", "The p-value that makes a locus.")] = 5e-8
    window: Annotated[int, Flag("--window", "BP", "Fine-map this far either side of a lead.")] = 500_000
    trait_type: Annotated[
        str | None, Flag("--trait-type", "quantitative|binary", "If the file's columns do not tell.")
    ] = None
    sample_size: Annotated[float | None, Flag("--sample-size", "N", "For rows that give none.")] = None
    trait_sd: Annotated[float | None, Flag("--trait-sd", "SD", "A quantitative trait's standard deviation.")] = None
    prior_sd: Annotated[float | None, Flag("--prior-sd", "SD", "The prior's width, in the effects' units.")] = None
