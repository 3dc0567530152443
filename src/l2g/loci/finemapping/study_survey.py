"""A pass over summary statistics, which finds the significant rows and keeps those near them.

Rows in no order must all wait on disk until the last significant one is known. Rows in order of position can be
let go at once, unless they lie near a significant row or an end of their block. If another block turns out to
have a significant row among them, the file is read again.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.intervals import distinct
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.ledger import Ledger
from l2g.io.spill import Spill, within
from l2g.readers.statistics import sumstats
from l2g.readers.statistics.sumstats_metadata import read_metadata
from l2g.tables import CHROMOSOMES, SPAN
from l2g.tables.grouping import Ints, stable_order

_SAMPLED, _SAMPLE_STEP = 100_000, 100
"""The build is judged by so many first rows, and by every so-manyth after them."""
_WEAK = 1.0
"""A file with no row under this -log10 p has been thinned."""
_BIN = 1 << 16
"""Bases in a step of the coarse filter."""
_MAX_RUNS, _LEAST_RUN = 50, 20
"""A block is in order if it has no more runs of rising positions, and they average so many rows."""


@dataclass(frozen=True)
class Survey:
    hits: pl.DataFrame
    """`study`, `site` (or null), and the number of the `file` of each significant row."""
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
        rows = rows[stable_order(rows["site"].to_numpy() % SPAN)]
        several = "study" in rows.columns
        studies = rows.partition_by("study", as_dict=True, include_key=False) if several else {}
        for (study,), own in hits.sort("study").group_by("study", maintain_order=True):
            rows, sites = studies[(study,)] if several else rows, own["site"].to_numpy()
            near = within(rows["site"].to_numpy(), sites - self.reach, sites + self.reach)
            yield study, sumstats.with_alleles(rows.filter(near))


@dataclass(frozen=True)
class _Block:
    placed: pl.DataFrame
    """The rows that have a position."""
    kept: pl.DataFrame
    """Those of them that may be near a hit."""
    let_go: dict[str, Ints]
    """For each of its studies, the bins of the other rows."""
    hits: pl.DataFrame
    rows: int
    tested: int
    """Rows with any measure of significance."""
    weak: bool


def survey_statistics(tables: Sequence[Table], study: str, neglogp: float, reach: int, near: Spill) -> Survey:
    """Read the files, which are parts of one whole, into `near`. `study` names rows that name none."""

    def blocks(table: Table) -> Iterator[_Block]:
        look = partial(_look, study=study, neglogp=neglogp, reach=reach, zero_based=read_metadata(table).zero_based)
        return sumstats.map_statistics(table, look, study)

    hits, sample = [], []
    let_go: defaultdict[str, list[Ints]] = defaultdict(list)
    rows, placed, tested, weak = 0, 0, 0, False
    with Spill(packed=False) as kept:
        for file, table in enumerate(tables):
            before = rows
            for block in blocks(table):
                kept.add(block.kept)
                for name, bins in block.let_go.items():
                    let_go[name].append(bins)
                hits.append(block.hits.with_columns(file=file))
                sample.append(block.placed.select("site", "^rsid$")[:: 1 if placed < _SAMPLED else _SAMPLE_STEP])
                rows, placed = rows + block.rows, placed + block.placed.height
                tested, weak = tested + block.tested, weak or block.weak
            if rows == before:
                raise InputError(f"{table.name}: there is a header but no rows. Check that the file is complete.")
        fields.need_positions(tables[0], placed)
        if not tested:
            raise InputError(
                f"{tables[0].name}: no row has a p-value, a z-score, or an effect with its standard error. Add one."
            )
        found = pl.concat(hits)
        near_hits = partial(_in_bins, _bins_near(found["site"].drop_nulls().to_numpy(), reach))
        if _overlooked(found, let_go, reach):
            uncounted = (replace(table, ledger=Ledger()) for table in tables)
            parts: Iterator[pl.DataFrame] = (near_hits(block.placed) for table in uncounted for block in blocks(table))
        else:
            parts = kept.drain(near_hits)
        for part in parts:
            near.add(part)
    sampled = pl.concat(sample, how="diagonal_relaxed", rechunk=True)
    return Survey(
        found, sampled.with_columns(fields.text(sampled, "rsid")), rows, not weak and rows >= 100, near, reach
    )


def _look(table: Table, block: pl.DataFrame, *, study: str, neglogp: float, reach: int, zero_based: bool) -> _Block:
    if zero_based:
        block = block.with_columns(pl.col("site") + 1)
    significant = block.with_columns(_=sumstats.reaches(block, neglogp))["_"]
    # A file that was not thinned has a weak row within a few.
    weak = any(rows.with_columns(_=~sumstats.reaches(rows, _WEAK))["_"].any() for rows in (block[:100], block))
    name = pl.col("study") if "study" in block.columns else pl.lit(study)
    hits = block.select("^study$", "site").filter(significant).with_columns(study=name.cast(pl.String))
    kept = placed = table.ledger.drop(table.name, block, block["site"].is_null(), "no position")
    sites, let_go = placed["site"].to_numpy(), {}
    if len(ends := _ends_of_runs(sites)):
        wanted = _bins_near(np.concatenate([hits["site"].drop_nulls(), ends]), reach)
        kept, bins = _in_bins(wanted, placed), pl.Series(sites // _BIN).rle().struct["value"].to_numpy()
        let_go = dict.fromkeys(placed.select(name.unique()).to_series(), bins[~wanted[bins]])
    return _Block(placed, kept, let_go, hits, block.height, significant.count(), weak)


def _ends_of_runs(sites: Ints) -> Ints:
    """The first and last site of each run that rises along a chromosome, or none if the rows are in no order."""
    ending = (sites[1:] < sites[:-1]) | (sites[1:] ^ sites[:-1] >= SPAN)
    if np.count_nonzero(ending) >= min(_MAX_RUNS, len(sites) / _LEAST_RUN):
        return sites[:0]
    breaks = np.flatnonzero(ending)
    return sites[np.concatenate([[0, -1], breaks, breaks + 1])]


def _overlooked(hits: pl.DataFrame, let_go: Mapping[str, list[Ints]], reach: int) -> bool:
    """Whether any rows that were let go may be near a hit of their study."""
    for (study,), own in hits.drop_nulls("site").group_by("study"):
        wanted = _bins_near(own["site"].to_numpy(), reach)
        if any(wanted[bins].any() for bins in let_go.get(study, ())):
            return True
    return False


def _bins_near(sites: Ints, reach: int) -> np.ndarray:
    """For each _BIN of sites, whether any of it lies within `reach` of one of these."""
    wanted = np.zeros(len(CHROMOSOMES) * SPAN // _BIN, bool)
    steps = reach // _BIN + 1
    for middle in distinct(sites // _BIN).tolist():
        wanted[max(middle - steps, 0) : middle + steps + 1] = True
    return wanted


def _in_bins(wanted: np.ndarray, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(wanted[rows["site"].to_numpy() // _BIN])
