"""The genes of a locus figure: a row for each of the best, with its evidence, and lanes for the rest."""

from collections.abc import Iterator, Mapping

from l2g.report.canvas import LEFT, MARGIN, RIGHT, Window, safe_text
from l2g.report.selection import Gene, Item, Locus
from l2g.report.words import ARCS, BLUE, FAINT, INK, KINDS, MUTED, RULE, SKY, score_text

ROW, LANE = 44, 17
MOST_LANES = 8
_LETTER = 0.68
"""The width of a capital, in font sizes. No font is at hand to measure text with."""
_POINT = 5
"""The length of the arrowhead at a transcript's end."""


def gene_row(locus: Locus, gene: Gene, window: Window, top: int) -> Iterator[str]:
    y, colour = top + ROW - 11, BLUE if gene is locus.genes[0] else SKY
    note = f'<tspan dx="6" font-size="10" fill="{MUTED}">nearest</tspan>' * gene.nearest
    yield (
        f'<path d="M{MARGIN} {top + ROW}H{RIGHT}" stroke="{RULE}"/><text x="{MARGIN}" y="{y - 12}">'
        f'<tspan font-size="14" font-weight="bold" font-style="italic">{safe_text(gene.name, 16)}</tspan>{note}</text>'
        f'<path d="M{MARGIN} {y}h110" stroke="{RULE}" stroke-width="7"/>'
        f'<path d="M{MARGIN} {y}h{gene.score * 110:.1f}" stroke="{colour}" stroke-width="7"/>'
        f'<text x="133" y="{y + 4}" font-weight="bold">{safe_text(score_text(gene.score))}</text>'
        f"{_transcripts([(gene, y)], locus.exons, window, colour, 10)}"
    )
    start, ends, labels = window.x(gene.tss), [], []
    for number, item in enumerate(drawn_items(locus, gene)):
        x = window.x(item.pos)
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


def drawn_items(locus: Locus, gene: Gene) -> list[Item]:
    return [item for item in locus.evidence if item.gene_id == gene.gene_id]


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
        spans = ", ".join(f'<tspan fill="{ink}">{safe_text(words, most)}</tspan>' for ink, words in line)
        texts.append(f'<text x="{x}" y="{y - 12 * number}" text-anchor="{anchor}" font-size="11.5">{spans}</text>')
    return "".join(texts)


def _transcripts(
    genes: list[tuple[Gene, int]],
    exons: Mapping[str, tuple[list[int], list[int]]],
    window: Window,
    colour: str,
    height: int,
) -> str:
    """Each gene at its own y: a line with a box for each exon, and an arrowhead where it ends. Else, a bar."""
    lines, boxes, arrows, bars = [], [], [], []
    for gene, y in genes:
        left, right = window.x(gene.start), window.x(gene.end)
        tip, sign = (left, -1) if gene.strand < 0 else (right, 1)
        arrows.append(f"M{tip + sign} {y - 3}v6l{sign * _POINT} -3z")
        if gene.gene_id not in exons:
            bars.append(f"M{left} {y}H{max(right, left + 1)}")
            continue
        lines.append(f"M{left} {y}H{right}")
        low, high = max(window.low, gene.start), min(window.high, gene.end)
        inside = [exon for exon in zip(*exons[gene.gene_id], strict=True) if exon[1] >= low and exon[0] <= high]
        spans = dict.fromkeys([(window.x(start), window.x(end)) for start, end in inside])
        boxes += [f"M{start} {y}h{end - start or 1}" for start, end in spans]
    strokes = ((lines, 1.5), (bars, 4), (boxes, height))
    paths = "".join(f'<path d="{"".join(parts)}" stroke-width="{width}"/>' for parts, width in strokes if parts)
    return f'<g stroke="{colour}">{paths}</g><path d="{"".join(arrows)}" fill="{colour}"/>'


def other_genes(locus: Locus, genes: list[Gene], window: Window, top: int) -> tuple[list[str], int, int]:
    """The other candidates, packed into lanes; where they end; and how many are not drawn."""
    lanes: list[int] = []
    bodies, names = [], []
    inside = [gene for gene in genes if gene.end > window.low and gene.start < window.high]
    placed = []
    for gene in inside:
        left, right = window.x(gene.start) - _POINT, window.x(gene.end) + _POINT
        width = round(min(len(gene.name), 16) * 10.5 * _LETTER)
        if left - 4 - width >= LEFT - 50:
            placed.append((left - 4 - width, right, left - 4, gene))
        else:
            placed.append((left, right + width, right + width, gene))
    for left, right, name_end, gene in sorted(placed, key=lambda place: place[0]):
        lane = next((lane for lane, end in enumerate(lanes) if end + 10 < left), len(lanes))
        if lane < MOST_LANES:
            lanes[lane : lane + 1] = [right]
            bodies.append((gene, top + LANE * lane))
            names.append(f'<text x="{name_end}" y="{top + LANE * lane + 4}">{safe_text(gene.name, 16)}</text>')
    if not names:
        return [], top - 8, len(genes)
    parts = [
        f'<text x="{MARGIN}" y="{top + 4}" font-size="11" fill="{MUTED}">Other candidates</text>',
        _transcripts(bodies, {} if locus.points is None else locus.exons, window, FAINT, 7),
        f'<g font-size="10.5" font-style="italic" text-anchor="end" fill="{MUTED}">{"".join(names)}</g>',
    ]
    return parts, top + LANE * len(lanes), len(genes) - len(names)
