"""The one aggregator: from scores of (variant, gene, tissue) to features of a gene."""

import numpy as np
import polars as pl

from l2g.matrix.grid import Floats, Grid
from l2g.tables.grouping import Runs, grouped, numbered

MIN_PIP = 0.001
"""A variant must be more probable than this to enter a weighted sum."""


def aggregate(grid: Grid, hits: pl.DataFrame, score: str, top: str, ave: str) -> dict[str, Floats]:
    """The maximum (named `top`), the weighted sum (`ave`) and their neighbourhood forms.

    `hits` has row, member_row, pip, in95 and the column `score`, and tissue if there are several.
    """
    hits = hits.select("row", "member_row", "pip", "in95", "^tissue$", value=score).filter(pl.col("value") > 0)
    tissue = numbered(hits.select("tissue"))[0] if "tissue" in hits.columns else np.zeros(hits.height, np.int32)
    row, member = hits["row"].to_numpy(), hits["member_row"].to_numpy()
    order, variants = grouped(row, tissue, member)
    value, first = variants.max(hits["value"].to_numpy()[order]), order[variants.starts]
    pip, in95 = hits["pip"].to_numpy()[first], hits["in95"].to_numpy()[first]
    in_tissue = Runs.of(row[first], tissue[first])
    row, tissue = row[first[in_tissue.starts]], tissue[first[in_tissue.starts]]

    by_rivals, rivals = grouped(grid.set[row], tissue)
    genes = Runs.of(row)
    columns = {}
    for name, summary in ((top, in_tissue.max(value * in95)), (ave, in_tissue.sum(value * pip * (pip > MIN_PIP)))):
        # Single precision, so that the order of a sum cannot decide between two tissues.
        values, best_rival = summary.astype(np.float32), np.empty(len(row), np.float32)
        best_rival[by_rivals] = rivals.spread(rivals.max(values[by_rivals]))
        relative, kept = values / np.where(best_rival > 0, best_rival, np.inf), genes.max(values)
        # Between tissues that tie, the one in which the gene stands out most is kept.
        standing_out = genes.max(relative * (values == genes.spread(kept)))
        columns[name], columns[f"{name}_nbh"] = np.zeros((2, grid.pairs.height), np.float32)
        columns[name][row[genes.starts]], columns[f"{name}_nbh"][row[genes.starts]] = kept, standing_out
    return columns
