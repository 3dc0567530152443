"""The `l2g` command. Each subcommand is a thin layer on the Python function of the same name.

Nothing heavy is imported until a subcommand runs, so that help answers at once.
"""

import gc
import io
import logging
import signal
import sys
from collections.abc import Callable

import click

from l2g.cli import (
    export_commands,
    plot_commands,
    reference_commands,
    scoring_commands,
    signal_commands,
    training_commands,
    trait_commands,
)
from l2g.cli.flags import INTERRUPTED, Commands, command
from l2g.cli.process_settings import tune_process
from l2g.errors import InputError
from l2g.version import __version__

_SUBCOMMANDS: tuple[Callable[..., None], ...] = (
    scoring_commands.score,
    trait_commands.traits,
    plot_commands.plot,
    export_commands.export,
    signal_commands.finemap,
    signal_commands.coloc,
    scoring_commands.features,
    training_commands.train,
    training_commands.evaluate,
)
_reference = Commands(
    "reference",
    [command(reference_commands.fetch), command(reference_commands.build)],
    help="Download or build evidence to score against.",
)
app = Commands(
    "l2g",
    [*map(command, _SUBCOMMANDS), _reference],
    help="Rank the genes behind each GWAS signal.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
click.version_option(__version__, message="l2g %(version)s", help="Show the version.")(app)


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
        if stop.code == INTERRUPTED:
            print("Stopped. Earlier results are untouched.", file=sys.stderr)
        raise
    except OSError as error:
        print(f"error: {error}. Earlier results are untouched.", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()
