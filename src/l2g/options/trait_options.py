"""Options of `traits`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from l2g.options import Flag, TableInput


@dataclass(frozen=True)
class TraitOptions:
    text: Annotated[str, Flag("", "TEXT", "A trait's name, or an EFO, MONDO or HP id.")]
    _: KW_ONLY
    gene_sets: Annotated[
        TableInput, Flag("--gene-sets", "FILE", "More knowledge: GMT, or a table of gene and term.", True)
    ] = None
    top: Annotated[int, Flag("--top", "N", "How many sets and genes to list.")] = 15
