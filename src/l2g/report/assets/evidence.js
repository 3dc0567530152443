// Tables of evidence.

const ITEMS_OF_A_KIND = 3;

function findingCell(item) {
  const consequence = item.kind === "consequence" || item.kind === "polyphen";
  const tissue = item.tissue ? html("b", {}, spaced(item.tissue)) : muted("tissue not stated");
  const inTissue = item.variant && item.source && !consequence;
  return [
    inTissue ? tissue : consequence ? spaced(item.detail) : item.detail,
    item.direction && html("span", { class: "effect" }, `More of the gene ${item.direction} the trait`),
    item.source && html("small", {}, joined([inTissue && item.detail, item.source])),
    !item.variant && html("small", {}, DATA.terms.find((term) => term.category === item.category)?.title),
  ];
}

function evidenceColumns(locus) {
  const pip = (item) => (locus.method === "lead" ? "lead variant" : `PIP ${significant(item.pip)}`);
  const variant = (item) => [variantLink(item.variant, item.rsid), html("small", {}, pip(item))];
  return [
    { title: "Kind", cell: (item) => [html("b", {}, kindText(item)), html("small", {}, measureText(item))] },
    { title: "Variant", cell: (item) => item.variant && variant(item), kind: "name" },
    { title: "Finding and source", cell: findingCell, kind: "name" },
  ];
}

/** A gene may have a QTL in fifty tissues, so only the strongest few of each kind show at first. */
function evidenceTable(id, name, columns, items) {
  const kinds = grouped(items, (item) => [`${item.gene_id} ${item.kind}`]);
  const weaker = new Set([...kinds.values()].flatMap((own) => own.slice(ITEMS_OF_A_KIND)));
  const shown = table(id, name, columns, items, (item) => ({ class: weaker.has(item) && "minor" }));
  return [shown, weaker.size > 0 && showAllButton(shown, items.length)];
}

/** Rows of the class "minor" are hidden until this is pressed. */
function showAllButton(holder, total) {
  const all = `Show all ${total}`;
  const onclick = ({ target }) => (target.textContent = holder.classList.toggle("all") ? "Show fewer" : all);
  return html("button", { class: "more", onclick }, all);
}

function geneEvidence(id, locus, details, gene) {
  const items = itemsOf(details, gene);
  if (!items.length) return html("p", { class: "muted" }, "No strong QTL, link or coding variant was found.");
  return evidenceTable(id, `Evidence for ${gene.name}`, evidenceColumns(locus), items);
}

/** For genes that score too little to be explained, or are no candidates, and so would otherwise go unseen. */
function otherEvidence(locus, details) {
  const explained = new Set(details.genes.filter((gene) => gene.terms).map((gene) => gene.gene_id));
  const scores = new Map(details.genes.map((gene) => [gene.gene_id, `scores ${scoreText(gene.score)}`]));
  const items = details.evidence.filter((item) => !explained.has(item.gene_id));
  const cell = (item) => [
    html("span", { class: "gene" }, item.gene),
    html("small", {}, scores.get(item.gene_id) ?? "not a candidate"),
  ];
  const [title, columns] = ["Evidence for other genes", [{ title: "Gene", cell }, ...evidenceColumns(locus)]];
  const byGene = [...grouped(items, (item) => [item.gene_id]).values()].flat();
  return items.length > 0 && [headed(title), evidenceTable("other-evidence", title, columns, byGene)];
}
