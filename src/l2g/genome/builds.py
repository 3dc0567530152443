"""Which build a file's positions are in.

Variants are judged by how many are markers, which are the known variants of one build alone, and by the rsIDs
beside them. Intervals are judged by how near they lie to the genes that they name.
"""

import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.genes import DATA
from l2g.genome.intervals import contains, distinct
from l2g.genome.rsids import look_up
from l2g.tables import CHROMOSOMES, SPAN
from l2g.tables.grouping import Ints

BUILDS = ("GRCh37", "GRCh38")
_NAMES = {"GRCh37": r"(grch|b|build)?37|hg19", "GRCh38": r"(grch|b|build|hg)?38"}
_CHANCE = 6e-4
"""The share of arbitrary positions that are markers, with a margin for marker-rich regions."""
_SAMPLE = 200_000
_RSIDS = "known rsIDs, those at their position"
_INDEL_SLACK = 20
"""Sources place an indel at its anchor, at its first base or along a repeat, so they differ by a few bases."""
_DECOYS = (-31, -23, -17, 17, 23, 31)
"""Positions this far from a file's own meet markers by chance alone, at the rate of the file's regions."""
_STRAY = 0.001
"""The share of a file's known rsIDs that may lie in the other build: a large file has a few errors of any kind."""


def parse_build(name: object) -> str:
    for build, pattern in _NAMES.items():
        if re.fullmatch(rf"({pattern})(\.p\d+)?", str(name).strip().lower()):
            return build
    raise InputError(f"{name!r} is not a supported genome build. Use GRCh37 (hg19) or GRCh38 (hg38).")


def other_build(build: str) -> str:
    return BUILDS[1 - BUILDS.index(build)]


def split_build(source: Any) -> tuple[Any, str | None]:
    """`FILE@BUILD`, or a pair (data frame, build), as its two parts. Anything else has no build."""
    if isinstance(source, tuple):
        return source[0], parse_build(source[1])
    if isinstance(source, str | os.PathLike) and not os.path.exists(source):
        path, at, build = os.fspath(source).rpartition("@")
        if at and re.fullmatch(r"[A-Za-z]*\d+(\.p\d+)?", build):
            return path, parse_build(build)
    return source, None


@dataclass(frozen=True)
class Fit:
    """How well positions fit each build."""

    hits: dict[str, int]
    total: int
    what: str
    best: str | None
    """The build that fits clearly better, if one does."""

    def __str__(self) -> str:
        rates = (f"{self.hits[build] / max(self.total, 1):.1%} in {build}" for build in BUILDS)
        return f"of {self.total:,} {self.what}: {' and '.join(rates)}"


def fit_variants(sites: Ints | pl.Series, rsids: pl.Series | None = None) -> Fit:
    """By the markers, or, where they leave it open, by the `rsids` of the same rows, of which one is enough."""
    sites = pl.Series(sites, dtype=pl.Int64)
    sample = distinct(sites.drop_nulls().to_numpy())
    sample = sample[:: len(sample) // _SAMPLE + 1]
    fit = _judge({build: int(contains(_markers(build), sample).sum()) for build in BUILDS}, len(sample))
    if fit.best or rsids is None:
        return fit
    known = _beside_rsids(sites, rsids)
    hits = {build: int((known["fits"] == build).sum()) for build in BUILDS}
    return _judge_rsids(hits, known.height) if any(hits.values()) else fit


def pool_fits(fits: Sequence[Fit]) -> Fit:
    """Of several files' variants together."""

    def pool(judge: Callable[[dict[str, int], int], Fit], parts: list[Fit]) -> Fit:
        hits = {build: sum(fit.hits[build] for fit in parts) for build in BUILDS}
        return judge(hits, sum(fit.total for fit in parts))

    by_markers = pool(_judge, [fit for fit in fits if fit.what != _RSIDS])
    by_rsids = [fit for fit in fits if fit.what == _RSIDS]
    return pool(_judge_rsids, by_rsids) if by_rsids and not by_markers.best else by_markers


def _judge(hits: dict[str, int], total: int) -> Fit:
    low, high = sorted(hits.values())
    clear = high >= 3 and high >= 4 * low and _beyond_chance(high, _CHANCE * total)
    return Fit(hits, total, "positions, those at known variants", max(hits, key=hits.__getitem__) if clear else None)


def _judge_rsids(hits: dict[str, int], total: int) -> Fit:
    low, high = sorted(hits.values())
    return Fit(hits, total, _RSIDS, max(hits, key=hits.__getitem__) if high > 4 * low else None)


def _beyond_chance(hits: int, expected: float) -> bool:
    """Whether Chernoff's bound puts the chance of so many hits below 1 in 100,000."""
    return hits > expected and hits * math.log(hits / expected) - hits + expected > math.log(1e5)


def _beside_rsids(sites: pl.Series, rsids: pl.Series) -> pl.DataFrame:
    """For a sample of the rows with a known rsID: `row`, `hapmap`, how far short of its site in each build the row
    is, and the one build that it `fits`, if any.
    """
    rows = (sites.is_not_null() & rsids.is_not_null()).arg_true()
    rows = rows.gather_every(len(rows) // _SAMPLE + 1)
    known = look_up(rsids.gather(rows)).drop_nulls()
    known = known.with_columns(row=rows.gather(known["row"]))
    known = known.with_columns(pl.col(build) - sites.gather(known["row"]) for build in BUILDS)
    # HapMap 3 has only single bases, so only the other variants may be indels.
    slack = pl.when("hapmap").then(0).otherwise(_INDEL_SLACK)
    at = {build: pl.col(build).abs() <= slack for build in BUILDS}
    alone = (pl.when(at[build] & ~at[other_build(build)]).then(pl.lit(build)) for build in BUILDS)
    return known.with_columns(fits=pl.coalesce(alone), placed=pl.any_horizontal(at.values()))


def check_positions(
    name: str, sites: pl.Series, *, rsids: pl.Series | None = None, describe: Callable[[int], str] | None = None
) -> None:
    """Refuse positions that are off by one, that mix the builds, or that their rsIDs put in neither.

    `describe` names a row from its index in `sites`.
    """
    sites = sites.cast(pl.Int64)

    def examples(rows: Sequence[int]) -> str:
        def place(row: int) -> str:
            return f"{CHROMOSOMES[sites[row] // SPAN]}:{sites[row] % SPAN}"

        return "; ".join((describe or place)(int(row)) for row in rows[:5]) + ("; ..." if len(rows) > 5 else "")

    if rsids is not None:
        _check_by_rsids(name, _beside_rsids(sites, rsids), examples)
    rows = sites.is_not_null().arg_true().to_numpy()
    rows = rows[:: len(rows) // _SAMPLE + 1]
    sample, first = np.unique(sites.gather(rows).to_numpy(), return_index=True)
    _check_by_markers(name, sample, rows[first], examples)


def _check_by_rsids(name: str, known: pl.DataFrame, examples: Callable[[Sequence[int]], str]) -> None:
    placed = known.filter("placed").height
    astray = known.filter("hapmap", ~pl.col("placed"))
    for step in (1, -1):
        shifted = astray.filter(pl.any_horizontal(pl.col(BUILDS) == step))
        # A variant that may be an indel has too much slack to speak against a shift.
        if shifted.height > known.filter("hapmap", "placed").height:
            raise _off_by_one(name, step, f"going by the rsIDs beside them ({examples(shifted['row'].to_list())})")
    # Older builds keep a variant within a few megabases. Anything further is taken for an id of another kind.
    nearby = astray.filter(pl.col(BUILDS[0]).abs() < 5_000_000)
    if nearby.height > max(placed, 1):
        raise InputError(
            f"{name}: most positions are not those of their rsIDs in GRCh37 or in GRCh38 "
            f"({examples(nearby['row'].to_list())}). Lift an older build over, or give the rsIDs without positions."
        )
    rows = {build: known.filter(fits=build)["row"].to_list() for build in BUILDS}
    if min(map(len, rows.values())) > _STRAY * placed:
        raise _mixed(name, rows, "the position of their rsID", examples)


def _check_by_markers(name: str, sample: Ints, rows: Ints, examples: Callable[[Sequence[int]], str]) -> None:
    """`sample` is distinct sites, and `rows` their rows."""

    def hits(build: str, step: int) -> int:
        return int(contains(_markers(build), sample + step).sum())

    def telling(count: int, build: str) -> bool:
        if count < 2 or not _beyond_chance(count, _CHANCE * len(sample)):
            return False
        # The file may lie in regions that are rich in markers, such as the MHC.
        return _beyond_chance(count, max(2 * float(np.mean([hits(build, step) for step in _DECOYS])), 1e-9))

    found = {build: np.sort(rows[contains(_markers(build), sample)]).tolist() for build in BUILDS}
    # Where the builds are 2 bases apart, both steps find as many markers, and 0-based is the likelier mistake.
    shifted, step, build = max((hits(build, step), step, build) for build, step in product(BUILDS, (1, -1)))
    if shifted >= max(3, 4 * max(map(len, found.values()))) and telling(shifted, build):
        side = "before" if step > 0 else "after"
        raise _off_by_one(name, step, f"since {shifted:,} of {len(sample):,} lie just {side} a variant of {build}")
    if all(telling(len(found[build]), build) for build in BUILDS):
        raise _mixed(name, found, "a known variant", examples)


def _off_by_one(name: str, step: int, reason: str) -> InputError:
    if step > 0:
        return InputError(
            f"{name}: its positions are 0-based, {reason}. Add 1 to each, or use a BED file's end column."
        )
    return InputError(f"{name}: its positions are too high by 1, {reason}. Subtract 1 from each.")


def _mixed(name: str, rows: dict[str, list[int]], what: str, examples: Callable[[Sequence[int]], str]) -> InputError:
    fewer, more = sorted(BUILDS, key=lambda build: len(rows[build]))
    return InputError(
        f"{name} mixes genome builds. Rows at {what}: {len(rows[more]):,} in {more}, but {len(rows[fewer]):,} "
        f"in {fewer} ({examples(rows[fewer])}). Other rows may be in {fewer} too, since only known variants can be "
        "told. Put every row in one build, or score each build's rows apart."
    )


def fit_counts(fits: dict[str, np.ndarray], what: str) -> Fit:
    """From a yes or no in each build for each of some independent items, by a sign test."""
    first, second = (fits[build] for build in BUILDS)
    only = int((first & ~second).sum()), int((second & ~first).sum())
    clear = max(only) >= 2 * min(only) and abs(only[0] - only[1]) > 4 * math.sqrt(sum(only))
    hits = {build: int(fit.sum()) for build, fit in fits.items()}
    return Fit(hits, len(first), what, BUILDS[only[1] > only[0]] if clear else None)


def settle_build(name: str, fit: Fit, stated: str | None) -> str:
    """The build of the main input: as stated, unless the positions say otherwise; or as they say."""
    if stated and fit.best and fit.best != stated:
        raise InputError(
            f"{name} is stated to be {stated}, but its positions fit {fit.best} ({fit}). "
            f"Use --build {fit.best}, or lift the file over."
        )
    if not (build := stated or fit.best):
        raise InputError(
            f"{name}: its positions do not settle the genome build ({fit}). "
            "State it with --build GRCh37 or --build GRCh38."
        )
    return build


def check_build(name: str, fit: Fit, build: str | None) -> str:
    """The build of an evidence file or panel: `build`, unless the other fits clearly better, which is refused."""
    if build is None:
        return settle_build(name, fit, None)
    if fit.best and fit.best != build:
        raise InputError(
            f"{name} is taken to be {build}, but its positions fit {fit.best} ({fit}). "
            f"Write it as {name}@{fit.best}, with --chain if the input is in the other build."
        )
    return build


@cache
def _markers(build: str) -> Ints:
    return pl.read_parquet(DATA / f"markers.{build}.parquet", glob=False).to_series().to_numpy()
