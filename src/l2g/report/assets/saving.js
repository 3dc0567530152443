// Saving plots and tables as files.

/** The name is made of parts, each cut short so that none is lost. */
function save(parts, extension, type, text) {
  const name = parts.map((part) => part.replace(/[^\p{L}\p{N}.-]+/gu, "_").slice(0, 60)).join("_");
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: `${name}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const saveSvg = (parts, text) => save(parts, "svg", "image/svg+xml", text);

/** Plots side by side, under a title and above any warnings, since the file travels without the page. */
function savePlots(parts, title, plots, warnings = []) {
  const [margin, line] = [16, 16];
  const size = (node, side) => Number(node.getAttribute(side));
  const step = size(plots[0], "width") + margin;
  const width = margin + step * plots.length;
  const titles = wrapped(title, Math.floor(width / 8.5));
  const notes = warnings.flatMap((warning) => wrapped(warning, Math.floor(width / 6.5)));
  const top = margin + line * titles.length + 8;
  const bottom = top + Math.max(...plots.map((node) => size(node, "height")));
  const whole = plot(
    width,
    bottom + line * notes.length + margin,
    title,
    titles.map((text, at) => label(margin, margin + 12 + line * at, text, { "font-size": 14, "font-weight": "bold" })),
    plots.map((node, at) => fill(node.cloneNode(true), { x: margin + step * at, y: top }, [])),
    notes.map((text, at) => label(margin, bottom + line * (at + 1), text, { fill: COLOURS.warning })),
  );
  saveSvg(parts, new XMLSerializer().serializeToString(whole));
}

function saveRows(name, columns, rows) {
  const cell = (value) => {
    if (typeof value === "number" || value === null) return value;
    // As in the run's own tables, an apostrophe keeps a spreadsheet from running a name as a formula.
    const text = (Array.isArray(value) ? value.join(";") : value).replace(/^(?=[\s\x00-\x1f]*[=+\-@])/, "'");
    return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))];
  save([name], "tsv", "text/tab-separated-values", lines.map((line) => `${line.join("\t")}\n`).join(""));
}
