"""Tables for the terminal."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, widest: int = 48) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None)
    for row in rows:
        # Names are the user's text, and a terminal would obey control characters in them.
        table.add_row(*("".join(filter(str.isprintable, str(cell)))[:widest] for cell in row))
    # A set width, so that no cell is wrapped or cut to fit a log file.
    Console(markup=False, emoji=False, highlight=False, width=240).print(table)
