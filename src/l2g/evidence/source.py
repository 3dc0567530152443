"""One source of evidence: a user's file, or a release."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from l2g.evidence.store import Store
from l2g.tables import evidence_tables
from l2g.tables.grouping import Ints

SCHEMAS = {
    "qtl_members": evidence_tables.QTL_MEMBERS,
    "qtl_signals": evidence_tables.QTL_SIGNALS,
    "links": evidence_tables.LINKS,
    "consequences": evidence_tables.CONSEQUENCES,
    "variants": evidence_tables.VARIANTS,
    "rsids": evidence_tables.RSIDS,
    "gwas_sets": evidence_tables.GWAS_SETS,
    "interactions": evidence_tables.INTERACTIONS,
}
"""A source with `variants` annotated those against every gene, and keeps only the consequences above 0."""


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    build: str
    kinds: frozenset[str]
    """What it was searched for: QTL kinds, "eqtl_factors" and the like, "link", link families, "vep", "polyphen"."""
    stores: Mapping[str, Store]
    renumber: pl.Series | None = field(default=None)
    """The run's `gene_row` for each of the source's own, if they differ."""
    names_tissues: bool = True
    """If not, its file's name stands in for the tissue."""

    def at(self, table: str, keys: Ints) -> pl.DataFrame:
        """The rows of one of its tables at some sorted keys."""
        rows = self.stores[table].at(keys)
        if self.renumber is None or "gene_row" not in rows.columns:
            return rows
        return rows.with_columns(gene_row=self.renumber.gather(rows["gene_row"])).drop_nulls("gene_row")
