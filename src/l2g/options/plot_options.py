"""Options of `plot`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from l2g.options import Flag, Force, PathLike


@dataclass(frozen=True)
class PlotOptions:
    run: Annotated[PathLike, Flag("", "DIR", "A folder that `l2g score` wrote.")]
    _: KW_ONLY
    locus: Annotated[str, Flag("--locus", "NAME", "The locus, as its table of loci names it.")]
    study: Annotated[str | None, Flag("--study", "NAME", "Needed if several studies have a locus of that name.")] = None
    out: Annotated[PathLike | None, Flag("-o --out", "FILE", "SVG, PDF or PNG, by its extension.", required=True)] = (
        None
    )
    force: Force = False
