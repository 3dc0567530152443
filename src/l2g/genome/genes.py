"""A set of genes, and the embedded ones."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import polars as pl

from l2g.genome.id_index import IdIndex
from l2g.genome.intervals import overlaps
from l2g.tables import WINDOW, conform, site
from l2g.tables.gene_tables import GENES
from l2g.tables.grouping import Ints

DATA = Path(__file__).resolve().parent.parent / "data"

_RNA_BIOTYPES = r"(?i)RNA$|^(ribozyme|antisense|sense_intronic|sense_overlapping|processed_transcript|non_coding)$"
"""With the names that Ensembl gave to long non-coding RNAs before release 97."""
_NOT_A_NAME = "|".join(
    (
        r"^(ENSG|LOC|FLJ|MGC|DKFZ)\w*\d$|\.\d+$",  # an id or a clone: LOC100506422, AC012345.1, RP11-34P13.7
        r"^\w{4,}P\d+$|\dP$|^RN[UYA7]\w*P\d*$",  # a pseudogene that has an RNA's biotype: NANOGP11, RNU6-1P
        r"^(U\d+(atac)?|7SK|RF\d+|Vault)$|_|^[a-z]",  # an RNA family: U6, Y_RNA, snoU13, hsa-mir-1253
    )
)


@dataclass(frozen=True, eq=False)
class Genes:
    """Genes of every biotype, sorted along the genome. A gene's number, `gene_row`, is its row in `table`."""

    name: str
    build: str
    table: pl.DataFrame
    own_exons: pl.DataFrame | None = None
    """Without them, the embedded exons of the same gene ids serve."""

    def __post_init__(self) -> None:
        if self.table["biotype"].null_count() == self.table.height:
            object.__setattr__(self, "table", _with_embedded_biotypes(self.table, self.build))

    @classmethod
    def of(cls, name: str, build: str, table: pl.DataFrame, exons: pl.DataFrame | None = None) -> "Genes":
        """Of protein-coding genes that share a symbol the oldest id keeps it, and the others go by their ids."""
        table = conform(table, GENES).sort("gene_id")
        repeat = pl.col("coding") & ~pl.struct("gene", "coding").is_first_distinct()
        table = table.with_columns(gene=pl.coalesce(pl.when(~repeat).then("gene"), "gene_id"))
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

    @cached_property
    def named_noncoding(self) -> np.ndarray:
        """Whether each is an RNA gene with a name of its own, such as TERC, MIR137 or CDKN2B-AS1."""
        gene = pl.col("gene")
        named = (gene != pl.col("gene_id")) & ~gene.str.contains(_NOT_A_NAME) & gene.is_unique()
        is_rna = ~pl.col("coding") & pl.col("biotype").str.contains(_RNA_BIOTYPES)
        return self.table.select((named & is_rna).fill_null(False)).to_series().to_numpy()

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
        return self._ids.rows(gene_ids.cast(pl.String)).alias("gene_row")

    @cached_property
    def _ids(self) -> IdIndex:
        return IdIndex(self.table["gene_id"])

    def find(self, names: pl.Series) -> pl.Series:
        """`gene_row` for ids (with or without a version), symbols and old symbols, in any case.

        A name that is unknown, or that two protein-coding genes share, gives null.
        """
        distinct = names.unique().drop_nulls()
        keys = distinct.str.strip_chars().str.to_uppercase().str.replace(r"^(ENSG\d+)\.\d+(_\d+)?$", "$1")
        found = self.index(keys)
        if found.has_nulls():
            known = self._by_name(keys.filter(found.is_null()))
            found = found.fill_null(keys.replace_strict(known["name"], known["gene_row"], default=None))
        return names.replace_strict(distinct, found, default=None, return_dtype=pl.UInt32).alias("gene_row")

    def _by_name(self, names: pl.Series) -> pl.DataFrame:
        """gene_row and name, for those of some names in capitals that have one best meaning."""
        own, current = self.table.select("gene_id", "gene"), embedded_genes("GRCh38").table.select("gene_id", "gene")
        tiers = [own.with_columns(gene="gene_id"), own, current, _aliases().rename({"name": "gene"})]
        meanings = pl.concat(
            table.select("gene_id", name=pl.col("gene").str.to_uppercase(), tier=tier)
            for tier, table in enumerate(tiers)
        ).filter(pl.col("name").is_in(names.implode()))
        meanings = meanings.with_columns(self.index(meanings["gene_id"])).drop_nulls("gene_row")
        rank = 2 * pl.col("tier") + ~self.table["coding"].gather(meanings["gene_row"])
        best = meanings.with_columns(rank=rank).filter(pl.col("rank") == pl.col("rank").min().over("name"))
        return best.filter(pl.col("name").is_unique())


@cache
def embedded_genes(build: str) -> Genes:
    return Genes("embedded (GENCODE 48)", build, pl.read_parquet(DATA / f"genes.{build}.parquet", glob=False))


def former_names() -> pl.DataFrame:
    """gene_id and name, in capitals, for symbols that are no longer current, as RAB7L1 for RAB29."""
    return _aliases().filter(~pl.col("name").str.contains(r"^ENSG\d+$|\.\d+$")).select("gene_id", "name")


@cache
def _aliases() -> pl.DataFrame:
    """Former symbols, clone names and retired ids."""
    return pl.read_parquet(DATA / "aliases.parquet", glob=False)


def _with_embedded_biotypes(table: pl.DataFrame, build: str) -> pl.DataFrame:
    """For genes from a source that only says which are protein-coding."""
    known = embedded_genes(build)
    theirs = pl.lit(known.table["biotype"].gather(known.index(table["gene_id"])))
    biotype = pl.when("coding").then(pl.lit("protein_coding")).when(theirs != "protein_coding").then(theirs)
    return table.with_columns(biotype=biotype)


@cache
def _embedded_exons(build: str) -> pl.DataFrame:
    return pl.read_parquet(DATA / f"exons.{build}.parquet", glob=False)
