"""Each command's options, as one dataclass that the command and its Python function share.

A field's `Flag` says how the command line spells it. Nothing heavy is imported here, so that help answers at once.
"""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, ParamSpec, TypeAlias, TypeVar

Keywords = ParamSpec("Keywords")
Options = TypeVar("Options")
Returned = TypeVar("Returned")

PathLike: TypeAlias = str | os.PathLike[str]
TableInput: TypeAlias = Any
"""A path, a Polars or pandas data frame, or where an option repeats, a list of them."""


@dataclass(frozen=True)
class Flag:
    name: str
    """ "-o --out" has two spellings, "--no-report" turns off what is on by default, and "" is an argument."""
    metavar: str | None
    help: str
    repeats: bool = False
    required: bool = False
    """On the command line, though Python has a default."""


OutFile = Annotated[PathLike | None, Flag("-o --out", "FILE", "TSV or Parquet, by its extension.", required=True)]
OutFolder = Annotated[PathLike | None, Flag("-o --out", "DIR", "The folder to write.", required=True)]
Force = Annotated[bool, Flag("--force", None, "Replace earlier output.")]
Threads = Annotated[int | None, Flag("--threads", "N", "The default is every core.")]


def takes(
    options: Callable[Keywords, Options],
) -> Callable[[Callable[[Options], Returned]], Callable[Keywords, Returned]]:
    """Let users call a function of one options object with that object's own keywords."""

    def decorate(function: Callable[[Options], Returned]) -> Callable[Keywords, Returned]:
        @wraps(function)
        def with_keywords(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Returned:
            return function(options(*arguments, **keywords))

        # `help` and notebooks ask `inspect` for a function's parameters, and it looks at these attributes.
        signature = inspect.signature(options).replace(return_annotation=function.__annotations__["return"])
        with_keywords.__signature__ = signature  # type: ignore[attr-defined]
        with_keywords.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
        return with_keywords

    return decorate
