// Builds elements. A string only ever becomes a text node, so users' names cannot become markup.

const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Leaves unchanged text alone, so that a selection survives and nothing is laid out again.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Says whether a value differs from the one it was last given.
function changeDetector() {
  let last;
  return (value) => {
    const now = JSON.stringify(value);
    const changed = now !== last;
    last = now;
    return changed;
  };
}

// Python writes the sentences, and rounds a tie to the even digit. These do the same, from the number's exact digits.
const roundings = new Map();
function rounded(number, options) {
  const key = JSON.stringify(options);
  if (!roundings.has(key)) roundings.set(key, new Intl.NumberFormat("en-US", { roundingMode: "halfEven", ...options }));
  return roundings.get(key).format(number.toPrecision(100));
}
const whole = (number) => rounded(number, { maximumFractionDigits: 0 });
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share, digits = 0) => `${rounded(100 * share, { minimumFractionDigits: digits, maximumFractionDigits: digits, useGrouping: false })}%`;
function figure(value) {
  const size = Math.abs(value);
  if (size >= 1e12 || (size && size < 1e-4)) return value.toExponential(2).replace(/-(\d)$/, "-0$1");
  return size >= 999.5 ? whole(value) : rounded(value, { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
}

// What a failed subset scores.
const FAILED = 1e300;

function bar(share, kind = "") {
  const width = percent(Math.max(0, Math.min(1, share)), 1);
  return el("span", { class: `bar ${kind}`, "aria-hidden": "true" }, el("span", { style: `width:${width}` }));
}

function table(headings, rows, attributes = {}) {
  const head = el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))));
  return el("table", attributes, el("thead", {}, head), el("tbody", {}, body));
}

// Text to take away, with a button that copies it or, where the browser forbids that, selects it.
function copyable(text, label) {
  const code = el("pre", { tabindex: 0 }, text);
  const button = el("button", { type: "button", "aria-label": `Copy ${label}`, click: copy }, "Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    } catch {
      getSelection().selectAllChildren(code);
    }
  }
  return el("div", { class: "copyable" }, code, button);
}

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const details = (summary, ...content) => el("details", {}, el("summary", {}, summary), ...content);
const remark = (...content) => el("p", { class: "soft" }, ...content);
const replace = (node, ...content) => (node.replaceChildren(), fill(node, {}, content));

// Calls `use` with the facts that the page was made with. Large ones are packed, and take a moment.
function withFacts(use) {
  const { type, textContent } = byId("facts");
  if (type === "application/json") return use(JSON.parse(textContent));
  const packed = new Blob([Uint8Array.from(atob(textContent), (letter) => letter.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json().then(use);
}
