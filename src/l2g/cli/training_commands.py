"""`l2g train` and `l2g evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import l2g
from l2g.cli.terminal import print_table
from l2g.options.training_options import EvaluateOptions, TrainOptions

if TYPE_CHECKING:
    import polars as pl


def train(options: TrainOptions) -> None:
    """Train a model on labelled loci, with chromosomes held out. An interrupted search resumes."""
    _show(l2g.train(**vars(options)).metrics)
    out = Path(str(options.out))
    print(f"\nWrote {out}. Open {out / 'validation.html'}, and score with --model {out}.")


def evaluate(options: EvaluateOptions) -> None:
    """Measure scores against labels, beside the nearest gene."""
    _show(l2g.evaluate(**vars(options)))


def _show(metrics: "pl.DataFrame") -> None:
    from l2g.training.metrics import EVERY, NEAREST, TITLES, spelled

    cells = {(subset, method, metric): spelled(*figures) for subset, method, _, metric, *figures in metrics.rows()}
    print_table(
        (f"{metrics['loci'][0]:,} loci, with 95% intervals", "model", NEAREST),
        ((title, cells[EVERY, "model", metric], cells[EVERY, NEAREST, metric]) for metric, title in TITLES.items()),
    )
    shown, rows = ("average_precision", "top1"), []
    for subset, method, loci in metrics.select("subset", "method", "loci").unique(maintain_order=True).rows()[2:]:
        name = method if subset == EVERY else f"  {NEAREST}" if method == NEAREST else subset
        rows.append((name, f"{loci:,}", *(cells[subset, method, metric] for metric in shown)))
    print()
    print_table(("", "loci", *(TITLES[metric] for metric in shown)), rows)
