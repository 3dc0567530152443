"""A PLINK reference panel: which of our variants it holds, and their genotypes, a region at a time."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from l2g.errors import InputError
from l2g.genome.alleles import match_variants
from l2g.genome.builds import check_build, fit_variants, split_build
from l2g.genome.liftover import Chain
from l2g.io import fields, text
from l2g.io.intake import existing_file, open_table
from l2g.io.layouts import Layout
from l2g.io.ledger import Ledger
from l2g.readers.annotation.chains import chain_from
from l2g.tables import CHROMOSOMES, SPAN, site

MIN_SAMPLES = 50
"""With fewer, unrelated variants often show r above 0.3."""
_BIM = Layout(
    "PLINK .bim",
    {"chrom": "1", "rsid": "2", "pos": "4", "alt": "5", "ref": "6"},
    pattern=r"\S+\t\S+\t\S+\t-?\d+\t\S+\t\S+",
)
_VARIANTS = {"site": pl.Int64, "ref": pl.String, "alt": pl.String, "rsid": pl.String, "column": pl.Int64}
_PLINK_NAMES = {"X": ("X", "23"), "Y": ("Y", "24"), "MT": ("MT", "26")}


@dataclass(frozen=True, eq=False)
class Fileset:
    """One .bed, .bim and .fam."""

    bed: Path
    samples: int
    count: int
    variants: pl.DataFrame
    """site, ref, alt, rsid and `column` in the .bed, sorted by site. `alt` is the counted allele."""

    def genotypes(self, columns: NDArray[np.int64]) -> NDArray[np.float32]:
        """Copies of `alt`, a row a variant. Missing calls are NaN."""
        from bed_reader import open_bed

        with open_bed(self.bed, iid_count=self.samples, sid_count=self.count, num_threads=1) as bed:
            return bed.read(np.s_[:, columns], dtype="float32", order="F").T


class Panel:
    """`prefix` may hold {chrom} and end in @BUILD. `build` is that of the variants that will be asked for."""

    def __init__(self, prefix: str | os.PathLike[str], build: str, chains: Sequence[Chain], ledger: Ledger) -> None:
        name, stated = split_build(os.fspath(prefix))
        self.name = name[:-4] if name.endswith((".bed", ".bim", ".fam")) else name
        self.build = stated or build
        self.chain = chain_from(build, chains, f"The panel {self.name}") if self.build != build else None
        self._ledger = ledger
        self._open: tuple[str, Fileset] | None = None
        if not any(map(self._prefix, range(len(CHROMOSOMES)))):
            raise InputError(
                f"{self.name}.bed: no such file. Give --ld the name of PLINK .bed, .bim and .fam files without "
                "the ending, with {chrom} for the chromosome. `plink2 --make-bed` converts other formats."
            )

    def fileset(self, chromosome: int) -> Fileset | None:
        """The files that hold a chromosome. Only the last ones asked for stay in memory."""
        prefix = self._prefix(chromosome)
        if prefix and (not self._open or self._open[0] != prefix):
            self._open = prefix, self._read(prefix)
        return self._open[1] if prefix and self._open else None

    def find(self, chromosome: int, variants: pl.DataFrame) -> pl.DataFrame:
        """For each variant (site, ref, alt) its `column` and whether its alleles are `swapped`; null if absent."""
        query = variants.select("site", "ref", "alt").with_row_index("variant_row")
        lifted = self.chain.lift(query) if self.chain else query
        files = self.fileset(chromosome)
        known = files.variants if files else pl.DataFrame(schema=_VARIANTS)
        first, last = known["site"].search_sorted(pl.Series([chromosome * SPAN, (chromosome + 1) * SPAN]))
        pairs = match_once(lifted, known[first:last].drop("rsid"), "column")
        return query.join(pairs, on="variant_row", how="left", maintain_order="left").select("column", "swapped")

    def _prefix(self, chromosome: int) -> str | None:
        name = CHROMOSOMES[chromosome]
        prefixes = (self.name.replace("{chrom}", spelling) for spelling in _PLINK_NAMES.get(name, (name,)))
        return next((prefix for prefix in prefixes if os.path.exists(f"{prefix}.bed")), None)

    def _read(self, prefix: str) -> Fileset:
        bed, bim, fam = (existing_file(f"{prefix}.{ending}", self._ledger) for ending in ("bed", "bim", "fam"))
        samples = sum(1 for _, line in text.lines(fam) if line.strip())
        if samples < MIN_SAMPLES:
            raise InputError(f"{fam}: {samples} samples are too few to measure LD. Give {MIN_SAMPLES} or more.")
        table = open_table(bim, [_BIM], what="a PLINK .bim file of six columns", ledger=self._ledger)
        parts, count = [pl.DataFrame(schema=_VARIANTS)], 0
        for batch in table.batches():
            # PLINK marks a variant as left out by a negative position.
            batch = batch.with_columns(pos=pl.when(~pl.col("pos").cast(pl.String).str.starts_with("-")).then("pos"))
            rows = fields.locate(table, batch, rare_exponents=True)
            column = pl.int_range(count, count + rows.height)
            parts.append(rows.with_columns(site=site(), column=column).select(*_VARIANTS).drop_nulls("site"))
            count += rows.height
        expected = 3 + count * ((samples + 3) // 4)
        with bed.open("rb") as stream:
            if stream.read(3) != b"\x6c\x1b\x01" or bed.stat().st_size != expected:
                raise InputError(
                    f"{bed}: not a PLINK .bed file of {count:,} variants and {samples:,} samples, which would have "
                    f"{expected:,} bytes. Copy all three files again, or rewrite them with `plink2 --make-bed`."
                )
        variants = pl.concat(parts).sort("site", maintain_order=True)
        check_build(self.name, fit_variants(variants["site"]), self.build)
        return Fileset(bed, samples, count, variants)


def match_once(query: pl.DataFrame, known: pl.DataFrame, key: str) -> pl.DataFrame:
    """`variant_row`, `key` and `swapped` for variants that match one to one. The exact order of alleles wins."""
    pairs = match_variants(query.select("variant_row", "site", "ref", "alt"), known.select(key, "site", "ref", "alt"))
    for side in (key, "variant_row"):
        if pairs[side].is_duplicated().any():
            pairs = pairs.filter(pl.col("swapped") == pl.col("swapped").min().over(side))
    return pairs.filter(pl.col("variant_row").is_unique() & pl.col(key).is_unique()).select(
        "variant_row", key, "swapped"
    )
