"""One pass over a regional QTL file, which keeps the rows near some sites.

A variant recurs for every gene, and a gene for every variant. So each is parsed once in a block, and a row keeps
only their numbers and its statistics.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import check_build, fit_variants
from l2g.io import fields, tabix
from l2g.io.intake import Table
from l2g.io.spill import Spill, within
from l2g.readers.evidence import qtl_statistics
from l2g.readers.statistics import sumstats
from l2g.tables import SPAN
from l2g.tables.grouping import Ints, Runs, numbered

REACH = 2_500_000
"""A trait is tested 1 Mb either side of its gene, so this holds the whole of any region that holds the site."""
_HELD_BYTES = 800e6
"""Some 25 million rows."""
_MAX_SLICES = 50
_SAMPLED_BLOCKS = 10
"""Those whose positions judge the build."""


@dataclass(frozen=True)
class QtlRows:
    """The rows of one chromosome."""

    rows: pl.DataFrame
    """`line`, the statistics, and `trait` and `variant`, which are row numbers of the other two."""
    traits: pl.DataFrame
    """As `trait_names` gives them."""
    variants: pl.DataFrame
    """site, ref and alt, sorted by site."""


@dataclass(frozen=True)
class _Block:
    size: int
    sites: Ints
    """All that it has, near or not."""
    traits: pl.DataFrame
    places: list[tuple[int, pl.DataFrame]]
    """By chromosome, each spelling of a variant that is near, with its `site` and its number in the block, `place`."""
    rows: list[tuple[int, pl.DataFrame]]
    """By chromosome: `line`, `trait`, `place` and the statistics."""


class NearbyRows:
    """The rows within REACH of the sites, which are in the table's `build`. Use it in a `with` block."""

    def __init__(self, table: Table, sites: Ints, build: str) -> None:
        self._rows, self._places = Spill(held=_HELD_BYTES, packed=False), Spill()
        self._place_count, self.chromosomes = 0, set[int]()
        lows, highs = sites - REACH, sites + REACH
        read, columns = partial(_read_block, lows=lows, highs=highs), qtl_statistics.regional_columns(table)
        wanted = tabix.near(table, lows, highs)
        sample: list[Ints] = []
        traits = [pl.DataFrame()]
        size = trait_count = 0
        for block in wanted.map(read, columns):
            self._keep(block, trait_count)
            traits.append(block.traits)
            trait_count, size = trait_count + block.traits.height, size + block.size
            if len(block.sites) and len(sample) < _SAMPLED_BLOCKS:
                sample.append(block.sites)
        # An index may rightly lead to no row, so then the file's start is judged.
        for block in table.sample().map(read, columns) if not sample else ():
            size += block.size
            sample.append(block.sites)
        if not size:
            raise InputError(f"{table.name}: there is a header but no rows. Check that the file is complete.")
        fields.need_positions(table, sum(map(len, sample)))
        check_build(table.name, fit_variants(np.concatenate(sample)), build)
        names = qtl_statistics.trait_names(table, pl.concat(traits, how="diagonal_relaxed"))
        self._trait_numbers, firsts = numbered(names)
        self._traits = names[firsts]

    def __enter__(self) -> "NearbyRows":
        return self

    def __exit__(self, *problem: object) -> None:
        self._rows.__exit__(*problem)
        self._places.__exit__(*problem)

    def _keep(self, block: _Block, trait_count: int) -> None:
        """With numbers that run on from block to block."""
        place, trait = pl.col("place") + self._place_count, pl.col("trait") + trait_count
        for chromosome, rows in block.rows:
            self._rows.add(rows.with_columns(place, trait), group=chromosome)
        for chromosome, places in block.places:
            self._places.add(places.with_columns(place), group=chromosome)
            self._place_count += places.height
            self.chromosomes.add(chromosome)

    def on(self, chromosome: int) -> QtlRows:
        places = qtl_statistics.with_other_allele(pl.concat(self._places.parts(chromosome), rechunk=True))
        places = sumstats.with_alleles(places).sort("site", maintain_order=True)
        numbers, firsts = numbered(variants := places.select("site", "ref", "alt"))
        variant_numbers = np.empty(self._place_count, np.int32)
        variant_numbers[places["place"].to_numpy()] = numbers
        rows = pl.concat(self._rows.parts(chromosome), how="diagonal_relaxed")
        rows = rows.with_columns(
            trait=self._trait_numbers.take(rows["trait"].to_numpy()),
            variant=variant_numbers.take(rows["place"].to_numpy()),
        )
        return QtlRows(rows.drop("place"), self._traits, variants[firsts])


def _read_block(table: Table, batch: pl.DataFrame, lows: Ints, highs: Ints) -> _Block:
    size = batch.height
    spellings = batch.select(name for name in qtl_statistics.PLACE if name in batch.columns)
    place, firsts = numbered(spellings)
    places = spellings.hstack([batch["line"]])[firsts]
    sites = sumstats.sites(table, places)
    if sites.has_nulls():
        table.ledger.count(table.name, "no position", sites.is_null().to_numpy()[place].sum())
    near = within(sites.fill_null(-SPAN).to_numpy(), lows, highs)
    if not near.all():
        kept = near[place]
        batch, place = batch.filter(kept), (np.cumsum(near, dtype=np.int32) - 1)[place[kept]]
    places = places.drop("chrom", "pos", "line", strict=False).hstack([sites]).filter(near)
    names = [name for name in qtl_statistics.TRAIT if name in batch.columns]
    traits = batch.select(names or pl.repeat("", pl.len()).alias("gene"))
    trait, firsts = numbered(traits)
    factors = [fields.number(table, batch, name) for name in fields.factor_columns(table)]
    rows = pl.DataFrame([batch["line"], *factors, *sumstats.numbers(table, batch)]).with_columns(
        trait=trait, place=place
    )
    places = places.with_columns(place=pl.int_range(pl.len(), dtype=pl.Int32))
    chromosomes = (places["site"].to_numpy() // SPAN).astype(np.uint8)
    by_chromosome = _by_chromosome(places, chromosomes), _by_chromosome(rows, chromosomes.take(place))
    return _Block(size, sites.drop_nulls().to_numpy(), traits[firsts], *by_chromosome)


def _by_chromosome(rows: pl.DataFrame, chromosomes: np.ndarray) -> list[tuple[int, pl.DataFrame]]:
    """Slices, which copy nothing, unless the rows are shuffled."""
    if len((runs := Runs.of(chromosomes)).starts) > _MAX_SLICES:
        order = np.argsort(chromosomes, kind="stable")
        return _by_chromosome(rows[order], chromosomes[order])
    return [
        (int(chromosomes[start]), rows.slice(start, size)) for start, size in zip(runs.starts, runs.sizes, strict=True)
    ]
