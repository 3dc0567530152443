"""From a dataclass of options to a subcommand."""

import inspect
import os
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

import typer

from l2g.errors import InputError
from l2g.options import show_signature


def command(function: Callable[[Any], None]) -> Callable[..., None]:
    """A function that Typer can read, from one whose argument `options` is annotated with its dataclass."""
    options = function.__annotations__["options"]
    fields = [
        field for field in inspect.signature(options).parameters.values() if get_origin(field.annotation) is Annotated
    ]

    def run(**given: Any) -> None:
        given |= {field.name: not given[field.name] for field in fields if field.default is True}
        if "columns" in given:
            given["columns"] = _column_names(given["columns"] or [])
        _limit_threads(given.get("threads"))
        function(options(**given))

    run.__name__, run.__doc__ = function.__name__, function.__doc__
    return show_signature(run, inspect.Signature([_parameter(field) for field in fields]))


def _parameter(field: inspect.Parameter) -> inspect.Parameter:
    python_type, flag = get_args(field.annotation)
    kind: Any = next((plain for plain in (bool, int, float) if python_type in (plain, plain | None)), str)
    if flag.name:
        help = f"{flag.help} Repeatable." if flag.repeats else flag.help
        spelling = typer.Option(*flag.name.split(), metavar=flag.metavar, help=help)
    else:
        spelling = typer.Argument(metavar=flag.metavar, help=flag.help)
    default = field.empty if flag.required else False if kind is bool else field.default
    annotation = Annotated[list[str] if flag.repeats else kind, spelling]  # type: ignore[valid-type]
    return field.replace(kind=field.KEYWORD_ONLY, annotation=annotation, default=default)


def _column_names(pairs: list[str]) -> dict[str, str]:
    names = {}
    for pair in pairs:
        ours, _, theirs = pair.partition("=")
        if not ours or not theirs:
            raise InputError(f"--column {pair!r} is not of the form ours=theirs. Write, say, --column pos=BP.")
        names[ours.strip().lower()] = theirs
    return names


def _limit_threads(threads: int | None) -> None:
    """Polars and OpenMP size their pools once, when they are imported."""
    if threads is None:
        return
    if threads < 1:
        raise InputError(f"--threads is {threads}. Give 1 or more.")
    for name in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS"):
        os.environ[name] = str(threads)
