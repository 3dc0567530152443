// The page of one locus: its figure, its genes, and why they score as they do.

function locusFacts(locus) {
  const facts = joined([
    locus.place && ["Lead ", locus.rsid && [variantLink(null, locus.rsid), " at "], locus.place],
    locus.neglogp > 0 && `p = ${pText(locus.neglogp)}`,
    counted(locus.n_variants, "variant"),
    counted(locus.n_genes, "candidate gene"),
    locus.method && `method: ${locus.method}`,
    locus.trait && `trait: ${locus.trait}`,
    locus.place && regionLink(locus),
  ]);
  const rivals = rivalLinks(locus);
  return [
    html("p", { class: "muted" }, facts),
    locus.flags.map((flag) => notice(html("b", {}, flag), " ", flagMeaning(flag))),
    rivals && notice("Other studies share this signal, but have another top gene: ", rivals, "."),
  ];
}

/** It fits the screen. Where that makes it small, a tap shows it at full size. */
function locusFigure(locus, details) {
  // The figure was drawn, and its text escaped, by drawing.py.
  const figure = new DOMParser().parseFromString(details.figure, "image/svg+xml").documentElement;
  const enlarge = () => byId("figure").classList.toggle("enlarged");
  const onclick = () => saveSvg([locus.study, locus.locus], details.figure);
  return html(
    "div",
    { class: "framed" },
    html("div", { id: "figure", class: "scroll", onclick: enlarge }, figure),
    html("button", { id: "save-figure", onclick }, "Save SVG"),
    html("small", { class: "narrow" }, "Tap the figure to enlarge it."),
  );
}

function variantTable(locus, variants) {
  const some = variants.length < locus.n_variants ? `The ${variants.length} most probable variants` : "Variants";
  const columns = [
    { title: `Variant (${DATA.build})`, cell: (variant) => variant.name, kind: "name" },
    { title: "rsID", cell: (variant) => variantLink(null, variant.rsid), kind: "name" },
    { title: "PIP", cell: (variant) => significant(variant.pip) },
  ];
  return html("details", {}, html("summary", {}, `${some} of the set`), table("variants", some, columns, variants));
}

function withoutDetails(locus) {
  return notice(
    locus.top_gene && `The top gene is ${locus.top_gene}, scoring ${scoreText(locus.top_score)}. `,
    `Figures and evidence are here for the ${count(DATA.detailed)} loci with the highest scores. For this one, `,
    "see the run's tables, draw it with l2g plot, or score its study alone.",
  );
}

function showLocusTitle(locus, gene) {
  const about = gene && [html("i", {}, gene.name), muted(" at ")];
  refill(byId("locus-title"), about, locus.locus, muted(` in ${locus.study}`));
  refill(byId("locus-flags"), flagChips(locus));
}

function chooseGene(locus, details, gene) {
  amendAddress({ ...placeOf(locus, gene.name), versus: "" });
  showLocusTitle(locus, gene);
  byId("no-such-gene")?.remove();
  [...byId("genes").tBodies[0].rows].forEach((row, at) => row.setAttribute("aria-current", details.genes[at] === gene));
  showComparison(locus, details, gene);
}

/** The candidate that a name stands for. The names of all genes are unpacked only if it is not a current symbol. */
async function findCandidate(details, name) {
  if (!name || !details) return null;
  const own = details.genes.find((gene) => gene.name === name);
  const ids = own ? [own.gene_id] : (await loadGeneFinder())(name).map((gene) => gene.gene_id);
  return details.genes.find((gene) => ids.includes(gene.gene_id));
}

function noSuchGene(details, name) {
  const listed = details.evidence.some((item) => item.gene?.toLowerCase() === name.toLowerCase());
  const rest = listed ? "Its evidence is under “Evidence for other genes”." : "The top gene is shown instead.";
  const text = `${name} is not a candidate gene at this locus. ${details.genes.length ? rest : ""}`;
  return fill(notice(text), { id: "no-such-gene" }, []);
}

/** `gene` is the candidate that the address's `name` stands for, if any. Gives the element to bring into view. */
function showLocus(locus, details, name, gene) {
  const chosen = gene ?? details?.genes[0];
  showLocusTitle(locus, gene);
  refill(
    byId("locus-body"),
    details && name && !gene ? noSuchGene(details, name) : null,
    locusFacts(locus),
    !details && withoutDetails(locus),
    details?.variants.length > 0 && [
      locusFigure(locus, details),
      chosen && html("div", { id: "candidates" }, candidateTable(locus, details, chosen), html("div", { id: "why" })),
      otherEvidence(locus, details),
      variantTable(locus, details.variants),
    ],
  );
  if (chosen) showComparison(locus, details, chosen);
  return gene && gene !== details.genes[0] ? byId("candidates") : byId("locus");
}
