"""Credible sets from a table of SuSiE's log Bayes factors: a row a variant, a column a signal."""

import math

import numpy as np
import polars as pl

from l2g.io import fields
from l2g.io.intake import Table
from l2g.loci.coverage import credible_set
from l2g.loci.finemapping import abf, effects
from l2g.readers.statistics import sumstats
from l2g.tables import SPAN, site_chrom, site_pos

MIN_LOG_FACTOR = math.log(100)
"""For a real signal, averaged over its region. SuSiE writes ten signals whether or not there are any."""


def read_factors(table: Table) -> pl.DataFrame:
    """study, region, site, ref, alt, rsid, beta and the lbf_variable columns."""
    columns = fields.factor_columns(table)
    rows = table.read(sumstats.needed_columns(table) | dict(zip(columns, columns, strict=True)))
    rows = rows.with_columns(
        sumstats.sites(table, rows),
        *(fields.number(table, rows, name) for name in ("beta", *columns)),
        fields.text(rows, "study").fill_null(table.stem),
        fields.text(rows, "region"),
    )
    fields.need_positions(table, rows["site"].count())
    rows = table.ledger.drop(table.name, rows, pl.col("site").is_null(), "no position")
    rows = rows.with_columns(pl.col("region").fill_null(site_chrom().cast(pl.String)))
    rows = sumstats.without_repeats(table, sumstats.with_alleles(rows), columns[0], by=["study", "region"])
    return rows.sort("site", "ref", "alt", "study", "region")


def susie_signals(table: Table, rows: pl.DataFrame) -> list[pl.DataFrame]:
    """Each real signal's whole region, with `locus`, `lbf`, `pip` and `member`, which marks its 95% set."""
    signals = []
    for _, region in rows.group_by("study", "region", pl.col("site") // SPAN, maintain_order=True):
        for column in fields.factor_columns(table):
            own = region.with_columns(lbf=column).filter(pl.col("lbf").abs() < effects.MAX_Z**2)
            lbf = own["lbf"].to_numpy()
            if not len(lbf) or np.logaddexp.reduce(lbf) - math.log(len(lbf)) < MIN_LOG_FACTOR:
                continue
            pip = abf.posterior(lbf)
            signals.append(
                own.with_columns(
                    locus=pl.col("region") + ":" + column.removeprefix("lbf_variable"),
                    chrom=site_chrom(),
                    pos=site_pos(),
                    pip=pip,
                    member=np.isin(np.arange(len(pip)), credible_set(pip)),
                    method=pl.lit("SuSiE"),
                )
            )
    return signals
