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
    trait: Annotated[
        str | None, Flag("--trait", "TEXT", "The trait of a single study: a name, or an EFO, MONDO or HP id.")
    ] = None
    context_from: Annotated[
        TableInput,
        Flag(
            "--context-from", "FILE", "A larger study of the trait, or a list of its genes. Not scored.", repeats=True
        ),
    ] = None
    gene_sets: Annotated[
        TableInput,
        Flag("--gene-sets", "FILE", "Named sets of genes, such as mouse phenotypes: GMT, or gene_id and term.", True),
    ] = None
    knowledge: Annotated[bool, Flag("--no-knowledge", None, "Leave out what the trait's name says.")] = True
    context: Annotated[bool, Flag("--no-context", None, "Leave out what the study's other loci say.")] = True
    borrow: Annotated[bool, Flag("--no-borrow", None, "Give no bare lead a credible set of the reference.")] = True
    scheduler: Annotated[str | None, Flag("--scheduler", "ADDRESS", "Run on this Dask distributed scheduler.")] = None
