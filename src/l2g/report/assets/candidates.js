// The table of a locus's genes.

const LEAST_GENES = 5;

/** With nothing found, a partial score would only say how few rivals the gene has. */
function noneFound(gene) {
  const title = !gene.terms && "Only strong evidence is listed for a gene that scores this little";
  return html("span", { class: "muted none", title }, "None found");
}

function partialColumn(term, at, details) {
  const cell = (gene) => {
    const score = gene.partial[at];
    if (score === null) return html("span", { class: "muted", title: "Not measured" }, "–");
    if (term.searched && !itemsOf(details, gene, term).length) return noneFound(gene);
    const shaded = html("span", {}, scoreText(score));
    shaded.style.background = `rgb(0 114 178 / ${0.5 * score})`;
    return shaded;
  };
  return { title: term.title, meaning: term.meaning, kind: "partial", cell };
}

function candidateTable(locus, details, chosen) {
  const { genes } = details;
  const name = (gene) => [
    html("button", { class: gene.terms ? "gene" : "lesser" }, gene.name),
    gene.nearest && muted(" nearest"),
    gene.biotype && html("small", {}, spaced(gene.biotype)),
  ];
  const partial = DATA.partial.map((column) => DATA.terms.find((term) => term.column === column));
  const columns = [
    { title: "Gene", cell: name },
    scoreColumn("Score", "score"),
    { title: "From lead", cell: (gene) => distanceText(gene.distance), kind: "number" },
    ...partial.map((term, at) => partialColumn(term, at, details)),
    { title: "Links", cell: geneLinks, kind: "words" },
  ];
  const minor = new Set(genes.slice(LEAST_GENES).filter((gene) => !gene.terms && gene !== chosen));
  const shown = table("genes", "Candidate genes", columns, genes, (gene) => ({
    class: minor.has(gene) ? "choice minor" : "choice",
    "aria-current": gene === chosen,
    onclick: (event) => event.target.closest("a") ?? chooseGene(locus, details, gene),
  }));
  const over = [html("td", { colspan: 3 }), html("th", { colspan: partial.length }, "Partial scores: each alone")];
  shown.querySelector("thead").prepend(html("tr", {}, over));
  return [headed("Candidate genes", minor.size > 0 && showAllButton(shown, genes.length)), shown];
}
