// The page of one gene: every trait that it is called for, and the signals behind each call.

const MOST_ROWS = 100;

function callColumns(gene) {
  const place = ({ locus }) => pageLink(placeOf(locus, gene.gene), locus.locus);
  const top = ({ locus, rank }) => (rank === 1 ? "This gene" : html("i", { class: "differs" }, locus.top_gene));
  const elsewhere = ({ locus }) => {
    const rivals = rivalLinks(locus);
    return rivals && [html("span", { class: "flag" }, "top gene differs"), " ", rivals];
  };
  return [
    { title: "Locus", cell: place, kind: "name locus" },
    { ...STUDY_COLUMN, cell: ({ locus }) => studyText(locus.study) },
    { title: "Lead", cell: ({ locus }) => locus.rsid ?? locus.place },
    scoreColumn("Score", "score"),
    { title: "Top gene", cell: top },
    { ...SUPPORT_COLUMN, cell: ({ locus, rank }) => rank === 1 && supportText(locus.support) },
    { title: "Flags", cell: ({ locus }) => flagChips(locus), kind: "words" },
    ...(TRAIT_OF_STUDY.size > 1 ? [{ title: "Same signal in other studies", cell: elsewhere, kind: "name" }] : []),
  ];
}

function longTable(id, title, columns, rows) {
  const minor = new Set(rows.slice(MOST_ROWS));
  const shown = table(id, title, columns, rows, (row) => ({ class: minor.has(row) && "minor" }));
  return rows.length > 0 && [headed(title, minor.size > 0 && showAllButton(shown, rows.length)), shown];
}

/** Loci at which the gene is a candidate, or has evidence, but is not explained. */
function lesserLoci(gene, calls) {
  const called = new Set(calls.map((call) => call.set));
  const loci = gene.sets.filter((set) => !called.has(set));
  const onclick = () => {
    setFilters({ ...NO_FILTERS, view: "", search: gene.gene_id });
    byId("loci").scrollIntoView();
  };
  const text = `It is weaker, or only has evidence, at ${counted(loci.length, "other locus", "other loci")}. `;
  return loci.length > 0 && html("p", { class: "muted" }, text, html("button", { onclick }, "List all its loci"));
}

function geneBody(gene, { targets, callsOf }) {
  const [own, calls] = [targets.filter((row) => row.gene_id === gene.gene_id), callsOf(gene.gene_id)];
  const former = gene.former.length > 0 && `also known as ${gene.former.join(", ")}`;
  return [
    html("p", { class: "muted" }, joined([gene.gene_id, former, geneLinks(gene)])),
    !own.length && notice(`${gene.gene} is not in the list of genes, which rank first or score 0.05 or more.`),
    longTable(
      "traits",
      `Called for ${counted(own.length, "study", "studies")}`,
      [STUDY_COLUMN, ...TARGET_COLUMNS],
      own,
    ),
    longTable("calls", "Its loci", callColumns(gene), calls),
    lesserLoci(gene, calls),
  ];
}

/** Two genes may have one symbol. */
function showGenes(name, genes, targets) {
  const names = [...new Set(genes.map((gene) => gene.gene))].join(", ");
  refill(byId("gene-title"), names ? html("i", {}, names) : `No listed locus has a gene named ${name}`);
  const bodies = genes.map((gene) => geneBody(gene, targets));
  refill(byId("gene-body"), bodies);
  return byId("gene");
}
