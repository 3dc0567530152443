"""A set of genes, and the embedded ones."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import polars as pl

from l2g.genome.intervals import Ints, overlaps
from l2g.tables import WINDOW, conform, site
from l2g.tables.gene_tables import GENES

DATA = Path(__file__).resolve().parent.parent / "data"


@dataclass(frozen=True, eq=False)
class Genes:
    """Genes of every biotype, sorted along the genome. A gene's number, `gene_row`, is its row in `table`."""

    name: str
    build: str
    table: pl.DataFrame
    own_exons: pl.DataFrame | None = None
    """Without them, the embedded exons of the same gene ids serve."""

    @classmethod
    def of(cls, name: str, build: str, table: pl.DataFrame, exons: pl.DataFrame | None = None) -> "Genes":
        table = conform(table, GENES).with_columns(gene=pl.coalesce("gene", "gene_id"))
        return cls(name, build, table.sort("chrom", "start", "gene_id"), exons)

    @cached_property
    def start(self) -> Ints:
        return self._sites("start")

    @cached_property
    def end(self) -> Ints:
        return self._sites("end")

    @cached_property
    def tss(self) -> Ints:
        return self._sites("tss")

    @cached_property
    def coding(self) -> np.ndarray:
        return self.table["coding"].to_numpy()

    def _sites(self, column: str) -> Ints:
        return self.table.select(site(column)).to_series().to_numpy()

    def tss_in(self, build: str) -> Ints:
        """Each gene's start in either build. In the other one it is the embedded gene's, or -1."""
        return self.tss if build == self.build else embedded_genes(build).tss_of(self)

    def tss_of(self, others: "Genes") -> Ints:
        """The start that each of some other genes has here, or -1."""
        return pl.Series(self.tss).gather(self.index(others.table["gene_id"])).fill_null(-1).to_numpy()

    def near(self, lows: Ints, highs: Ints, *, window: int = WINDOW, coding: bool = True) -> tuple[Ints, Ints]:
        """Every (stretch, gene_row) in which the gene is within `window` of the stretch of sites."""
        rows = np.flatnonzero(self.coding) if coding else np.arange(self.table.height)
        stretch, gene = overlaps(lows - window, highs + window, self.start[rows], self.end[rows])
        return stretch, rows[gene]

    def exons(self, gene_row: Ints) -> pl.DataFrame:
        """The exons of some genes: gene_row, start, end, and the transcript's cds_start and cds_end, as positions."""
        wanted = self.table[gene_row].select(
            "gene_id", "chrom", "cds_start", "cds_end", gene_row=pl.Series(gene_row, dtype=pl.UInt32)
        )
        if self.own_exons is not None:
            return wanted.join(self.own_exons, on="gene_id")
        ours = embedded_genes(self.build).table.select("gene_id", "chrom", "cds_start", "cds_end")
        wanted = wanted.select("gene_id", "chrom", "gene_row").join(ours, on=["gene_id", "chrom"])
        return wanted.join(_embedded_exons(self.build), on="gene_id")

    def index(self, gene_ids: pl.Series) -> pl.Series:
        """`gene_row` for exact gene ids; null for those that are not here."""
        numbers = pl.int_range(self.table.height, dtype=pl.UInt32, eager=True)
        return gene_ids.replace_strict(self.table["gene_id"], numbers, default=None).alias("gene_row")

    def find(self, names: pl.Series) -> pl.Series:
        """`gene_row` for ids (with or without a version), symbols and old symbols, in any case.

        A name that is unknown, or that two protein-coding genes share, gives null.
        """
        distinct = names.unique().drop_nulls()
        keys = distinct.str.strip_chars().str.to_uppercase().str.replace(r"^(ENSG\d+)\.\d+(_\d+)?$", "$1")
        found = self.index(keys)
        if found.has_nulls():
            found = found.fill_null(keys.replace_strict(self._names["name"], self._names["gene_row"], default=None))
        return names.replace_strict(distinct, found, default=None, return_dtype=pl.UInt32).alias("gene_row")

    @cached_property
    def _names(self) -> pl.DataFrame:
        table = self.table.with_row_index("gene_row")
        current = embedded_genes("GRCh38").table.select("gene_id", name="gene")
        borrowed = (current, pl.read_parquet(DATA / "aliases.parquet"))
        tiers = [
            table.select("gene_row", "coding", name="gene_id"),
            table.select("gene_row", "coding", name="gene"),
            *(table.join(names, on="gene_id").select("gene_row", "coding", "name") for names in borrowed),
        ]
        rank = pl.concat(
            names.select(
                "gene_row", pl.col("name").str.to_uppercase(), rank=2 * tier + (~pl.col("coding")).cast(pl.Int8)
            )
            for tier, names in enumerate(tiers)
        )
        best = rank.filter(pl.col("rank") == pl.col("rank").min().over("name"))
        return best.filter(pl.col("name").is_unique())


@cache
def embedded_genes(build: str) -> Genes:
    return Genes("embedded (GENCODE 48)", build, pl.read_parquet(DATA / f"genes.{build}.parquet", glob=False))


@cache
def _embedded_exons(build: str) -> pl.DataFrame:
    return pl.read_parquet(DATA / f"exons.{build}.parquet", glob=False)
