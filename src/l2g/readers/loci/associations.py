"""The GWAS Catalog's association downloads: the reported lead variants of many studies."""

import polars as pl

from l2g.errors import InputError
from l2g.io import fields
from l2g.io.intake import Table
from l2g.tables import conform, site, variant_name
from l2g.tables.set_tables import SET_ROWS


def read_associations(table: Table, neglogp: float) -> pl.DataFrame:
    """SET_ROWS with one lead for each study and position that reaches `neglogp`."""
    ledger, name = table.ledger, table.name
    rows = table.read()
    several = [fields.text(rows, column).str.contains(r"[;,]| x ").fill_null(False) for column in ("rsid", "pos")]
    rows = ledger.drop(name, rows, several[0] | several[1], "a haplotype or interaction of several variants")
    # A position inside the authors' own name for a variant (chr16:68294800) is in whatever build they used.
    rows = fields.locate(table, rows.with_columns(ref=pl.lit(None, pl.String), alt=pl.lit(None, pl.String)))
    rows = ledger.drop(name, rows, pl.col("pos").is_null(), "not mapped to a position by the Catalog")
    if not rows.height:
        raise InputError(f"{name}: no association is of one variant with a position. Check the download.")
    rows = rows.with_columns(
        fields.neglogp(table, rows),
        study=fields.text(rows, "study").fill_null(table.stem),
        trait=fields.present(rows, "trait"),
        rsid=fields.text(rows, "rsid").str.extract(r"^(rs\d+)$"),
        site=site(),
    )
    weak = (pl.col("neglogp") < neglogp - 1e-9).fill_null(True)
    rows = ledger.drop(name, rows, weak, "p above the threshold").sort("neglogp", "rsid", descending=True)
    rows = ledger.drop(name, rows, ~pl.struct("study", "site").is_first_distinct(), "repeated variant")
    rows = rows.with_columns(
        locus=variant_name(),
        pip=1.0,
        method=pl.lit("lead"),
        neglogp=pl.when(pl.col("neglogp").is_finite()).then("neglogp"),
    )
    return conform(rows.sort("study", "site"), SET_ROWS)
