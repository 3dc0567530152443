// Every locus that passes the filters, along the genome. It is drawn at the width of the screen.

const OVERVIEW = { height: 226, left: 44, top: 40, bottom: 202, labels: 18, reach: 10 };

const CHROMOSOMES = new Map();
let genomeLength = 0;
for (const [name, length] of DATA.chromosomes) {
  CHROMOSOMES.set(name, { start: genomeLength, length });
  genomeLength += length;
}

const alongGenome = (locus) => (locus.chrom === null ? null : CHROMOSOMES.get(locus.chrom).start + locus.lead_pos);
const overviewX = (bp, right) => OVERVIEW.left + ((right - OVERVIEW.left) * bp) / genomeLength;
const overviewY = (score) => OVERVIEW.bottom - (OVERVIEW.bottom - OVERVIEW.top) * score;
const circle = (x, y, r) => `M${(x - r).toFixed(1)} ${y.toFixed(1)}a${r} ${r} 0 1 0 0-.01z`;
const diamond = (x, y, r) => `M${x.toFixed(1)} ${(y - r).toFixed(1)}l${r} ${r}-${r} ${r}-${r}-${r}z`;

function overviewAxes(right) {
  const { left, top, bottom } = OVERVIEW;
  let written = 0;
  const bands = [...CHROMOSOMES].map(([name, { start, length }], number) => {
    const [x, end] = [overviewX(start, right), overviewX(start + length, right)];
    const [middle, half] = [(x + end) / 2, 3 * name.length + 1];
    const fits = middle - half >= written;
    if (fits) written = middle + half;
    return [
      number % 2 === 0 && svg("rect", { x, y: top, width: end - x, height: bottom - top, fill: "#f5f7f9" }),
      fits && label(middle, bottom + 16, name, { "text-anchor": "middle", "font-size": 10 }),
    ];
  });
  const levels = [0, 0.5, 1].map((score) => [
    svg("path", { d: `M${left} ${overviewY(score)}H${right}`, stroke: COLOURS.rule }),
    label(left - 6, overviewY(score) + 4, score, { "text-anchor": "end" }),
  ]);
  const turned = { transform: `translate(12 ${overviewY(0.5)})rotate(-90)`, "text-anchor": "middle" };
  const key = [
    svg("path", { d: circle(right - 284, 8, 3.5), fill: COLOURS.blue }),
    label(right - 277, 12, "Top gene is the nearest"),
    svg("path", { d: diamond(right - 146, 8, 4.5), fill: COLOURS.vermilion }),
    label(right - 138, 12, "Top gene is not the nearest"),
  ];
  const text = { fill: COLOURS.muted, "font-size": 11 };
  return svg("g", text, bands, levels, label(0, 0, "Top score", turned), key);
}

/** The best genes, each once, where their names do not collide. */
function overviewNames(points, right) {
  const named = [];
  for (const point of points.slice(0, 300)) {
    const gene = point.locus.top_gene;
    const half = 3.6 * gene.length + 3;
    const x = Math.min(Math.max(point.x, OVERVIEW.left + half), right - half);
    const clash = (other) =>
      other.gene === gene || (Math.abs(other.x - x) < other.half + half && Math.abs(other.y - point.y) < 24);
    const hides = (other) => Math.abs(other.x - x) < half && point.y - other.y > 4 && point.y - other.y < 20;
    if (named.length === OVERVIEW.labels) break;
    if (!named.some(clash) && !points.some(hides)) named.push({ gene, half, x, y: point.y });
  }
  const font = { "font-size": 10.5, "font-style": "italic", "text-anchor": "middle" };
  const names = named.map(({ gene, x, y }) => label(x, y - 7, gene));
  return svg("g", font, names);
}

/** A few long paths draw many times faster than an element for each locus, or than one path for all. */
function overviewMarks(points, width) {
  const crowding = points.length / width;
  const radius = crowding > 5 ? 1 : crowding > 1 ? 2 : 3;
  const layer = (notNearest, fill, shape, size) => {
    const marks = points.filter(({ locus }) => locus.notNearest === notNearest).map(({ x, y }) => shape(x, y, size));
    const paths = [];
    while (marks.length) paths.push(svg("path", { d: marks.splice(0, 500).join("") }));
    return svg("g", { fill, opacity: 0.8 }, paths);
  };
  return [layer(false, COLOURS.blue, circle, radius), layer(true, COLOURS.vermilion, diamond, radius * 1.25)];
}

function followPointer(figure, points) {
  const [ring, tip] = [svg("path", { fill: "none", stroke: COLOURS.ink, "stroke-width": 1.5 }), svg("title")];

  function under(event) {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(figure.getScreenCTM().inverse());
    let [nearest, least] = [null, OVERVIEW.reach];
    for (const point of points) {
      const distance = Math.hypot(point.x - at.x, point.y - at.y);
      if (distance < least) [nearest, least] = [point, distance];
    }
    return nearest;
  }

  function highlight(point) {
    const locus = point?.locus;
    ring.setAttribute("d", point ? circle(point.x, point.y, 6) : "");
    tip.textContent = point ? `${locus.top_gene} ${scoreText(locus.top_score)} · ${locus.study} · ${locus.place}` : "";
    byId("overview").style.cursor = point ? "pointer" : "";
  }

  const onclick = (event) => under(event) && goTo(LOCUS_LIST.place(under(event).locus));
  const listeners = { onclick, onmousemove: (event) => highlight(under(event)), onmouseleave: () => highlight(null) };
  return fill(figure, listeners, [tip, ring]);
}

function showOverview() {
  byId("overview").hidden = byId("save-overview").hidden = listing.list !== LOCUS_LIST;
  if (byId("overview").hidden) return;
  const width = Math.max(byId("overview").clientWidth, 300);
  const right = width - 6;
  const points = listing.found
    .filter((locus) => locus.top_score !== null)
    .map((locus) => ({ locus, x: overviewX(alongGenome(locus), right), y: overviewY(locus.top_score) }));
  const description = "The top score of each locus along the genome. The table below has the same loci.";
  const parts = [overviewAxes(right), overviewMarks(points, width), overviewNames(points, right)];
  refill(byId("overview"), followPointer(plot(width, OVERVIEW.height, description, parts), points));
}

function saveOverview() {
  const { found } = listing;
  const name = readAddress(["in"]).in || DATA.title;
  const some = found.length < LOCI.length ? `${count(found.length)} of ` : "";
  const title = `${name}: top scores at ${some}${counted(LOCI.length, "locus", "loci")}`;
  savePlots([name, "overview"], title, [byId("overview").firstChild]);
}
