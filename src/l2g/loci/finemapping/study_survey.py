"""One pass over summary statistics, which finds the significant rows and keeps those near them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.intervals import Ints
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.spill import Spill, within
from l2g.readers.statistics import sumstats
from l2g.readers.statistics.sumstats_metadata import read_metadata
from l2g.tables import CHROMOSOMES, SPAN

_SAMPLED, _SAMPLE_STEP = 100_000, 50
"""The build is judged by so many first rows, and by every so-manyth after them."""
_WEAK = 1.0
"""A file with no row under this -log10 p has been thinned."""
_BIN = 1 << 16
"""Bases in a step of the coarse filter."""


@dataclass(frozen=True)
class Survey:
    hits: pl.DataFrame
    """`study`, `site` and the `file` (by its place) of each significant row. `site` is null if it has no position."""
    sample: pl.DataFrame
    """`site` and `rsid` of some rows from all over the study."""
    rows: int
    thinned: bool
    near: Spill
    """By chromosome, the rows within `reach` of any study's hits, and a few beyond."""
    reach: int

    def chromosomes(self) -> list[pl.DataFrame]:
        """The hits on each."""
        placed = self.hits.drop_nulls("site").sort("site", maintain_order=True)
        return placed.with_columns(chromosome=pl.col("site") // SPAN).partition_by("chromosome")

    def stretches(self, hits: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
        """For each study with hits on one chromosome, its rows within `reach` of them, with their alleles."""
        rows = pl.concat(self.near.parts(hits["chromosome"][0]), how="diagonal_relaxed", rechunk=True)
        several = "study" in rows.columns
        studies = rows.partition_by("study", as_dict=True, include_key=False) if several else {}
        for (study,), own in hits.sort("study").group_by("study", maintain_order=True):
            rows, sites = studies[(study,)] if several else rows, own["site"].to_numpy()
            near = within(rows["site"].to_numpy(), sites - self.reach, sites + self.reach)
            yield study, sumstats.with_alleles(rows.filter(near))


@dataclass(frozen=True)
class _Block:
    placed: pl.DataFrame
    hits: pl.DataFrame
    rows: int
    tested: int
    """Rows with any measure of significance."""
    weak: bool


def survey_statistics(tables: Sequence[Table], study: str, neglogp: float, reach: int, near: Spill) -> Survey:
    """Read the files, which are parts of one whole, into `near`. `study` names rows that name none."""
    hits, sample, rows, tested, weak = [], [], 0, 0, False
    # A file may be in any order, so no row can be let go until the last has been seen.
    with Spill() as everything:
        for number, table in enumerate(tables):
            look = partial(_look, study=study, neglogp=neglogp, zero_based=read_metadata(table).zero_based)
            before = rows
            for block in sumstats.map_statistics(table, look, study):
                hits.append(block.hits.with_columns(file=number))
                some = block.placed.gather_every(1 if everything.rows < _SAMPLED else _SAMPLE_STEP)
                sample.append(pl.DataFrame([some["site"], fields.text(some, "rsid")]))
                rows, tested, weak = rows + block.rows, tested + block.tested, weak or block.weak
                everything.add(block.placed)
            if rows == before:
                raise InputError(f"{table.name}: there is a header but no rows. Check that the file is complete.")
        fields.need_positions(tables[0], everything.rows)
        if not tested:
            raise InputError(
                f"{tables[0].name}: no row has a p-value, a z-score, or an effect with its standard error. Add one."
            )
        found = pl.concat(hits)
        wanted = _bins_near(found["site"].drop_nulls().to_numpy(), reach)
        for part in everything.map(lambda part: part.filter(wanted[part["site"].to_numpy() // _BIN])):
            near.add(part)
    return Survey(found, pl.concat(sample), rows, not weak and rows >= 100, near, reach)


def _look(table: Table, block: pl.DataFrame, *, study: str, neglogp: float, zero_based: bool) -> _Block:
    if zero_based:
        block = block.with_columns(pl.col("site") + 1)
    marks = block.with_columns(significant=sumstats.reaches(block, neglogp), weak=~sumstats.reaches(block, _WEAK))
    name = pl.col("study").cast(pl.String) if "study" in block.columns else pl.lit(study)
    hits = marks.filter("significant").select(name.alias("study"), "site")
    placed = table.ledger.drop(table.name, block, block["site"].is_null(), "no position")
    return _Block(placed, hits, block.height, marks["significant"].count(), marks["weak"].any())


def _bins_near(sites: Ints, reach: int) -> np.ndarray:
    """For each _BIN of sites, whether any of it lies within `reach` of one of these."""
    wanted = np.zeros(len(CHROMOSOMES) * SPAN // _BIN, bool)
    steps = reach // _BIN + 1
    for middle in np.unique(sites // _BIN).tolist():
        wanted[max(middle - steps, 0) : middle + steps + 1] = True
    return wanted
