"""`l2g reference fetch` and `l2g reference build`."""

import sys
from dataclasses import replace

import click

import l2g
from l2g.options.references import BuildOptions, FetchOptions


def fetch(options: FetchOptions) -> None:
    """Download an Open Targets release, and build the reference that later runs use by default."""

    def confirm() -> None:
        if not options.yes and sys.stdin.isatty():
            click.confirm("Go on?", default=True, abort=True, err=True)

    built = l2g.reference.fetch(**vars(replace(options, confirm=confirm)))
    print(f"Wrote {built}. `l2g score` now uses it unless --reference says otherwise.")


def build(options: BuildOptions) -> None:
    """Turn a release, your own evidence files, or both into a reference that scores quickly."""
    print(f"Wrote {l2g.reference.build(**vars(options))}. Use it with --reference.")
