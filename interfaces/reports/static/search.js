// The monitor's view of one search: its stage, its islands and its charts.

const searchName = (index) => (index ? `outer fold ${index}` : "all rows");

function showStage({ stages, stage, doing }, running) {
  const step = (name, i) => el("li", { class: i < stage ? "past" : null, "aria-current": i === stage && "step" }, name);
  replace(byId("stages"), stages.map(step));
  setText(byId("doing"), running ? doing : "");
}

function showIslands({ learners, arrivals, traces }) {
  const migrants = (island) => {
    if (!arrivals[island] || learners.length < 2) return "";
    const [came, helped] = arrivals[island];
    const sender = (island + learners.length - 1) % learners.length;
    return [`${whole(came)} from island ${sender + 1}, `, el("b", {}, `${whole(helped)} helped`)];
  };
  const best = (island) => traces[island]?.at(-1)?.[1];
  const rows = learners.map((learner, island) => [
    el("span", { class: "island-name" }, el("i", { style: `background:var(${islandColour(island)})` }), `${island + 1}`),
    el("bdi", {}, learner),
    best(island) < FAILED ? figure(best(island)) : "",
    migrants(island),
  ]);
  replace(byId("islands"), rows.length > 0 && table(["Island", "Learner", "Best score", "Migrants taken in"], rows));
}

function drawFront({ front, seeds, levels, learners, priced, size: title }) {
  const measure = priced ? "cost" : "size";
  const last = Math.max(...[...front, ...seeds].map(([size]) => size));
  const line = (points, name, tone, looks) => {
    const size = (i) => `${measure} ${+points[i][0].toPrecision(4)}, ${islandName(points[i][2], learners)}`;
    const drawn = frontLine(points.map(([x]) => x), points.map(([, y]) => y), name, tone, { size, steps: true, ...looks });
    return { ...drawn, until: last };
  };
  const lines = [
    line(seeds, "search score of the seed", "--muted", { dash: true, dots: false }),
    line(front, "search score", "--accent", { dots: front.map(([, , island]) => islandColour(island)) }),
  ];
  setText(byId("measure"), measure);
  replace(byId("front-legend"), legend([["now, with each dot in its island's colour", "--accent"], ...(seeds.length ? [["the seeds, before any breeding", "--muted", "dotted"]] : [])]));
  plot(byId("front"), lines, {
    xaxis: sizeAxis(priced, title),
    yaxis: axis("search score", { logAbove: LOG_SCORES }),
    levels: levels.map(([name, score]) => [`${name}: ${figure(score)}`, score]),
  });
}

function drawSearch(search) {
  const begun = Boolean(search?.traces.length);
  [byId("plots").hidden, byId("no-charts").hidden] = [!begun, begun];
  if (!begun) return;
  drawFront(search);
  replace(byId("island-legend"), islandLegend(search.traces.length, search.learners));
  drawIslands(byId("convergence"), search.traces, 1, search);
  drawIslands(byId("diversity"), search.traces, 2, search);
}

// The words and the charts change together, so that they are always of the same search.
function showSearch(search, running) {
  setText(byId("search-title"), search ? `The search on ${searchName(search.index)}` : "The search");
  showStage(search ?? { stages: [], doing: "" }, running);
  showIslands(search ?? { learners: [] });
  drawSearch(search);
}
