"""A PLINK reference panel: which of our variants it holds, and their genotypes, a region at a time."""

import os
from collections.abc import Sequence

import polars as pl

from l2g.errors import InputError
from l2g.genome.alleles import match_variants
from l2g.genome.builds import check_build, fit_variants, pool_fits, split_build
from l2g.genome.liftover import Chain
from l2g.io.ledger import Ledger
from l2g.options import PathLike
from l2g.readers.annotation.chains import chain_from
from l2g.readers.statistics.plink import ENDINGS, PANEL_VARIANTS, has_fileset, read_fileset
from l2g.readers.statistics.plink import Fileset as Fileset
from l2g.tables import CHROMOSOMES, SPAN

MIN_SAMPLES = 50
"""With fewer, unrelated variants often show r above 0.3."""
_PLINK_NAMES = {"X": ("X", "23"), "Y": ("Y", "24"), "MT": ("MT", "26")}


class Panel:
    """`prefix` may hold {chrom} and end in @BUILD. `build` is that of the variants that will be asked for."""

    def __init__(self, prefix: PathLike, build: str, chains: Sequence[Chain], ledger: Ledger) -> None:
        self.name, self._prefixes, stated = _locate(prefix)
        self.build = stated or build
        self.chain = chain_from(build, chains, f"The panel {self.name}") if self.build != build else None
        self._ledger = ledger
        self._open: dict[str, Fileset] = {}

    def fileset(self, chromosome: int) -> Fileset | None:
        """The files that hold a chromosome. Only the last ones asked for stay in memory."""
        if not (prefix := self._prefixes.get(chromosome)):
            return None
        if prefix not in self._open:
            files = read_fileset(prefix, self._ledger)
            if files.samples < MIN_SAMPLES:
                raise InputError(
                    f"{prefix}: {files.samples} samples are too few to measure LD. Give {MIN_SAMPLES} or more."
                )
            check_build(self.name, fit_variants(files.variants["site"]), self.build)
            self._open = {prefix: files}
        return self._open[prefix]

    def find(self, chromosome: int, variants: pl.DataFrame) -> pl.DataFrame:
        """For each variant (site, ref, alt) its `column` and whether its alleles are `swapped`; null if absent."""
        query = variants.select("site", "ref", "alt").with_row_index("variant_row")
        lifted = self.chain.lift(query) if self.chain else query
        files = self.fileset(chromosome)
        known = files.variants if files else pl.DataFrame(schema=PANEL_VARIANTS)
        first, last = known["site"].search_sorted(pl.Series([chromosome * SPAN, (chromosome + 1) * SPAN]))
        pairs = match_once(lifted, known[first:last], "column")
        return query.join(pairs, on="variant_row", how="left", maintain_order="left").select("column", "swapped")


def find_rsids(prefix: PathLike, rsids: pl.Series, ledger: Ledger) -> tuple[pl.DataFrame, str | None]:
    """rsid, site, ref and alt of those lower-case rsIDs that name one site, and the panel's build if it is clear.

    The alleles are null for an rsID that names several variants at its site.
    """
    name, prefixes, stated = _locate(prefix)
    parts, fits = [], []
    for one in dict.fromkeys(prefixes.values()):
        variants = read_fileset(one, ledger).variants
        fits.append(fit_variants(variants["site"]))
        # 1000 Genomes writes rs123:10177:A:AC, and others join merged ids with semicolons.
        named = variants.with_columns(pl.col("rsid").str.to_lowercase().str.extract_all(r"rs\d+")).explode("rsid")
        parts.append(named.filter(pl.col("rsid").is_in(rsids.implode())).select("rsid", "site", "ref", "alt"))
    found = pl.concat(parts).unique(maintain_order=True).filter(pl.col("site").n_unique().over("rsid") == 1)
    found = found.with_columns(pl.when(pl.col("rsid").is_unique()).then(pl.col("ref", "alt")))
    fit = pool_fits(fits)
    return found.unique(maintain_order=True), check_build(name, fit, stated) if stated else fit.best


def _locate(prefix: PathLike) -> tuple[str, dict[int, str], str | None]:
    """The panel's name, the prefix of the files for each chromosome that has any, and the stated build."""
    name, stated = split_build(os.fspath(prefix))
    name = next((name.removesuffix(ending) for ending in ENDINGS if name.endswith(ending)), name)
    prefixes = {
        number: own
        for number, chromosome in enumerate(CHROMOSOMES)
        for spelling in reversed(_PLINK_NAMES.get(chromosome, (chromosome,)))
        if has_fileset(own := name.replace("{chrom}", spelling))
    }
    if not prefixes:
        raise InputError(
            f"{name}.bed: no such file, nor a .pgen. Give --ld the name of PLINK's files (.bed, .bim and .fam, or "
            ".pgen and .pvar) without the ending, with {chrom} for the chromosome."
        )
    return name, prefixes, stated


def match_once(query: pl.DataFrame, known: pl.DataFrame, key: str) -> pl.DataFrame:
    """`variant_row`, `key` and `swapped` for variants that match one to one. The exact order of alleles wins."""
    pairs = match_variants(query.select("variant_row", "site", "ref", "alt"), known.select(key, "site", "ref", "alt"))
    for side in (key, "variant_row"):
        if pairs[side].is_duplicated().any():
            pairs = pairs.filter(pl.col("swapped") == pl.col("swapped").min().over(side))
    return pairs.filter(pl.col("variant_row").is_unique() & pl.col(key).is_unique()).select(
        "variant_row", key, "swapped"
    )
