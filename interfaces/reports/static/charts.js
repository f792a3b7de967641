// The charts that the monitor and the report share. Plotly reads markup in its labels, so it is never given
// a feature's name.

// Plotly is large, so it comes last in the page, and the text does not wait for it.
const plotlyLoaded = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const ISLAND_COLOURS = 8;
const islandColour = (island) => `--island-${island % ISLAND_COLOURS}`;
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
const asLabel = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("%", "&#37;");

function axis(title, more = {}) {
  return {
    title: { text: asLabel(title), standoff: 8, font: { size: 12 } },
    gridcolor: colour("--grid"),
    linecolor: colour("--line"),
    zeroline: false,
    fixedrange: true,
    automargin: true,
    nticks: 6,
    exponentformat: "e",
    minexponent: 5,
    ticklabelstandoff: 4,
    ...more,
  };
}

// Counts have no ticks between whole numbers.
const countAxis = (title, most, more = {}) =>
  axis(title, { showgrid: false, showline: true, nticks: 8, dtick: most <= 7 ? 1 : undefined, ...more });

async function plot(node, traces, layout) {
  await plotlyLoaded;
  const font = { family: getComputedStyle(node).fontFamily, size: 12, color: colour("--soft") };
  const common = {
    font,
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    margin: { l: 48, r: 12, t: 8, b: 40 },
    showlegend: false,
    dragmode: false,
    hovermode: "closest",
    hoverlabel: { bgcolor: colour("--card"), bordercolor: colour("--line"), font: { ...font, color: colour("--ink") } },
  };
  return Plotly.react(node, traces, { ...common, ...layout }, { displayModeBar: false, responsive: true });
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
    mode: trace.length > 1 ? "lines" : "markers",
    line: { color: colour(islandColour(island)), width: 1.75 },
    marker: { color: colour(islandColour(island)) },
    hovertemplate: `island ${island + 1}, epoch %{x}: %{y:.3g}<extra></extra>`,
  }));
  const last = Math.max(epochs ?? 1, ...traces.map((trace) => trace.at(-1)?.[0] ?? 1));
  const rangemode = column === 2 ? "tozero" : lines.some(({ y }) => y.some((v) => v < 0)) ? "normal" : "nonnegative";
  return plot(node, lines, {
    xaxis: countAxis("epoch", last, { range: [0.7, last + 0.3] }),
    yaxis: axis(column === 1 ? "best search score" : "diversity", { rangemode }),
  });
}

const islandLegend = (islands) =>
  islands > ISLAND_COLOURS
    ? [`${islands} islands, a line each`]
    : legend(Array.from({ length: islands }, (_, island) => [`island ${island + 1}`, islandColour(island)]));

// One line of a front: at each size, the best that can be had with no more than that.
function frontLine(sizes, values, name, tone, more = {}) {
  return {
    x: sizes,
    y: values,
    mode: "lines+markers",
    line: { color: colour(tone), width: 1.75, shape: "hv", dash: more.dash },
    marker: { color: colour(tone), size: sizes.length > 40 ? 4 : 7 },
    yaxis: more.yaxis,
    hovertemplate: `${asLabel(name)} %{y:${more.format ?? ".3g"}} at size %{x:.3~f}<extra></extra>`,
  };
}
