// What the run found. The list of loci is read at the start; the rest is unpacked when it is first needed.

const DATA = JSON.parse(byId("data").textContent);
const COLOURS = DATA.colours;

/** Rows from an object of columns. */
function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, index) => {
    const row = { index };
    for (const name of names) row[name] = columns[name][index];
    return row;
  });
}

/** The listed loci, highest top score first. `set` numbers them along the genome, and other tables refer to it. */
const LOCI = rowsOf(DATA.loci);
for (const locus of LOCI) {
  locus.flags = locus.flags ? locus.flags.split(";") : [];
  locus.place = locus.chrom === null ? "" : `${locus.chrom}:${locus.lead_pos}`;
  locus.notNearest = locus.top_gene !== locus.nearest_gene;
}
const LOCUS_OF_SET = new Map(LOCI.map((locus) => [locus.set, locus]));
const TRAIT_OF_STUDY = new Map(LOCI.map((locus) => [locus.study, locus.trait]));

function grouped(rows, keysOf) {
  const groups = new Map();
  for (const row of rows) {
    for (const key of keysOf(row)) groups.get(key)?.push(row) ?? groups.set(key, [row]);
  }
  return groups;
}

function once(work) {
  let done;
  return () => (done ??= work());
}

function unpack(name) {
  const packed = atob(byId(`block-${name}`).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

/** The figure, genes, variants and evidence of a locus. Null if the page has none. */
async function loadDetails(locus) {
  if (locus.index >= DATA.detailed) return null;
  const [figure, ...tables] = (await unpack(Math.floor(locus.index / DATA.block)))[locus.index % DATA.block];
  const [genes, variants, evidence] = tables.map(rowsOf);
  return { figure, genes, variants, evidence };
}

/** A function from a symbol, an id or a former name, in any case, to the genes of the listed loci that have it. */
const loadGeneFinder = once(async () => {
  const genes = rowsOf(await unpack("names"));
  const current = grouped(genes, (gene) => new Set([gene.gene.toLowerCase(), gene.gene_id.toLowerCase()]));
  const former = grouped(genes, (gene) => gene.former.map((name) => name.toLowerCase()));
  return (name) => {
    const key = name.toLowerCase().replace(/^(ensg\d+)\.\d+$/, "$1");
    return current.get(key) ?? former.get(key) ?? [];
  };
});

/** By `set`: the positions of its variants, and the numbers of their rsIDs. */
const loadVariants = once(async () => {
  const sets = rowsOf(await unpack("variants"));
  for (const set of sets) {
    let position = 0;
    set.positions = set.steps.map((step) => (position += step));
  }
  return new Map(sets.map((set) => [set.set, set]));
});

/** The rows of genes.tsv, and by gene id the loci at which each gene is explained. */
const loadTargets = once(async () => {
  const [targets, calls] = (await Promise.all([unpack("targets"), unpack("calls")])).map(rowsOf);
  for (const call of calls) call.locus = LOCUS_OF_SET.get(call.set);
  const byGene = grouped(calls, (call) => [call.gene_id]);
  return { targets, callsOf: (id) => byGene.get(id) ?? [] };
});
