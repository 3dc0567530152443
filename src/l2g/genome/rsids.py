"""Where rsIDs lie, for HapMap 3 variants and the published leads of the GWAS Catalog."""

import polars as pl

from l2g.genome.genes import DATA

_SITES = {"GRCh37": pl.col("site") + pl.col("shift"), "GRCh38": pl.col("site")}


def place_rsids(rsids: pl.Series, build: str) -> pl.DataFrame:
    """rsid, spelled as given, and site: one row for each distinct rsID that is known in the build."""
    distinct = rsids.cast(pl.String).unique(maintain_order=True)
    found = look_up(distinct)
    return found.select(rsid=distinct.gather(found["row"]), site=build).drop_nulls()


def look_up(rsids: pl.Series) -> pl.DataFrame:
    """For each row whose rsID is known: `row`, its site in GRCh37 and GRCh38, and whether it is of `hapmap`."""
    numbers = rsids.cast(pl.String).str.extract(r"(?i)^\s*rs([1-9][0-9]*)\s*$").cast(pl.Int32, strict=False)
    wanted = numbers.to_frame("number").with_row_index("row").drop_nulls()
    table = _table() if wanted.height else _table().head(0)
    known = table.filter(pl.col("number").is_in(wanted["number"].implode())).collect()
    return wanted.join(known, on="number", maintain_order="left").select("row", "hapmap", **_SITES)


def hapmap_sites() -> pl.DataFrame:
    """The HapMap 3 variants that have a site in both builds, in the order of GRCh38."""
    return _table().filter("hapmap").select(**_SITES).drop_nulls().collect()


def _table() -> pl.LazyFrame:
    return pl.scan_parquet(DATA / "rsids.parquet", glob=False)
