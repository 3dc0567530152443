// The two lists, of loci and of genes: their columns, and what each filter means for them.

const NO_FLAG = ";";

/** The gene that was searched for at a locus, so that the locus opens on it. */
function soughtGene(locus) {
  return listing.matches.flatMap((match) => match.genes).find((gene) => gene.sets.includes(locus.set))?.gene;
}

function nearestGene(locus) {
  const mark = html("span", { role: "img", "aria-label": "not the top gene:" }, "◆\u00a0");
  const name = html("i", {}, locus.nearest_gene);
  return locus.notNearest ? html("span", { class: "differs", title: "Not the top gene" }, mark, name) : name;
}

function otherGenes(locus) {
  const others = [...new Set([soughtGene(locus), ...locus.others])].filter((gene) => gene && gene !== locus.top_gene);
  const more = others.length > 1 && `\u00a0+${others.length - 1}`;
  return (
    others.length > 0 && html("span", { class: "muted", title: others.join(", ") }, html("i", {}, others[0]), more)
  );
}

function flagChips(locus) {
  return joined(
    locus.flags.map((flag) => html("span", { class: "flag", title: flagMeaning(flag) }, flag)),
    " ",
  );
}

const scoreColumn = (title, name) => ({
  title,
  key: (row) => row[name],
  cell: (row) => scoreBar(row[name]),
  falling: true,
});
const STUDY_COLUMN = { title: "Study", key: (row) => row.study, cell: (row) => studyText(row.study), kind: "name" };
const SUPPORT_COLUMN = { title: "Support", key: (row) => supportText(row.support) || null, kind: "words" };

const TARGET_COLUMNS = [
  scoreColumn("Combined score", "combined_score"),
  { title: "Signals", key: (row) => row.n_signals, kind: "number", falling: true },
  { ...scoreColumn("Best score", "best_score"), cell: (row) => scoreText(row.best_score), kind: "number" },
  SUPPORT_COLUMN,
  { title: "More of the gene", key: (row) => row.effect, cell: (row) => effectText(row.effect) },
  { title: "Tissue", key: (row) => spaced(row.tissue) ?? null, kind: "name" },
  ...Object.entries({ tractability: "Tractability", clinical_stage: "Clinical stage" })
    .filter(([name]) => DATA.saved.genes.includes(name))
    .map(([name, title]) => ({ title, key: (row) => spaced(supportText(row[name])) ?? null, kind: "words" })),
];

const LOCUS_LIST = {
  name: "loci",
  noun: ["locus", "loci"],
  load: async () => LOCI,
  place: (locus) => placeOf(locus, soughtGene(locus)),
  columns: [
    {
      title: "Top gene",
      key: (locus) => locus.top_gene,
      cell: (locus) => pageLink(LOCUS_LIST.place(locus), locus.top_gene ?? "none", locus.top_gene && "gene"),
    },
    scoreColumn("Score", "top_score"),
    SUPPORT_COLUMN,
    { title: "Nearest gene", key: (locus) => locus.nearest_gene, cell: nearestGene },
    { title: "Other genes", key: (locus) => locus.others[0] ?? null, cell: otherGenes },
    ...(TRAIT_OF_STUDY.size > 1 ? [STUDY_COLUMN] : []),
    { title: "Locus", key: (locus) => locus.locus, kind: "name locus" },
    { title: "Lead", key: alongGenome, cell: (locus) => locus.place },
    { title: "Variants", key: (locus) => locus.n_variants, kind: "number", falling: true },
    { title: "Flags", key: (locus) => locus.flags.join(";") || null, cell: flagChips, kind: "words" },
  ],
  tier: (locus, match) => match.tier(locus),
  filters: {
    in: (locus, study) => locus.study === study,
    least: (locus, least) => locus.top_score >= Number(least),
    flag: ({ flags }, flag) => (flag === NO_FLAG ? !flags.length : flags.some((own) => flagName(own) === flag)),
    "not-nearest": (locus) => locus.notNearest,
    "top-only": (locus, _, matches) => matches.every((match) => namesTopGene(locus, match)),
  },
};

/** Whether a word matches a locus other than through one of its lesser genes. */
function namesTopGene(locus, { genes, word }) {
  if (genes.length) return genes.some((gene) => gene.gene === locus.top_gene);
  const holdsWord = (name) => name?.toLowerCase().includes(word);
  return [locus.top_gene, ...ownNames(locus)].some(holdsWord) || !geneNames(locus).some(holdsWord);
}

const GENE_LIST = {
  name: "genes",
  noun: ["gene", "genes"],
  load: once(async () => {
    const { targets, callsOf } = await loadTargets();
    for (const row of targets) row.calls = () => callsOf(row.gene_id).filter((call) => call.locus.study === row.study);
    return targets;
  }),
  place: (row) => ({ gene: row.gene }),
  columns: [
    { title: "Gene", key: (row) => row.gene, cell: (row) => pageLink(GENE_LIST.place(row), row.gene, "gene") },
    ...(TRAIT_OF_STUDY.size > 1 ? [STUDY_COLUMN] : []),
    ...TARGET_COLUMNS,
  ],
  tier(row, { genes, word, tier }) {
    if (genes.some((gene) => gene.gene_id === row.gene_id)) return TIER.exact;
    const texts = [row.gene, row.study, TRAIT_OF_STUDY.get(row.study), row.tissue].map((text) => text?.toLowerCase());
    if (texts.includes(word)) return TIER.exact;
    if (!genes.length && row.calls().some((call) => tier(call.locus) < TIER.partial)) return TIER.explained;
    return texts.some((text) => text?.includes(word)) ? TIER.partial : TIER.none;
  },
  filters: {
    in: (row, study) => row.study === study,
    least: (row, least) => row.combined_score >= Number(least),
    "top-only": (row) => row.calls().some((call) => call.rank === 1),
  },
};
