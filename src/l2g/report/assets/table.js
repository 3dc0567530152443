// Tables. A column has a `title`, a `key` to sort by, and perhaps its own `cell` and a `kind` for the styles.

/** On a narrow screen each row becomes a card, whose cells show their `data-title`. */
function tableRow(columns, row, attributes = {}) {
  const cells = columns.map(({ title, key, cell, kind }) =>
    html("td", { class: kind, "data-title": title }, (cell ?? key)(row)),
  );
  return html("tr", attributes, cells);
}

const columnHeading = ({ title, kind, meaning }, content = title) =>
  html("th", { scope: "col", class: kind, title: meaning }, content);

function table(id, name, columns, rows, attributesOf = () => ({})) {
  const headings = columns.map((column) => columnHeading(column));
  const body = rows.map((row) => tableRow(columns, row, attributesOf(row)));
  const parts = [html("thead", {}, html("tr", {}, headings)), html("tbody", {}, body)];
  return html("div", { class: "scroll" }, html("table", { id, class: "cards", "aria-label": name }, parts));
}
