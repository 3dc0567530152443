// From the address to the page, and the controls that move between places.

let latestTurn = 0;
let shownFilters = null;

/** With no place in the address, the first locus of the list is open. */
function findLocus({ study, locus: name }, found) {
  if (!name) return found[0] ?? LOCI[0];
  return LOCI.find((locus) => locus.locus === name && (!study || locus.study === study));
}

function showNoLocus(name) {
  refill(byId("locus-title"), `This page has no locus named ${name}`);
  for (const id of ["locus-flags", "locus-body"]) refill(byId(id));
  return byId("locus");
}

/** Loads what a place needs. `show` then draws it at once, and gives the element to bring into view. */
async function loadPlace(place, loci) {
  if (place.gene && !place.locus) {
    const [find, targets] = await Promise.all([loadGeneFinder(), loadTargets()]);
    return { section: "gene", show: () => showGenes(place.gene, find(place.gene), targets) };
  }
  const locus = findLocus(place, loci);
  if (!locus) return { section: "locus", show: () => showNoLocus(place.locus) };
  const details = await loadDetails(locus);
  const gene = await findCandidate(details, place.gene);
  return { section: "locus", locus, show: () => showLocus(locus, details, place.gene, gene) };
}

/** With `reveal`, the place that the address names is scrolled to. */
async function followAddress({ reveal = false } = {}) {
  const turn = ++latestTurn;
  const [filters, place] = [readAddress(FILTER_KEYS), readAddress(PLACE_KEYS)];
  document.body.setAttribute("aria-busy", true);
  const outcome = addressOf(filters) === shownFilters ? null : await filter(filters);
  const { list, found } = outcome ?? listing;
  const { section, locus, show } = await loadPlace(place, list === LOCUS_LIST ? found : []);
  if (turn !== latestTurn) return; // the address has changed meanwhile

  if (outcome) showFiltered(outcome);
  shownFilters = addressOf(filters);
  markCurrent(locus, reveal);
  for (const id of ["locus", "gene"]) byId(id).hidden = id !== section;
  enable("locus-back", Boolean(neighbour(-1)));
  enable("locus-on", Boolean(neighbour(1)));
  const subject = show();
  if (reveal && (place.locus || place.gene)) {
    subject.scrollIntoView();
    if (!byId(section).contains(document.activeElement)) byId(`${section}-title`).focus({ preventScroll: true });
  }
  document.body.setAttribute("aria-busy", false);
}

function neighbour(step) {
  const loci = listing.list === LOCUS_LIST ? listing.rows : LOCI;
  return loci[loci.indexOf(listing.current) + step];
}

function stepLocus(step) {
  if (neighbour(step)) goTo(LOCUS_LIST.place(neighbour(step)));
}

function backToTable() {
  byId("loci").scrollIntoView();
  const number = listing.rows.indexOf(listing.current);
  if (number < 0) byId("search").focus();
  else focusRow(number);
}

async function leaveSearch(event) {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  await followAddress(); // the last letter may not have been searched for yet
  if (event.key === "ArrowDown") focusRow(0);
  else if (listing.rows.length) goTo(listing.list.place(listing.rows[0]));
}

function enterSearch(event) {
  if (event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  byId("search").select();
  byId("search").focus();
}

byId("locus-back").addEventListener("click", () => stepLocus(-1));
byId("locus-on").addEventListener("click", () => stepLocus(1));
for (const section of [byId("locus"), byId("gene")]) {
  section.querySelector(".to-table").addEventListener("click", backToTable);
  section.addEventListener("keydown", (event) => event.key === "Escape" && backToTable());
}
byId("save-overview").addEventListener("click", saveOverview);
byId("search").addEventListener("keydown", leaveSearch);
document.addEventListener("keydown", enterSearch);
document.addEventListener("click", followLink);
window.addEventListener("hashchange", () => followAddress({ reveal: true }));
window.addEventListener("resize", () => listing.list && showOverview());

setUpListing();
setUpFilters();
byId("loci").hidden = false;
followAddress({ reveal: true });
