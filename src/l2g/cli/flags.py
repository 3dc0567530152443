"""From a dataclass of options to a subcommand."""

import inspect
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

import click

from l2g.errors import InputError

INTERRUPTED = 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of their use, and not of the alphabet."""
        return list(self.commands)


def command(function: Callable[[Any], None]) -> click.Command:
    """From a function whose argument `options` is annotated with its dataclass."""
    options = function.__annotations__["options"]
    fields = [
        field for field in inspect.signature(options).parameters.values() if get_origin(field.annotation) is Annotated
    ]

    def run(**given: Any) -> None:
        given |= {name: list(values) or None for name, values in given.items() if isinstance(values, tuple)}
        given |= {field.name: not given[field.name] for field in fields if field.default is True}
        if "columns" in given:
            given["columns"] = _column_names(given["columns"] or [])
        _limit_threads(given.get("threads"))
        try:
            function(options(**given))
        except KeyboardInterrupt:  # which Click would report as any failure
            sys.exit(INTERRUPTED)

    return click.Command(function.__name__, callback=run, params=list(map(_parameter, fields)), help=function.__doc__)


def _parameter(field: inspect.Parameter) -> click.Parameter:
    python_type, flag = get_args(field.annotation)
    kind = next((plain for plain in (bool, int, float) if python_type in (plain, plain | None)), str)
    required = flag.required or field.default is field.empty
    shared: dict[str, Any] = {"type": kind, "metavar": flag.metavar, "required": required}
    if not flag.name:
        return click.Argument([field.name], nargs=-1 if flag.repeats else 1, help=flag.help, **shared)
    if kind is bool:
        shared |= {"is_flag": True, "default": False}
    elif not required and field.default is not None:
        shared |= {"default": field.default, "show_default": True}
    help = f"{flag.help} Repeatable." if flag.repeats else flag.help
    return click.Option([*flag.name.split(), field.name], multiple=flag.repeats, help=help, **shared)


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
