"""The top of a locus figure: -log10 p around the signal if there are statistics, and otherwise the set's PIPs."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from l2g.loci.finemapping.region_points import REACH
from l2g.report.canvas import LEFT, MARGIN, RIGHT, Window, round_step, safe_text
from l2g.report.selection import Locus
from l2g.report.words import FAINT, INK, LD_COLOURS, MUTED, RULE, SKY

TOP, PIP_BOTTOM, REGION_BOTTOM = 72, 162, 252
GENOME_WIDE = -math.log10(5e-8)
_CELL = 4
"""Of dots of one colour that lie within so many pixels of each other, one is drawn."""


class Scale(NamedTuple):
    ceiling: float
    bottom: int

    def y(self, value: float) -> int:
        return round(self.bottom - (self.bottom - TOP) * value / self.ceiling)


def variant_track(locus: Locus, window: Window) -> tuple[list[str], int]:
    """Its parts, and where it ends."""
    if locus.points is None or locus.variants[0].neglogp is None:
        return list(_probabilities(locus, window)), PIP_BOTTOM
    return list(_region(locus, locus.points, window)), REGION_BOTTOM


def _probabilities(locus: Locus, window: Window) -> Iterator[str]:
    highest = max(variant.pip for variant in locus.variants)
    scale = Scale(next((top for top in (0.002, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if highest <= top), 1), PIP_BOTTOM)
    yield from _heading("Credible set", _size_of_set(locus))
    yield from _value_axis("PIP", scale, [0, scale.ceiling / 2, scale.ceiling])
    places = list(dict.fromkeys((window.x(variant.pos), scale.y(variant.pip)) for variant in locus.variants))
    yield f'<path d="{"".join(f"M{x} {y}V{PIP_BOTTOM}" for x, y in places)}" stroke="{FAINT}"/>'
    yield _dots(places[1:], MUTED, 6)
    yield from _lead(locus, *places[0], top=min(y for _, y in places))


def _region(locus: Locus, points: pl.DataFrame, window: Window) -> Iterator[str]:
    pos, neglogp, r2 = (points[name].to_numpy() for name in ("pos", "neglogp", "r2"))
    inside = (pos >= window.low) & (pos <= window.high)
    members = [(variant.pos, variant.neglogp) for variant in locus.variants if variant.neglogp is not None]
    highest = max(float(neglogp[inside].max(initial=GENOME_WIDE)), *(value for _, value in members))
    step = round_step(highest / 5)
    ticks = [step * number for number in range(math.ceil(highest / step) + 1)]
    scale = Scale(ticks[-1], REGION_BOTTOM)
    yield from _out_of_reach(locus.variants[0].pos, window)
    yield from _value_axis(
        '\N{MINUS SIGN}log<tspan dy="3" font-size="8">10</tspan><tspan dy="-3"> p</tspan>', scale, ticks
    )
    yield f'<path d="M{LEFT} {scale.y(GENOME_WIDE)}H{RIGHT}" stroke="{MUTED}" stroke-dasharray="4 3"/>'

    x = np.rint(np.interp(pos[inside], (window.low, window.high), (LEFT, RIGHT))).astype(int)
    y = np.rint(np.interp(neglogp[inside], (0, scale.ceiling), (REGION_BOTTOM, TOP))).astype(int)
    # Shade 0 is unknown LD. Higher shades are drawn later, and so on top.
    shade = np.where(np.isnan(r2[inside]), 0, np.digitize(r2[inside], list(LD_COLOURS)))
    for number, colour in enumerate([FAINT if shade.any() else SKY, *LD_COLOURS.values()]):
        own = np.flatnonzero(shade == number)
        own = own[np.unique(x[own] // _CELL * REGION_BOTTOM + y[own] // _CELL, return_index=True)[1]]
        yield _dots(zip(x[own].tolist(), y[own].tolist(), strict=True), colour, 5)
    places = list(dict.fromkeys((window.x(position), scale.y(value)) for position, value in members))
    rings = "".join(f'<circle cx="{across}" cy="{down}" r="3.2"/>' for across, down in places[1:])
    yield f'<g fill="none" stroke="{INK}" stroke-width=".9">{rings}</g>'
    yield from _lead(locus, *places[0], top=min(int(y.min(initial=REGION_BOTTOM)), *(down for _, down in places)))

    yield from _heading("Association", [f"○ set of {_size_of_set(locus)[0]}", "dashes: p = 5e-8"])
    if shade.any():
        yield from _ld_key(with_unknown=not shade.all())


def _out_of_reach(lead: int, window: Window) -> Iterator[str]:
    """A far gene can widen the figure past the points that were kept. Left blank, that would look like no signal."""
    for left, right in ((LEFT, window.x(lead - REACH)), (window.x(lead + REACH), RIGHT)):
        if right > left:
            yield f'<rect x="{left}" y="{TOP}" width="{right - left}" height="{REGION_BOTTOM - TOP}" fill="#f1f4f6"/>'
        if right - left > 80:
            yield _small(left + 8, TOP + 16, "p not plotted")


def _size_of_set(locus: Locus) -> list[str]:
    total, drawn = locus.summary["n_variants"], len(locus.variants)
    if locus.summary["method"] == "lead":
        return ["lead variant only"]
    return [f"{total:,} variant{'s' * (total != 1)}", *[f"top {drawn} drawn"] * (total > drawn)]


def _heading(title: str, lines: list[str]) -> Iterator[str]:
    yield f'<text x="{MARGIN}" y="{TOP + 4}" font-weight="bold">{title}</text>'
    yield from (_small(MARGIN, TOP + 20 + 15 * number, line) for number, line in enumerate(lines))


def _small(x: int, y: int, words: str) -> str:
    return f'<text x="{x}" y="{y}" fill="{MUTED}" font-size="11">{words}</text>'


def _ld_key(*, with_unknown: bool) -> Iterator[str]:
    bounds = [*LD_COLOURS, 1]
    entries = [(colour, f"{low:g} to {bounds[at + 1]:g}") for at, (low, colour) in enumerate(LD_COLOURS.items())]
    yield _small(MARGIN, TOP + 64, "r² with the lead")
    for number, (colour, words) in enumerate(entries[::-1] + [(FAINT, "not in the panel")] * with_unknown):
        y = TOP + 80 + 15 * number
        yield f'<circle cx="{MARGIN + 4}" cy="{y - 4}" r="3.5" fill="{colour}"/>{_small(MARGIN + 13, y, words)}'


def _value_axis(title: str, scale: Scale, ticks: list[float]) -> Iterator[str]:
    middle = (TOP + scale.bottom) // 2
    yield f'<g fill="{MUTED}" font-size="11">'
    yield f'<text transform="translate({LEFT - 42} {middle})rotate(-90)" text-anchor="middle">{title}</text>'
    yield from (f'<text x="{LEFT - 7}" y="{scale.y(tick) + 4}" text-anchor="end">{tick:g}</text>' for tick in ticks)
    yield f'</g><path d="{"".join(f"M{LEFT} {scale.y(tick)}H{RIGHT}" for tick in ticks[1:])}" stroke="{RULE}"/>'
    yield f'<path d="M{LEFT} {scale.bottom}H{RIGHT}" stroke="{FAINT}"/>'


def _dots(places: Iterable[tuple[int, int]], colour: str, size: int) -> str:
    """A dot is a very short line with round ends, which takes a fifth of the bytes of a circle."""
    dots = "".join([f"M{x} {y}h.1" for x, y in places])
    return dots and f'<path d="{dots}" stroke="{colour}" stroke-width="{size}" stroke-linecap="round"/>'


def _lead(locus: Locus, x: int, y: int, *, top: int) -> Iterator[str]:
    """Its mark, and its name above the highest dot."""
    lead = locus.variants[0]
    anchor = "start" if x < LEFT + 110 else "end" if x > RIGHT - 110 else "middle"
    pip = "" if locus.summary["method"] == "lead" else f'<tspan dx="6" fill="{MUTED}">PIP {lead.pip:.3g}</tspan>'
    yield f'<path d="M{x} {y - 7}l7 7-7 7-7-7z" stroke="#fff"/>'
    yield (
        f'<text x="{x}" y="{top - 12}" text-anchor="{anchor}">'
        f'<tspan font-weight="bold">{safe_text(lead.rsid or lead.name, 28)}</tspan>{pip}</text>'
    )
