"""The Platform's l2g_prediction table."""

import polars as pl

from l2g.results.ranking import CALLED


def platform_predictions(rows: pl.DataFrame, values: pl.DataFrame, terms: pl.DataFrame) -> pl.DataFrame:
    """From ranked rows, their features' values and their contributions by feature.

    Contributions are log-odds, and the base holds those of no one feature.
    """
    names = [name for name in values.columns if name in terms.columns]
    entries = (
        pl.struct(name=pl.lit(name), value=values[name], shapValue=terms[name].cast(pl.Float32)) for name in names
    )
    measured = pl.element().struct.field("value").is_not_null()
    listed = pl.sum_horizontal(terms[name] * values[name].is_not_null() for name in names)
    return rows.select(
        studyLocusId="locus",
        geneId="gene_id",
        score="score",
        features=pl.concat_list(entries).list.filter(measured),
        shapBaseValue=(pl.lit(terms.sum_horizontal()) - listed).cast(pl.Float32),
    ).filter(pl.col("score") >= CALLED)
