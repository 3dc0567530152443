// Waterfalls from a typical candidate to a gene's score. Every number in them is in log-odds.

const WATERFALL = { left: 116, values: 50, top: 28, row: 23, line: 13, lines: 2, letter: 5.4 };
const signed = (number) => (Math.abs(number) < 0.005 ? "0" : `${number > 0 ? "+" : "−"}${Math.abs(number).toFixed(2)}`);

/** A gene's steps, each with where it starts and ends, and its reason cut into lines. */
function stepsOf(gene, details, width) {
  const { lines, letter } = WATERFALL;
  let total = gene.terms[0];
  return DATA.terms.map((term, at) => {
    const value = gene.terms[at + 1];
    const letters = Math.floor((width - 10) / letter);
    const all = wrapped(reason(term, value, gene, details), letters);
    const last = all.length >= lines ? [shortened(all.slice(lines - 1).join(" "), letters)] : [];
    return { term, value, from: total, to: (total += value), reasons: [...all.slice(0, lines - 1), ...last] };
  });
}

/** One chart a gene, with the same scale and the same rows, so that they can be read across. */
function drawContributions(genes, details, width) {
  const { top, row, line } = WATERFALL;
  const steps = genes.map((gene) => stepsOf(gene, details, width));
  const reached = steps.flat().flatMap(({ from, to }) => [from, to]);
  const range = [Math.min(...reached, -3) - 0.4, Math.max(...reached, 0) + 0.4];
  const heights = DATA.terms.map((_, at) => row + line * Math.max(...steps.map((own) => own[at].reasons.length)));
  const middles = [top + row / 2];
  for (const height of [row, ...heights]) middles.push(middles.at(-1) + height);
  return genes.map((gene, at) => waterfall(gene, steps[at], { width, range, middles }));
}

function waterfall(gene, steps, { width, range: [low, high], middles }) {
  const { left, values, top, row, line } = WATERFALL;
  const x = (logOdds) => left + ((width - values - left) * (logOdds - low)) / (high - low);
  const [base, total, last] = [steps[0].from, steps.at(-1).to, middles.at(-1)];
  const bottom = last + row / 2;
  const [quiet, bold] = [{ fill: COLOURS.muted }, { "font-weight": "bold" }];
  const entry = (y, name, value, font) => [
    label(0, y + 4, name, font),
    label(width - 2, y + 4, value, { "text-anchor": "end", class: "value", ...font }),
  ];

  const gap = Math.ceil((high - low) / 7);
  const ticks = [];
  for (let tick = Math.ceil(low / gap) * gap; tick <= high; tick += gap) {
    ticks.push(svg("path", { d: `M${x(tick)} ${bottom}v4`, stroke: COLOURS.muted }));
    ticks.push(label(x(tick), bottom + 16, String(tick).replace("-", "−")));
  }

  const bars = steps.map(({ term, value, from, to, reasons }, at) => {
    const y = middles[at + 1];
    if (signed(value) === "0") return entry(y, term.title, term.supplied ? "0" : "not supplied", quiet);
    const shoulder = x(to) - Math.sign(value) * Math.min(5, Math.abs(x(to) - x(from)));
    const d = `M${x(from)} ${y - 7}H${shoulder}L${x(to)} ${y}L${shoulder} ${y + 7}H${x(from)}z`;
    const small = { ...quiet, "font-size": 10.5, class: "reason" };
    return [
      entry(y, term.title, signed(value)),
      svg("path", { d, fill: value > 0 ? COLOURS.blue : COLOURS.vermilion }),
      reasons.map((text, number) => label(10, y + 19 + line * number, text, small)),
    ];
  });

  const thread = [base, ...steps.map((step) => step.to)].map(
    (sum, at) => `M${x(sum)} ${middles[at]}V${middles[at + 1]}`,
  );
  const told = steps.map(({ term, value }) => `${term.title} ${signed(value)}`).join(", ");
  return plot(
    width,
    bottom + 38,
    `Contributions to the log-odds of ${gene.name}: ${told}`,
    label(0, 16, `${shortened(gene.name, 20)}, which scores ${scoreText(gene.score)}`, bold),
    label(width - 2, 16, "Log-odds", { "text-anchor": "end", ...quiet }),
    svg("path", { d: `M0 ${top - 4}H${width}M${left} ${bottom}H${width - values}`, stroke: COLOURS.faint }),
    svg("g", { ...quiet, "font-size": 11, "text-anchor": "middle" }, ticks, [
      label((left + width - values) / 2, bottom + 32, "Log-odds (0 is a score of 0.5)"),
    ]),
    svg("path", { d: thread.join(""), stroke: COLOURS.faint, "stroke-width": 0.6 }),
    entry(middles[0], "Typical candidate", signed(base), quiet),
    svg("circle", { cx: x(base), cy: middles[0], r: 4, fill: "#fff", stroke: COLOURS.muted, "stroke-width": 1.5 }),
    bars,
    entry(last, "Sum", signed(total), bold),
    svg("circle", { cx: x(total), cy: last, r: 5 }),
  );
}
