"""The figure of one locus, as SVG. The report, the notebook and `l2g plot` all show this text as it is.

Styles are attributes and not CSS, which slide and drawing programs read poorly.
"""

import math
import textwrap
from collections.abc import Iterator
from functools import lru_cache

from l2g.report.canvas import FONT, LEFT, MARGIN, RIGHT, WIDTH, Window, round_step, safe_text
from l2g.report.gene_track import ROW, drawn_items, gene_row, other_genes
from l2g.report.selection import Gene, Locus
from l2g.report.variant_track import variant_track
from l2g.report.words import ARCS, FAINT, INK, MUTED, WARNING, flag_meaning

MOST_ROWS = 6
LEAST_SPAN, LEAST_REGION = 240_000, 500_000
"""In bases. A regional plot needs room to show where its peak ends."""
_LINE, _LETTERS_A_LINE = 15, 165


def draw(locus: Locus, build: str) -> str:
    """The variants; a row for each of the best genes, with its evidence; the other candidates; and any flags."""
    about = locus.summary
    title = f"{safe_text(about['study'], 45)} · {safe_text(about['locus'], 55)}"
    parts = [f'<text x="{MARGIN}" y="28" font-size="15" font-weight="bold">{title}</text>']
    bottom = 44
    if locus.variants:
        tracks, bottom = _tracks(locus, build)
        parts += tracks
    for line in _warnings(about["flags"] or ""):
        parts.append(f'<text x="{MARGIN}" y="{bottom + 3}" font-size="11" fill="{WARNING}">{line}</text>')
        bottom += _LINE
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom}" viewBox="0 0 {WIDTH} {bottom}" '
        f'role="img" aria-label="The variants and genes of {title}" font-family="{FONT}" font-size="12" '
        f'fill="{INK}"><rect width="{WIDTH}" height="{bottom}" fill="#fff"/>{"".join(parts)}</svg>'
    )


def _tracks(locus: Locus, build: str) -> tuple[list[str], int]:
    best = _best_genes(locus)
    window = _window(locus, best)
    variants, top = variant_track(locus, window)
    rows = [part for at, gene in enumerate(best) for part in gene_row(locus, gene, window, top + 6 + ROW * at)]
    rest = [gene for gene in locus.genes if gene not in best]
    others, bottom, unseen = other_genes(locus, rest, window, top + 22 + ROW * len(best))
    guide = f'<path d="M{window.x(locus.variants[0].pos)} {top}V{bottom}" stroke="{FAINT}" stroke-dasharray="1 3"/>'
    axis = _axis(window, bottom, f"Chromosome {locus.summary['chrom']}, Mb ({build})")
    return [guide, *variants, *rows, *others, *axis, _key(locus, best, unseen, bottom + 44)], bottom + 58


def _best_genes(locus: Locus) -> list[Gene]:
    """The nearest gene always has a row, since it is what a reader holds the others against."""
    nearest = [gene for gene in locus.genes if gene.name == locus.summary["nearest_gene"]][:1]
    best = [gene for gene in locus.genes[:MOST_ROWS] if gene.explained]
    return best + [gene for gene in nearest if gene not in best]


def _window(locus: Locus, best: list[Gene]) -> Window:
    """Around the variants and the best genes. All the candidates' span would shrink most links to a dot."""
    places = [variant.pos for variant in locus.variants]
    places += [item.pos for gene in best for item in drawn_items(locus, gene)]
    places += [place for gene in best for place in (gene.start, gene.end)]
    low, high = min(places), max(places)
    least = LEAST_SPAN if locus.points is None else LEAST_REGION
    margin = max((high - low) // 8, (least - (high - low)) // 2)
    return Window(max(low - margin, 0), high + margin)


def _axis(window: Window, y: int, label: str) -> Iterator[str]:
    step = int(round_step((window.high - window.low) / 8))
    digits = max(6 - math.floor(math.log10(step)), 0)
    ticks = [(window.x(pos), pos) for pos in range(-(-window.low // step) * step, window.high, step)]
    yield f'<path d="M{LEFT} {y}H{RIGHT}{"".join(f"M{x} {y}v4" for x, _ in ticks)}" stroke="{MUTED}"/>'
    yield f'<g font-size="11" fill="{MUTED}"><text x="{MARGIN}" y="{y + 17}">{label}</text><g text-anchor="middle">'
    yield from (f'<text x="{x}" y="{y + 17}">{pos / 1e6:.{digits}f}</text>' for x, pos in ticks if 215 < x < RIGHT - 6)
    yield "</g></g>"


def _key(locus: Locus, best: list[Gene], unseen: int, y: int) -> str:
    words = ["♦ lead variant"] + ["Scores are at the left", "Boxes are exons"] * bool(best)
    if any(item.kind in ARCS for gene in best for item in drawn_items(locus, gene)):
        words.append("Arcs join a variant to the start of the gene")
    if unseen:
        words.append(f"{unseen} more candidate{'s are' if unseen > 1 else ' is'} not drawn")
    return f'<text x="{MARGIN}" y="{y}" font-size="11" fill="{MUTED}">{" · ".join(words)}</text>'


@lru_cache(maxsize=256)
def _warnings(flags: str) -> list[str]:
    """A figure travels without its page, so it carries the reasons to doubt it."""
    lines = (line for flag in flags.split(";") for line in textwrap.wrap(flag_meaning(flag), _LETTERS_A_LINE))
    return [safe_text(line, _LETTERS_A_LINE) for line in lines]
