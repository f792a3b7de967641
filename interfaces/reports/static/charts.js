// The charts that the pages share, drawn by Observable Plot. They are SVG in the style sheet's colours, so they
// follow dark mode and scale to paper by themselves.

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const ISLAND_COLOURS = 8;
const islandColour = (island) => `--island-${island % ISLAND_COLOURS}`;

// The ratios past which an axis is logarithmic. Most points of a front are among its smallest sizes.
const [LOG_SIZES, LOG_SCORES] = [20, 4];

const axis = (label, more = {}) => ({ label, ...more });
// Counts have no ticks between whole numbers.
const countAxis = (label, more = {}) => axis(label, { counts: true, ...more });

const redrawings = new WeakMap();
const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => redrawings.get(target)()));

// Draws lines in a node, and again whenever its width changes. A line is {x, y, tone, tip, dash, steps, dots, until},
// where `dots` may be a colour for each, and `until` is an x to which the last step goes on.
// `marked` is an x to highlight, `levels` are [name, y] to compare with, named at one `side`, `stretch`
// is [name, x] for a shaded beginning, `under` are more marks, and `pick` is called with the index of the point that was clicked.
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

// Ticks at 1, 2 and 5 of each power of ten, or as many of those as there is room for.
function logScaleOf(low, high, room) {
  const powers = d3.range(Math.floor(Math.log10(low)), Math.log10(high) + 1);
  const at = (steps) => powers.flatMap((power) => steps.map((step) => +`${step}e${power}`)).filter((tick) => low <= tick && tick <= high);
  const ticks = [[1, 2, 3, 5, 7], [1, 2, 5], [1, 3]].map(at).find((some) => some.length <= room + 2) ?? at([1]);
  return { type: "log", domain: [low, high], ticks, text: d3.format(high >= 1e6 || low < 1e-4 ? "~e" : ",~r"), note: " (log scale)" };
}

// An axis is logarithmic if its largest value is over `logAbove` times its smallest.
function scaleOf({ counts, domain, zero, percents, logAbove, text: worded }, values, room) {
  const [low, high] = domain ?? d3.extent(zero ? [0, ...values] : values);
  if (low > 0 && high > logAbove * low) return logScaleOf(low, high, room);
  const spare = low === high ? (counts ? 1 : Math.abs(low) / 10 || 1) : 0;
  const scale = d3.scaleLinear().domain(low == null ? [0, 1] : [low >= 0 ? Math.max(0, low - spare) : low - spare, high + spare]);
  if (!counts) scale.nice(room);
  const ticks = scale.ticks(room).filter((tick) => !counts || Number.isInteger(tick));
  const largest = d3.max(ticks, Math.abs);
  const text = worded ?? scale.tickFormat(room, percents ? "~%" : largest >= 1e6 || largest < 1e-4 ? "~e" : ",~f");
  return { domain: scale.domain(), ticks, text, note: "" };
}

function chart(lines, { xaxis, yaxis, marked, levels = [], side = "right", stretch, under = [], pick }, width, height) {
  const series = lines.map((line) => line.x.map((x, index) => ({ x, y: line.y[index], index, line })));
  const points = series.flat().filter(({ y }) => y != null);
  const x = scaleOf(xaxis, points.map((point) => point.x), Math.max(2, width / 90));
  const y = scaleOf(yaxis, [...points.map((point) => point.y), ...levels.map(([, level]) => level)], Math.max(2, height / 55));
  const at = { x: "x", y: "y" };
  const named = (name) => (...parts) => {
    const group = parts.pop()(...parts);
    for (const shape of group?.children ?? []) shape.classList.add(name);
    return group;
  };
  const marks = lines.flatMap(({ tone, dash, steps, dots, until }, i) => [
    Plot.line(until && series[i].length ? [...series[i], { ...series[i].at(-1), x: until }] : series[i], { ...at, stroke: `var(${tone})`, strokeWidth: 1.75, strokeDasharray: dash && "2 4", curve: steps ? "step-after" : "linear", render: named("trace") }),
    dots && Plot.dot(series[i], { ...at, fill: dots.map ? ({ index }) => `var(${dots[index]})` : `var(${tone})`, r: series[i].length > 40 ? 2 : 4, render: named("point") }),
  ]);
  const picture = Plot.plot({
    width,
    height,
    marginTop: levels.length ? 18 : 10,
    marginRight: 16,
    marginBottom: 40,
    marginLeft: 32 + 7 * d3.max(y.ticks, (tick) => y.text(tick).length),
    x: { type: x.type, domain: x.domain, inset: 10 },
    y: { type: y.type, domain: y.domain, inset: 4 },
    style: "font: inherit; font-size: 12px",
    marks: [
      marked != null && Plot.ruleX([marked], { stroke: "var(--wash)", strokeWidth: 16 }),
      stretch && Plot.rectX([stretch], { x1: () => x.domain[0], x2: "1", fill: "var(--sunk)" }),
      Plot.gridY(y.ticks, { stroke: "var(--grid)", strokeOpacity: 1 }),
      Plot.frame({ anchor: "bottom", stroke: "var(--line)" }),
      Plot.axisX(x.ticks, { label: xaxis.label + x.note, text: x.text, tickSize: 0, labelAnchor: "center", labelArrow: false }),
      Plot.axisY(y.ticks, { label: yaxis.label + y.note, text: y.text, tickSize: 0, labelAnchor: "center", labelArrow: false }),
      Plot.ruleY(levels, { y: "1", stroke: "var(--soft)", strokeDasharray: "6 4", render: named("level") }),
      ...under,
      ...marks,
      Plot.text(levels, { y: "1", text: "0", frameAnchor: side, dy: -9, fill: "var(--ink)", stroke: "var(--card)", render: named("level-name") }),
      stretch && Plot.text([stretch], { x: "1", frameAnchor: "top", textAnchor: "start", dx: 4, fill: "currentColor", stroke: "var(--card)", text: ([name]) => `← ${name}` }),
      Plot.tip(points, Plot.pointer({ ...at, maxRadius: 60, title: (point) => point.line.tip(point), fill: "var(--card)", stroke: "var(--line)" })),
    ].filter(Boolean),
  });
  if (pick) {
    picture.addEventListener("click", (event) => {
      const [[across, down], [left, top]] = [["x", "y"].map((name) => picture.scale(name)), d3.pointer(event, picture)];
      pick(d3.least(points, (point) => Math.hypot(across.apply(point.x) - left, down.apply(point.y) - top)).index);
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
function drawIslands(node, traces, column, { learners = [], epochs, seeding } = {}) {
  const lines = traces.map((trace, island) => ({
    x: trace.map((row) => row[0]),
    y: trace.map((row) => (row[column] < FAILED ? row[column] : null)),
    tone: islandColour(island),
    dots: trace.length === 1,
    tip: ({ x, y }) => `${islandName(island, learners)}, epoch ${x}: ${figure(y)}`,
  }));
  const last = Math.max(epochs ?? 1, ...traces.map((trace) => trace.at(-1)?.[0] ?? 1));
  plot(node, lines, {
    xaxis: countAxis("epoch", { domain: [1, last] }),
    stretch: seeding > 1 && seeding < last && ["seeding", seeding],
    yaxis: axis(column === 1 ? "best search score" : "diversity", column === 1 ? { logAbove: LOG_SCORES } : { zero: true }),
  });
}

const islandName = (island, learners) => `island ${island + 1}${learners[island] ? `: ${learners[island]}` : ""}`;
const islandLegend = (islands, learners) =>
  islands > ISLAND_COLOURS
    ? [`${islands} islands, a line each`]
    : legend(Array.from({ length: islands }, (_, island) => [islandName(island, learners), islandColour(island)]));

const sizeAxis = (priced, title) => (priced ? axis("cost", { logAbove: LOG_SIZES }) : countAxis(title, { logAbove: LOG_SIZES }));

// One line of a front. `size` words the size of a point from its index.
function frontLine(sizes, values, name, tone, { format = figure, size, ...looks }) {
  const y = values.map((value) => (value < FAILED ? value : null));
  return { x: sizes, y, tone, dots: true, ...looks, tip: ({ y, index }) => `${size(index)}\n${name}: ${format(y)}` };
}
