"""One pass over a regional QTL file, which keeps the rows near some sites.

A variant recurs for every gene, and a gene for every variant. So each is parsed once in a block, and a row keeps
only their numbers and its statistics.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import check_build, fit_variants
from l2g.genome.intervals import Ints
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.spill import Spill, within
from l2g.readers.evidence import qtl_statistics
from l2g.readers.statistics import sumstats
from l2g.tables import SPAN

REACH = 2_500_000
"""A trait is tested 1 Mb either side of its gene, so this holds the whole of any region that holds the site."""
_HELD_BYTES = 800e6
"""Some 25 million rows."""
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
    """site, ref and alt, sorted."""


@dataclass(frozen=True)
class _Block:
    size: int
    sites: Ints
    """All that it has, near or not."""
    traits: pl.DataFrame
    places: pl.DataFrame
    """Each spelling of a variant that is near, with its `site` and its number in the block, `place`."""
    rows: dict[int, pl.DataFrame]
    """By chromosome: `line`, `trait`, `place` and the statistics."""


class NearbyRows:
    """The rows within REACH of the sites, which are in the table's `build`. Use it in a `with` block."""

    def __init__(self, table: Table, sites: Ints, build: str) -> None:
        self._rows, self._places = Spill(held=_HELD_BYTES), Spill(by=pl.col("site") // SPAN)
        lows, highs = sites - REACH, sites + REACH
        columns = qtl_statistics.regional_columns(table)
        traits, sample, chromosomes, size = [], [], set(), 0
        self._place_count = trait_count = 0
        for block in table.map(partial(_read_block, lows=lows, highs=highs), columns):
            # Numbers that run on from block to block.
            running = pl.col("place") + self._place_count, pl.col("trait") + trait_count
            self._places.add(block.places.with_columns(running[0]))
            for chromosome, rows in block.rows.items():
                self._rows.add(rows.with_columns(running), group=chromosome)
            traits.append(block.traits)
            sample += [block.sites] if len(block.sites) and len(sample) < _SAMPLED_BLOCKS else []
            chromosomes |= block.rows.keys()
            self._place_count += block.places.height
            trait_count += block.traits.height
            size += block.size
        if not size:
            raise InputError(f"{table.name}: there is a header but no rows. Check that the file is complete.")
        fields.need_positions(table, len(sample))
        check_build(table.name, fit_variants(np.concatenate(sample)), build)
        self.chromosomes = sorted(chromosomes)
        self._trait_numbers, self._traits = numbered(qtl_statistics.trait_names(table, pl.concat(traits)))

    def __enter__(self) -> "NearbyRows":
        return self

    def __exit__(self, *problem: object) -> None:
        self._rows.__exit__(*problem)
        self._places.__exit__(*problem)

    def on(self, chromosome: int) -> QtlRows:
        places = pl.concat(self._places.parts(chromosome))
        places = sumstats.with_alleles(places).sort("site", "ref", "alt")
        numbers, variants = numbered(places.select("site", "ref", "alt"))
        variant_numbers = np.empty(self._place_count, np.uint32)
        variant_numbers[places["place"].to_numpy()] = numbers
        rows = pl.concat(self._rows.parts(chromosome), how="diagonal_relaxed", rechunk=True)
        rows = rows.with_columns(
            trait=self._trait_numbers.take(rows["trait"].to_numpy()),
            variant=variant_numbers.take(rows["place"].to_numpy()),
        )
        return QtlRows(rows.drop("place"), self._traits, variants)


def numbered(rows: pl.DataFrame) -> tuple[np.ndarray, pl.DataFrame]:
    """For each row its number among the distinct rows, and those, in the order in which they first come."""
    # Grouping by a 64-bit hash takes half the time. Two of a million distinct rows share one with a chance of 3e-8.
    hashes = pl.DataFrame({"hash": rows.hash_rows()}).with_row_index("row")
    first = hashes.select(pl.col("row").first().over("hash")).to_series()
    distinct = (first == hashes["row"]).arg_true().to_numpy()
    numbers = np.empty(rows.height, np.uint32)
    numbers[distinct] = np.arange(len(distinct))
    return numbers.take(first.to_numpy()), rows[distinct]


def _read_block(table: Table, batch: pl.DataFrame, lows: Ints, highs: Ints) -> _Block:
    size = batch.height
    place, places = numbered(batch.select(name for name in qtl_statistics.PLACE if name in batch.columns))
    first_lines = np.empty(places.height, np.int64)
    first_lines[place[::-1]] = batch["line"].to_numpy()[::-1]
    sites = sumstats.sites(table, places.with_columns(line=first_lines))
    if sites.has_nulls():
        table.ledger.count(table.name, "no position", sites.is_null().to_numpy()[place].sum())
    near = within(sites.fill_null(-SPAN).to_numpy(), lows, highs)
    if not near.all():
        kept = near[place]
        batch, place = batch.filter(kept), (np.cumsum(near, dtype=np.uint32) - 1)[place[kept]]
    places = places.drop("chrom", "pos", strict=False).hstack([sites]).filter(near).with_row_index("place")
    names = [name for name in qtl_statistics.TRAIT if name in batch.columns]
    trait, traits = numbered(batch.select(names) if names else batch.select(gene=pl.repeat("", pl.len())))
    factors = [fields.number(table, batch, name) for name in fields.factor_columns(table)]
    rows = batch.select("line").with_columns(*factors, *sumstats.numbers(table, batch), trait=trait, place=place)
    by_chromosome = dict(_by_chromosome(rows, (places["site"] // SPAN).to_numpy()))
    return _Block(size, sites.drop_nulls().to_numpy(), traits, places, by_chromosome)


def _by_chromosome(rows: pl.DataFrame, chromosomes: Ints) -> Iterator[tuple[int, pl.DataFrame]]:
    """`chromosomes` has that of each `place`."""
    of_rows = pl.Series(chromosomes.astype(np.uint8).take(rows["place"].to_numpy()))
    runs = of_rows.rle().struct.unnest()
    if runs["value"].is_duplicated().any():
        rows, runs = rows[of_rows.arg_sort()], of_rows.sort().rle().struct.unnest()
    for (length, chromosome), end in zip(runs.rows(), runs["len"].cum_sum(), strict=True):
        yield chromosome, rows.slice(end - length, length)
