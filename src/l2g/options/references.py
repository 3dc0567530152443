"""Options of `reference fetch` and `reference build`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from l2g.options import Flag, PathLike, TableInput, Threads
from l2g.options.evidence_files import EvidenceOptions
from l2g.options.gwas import ReadingOptions


@dataclass(frozen=True, kw_only=True)
class FetchOptions:
    out: Annotated[PathLike | None, Flag("-o --out", "DIR", "The default is ~/.cache/l2g/RELEASE.")] = None
    release: Annotated[str | None, Flag("--release", "YY.MM", "The default is the pinned one.")] = None
    base_url: Annotated[str | None, Flag("--base-url", "URL", "A mirror of the release.")] = None
    ensembl_url: Annotated[str | None, Flag("--ensembl-url", "URL", "A mirror of Ensembl's pub/.")] = None
    yes: Annotated[bool, Flag("-y --yes", None, "Do not ask before downloading.")] = False
    confirm: Callable[[], None] | None = None
    """Called once the size is known, before the download."""
    threads: Threads = None


@dataclass(frozen=True)
class BuildOptions(ReadingOptions, EvidenceOptions):
    releases: Annotated[TableInput, Flag("", "[RELEASE]...", "Open Targets releases.", repeats=True)] = None
    _: KW_ONLY
    out: Annotated[PathLike, Flag("-o --out", "DIR", "The folder to write.")]
