// The search box and the filters: from the address to the rows that pass, and why others do not.

const CONTROLS = [...byId("filters").querySelectorAll("[name]")];
const NO_FILTERS = Object.fromEntries(CONTROLS.map((control) => [control.name, ""]));

function setFilters(changes) {
  amendAddress(changes);
  followAddress();
}

/** Everything that must be waited for is here, so that showing the outcome is one step. */
async function filter(filters) {
  const list = filters.view === GENE_LIST.name ? GENE_LIST : LOCUS_LIST;
  const [all, matches] = await Promise.all([list.load(), matchSearch(filters.search)]);
  const matching = ranked(all, matches, list.tier);
  const tests = Object.entries(list.filters).filter(([name]) => filters[name]);
  const found = matching.filter((row) => tests.every(([name, passes]) => passes(row, filters[name], matches)));
  return { filters, list, matches, matching, found };
}

function whyNone({ list, matches }) {
  const missing = matches.filter((match) => !LOCI.some((locus) => match.tier(locus) < TIER.none));
  if (missing.length) return missing.map((match) => match.missing).join(" ");
  if (matches.length > 1) return `Each word matches a locus, but no ${list.noun[0]} matches them all.`;
  return "It matches only in the list of loci. A gene is listed here if it ranks first or scores 0.05 or more.";
}

function remarks(outcome) {
  const { filters, list, matches, matching, found } = outcome;
  const hidden = matching.length - found.length;
  const showHidden = () => setFilters({ ...NO_FILTERS, search: filters.search });
  const inexact = (match) => matching.every((row) => list.tier(row, match) >= TIER.partial);
  if (matches.length && !matching.length) return [whyNone(outcome)];
  return [
    ...matches.map((match) => match.remark),
    ...matches.filter(inexact).map(({ word }) => `Nothing listed is named exactly ${word}.`),
    hidden > 0 &&
      (matches.length > 0 || !found.length) && [
        `The filters hide ${counted(hidden, ...list.noun.map((noun) => `matching ${noun}`))}. `,
        html("button", { id: "show-hidden", onclick: showHidden }, "Show them"),
      ],
  ];
}

function showControls({ filters, list }) {
  for (const control of CONTROLS) {
    const value = filters[control.name];
    // A link made from another run may name a study or a flag that this one lacks.
    if (control.options && ![...control.options].some((option) => option.value === value)) {
      control.append(html("option", { value }, value));
    }
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.value !== value) control.value = value;
    control.closest("label").hidden = control.name !== "search" && !(control.name in list.filters);
  }
  const filtering = CONTROLS.some((control) => filters[control.name]);
  enable("clear", filtering);
  for (const own of [LOCUS_LIST, GENE_LIST]) byId(`view-${own.name}`).setAttribute("aria-pressed", own === list);
}

function showFiltered(outcome) {
  showControls(outcome);
  refill(byId("remarks"), joined(remarks(outcome)));
  showList(outcome.list, outcome.matches, outcome.found);
  showOverview();
}

function setUpFilters() {
  const choices = { study: TRAIT_OF_STUDY.keys(), flag: LOCI.flatMap((locus) => locus.flags.map(flagName)) };
  for (const [id, values] of Object.entries(choices)) {
    for (const value of [...new Set(values)].sort(collator.compare)) byId(id).append(html("option", { value }, value));
  }
  byId("filters").addEventListener("input", ({ target }) => {
    setFilters({ [target.name]: target.type === "checkbox" ? target.checked && "1" : target.value });
  });
  byId("clear").addEventListener("click", () => setFilters(NO_FILTERS));
  byId("view-loci").addEventListener("click", () => setFilters({ view: "" }));
  byId("view-genes").addEventListener("click", () => setFilters({ view: GENE_LIST.name }));
}
