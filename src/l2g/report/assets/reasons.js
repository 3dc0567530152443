// Why a contribution is as large as it is, in words.

const LARGE_TERM = 0.2; // in log-odds

const kindText = (item) => lookUp(DATA.kinds, item.kind) ?? spaced(item.kind);
const itemsOf = (details, gene, term) =>
  details.evidence.filter((item) => item.gene_id === gene.gene_id && (!term || item.category === term.category));

function measureText({ measure, value }) {
  return measure === "bp" ? distanceText(value) : `${measure ?? ""} ${significant(value)}`.trim();
}

function itemReason(item) {
  if (item.kind === "consequence") return spaced(item.detail);
  if (item.kind === "signals") return `It is the likely gene of about ${item.value.toFixed(1)} other signals nearby`;
  if (item.detail?.includes(": ") && !item.variant) return item.detail; // it names its own kind
  const what = item.variant ? spaced(item.tissue) : item.detail;
  return `${kindText(item)}: ${what ?? measureText(item)}`;
}

function distanceReason(gene, genes) {
  const nearer = genes.filter((other) => other.distance < gene.distance).length;
  const where = gene.distance ? `${distanceText(gene.distance)} from the lead` : "The lead is inside it";
  if (gene.nearest) return `${where}; it is the nearest`;
  return `${where}; ${counted(nearer, "candidate is", "candidates are")} nearer`;
}

function competitionReason(gene, genes, value) {
  const rival = genes.find((other) => other !== gene);
  if (!rival) return "It is the only candidate";
  const best = `the best is ${rival.name}, at ${scoreText(rival.score)}`;
  return `Together its rivals are ${value > 0 ? "weaker" : "stronger"} than usual; ${best}`;
}

/** From the gene's evidence in that category, strongest of each kind, or else from what the category means. */
function reason(term, value, gene, details) {
  if (Math.abs(value) < LARGE_TERM) return "";
  if (term.column === "distance") return distanceReason(gene, details.genes);
  if (term.column === "competition") return competitionReason(gene, details.genes, value);
  if (term.column === "gene_prior" && gene.facts) return gene.facts;
  const kinds = [...grouped(itemsOf(details, gene, term), (item) => [item.kind]).values()];
  const found = kinds.map(([strongest]) => itemReason(strongest)).join(". ");
  if (found) return value > 0 ? found : "What was found is too weak to count in its favour";
  if (term.searched) return "None found for this gene";
  return `${value > 0 ? "Above" : "Below"} a typical candidate. ${term.meaning}`;
}
