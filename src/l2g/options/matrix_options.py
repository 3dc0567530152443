"""Options of every command that builds a feature matrix."""

from dataclasses import dataclass
from typing import Annotated

from l2g.options import Flag, PathLike, TableInput
from l2g.options.evidence_files import EvidenceOptions
from l2g.options.gwas import GwasOptions


@dataclass(frozen=True, kw_only=True)
class MatrixOptions(GwasOptions, EvidenceOptions):
    reference: Annotated[
        PathLike | bool | None,
        Flag("--reference", "DIR", "A built reference or an Open Targets release. The default is the fetched one; "
             "'none' uses none."),
    ] = None  # fmt: skip
    gene_scores: Annotated[
        TableInput, Flag("--gene-scores", "FILE", "Per-gene values such as PoPS, as features.", repeats=True)
    ] = None
    context: Annotated[bool, Flag("--no-context", None, "Leave out what the study's other loci say.")] = True
    borrow: Annotated[bool, Flag("--no-borrow", None, "Give no bare lead a credible set of the reference.")] = True
    scheduler: Annotated[str | None, Flag("--scheduler", "ADDRESS", "Run on this Dask distributed scheduler.")] = None
