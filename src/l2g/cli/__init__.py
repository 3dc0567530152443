"""The `l2g` command. Each subcommand is a thin layer on the Python function of the same name.

Nothing heavy is imported until a subcommand runs, so that help answers at once.
"""

import gc
import io
import logging
import signal
import sys
from typing import Annotated

import typer

from l2g.cli import (
    export_commands,
    plot_commands,
    reference_commands,
    scoring_commands,
    signal_commands,
    training_commands,
    trait_commands,
)
from l2g.cli.flags import command
from l2g.cli.process_settings import tune_process
from l2g.errors import InputError
from l2g.version import __version__

_INTERRUPTED = 130

app = typer.Typer(
    help="Rank the genes behind each GWAS signal.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for function in (
    scoring_commands.score,
    trait_commands.traits,
    plot_commands.plot,
    export_commands.export,
    signal_commands.finemap,
    signal_commands.coloc,
    scoring_commands.features,
    training_commands.train,
    training_commands.evaluate,
):
    app.command()(command(function))
_reference = typer.Typer(
    help="Download or build evidence to score against.", no_args_is_help=True, rich_markup_mode=None
)
_reference.command()(command(reference_commands.fetch))
_reference.command()(command(reference_commands.build))
app.add_typer(_reference, name="reference")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"l2g {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal's encoding lacks
    logging.getLogger("l2g").addHandler(logging.StreamHandler())
    logging.getLogger("l2g").setLevel(logging.INFO)
    # A batch scheduler stops a job with SIGTERM; as an exception, it removes the work folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tune_process()
    try:
        app()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            print("Stopped. Earlier results are untouched.", file=sys.stderr)
        raise
    except OSError as error:
        print(f"error: {error}. Earlier results are untouched.", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()
