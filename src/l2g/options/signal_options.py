"""Options of `finemap` and `coloc`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from l2g.options import Flag, OutFile, TableInput
from l2g.options.gwas import GwasOptions, Inputs


@dataclass(frozen=True)
class FinemapOptions(GwasOptions):
    inputs: Inputs
    _: KW_ONLY
    out: OutFile = None


@dataclass(frozen=True)
class ColocOptions(GwasOptions):
    gwas: Annotated[TableInput, Flag("", "GWAS", "Summary statistics, credible sets or lead variants.")]
    qtl: Annotated[
        TableInput,
        Flag("", "QTL...", "QTLs or a second GWAS, as statistics, credible sets or leads.", True),
    ]
    _: KW_ONLY
    out: OutFile = None
    against: Annotated[
        str | None, Flag("--against", "qtl|gwas", "What the later files hold. By default, QTLs if they name genes.")
    ] = None
    qtl_sd: Annotated[float | None, Flag("--qtl-sd", "SD", "Their traits' standard deviation, if not 1.")] = None
    p1: Annotated[float, Flag("--p1", "P", "The prior that a variant is causal for the GWAS trait alone.")] = 1e-4
    p2: Annotated[float, Flag("--p2", "P", "The prior that it is causal for the QTL alone.")] = 1e-4
    p12: Annotated[float, Flag("--p12", "P", "The prior that it is causal for both.")] = 1e-5
