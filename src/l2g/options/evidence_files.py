"""The files of evidence that a run or a reference is made from."""

from dataclasses import dataclass
from typing import Annotated

from l2g.options import Flag, PathLike, TableInput


def _files(name: str, what: str) -> Flag:
    return Flag(name, "FILE", f"{what} FILE@GRCh37 states its build.", repeats=True)


@dataclass(frozen=True, kw_only=True)
class EvidenceOptions:
    eqtl: Annotated[TableInput, _files("--eqtl", "eQTL credible sets, lead variants or regional statistics.")] = None
    pqtl: Annotated[TableInput, _files("--pqtl", "The same for pQTLs.")] = None
    sqtl: Annotated[TableInput, _files("--sqtl", "The same for sQTLs.")] = None
    links: Annotated[TableInput, _files("--links", "Chromatin contacts or enhancer-gene links.")] = None
    vep: Annotated[TableInput, _files("--vep", "Ensembl VEP output.")] = None
    genes: Annotated[PathLike | None, Flag("--genes", "GTF", "Use these genes, not the embedded ones.")] = None

    @property
    def evidence_files(self) -> dict[str, TableInput]:
        return {"eqtl": self.eqtl, "pqtl": self.pqtl, "sqtl": self.sqtl, "links": self.links, "vep": self.vep}
