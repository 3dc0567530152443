"""The figure of one locus, as SVG. The report and the notebook both show this text as it is.

Styles are attributes and not CSS, which slide and drawing programs read poorly.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from html import escape

from l2g.report.selection import Gene, Item, Locus
from l2g.report.words import ARCS, BLUE, FAINT, INK, KINDS, MUTED, RULE, SKY, score_text

WIDTH, LEFT, RIGHT = 1040, 196, 1024
PIP_TOP, PIP_BOTTOM = 72, 162
ROW, LANE = 44, 17
MOST_ROWS, MOST_LANES = 6, 8
LEAST_SPAN = 240_000
FONT = "Helvetica Neue, Helvetica, Arial, sans-serif"
LEAST_DRAWN = {"CLPP": 0.01, "log2(H4/H3)": 2.0, "severity": 0.3}
"""By measure. A weaker QTL would look like proof once it had an arc; a milder consequence is an intron's or a UTR's."""
_LETTER = 0.68
"""The width of a capital, in font sizes. No font is at hand to measure text with."""
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Window:
    low: int
    high: int

    def x(self, pos: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * min(max((pos - self.low) / (self.high - self.low), 0), 1))


def draw(locus: Locus, build: str) -> str:
    """The set's PIPs; a row for each of the best genes, with its evidence; and the other candidates."""
    about = locus.summary
    title = about["top_gene"] or "No candidate gene"
    subtitle = f"{_text(about['study'], 50)} · {_text(about['locus'], 60)}"
    parts = [
        f'<text x="16" y="28"><tspan font-size="18" font-weight="bold">{_text(title, 30)}</tspan>'
        f'<tspan dx="12" font-size="13" fill="{MUTED}">{subtitle}</tspan></text>'
    ]
    bottom = 44
    if locus.variants:
        # The nearest gene always has a row, since it is what a reader holds the others against.
        best = [gene for gene in locus.genes[:MOST_ROWS] if gene.terms or gene.name == about["nearest_gene"]]
        best += [gene for gene in locus.genes[MOST_ROWS:] if gene.name == about["nearest_gene"]][:1]
        window, rows_end = _window(locus, best), PIP_BOTTOM + 6 + ROW * len(best)
        others, bottom, unseen = _others([gene for gene in locus.genes if gene not in best], window, rows_end + 16)
        lead = window.x(locus.variants[0].pos)
        parts.append(f'<path d="M{lead} {PIP_BOTTOM}V{bottom}" stroke="{FAINT}" stroke-dasharray="1 3"/>')
        parts += _variants(locus, window)
        for number, gene in enumerate(best):
            parts += _gene_row(locus, gene, window, PIP_BOTTOM + 6 + ROW * number)
        parts += others
        parts += _axis(window, bottom, f"Chromosome {about['chrom']}, Mb ({build})")
        parts += _key(locus, best, unseen, bottom + 44)
        bottom += 58
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom}" viewBox="0 0 {WIDTH} {bottom}" '
        f'role="img" aria-label="The variants and genes of {subtitle}" font-family="{FONT}" font-size="12" '
        f'fill="{INK}"><rect width="{WIDTH}" height="{bottom}" fill="#fff"/>{"".join(parts)}</svg>'
    )


@lru_cache(maxsize=4096)
def _text(words: str, most: int = 40) -> str:
    return escape(_NOT_XML.sub(" ", words if len(words) <= most else words[: most - 1] + "…"))


def _window(locus: Locus, best: list[Gene]) -> Window:
    """Around the variants and the best genes. The whole megabase would shrink most links to a dot."""
    places = [variant.pos for variant in locus.variants]
    places += [_position(item) for gene in best for item in _drawn(locus, gene)]
    places += [place for gene in best for place in (gene.start, gene.end)]
    low, high = min(places), max(places)
    margin = max((high - low) // 8, (LEAST_SPAN - (high - low)) // 2)
    return Window(max(low - margin, 0), high + margin)


def _position(item: Item) -> int:
    return int(str(item.variant).split(":")[1])


def _variants(locus: Locus, window: Window) -> Iterator[str]:
    lead, total = locus.variants[0], locus.summary["n_variants"]
    highest = max(variant.pip for variant in locus.variants)
    ceiling = next((top for top in (0.002, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if highest <= top), 1)
    scale = (PIP_BOTTOM - PIP_TOP) / ceiling
    middle = (PIP_TOP + PIP_BOTTOM) // 2
    count = f"{total:,} variant{'s' * (total != 1)}"
    if locus.summary["method"] == "lead":
        count = "lead variant only"
    yield f'<text x="16" y="{PIP_TOP + 4}" font-weight="bold">Credible set</text><g fill="{MUTED}" font-size="11">'
    yield f'<text x="16" y="{PIP_TOP + 20}">{count}</text>'
    if total > len(locus.variants):
        yield f'<text x="16" y="{PIP_TOP + 35}">top {len(locus.variants)} drawn</text>'
    yield f'<text transform="translate({LEFT - 40} {middle})rotate(-90)" text-anchor="middle">PIP</text>'
    for y, value in ((PIP_TOP, ceiling), (middle, ceiling / 2), (PIP_BOTTOM, 0)):
        yield f'<text x="{LEFT - 7}" y="{y + 4}" text-anchor="end">{value:g}</text>'
    yield f'</g><path d="M{LEFT} {PIP_TOP}H{RIGHT}M{LEFT} {middle}H{RIGHT}" stroke="{RULE}"/>'
    yield f'<path d="M{LEFT} {PIP_BOTTOM}H{RIGHT}" stroke="{FAINT}"/>'

    points = [(window.x(variant.pos), round(PIP_BOTTOM - variant.pip * scale)) for variant in locus.variants]
    distinct = dict.fromkeys(points)
    stems = "".join(f"M{x} {y}V{PIP_BOTTOM}" for x, y in distinct)
    # A dot is a very short line with round ends, which takes a fifth of the bytes of a circle.
    dots = "".join(f"M{x} {y}h.1" for x, y in list(distinct)[1:])
    yield f'<path d="{stems}" stroke="{FAINT}"/>'
    if dots:
        yield f'<path d="{dots}" stroke="{MUTED}" stroke-width="6" stroke-linecap="round" opacity=".8"/>'
    x, y = points[0]
    yield f'<path d="M{x} {y - 7}l7 7-7 7-7-7z" stroke="#fff"/>'
    anchor = "start" if x < LEFT + 110 else "end" if x > RIGHT - 110 else "middle"
    pip = "" if locus.summary["method"] == "lead" else f'<tspan dx="6" fill="{MUTED}">PIP {lead.pip:.3g}</tspan>'
    yield (
        f'<text x="{x}" y="{min(y for _, y in points) - 12}" text-anchor="{anchor}">'
        f'<tspan font-weight="bold">{_text(lead.rsid or lead.name, 28)}</tspan>{pip}</text>'
    )


def _gene_row(locus: Locus, gene: Gene, window: Window, top: int) -> Iterator[str]:
    y, colour = top + ROW - 11, BLUE if gene is locus.genes[0] else SKY
    nearest = gene.name == locus.summary["nearest_gene"]
    note = f'<tspan dx="6" font-size="10" fill="{MUTED}">nearest</tspan>' * nearest
    yield (
        f'<path d="M16 {top + ROW}H{RIGHT}" stroke="{RULE}"/><text x="16" y="{y - 12}">'
        f'<tspan font-size="14" font-weight="bold" font-style="italic">{_text(gene.name, 16)}</tspan>{note}</text>'
        f'<path d="M16 {y}h110" stroke="{RULE}" stroke-width="7"/>'
        f'<path d="M16 {y}h{gene.score * 110:.1f}" stroke="{colour}" stroke-width="7"/>'
        f'<text x="133" y="{y + 4}" font-weight="bold">{_text(score_text(gene.score))}</text>'
        f'<path d="{_body(gene, window, y, 5)}" fill="{colour}"/>'
    )
    start, ends, labels = window.x(gene.tss), [], []
    for number, item in enumerate(_drawn(locus, gene)):
        x = window.x(_position(item))
        if item.kind in ARCS:
            ink, dashes = ARCS[item.kind]
            rise = min(16 + 7 * number, 36)
            # Where the variant is at the gene's start, the arc opens into a loop so that it still shows.
            flare = max(14 - abs(start - x), 0) * (1 if start >= x else -1)
            yield (
                f'<path d="M{x} {y - 5}c{-flare} {-rise} {start - x + flare} {-rise} {start - x} 0" fill="none" '
                f'stroke="{ink}" stroke-width="1.7" stroke-dasharray="{dashes}"/>'
                f'<circle cx="{x}" cy="{y - 5}" r="2.5"/>'
            )
            words = KINDS[item.kind] + (f" ({item.tissue.replace('_', ' ')})" if item.tissue else "")
            ends += [x, start]
        else:
            ink, words = INK, str(item.detail).removesuffix("_variant").replace("_", " ")
            yield f'<path d="M{x} {y - 4}l-4-8h8z"/>'
            ends.append(x)
        labels.append((ink, words))
    if labels:
        yield _labels(labels, min(ends), max(ends), y - 12)


def _drawn(locus: Locus, gene: Gene) -> list[Item]:
    """At most one item of each kind."""
    first: dict[str, Item] = {}
    for item in locus.evidence:
        drawable = item.gene_id == gene.gene_id and item.variant and (item.kind in ARCS or item.kind == "consequence")
        if drawable and (item.value or 0) >= LEAST_DRAWN.get(item.measure, -math.inf):
            first.setdefault(item.kind, item)
    return list(first.values())


def _labels(labels: list[tuple[str, str]], left: int, right: int, y: int) -> str:
    """Beside the arcs, on the side with more room: on two lines, and then cut short, if one would not hold them."""
    x, anchor, room = (right + 12, "start", RIGHT - right)
    if left - LEFT > room:
        x, anchor, room = (left - 12, "end", left - LEFT)
    letters = int(room / 5.6)
    if letters < 30:  # the arcs span the figure, so write beneath them
        x, anchor, y, letters = (left + right) // 2, "middle", y + 4, 110
    lines = [labels]
    if len(labels) > 1 and sum(len(words) + 2 for _, words in labels) > letters:
        lines = [labels[len(labels) // 2 :], labels[: len(labels) // 2]]
    texts = []
    for number, line in enumerate(lines):
        fits = sum(len(words) + 2 for _, words in line) <= letters
        most = letters if fits else max(letters // len(line) - 2, 8)
        spans = ", ".join(f'<tspan fill="{ink}">{_text(words, most)}</tspan>' for ink, words in line)
        texts.append(f'<text x="{x}" y="{y - 12 * number}" text-anchor="{anchor}" font-size="11.5">{spans}</text>')
    return "".join(texts)


def _body(gene: Gene, window: Window, y: int, half: int) -> str:
    """The transcript, pointed in the direction in which it is read."""
    left = window.x(gene.start)
    length = max(window.x(gene.end) - left, 3)
    point = min(half, length)
    if gene.strand < 0:
        return f"M{left} {y}l{point} {-half}h{length - point}v{2 * half}h{point - length}z"
    return f"M{left + length} {y}l{-point} {-half}h{point - length}v{2 * half}h{length - point}z"


def _others(genes: list[Gene], window: Window, top: int) -> tuple[list[str], int, int]:
    """The other candidates, packed into lanes; where they end; and how many are not drawn."""
    lanes: list[int] = []
    bodies, names = [], []
    inside = [gene for gene in genes if gene.end > window.low and gene.start < window.high]
    placed = []
    for gene in inside:
        left, right = window.x(gene.start), window.x(gene.end) + 3
        width = round(min(len(gene.name), 16) * 10.5 * _LETTER)
        if left - 4 - width >= LEFT - 50:
            placed.append((left - 4 - width, right, left - 4, gene))
        else:
            placed.append((left, right + width, right + width, gene))
    for left, right, name_end, gene in sorted(placed, key=lambda place: place[0]):
        lane = next((lane for lane, end in enumerate(lanes) if end + 10 < left), len(lanes))
        if lane < MOST_LANES:
            lanes[lane : lane + 1] = [right]
            bodies.append(_body(gene, window, top + LANE * lane, 3))
            names.append(f'<text x="{name_end}" y="{top + LANE * lane + 4}">{_text(gene.name, 16)}</text>')
    if not names:
        return [], top - 8, len(genes)
    parts = [
        f'<text x="16" y="{top + 4}" font-size="11" fill="{MUTED}">Other candidates</text>',
        f'<path d="{"".join(bodies)}" fill="{FAINT}"/>',
        f'<g font-size="10.5" font-style="italic" text-anchor="end" fill="{MUTED}">{"".join(names)}</g>',
    ]
    return parts, top + LANE * len(lanes), len(genes) - len(names)


def _axis(window: Window, y: int, label: str) -> Iterator[str]:
    rough = (window.high - window.low) / 8
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    digits = max(6 - math.floor(math.log10(step)), 0)
    ticks = [(window.x(pos), pos) for pos in range(-(-window.low // step) * step, window.high, step)]
    yield f'<path d="M{LEFT} {y}H{RIGHT}{"".join(f"M{x} {y}v4" for x, _ in ticks)}" stroke="{MUTED}"/>'
    yield f'<g font-size="11" fill="{MUTED}"><text x="16" y="{y + 17}">{label}</text><g text-anchor="middle">'
    yield from (f'<text x="{x}" y="{y + 17}">{pos / 1e6:.{digits}f}</text>' for x, pos in ticks if 215 < x < RIGHT - 6)
    yield "</g></g>"


def _key(locus: Locus, best: list[Gene], unseen: int, y: int) -> Iterator[str]:
    words = ["◆ lead variant"] + ["Scores are at the left"] * bool(best)
    if any(item.kind in ARCS for gene in best for item in _drawn(locus, gene)):
        words.append("Arcs join a variant to the start of the gene")
    if unseen:
        words.append(f"{unseen} more candidate{'s are' if unseen > 1 else ' is'} not drawn")
    yield f'<text x="16" y="{y}" font-size="11" fill="{MUTED}">{" · ".join(words)}</text>'
