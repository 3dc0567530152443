// The open list, sorted and in pages. Only one page is in the document, however many rows there are.

const PAGE = 12;
const collator = new Intl.Collator("en", { numeric: true });

/** `found` passed the filters, best match first. `rows` is the same, sorted by `column` if one was chosen. */
const listing = { list: null, matches: [], found: [], rows: [], page: 0, column: null, falling: false, current: null };

/** Empty cells go last in either direction. */
function sorted(rows) {
  if (!listing.column) return rows;
  const [key, sign] = [listing.column.key, listing.falling ? -1 : 1];
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  return rows.toSorted((first, second) => {
    const [a, b] = [key(first), key(second)];
    return a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b);
  });
}

function sortBy(column) {
  listing.falling = column === listing.column ? !listing.falling : Boolean(column.falling);
  listing.column = column;
  listing.rows = sorted(listing.found);
  showPage(0);
}

/** A new search puts its best matches first, whatever column was chosen before. */
function showList(list, matches, found) {
  const words = (some) => some.map((match) => match.word).join(" ");
  if (list !== listing.list || words(matches) !== words(listing.matches)) listing.column = null;
  if (list !== listing.list) {
    const heading = (column) => columnHeading(column, html("button", { onclick: () => sortBy(column) }, column.title));
    refill(byId("table").tHead, html("tr", {}, list.columns.map(heading)));
  }
  Object.assign(listing, { list, matches, found, rows: sorted(found) });
  showPage(0);
}

function listedRow(row) {
  const onclick = (event) => event.target.closest("a") ?? goTo(listing.list.place(row));
  return tableRow(listing.list.columns, row, { class: "choice", "aria-current": row === listing.current, onclick });
}

function showPage(page) {
  const { list, rows, column, falling } = listing;
  const last = Math.max(Math.ceil(rows.length / PAGE) - 1, 0);
  listing.page = Math.min(Math.max(page, 0), last);
  const first = listing.page * PAGE;
  const shown = rows.slice(first, first + PAGE);
  refill(byId("table").tBodies[0], shown.map(listedRow));
  [...byId("table").tHead.rows[0].cells].forEach((heading, at) => {
    if (list.columns[at] === column) heading.setAttribute("aria-sort", falling ? "descending" : "ascending");
    else heading.removeAttribute("aria-sort");
  });
  const range = `${count(first + 1)}–${count(first + shown.length)} of ${count(rows.length)}`;
  byId("shown").textContent = rows.length ? range : `No ${list.noun[0]} matches.`;
  enable("page-back", listing.page > 0);
  enable("page-on", listing.page < last);
}

/** Mark the open locus, and if `turn` is set, turn to its page. */
function markCurrent(locus, turn) {
  listing.current = locus;
  const number = listing.rows.indexOf(locus);
  showPage(turn && number >= 0 ? Math.floor(number / PAGE) : listing.page);
}

/** Put the keyboard on one of the rows, turning the page if need be. */
function focusRow(number) {
  if (number < 0 || number >= listing.rows.length) return;
  showPage(Math.floor(number / PAGE));
  byId("table").tBodies[0].rows[number % PAGE].querySelector("a").focus();
}

function setUpListing() {
  byId("page-back").addEventListener("click", () => showPage(listing.page - 1));
  byId("page-on").addEventListener("click", () => showPage(listing.page + 1));
  byId("save-table").addEventListener("click", () => {
    saveRows(listing.list.name, DATA.saved[listing.list.name], listing.rows);
  });
  byId("table").tBodies[0].addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    focusRow(listing.page * PAGE + event.target.closest("tr").sectionRowIndex + step);
  });
}
