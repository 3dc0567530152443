// Building elements. The scripts are joined into one module, in the order that page.py lists them.
// Text from the run only ever reaches the page as a text node or an attribute's value.

const byId = (id) => document.getElementById(id);

/** Attributes named on... are listeners. Attributes and children that are null or false are left out. */
function fill(node, attributes, children) {
  const present = (value) => value !== null && value !== undefined && value !== false;
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (present(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(present));
  return node;
}

function refill(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const muted = (...children) => html("span", { class: "muted" }, children);
const notice = (...children) => html("p", { class: "notice" }, children);
const headed = (title, ...controls) => html("div", { class: "heading" }, html("h3", {}, title), controls);
const joined = (items, mark = " · ") => items.filter(Boolean).flatMap((item, at) => (at ? [mark, item] : [item]));

/** Unlike `disabled`, this lets a button keep the keyboard's focus. */
const enable = (id, on) => byId(id).setAttribute("aria-disabled", !on);

/** Control characters would make the saved file invalid XML. */
const xmlSafe = (text) => String(text).replace(/[\x00-\x1f\ufffe\uffff]/g, " ");
const label = (x, y, text, more = {}) => svg("text", { x, y, ...more }, xmlSafe(text));

/** An SVG whose styles are all attributes, so that it looks the same once saved. */
function plot(width, height, description, ...children) {
  const size = { width, height, viewBox: `0 0 ${width} ${height}` };
  const font = { "font-family": DATA.font, "font-size": 12, fill: COLOURS.ink };
  const ground = svg("rect", { width, height, fill: "#fff" });
  return svg("svg", { ...size, ...font, role: "img", "aria-label": xmlSafe(description) }, ground, children);
}
