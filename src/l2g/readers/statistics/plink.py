"""The genotype files of PLINK 1 (.bed, .bim, .fam) and PLINK 2 (.pgen, .pvar)."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from l2g.errors import InputError
from l2g.io import fields, text
from l2g.io.intake import existing_file, open_table
from l2g.io.layouts import Layout
from l2g.io.ledger import Ledger
from l2g.tables import Schema, site

Counts = NDArray[np.float32]
Columns = NDArray[np.int64]

ENDINGS = (".bed", ".bim", ".fam", ".pgen", ".pvar", ".pvar.zst", ".psam")
PANEL_VARIANTS: Schema = {"site": pl.Int64, "ref": pl.String, "alt": pl.String, "rsid": pl.String, "column": pl.Int64}
_VARIANT_LAYOUTS = (
    Layout(
        "PLINK .pvar",
        {"chrom": "CHROM", "pos": "POS", "rsid": "ID", "ref": "REF", "alt": "ALT"},
        needs=("chrom", "pos", "ref", "alt"),
    ),
    Layout(
        "PLINK .bim",
        {"chrom": "1", "rsid": "2", "pos": "4", "alt": "5", "ref": "6"},
        pattern=r"\S+\t\S+\t\S+\t-?\d+\t\S+\t\S+",
    ),
)
_BED_MAGIC = b"\x6c\x1b\x01"
_PGEN_MISSING = -9


@dataclass(frozen=True, eq=False)
class Fileset:
    samples: int
    variants: pl.DataFrame
    """PANEL_VARIANTS, sorted by site. `column` numbers them in the file's order; each ALT allele has its own."""
    genotypes: Callable[[Columns], Counts]
    """The copies of `alt` for some columns, a row a variant. Missing calls are NaN."""


def has_fileset(prefix: str) -> bool:
    return os.path.exists(f"{prefix}.bed") or os.path.exists(f"{prefix}.pgen")


def read_fileset(prefix: str, ledger: Ledger) -> Fileset:
    """PLINK 1's files, or PLINK 2's where there is no .bed beside a .bim."""
    if os.path.exists(f"{prefix}.pgen") and not all(os.path.exists(prefix + ending) for ending in (".bed", ".bim")):
        return _read_plink2(prefix, ledger)
    return _read_plink1(prefix, ledger)


def _read_plink1(prefix: str, ledger: Ledger) -> Fileset:
    from bed_reader import open_bed

    bed, bim, fam = (existing_file(prefix + ending, ledger) for ending in (".bed", ".bim", ".fam"))
    samples = sum(1 for _, line in text.lines(fam) if line.strip())
    variants, allele_counts = _read_variants(bim, ledger)
    count = len(allele_counts)
    expected = len(_BED_MAGIC) + count * ((samples + 3) // 4)
    with bed.open("rb") as stream:
        if stream.read(len(_BED_MAGIC)) != _BED_MAGIC or bed.stat().st_size != expected or allele_counts.max() > 1:
            raise InputError(
                f"{bed}: not a PLINK .bed file of {count:,} variants and {samples:,} samples, which would have "
                f"{expected:,} bytes. Copy all three files again, or rewrite them with `plink2 --make-bed`."
            )

    def genotypes(columns: Columns) -> Counts:
        with open_bed(bed, iid_count=samples, sid_count=count, num_threads=1) as reader:
            return reader.read(np.s_[:, columns], dtype="float32", order="F").T

    return Fileset(samples, variants, genotypes)


def _read_plink2(prefix: str, ledger: Ledger) -> Fileset:
    from pgenlib import PgenReader

    pgen = existing_file(f"{prefix}.pgen", ledger)
    lists = (prefix + ending for ending in (".pvar", ".pvar.zst", ".bim"))
    pvar = existing_file(next(filter(os.path.exists, lists), f"{prefix}.pvar"), ledger)
    variants, allele_counts = _read_variants(pvar, ledger)
    first_columns = np.cumsum(allele_counts) - allele_counts
    # pgenlib counts each record's alleles with REF among them.
    offsets = np.cumsum(np.concatenate([[0], allele_counts + 1])).astype(np.uintp)

    def damaged(error: Exception) -> InputError:
        return InputError(
            f"{pgen}: not a whole PLINK .pgen file of the {len(allele_counts):,} variants in {pvar.name} "
            f"({str(error).strip()}). Copy the files again, or rewrite them with `plink2 --make-pgen`."
        )

    try:
        reader = PgenReader(os.fsencode(pgen), variant_ct=len(allele_counts), allele_idx_offsets=offsets)
    except RuntimeError as error:
        raise damaged(error) from error

    def genotypes(columns: Columns) -> Counts:
        records = np.searchsorted(first_columns, columns, "right") - 1
        counts = np.empty((len(columns), reader.get_raw_sample_ct()), np.float32)
        try:
            for row, record, allele in zip(counts, records, columns - first_columns[records] + 1, strict=True):
                reader.read_dosages(record, row, allele)
        except RuntimeError as error:
            raise damaged(error) from error
        counts[counts == _PGEN_MISSING] = np.nan
        return counts

    return Fileset(reader.get_raw_sample_ct(), variants, genotypes)


def _read_variants(path: Path, ledger: Ledger) -> tuple[pl.DataFrame, Columns]:
    """PANEL_VARIANTS, and the number of ALT alleles in each line of the file."""
    table = open_table(path, _VARIANT_LAYOUTS, what="a PLINK .pvar file, or a .bim of six columns", ledger=ledger)
    records = table.read()
    alleles = records["alt"].fill_null(".")
    allele_counts = alleles.str.count_matches(",", literal=True).cast(pl.Int64).to_numpy() + 1
    if allele_counts.max() > 1:
        records = records.with_columns(alleles.str.split(",")).explode("alt")
    # PLINK marks a variant as left out by a negative position.
    records = records.with_columns(pos=pl.when(~pl.col("pos").cast(pl.String).str.starts_with("-")).then("pos"))
    rows = fields.locate(table, records, rare_exponents=True).with_columns(site=site(), column=pl.int_range(pl.len()))
    return rows.select(*PANEL_VARIANTS).drop_nulls("site").sort("site", maintain_order=True), allele_counts
