"""Options of `export`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from l2g.options import Flag, Force, OutFolder


@dataclass(frozen=True)
class ExportOptions:
    run: Annotated[Any, Flag("", "DIR", "A folder that `l2g score` wrote.")]
    """In Python, also a `Result`."""
    _: KW_ONLY
    to: Annotated[str, Flag("--to", "peg", "The standard. peg, the default, is PEGASUS.")] = "peg"
    study: Annotated[str | list[str] | None, Flag("--study", "NAME", "Only this study of the run.", repeats=True)] = (
        None
    )
    out: OutFolder = None
    force: Force = False
