// What the words of a search match. Each word gives a locus a tier, and lower tiers are listed first.

const TIER = { exact: 0, explained: 1, candidate: 2, nearby: 3, partial: 4, none: Infinity };
const NEARBY = 500_000;
const STRETCH = /^(?:chr)?(\d{1,2}|x|y|mt?)[:_](\d[\d,]*)(?:[-–](\d[\d,]*)|(?:[:_/][acgt]+){0,2}(?:_b3[78])?)$/;

const ownNames = (locus) =>
  (locus.ownNames ??= [locus.study, locus.locus, locus.trait].filter(Boolean).map((name) => name.toLowerCase()));
const geneNames = (locus) => [locus.top_gene, locus.nearest_gene, ...locus.others];
const allNames = (locus) => (locus.allNames ??= [...ownNames(locus), ...geneNames(locus)].join("\n").toLowerCase());

function unsearchedVariants() {
  const { searched, variants } = DATA;
  return searched < variants ? ` Of ${count(variants)} variants, the ${count(searched)} likeliest are searched.` : "";
}

/** An rsID matches only whole: rs7041 is not a near miss for rs704. */
async function matchRsid(word) {
  const [variants, number] = [await loadVariants(), Number(word.slice(2))];
  const within = new RegExp(`${word}(?!\\d)`);
  const tier = (locus) => {
    if (locus.rsid === word) return TIER.exact;
    if (variants.get(locus.set)?.rsids.includes(number)) return TIER.explained;
    return within.test(locus.locus.toLowerCase()) ? TIER.partial : TIER.none;
  };
  const named = [...variants.values()].some((set) => set.rsids.length);
  const why = named ? `No variant of a credible set here is named ${word}.` : "This run's variants have no rsIDs.";
  return { tier, missing: `${why}${unsearchedVariants()} Try its position, as chrom:pos in ${DATA.build}.` };
}

/** A position that no set holds falls back on the loci near it. */
async function matchStretch(word, [, name, from, to]) {
  const variants = await loadVariants();
  const chrom = { 23: "X", M: "MT" }[name.toUpperCase()] ?? name.toUpperCase();
  const [low, high] = [from, to ?? from].map((text) => Number(text.replaceAll(",", ""))).sort((a, b) => a - b);
  const holds = (locus, reach) =>
    locus.chrom === chrom && variants.get(locus.set)?.positions.some((at) => at >= low - reach && at <= high + reach);
  const where = `${word} (${DATA.build})`;
  if (to || LOCI.some((locus) => holds(locus, 0))) {
    const leads = (locus) => locus.lead_pos >= low && locus.lead_pos <= high;
    const tier = (locus) => (!holds(locus, 0) ? TIER.none : leads(locus) ? TIER.exact : TIER.explained);
    return { tier, missing: `No credible set has a variant in ${where}.${unsearchedVariants()}` };
  }
  return {
    tier: (locus) => (holds(locus, NEARBY) ? TIER.nearby + Math.abs(locus.lead_pos - low) / 1e10 : TIER.none),
    remark: `No credible set holds ${where}.${unsearchedVariants()} These loci are within ${NEARBY / 1000} kb of it.`,
    missing: `No locus is within ${NEARBY / 1000} kb of ${where}.`,
  };
}

async function matchName(word) {
  const genes = (await loadGeneFinder())(word);
  const [names, sets] = [genes.map((gene) => gene.gene), new Set(genes.flatMap((gene) => gene.sets))];
  const tier = (locus) => {
    if (!sets.has(locus.set)) return allNames(locus).includes(word) ? TIER.partial : TIER.none;
    if (names.includes(locus.top_gene)) return TIER.exact;
    return geneNames(locus).some((name) => names.includes(name)) ? TIER.explained : TIER.candidate;
  };
  const renamed = genes.some((gene) => gene.former.some((name) => name.toLowerCase() === word));
  const pages = genes.map((gene) => pageLink({ gene: gene.gene }, gene.gene, "gene"));
  return {
    tier,
    genes,
    remark: genes.length > 0 && [renamed && `${word.toUpperCase()} is a former name. `, "Gene page: ", joined(pages)],
    missing: `No study, locus or candidate gene of a listed locus is named ${word}.`,
  };
}

/** `tier` of a locus; the `genes` that the word names; a `remark` on what it found, or why it is `missing`. */
async function matchWord(word) {
  const stretch = word.match(STRETCH);
  const match = await (stretch
    ? matchStretch(word, stretch)
    : /^rs\d+$/.test(word)
      ? matchRsid(word)
      : matchName(word));
  const isOwn = (locus) => ownNames(locus).includes(word);
  const remark = stretch && LOCI.some(isOwn) ? null : match.remark;
  return { genes: [], ...match, word, remark, tier: (locus) => (isOwn(locus) ? TIER.exact : match.tier(locus)) };
}

/** A name with spaces in it stays one word. */
function matchSearch(text) {
  const whole = text.trim().toLowerCase();
  if (!whole) return [];
  const isName = LOCI.some((locus) => ownNames(locus).includes(whole));
  const words = isName ? [whole] : whole.replace(/(\d)\s*([-–:])\s*(?=\d)/g, "$1$2").split(/\s+/);
  return Promise.all(words.map(matchWord));
}

/** The rows that match every word, best first and otherwise in their own order. */
function ranked(rows, matches, tierOf) {
  if (!matches.length) return rows;
  return rows
    .map((row) => ({ row, tier: matches.reduce((sum, match) => sum + tierOf(row, match), 0) }))
    .filter(({ tier }) => tier < TIER.none)
    .sort((first, second) => first.tier - second.tier)
    .map(({ row }) => row);
}
