// The charts that the pages share, drawn by Observable Plot. They are SVG in the style sheet's colours, so they
// follow dark mode and scale to paper by themselves.

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const ISLAND_COLOURS = 8;
const islandColour = (island) => `--island-${island % ISLAND_COLOURS}`;

const axis = (label, more = {}) => ({ label, ...more });
// Counts have no ticks between whole numbers.
const countAxis = (label, most, more = {}) => axis(label, { counts: true, ...more });

const redrawings = new WeakMap();
const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => redrawings.get(target)()));

// Draws lines in a node, and again whenever its width changes. A line is {x, y, tone, tip, dash, steps, dots}.
// `marked` is an x to highlight, and `pick` is called with the index of the point that was clicked.
function plot(node, lines, layout) {
  let drawnWidth;
  function draw() {
    if (!node.clientWidth || node.clientWidth === drawnWidth) return;
    drawnWidth = node.clientWidth;
    node.replaceChildren(chart(lines, layout, drawnWidth, node.clientHeight));
  }
  redrawings.set(node, draw);
  resizes.observe(node);
  draw();
}

function scaleOf({ counts, domain, zero, percents }, values, room) {
  const [low, high] = domain ?? d3.extent(zero ? [0, ...values] : values);
  const spare = low === high ? (counts ? 1 : Math.abs(low) / 10 || 1) : 0;
  const scale = d3.scaleLinear().domain(low == null ? [0, 1] : [low >= 0 ? Math.max(0, low - spare) : low - spare, high + spare]);
  if (!counts) scale.nice(room);
  const ticks = scale.ticks(room).filter((tick) => !counts || Number.isInteger(tick));
  const largest = d3.max(ticks, Math.abs);
  const text = scale.tickFormat(room, percents ? "~%" : largest >= 1e6 || largest < 1e-4 ? "~e" : ",~f");
  return { domain: scale.domain(), ticks, text };
}

function chart(lines, { xaxis, yaxis, marked, pick, left }, width, height) {
  const series = lines.map((line) => line.x.map((x, index) => ({ x, y: line.y[index], index, line })));
  const points = series.flat().filter(({ y }) => y != null);
  const x = scaleOf(xaxis, points.map((point) => point.x), Math.max(2, width / 90));
  const y = scaleOf(yaxis, points.map((point) => point.y), Math.max(2, height / 55));
  const at = { x: "x", y: "y" };
  const named = (name) => (...parts) => {
    const group = parts.pop()(...parts);
    for (const shape of group?.children ?? []) shape.classList.add(name);
    return group;
  };
  const marks = lines.flatMap(({ tone, dash, steps, dots }, i) => [
    Plot.line(series[i], { ...at, stroke: `var(${tone})`, strokeWidth: 1.75, strokeDasharray: dash && "2 4", curve: steps ? "step-after" : "linear", render: named("trace") }),
    dots && Plot.dot(series[i], { ...at, fill: `var(${tone})`, r: series[i].length > 40 ? 2 : 3.5, render: named("point") }),
  ]);
  const picture = Plot.plot({
    width,
    height,
    marginTop: 10,
    marginRight: 16,
    marginBottom: 40,
    marginLeft: left ?? 32 + 7 * d3.max(y.ticks, (tick) => y.text(tick).length),
    x: { domain: x.domain, inset: 10 },
    y: { domain: y.domain, inset: 4 },
    style: "font: inherit; font-size: 12px",
    marks: [
      marked != null && Plot.ruleX([marked], { stroke: "var(--wash)", strokeWidth: 16 }),
      Plot.gridY(y.ticks, { stroke: "var(--grid)", strokeOpacity: 1 }),
      Plot.frame({ anchor: "bottom", stroke: "var(--line)" }),
      Plot.axisX(x.ticks, { label: xaxis.label, tickFormat: x.text, tickSize: 0, labelAnchor: "center", labelArrow: false }),
      Plot.axisY(y.ticks, { label: yaxis.label, tickFormat: y.text, tickSize: 0, labelAnchor: "center", labelArrow: false }),
      ...marks,
      Plot.tip(points, Plot.pointer({ ...at, maxRadius: 60, title: (point) => point.line.tip(point), fill: "var(--card)", stroke: "var(--line)" })),
    ].filter(Boolean),
  });
  if (pick) {
    picture.addEventListener("click", (event) => {
      const clicked = picture.scale("x").invert(d3.pointer(event, picture)[0]);
      pick(d3.least(points, (point) => Math.abs(point.x - clicked)).index);
    });
  }
  return picture;
}

function legend(entries) {
  return entries.map(([label, name, kind = ""]) =>
    el("span", {}, el("i", { class: kind, style: `color:var(${name})` }), label),
  );
}

// `traces` has, for each island, rows of [epoch, best score, diversity]; `column` picks one of the last two.
function drawIslands(node, traces, column, epochs) {
  const lines = traces.map((trace, island) => ({
    x: trace.map((row) => row[0]),
    y: trace.map((row) => (row[column] < FAILED ? row[column] : null)),
    tone: islandColour(island),
    dots: trace.length === 1,
    tip: ({ x, y }) => `island ${island + 1}, epoch ${x}: ${figure(y)}`,
  }));
  const last = Math.max(epochs ?? 1, ...traces.map((trace) => trace.at(-1)?.[0] ?? 1));
  plot(node, lines, {
    xaxis: countAxis("epoch", last, { domain: [1, last] }),
    yaxis: axis(column === 1 ? "best search score" : "diversity", { zero: column === 2 }),
  });
}

const islandLegend = (islands) =>
  islands > ISLAND_COLOURS
    ? [`${islands} islands, a line each`]
    : legend(Array.from({ length: islands }, (_, island) => [`island ${island + 1}`, islandColour(island)]));

// One line of a front: at each size, the best that can be had with no more than that.
function frontLine(sizes, values, name, tone, { dash, format = figure, size = (index) => `size ${+sizes[index].toFixed(1)}` } = {}) {
  return { x: sizes, y: values, tone, dash, steps: true, dots: true, tip: ({ y, index }) => `${size(index)}\n${name}: ${format(y)}` };
}
