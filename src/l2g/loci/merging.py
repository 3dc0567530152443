"""Putting checked sets in genome order. The members of a whole release outgrow memory, and wait on disk."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import polars as pl

from l2g.io.ledger import progress
from l2g.io.spill import Spill
from l2g.io.tasks import cores, run_tasks
from l2g.tables import conform, site
from l2g.tables.grouping import stable_order
from l2g.tables.set_tables import BLOCK_SETS, LOCI, MEMBERS, Sets

HELD_MEMBERS = 4_000_000
"""More than these go to disk. Each takes 85 bytes, and sorting makes a copy."""
_STRETCH = 1 << 26
"""Sites. The members of the loci in one stretch are sorted together."""


def merge_sets(parts: Iterable[Sets], scratch: Path | None = None) -> Sets:
    """Several parts as one, in the order of the genome. `scratch` is where their members may wait."""
    parts, held, size = iter(parts), [], 0
    for part in parts:
        held.append(part)
        size += part.members.height
        if size > HELD_MEMBERS and len(held) > 1:
            return _merge_on_disk(chain((held.pop() for _ in range(len(held))), parts), scratch)
    numbered = _numbered_on(held or [Sets(pl.DataFrame(schema=LOCI), pl.DataFrame(schema=MEMBERS))])
    all_loci, members = zip(*numbered, strict=True)
    loci, renumber = _sort_loci(pl.concat(all_loci))
    return Sets(loci, _sort_members(pl.concat(members), renumber))


def _merge_on_disk(parts: Iterable[Sets], scratch: Path | None) -> Sets:
    all_loci, blocks = [], Spill(scratch, by=pl.col("set") // BLOCK_SETS)
    with Spill(scratch, by=pl.col("stretch")) as unsorted:
        for loci, members in _numbered_on(parts):
            stretch = loci.select(site("lead_pos") // _STRETCH).to_series()
            unsorted.add(members.with_columns(stretch=stretch.gather(members["set"] - (loci["set"].min() or 0))))
            all_loci.append(loci)
        loci, renumber = _sort_loci(pl.concat(all_loci))

        def in_order(_: None, stretch: int) -> pl.DataFrame:
            return _sort_members(pl.concat(unsorted.parts(stretch)), renumber)

        stretches = unsorted.groups()
        done = run_tasks(in_order, stretches, shared=None, threads=min(cores(), 2))
        for members in progress(done, "Sorting, stretches of the genome done", len(stretches)):
            blocks.add(members)
    return Sets(loci, blocks)


def _numbered_on(parts: Iterable[Sets]) -> Iterable[tuple[pl.DataFrame, pl.DataFrame]]:
    """Each part's loci and members, with numbers that carry on from the last part's."""
    done = 0
    for part in parts:
        yield part.loci.with_columns(pl.col("set") + done), part.members.with_columns(pl.col("set") + done)
        done += part.loci.height


def _sort_loci(loci: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """LOCI, and the new number for each old one."""
    loci = loci.sort("chrom", "lead_pos", "study", "locus", nulls_last=True)
    return conform(loci.drop("set").with_row_index("set"), LOCI), loci["set"].arg_sort()


def _sort_members(members: pl.DataFrame, renumber: pl.Series) -> pl.DataFrame:
    members = conform(members, MEMBERS).with_columns(set=renumber.gather(members["set"])).rechunk()
    return members[stable_order(members["set"].to_numpy())]
