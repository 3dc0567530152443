// The address holds the filters and the open place, so that links, reloading and the Back button work.
// A place is a locus (`study`, `locus`, and perhaps `gene` and `versus`) or a gene's page (`gene` alone).

const FILTER_KEYS = ["view", "search", "in", "least", "flag", "not-nearest", "top-only"];
const PLACE_KEYS = ["study", "locus", "gene", "versus"];

const addressOf = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
const placeOf = (locus, gene) => ({ study: locus.study, locus: locus.locus, gene });

function readAddress(keys, hash = location.hash) {
  const given = new URLSearchParams(hash.slice(1));
  return Object.fromEntries(keys.map((key) => [key, given.get(key) ?? ""]));
}

/** Amend the address without a step in the history, as while typing. */
function amendAddress(changes) {
  history.replaceState(null, "", `#${addressOf({ ...readAddress([...FILTER_KEYS, ...PLACE_KEYS]), ...changes })}`);
}

/** Open a place under the same filters. */
function goTo(place) {
  const hash = `#${addressOf({ ...readAddress(FILTER_KEYS), ...place })}`;
  if (hash !== location.hash) history.pushState(null, "", hash);
  followAddress({ reveal: true });
}

/** Links hold only their place, and those to a section must not wipe the address. */
function followLink(event) {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return; // the browser opens a new tab
  event.preventDefault();
  if (link.hash.includes("=")) goTo(readAddress(PLACE_KEYS, link.hash));
  else byId(link.hash.slice(1)).scrollIntoView();
}
