// Draws the report from the facts in the page.

const facts = JSON.parse(byId("facts").textContent);
const { result, words } = facts;
const kept = new Set(result.selected);
const FIRST_SHOWN = 20;

const loss = (value) => (value == null ? "failed" : facts.percent ? percent(value, 1) : figure(value));
const sizeOf = (point) => point.tree_size ?? point.features.length;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const pythonList = (names) => `[${names.map((name) => JSON.stringify(name)).join(", ")}]`;
const details = (summary, ...content) => el("details", {}, el("summary", {}, summary), ...content);
const featureName = (name) => el("bdi", { class: kept.has(name) ? "name kept" : "name" }, name);

function chips(names, marked = () => true) {
  const items = names.map((name) => el("li", { class: marked(name) ? "kept" : null }, el("bdi", {}, name)));
  return el("ul", { class: "chips", tabindex: names.length > 40 ? 0 : null, "aria-label": "Features" }, items);
}

function showAnswer() {
  const { data } = result;
  document.title = `${facts.name}: ${words.headline}`;
  setText(byId("name"), facts.name);
  setText(byId("about"), `${count(data.rows, "row")}, ${count(data.features, "feature")}, predicting ${data.target}`);
  setText(byId("headline"), words.headline);
  setText(byId("verdict"), words.verdict);
  byId("alarms").append(...words.alarms.map((line) => el("p", { class: "notice", role: "note" }, line)));
  byId("answer").classList.toggle("doubtful", !kept.size || result.status !== "complete");
  if (kept.size) byId("selected").append(chips(result.selected), copyable(pythonList(result.selected), "the features"));
  if (result.estimate) byId("estimate").append(...estimateRows(result.estimate));
  byId("caveats").append(...[...facts.reading, ...words.caveats].map((line) => el("li", {}, line)));
  setText(byId("footer"), `Skerry ${facts.version}, ${facts.time.replace("T", " ").slice(0, 16)}`);
}

function estimateRows(estimate) {
  const [low, high] = estimate.interval;
  const values = [0, low, high, estimate.all_features ?? 0, estimate.no_features ?? 0];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const share = (value) => (value - least) / (most - least || 1);
  const selected = bar(share(estimate.selected), "accent");
  selected.append(el("b", { style: `left:${percent(share(low), 1)};right:${percent(1 - share(high), 1)}` }));
  const row = (label, value, picture) =>
    el("tr", {}, el("th", { scope: "row" }, label), el("td", {}, loss(value)), el("td", {}, picture));
  const plain = (label, value) => row(label, value, value == null ? "" : bar(share(value)));
  return [
    el("h3", {}, `${capital(words.loss)} on unseen rows`, el("span", { class: "soft" }, " (lower is better)")),
    el(
      "table",
      { class: "comparison" },
      row("Selected features", estimate.selected, selected),
      plain(`All ${count(result.data.features, "feature")}`, estimate.all_features),
      plain("No features", estimate.no_features),
    ),
    el(
      "p",
      { class: "soft" },
      `The 95% interval is ${loss(low)} to ${loss(high)}. The whole procedure was repeated and tested in ` +
        `${result.folds.length} outer folds.`,
    ),
  ];
}

const tested = result.front.some((point) => point.outer_loss != null);
// For a user's estimator, the search score only breaks ties in the loss.
const smoothed = !result.learner.includes(":") && result.front.some((point) => point.search_score !== point.search_loss);
let shownPoint = result.choice;

function drawFront() {
  const sizes = result.front.map(sizeOf);
  const format = facts.percent ? ".1%" : ".3g";
  const line = (field, name, tone, more) => frontLine(sizes, result.front.map((p) => p[field]), name, tone, more);
  const lines = [line("search_loss", "own folds", "--muted", { format, dash: "dot" })];
  if (tested) lines.push(line("outer_loss", "unseen rows", "--accent", { format }));
  if (smoothed) lines.push(line("search_score", "search score", "--second", { yaxis: "y2" }));
  const at = sizes[shownPoint];
  const marker = { type: "line", x0: at, x1: at, yref: "paper", y0: 0, y1: 1, layer: "below" };
  return plot(byId("front"), lines, {
    xaxis: countAxis(words.size, sizes.at(-1), { anchor: smoothed ? "y2" : "y" }),
    yaxis: axis(words.loss, { tickformat: facts.percent ? ".1~%" : "", domain: [smoothed ? 0.36 : 0, 1] }),
    ...(smoothed && { yaxis2: axis("search score", { domain: [0, 0.28], nticks: 4 }) }),
    shapes: [{ ...marker, line: { color: colour("--wash"), width: 16 } }],
    hoverdistance: 60,
  });
}

function showPoint(index) {
  const point = result.front[index];
  const own = smoothed ? `${figure(point.search_score)} (${words.loss} ${loss(point.search_loss)})` : loss(point.search_loss);
  const nodes = point.tree_size == null ? "" : `, ${point.tree_size.toFixed(1)} nodes`;
  const title = count(point.features.length, "feature") + nodes;
  const unseen = point.outer_loss == null ? "" : `${capital(words.loss)} on unseen rows at this size: ${loss(point.outer_loss)}. `;
  const recommended = index === result.choice && kept.size > 0;
  shownPoint = byId("slider").value = index;
  byId("slider").setAttribute("aria-valuetext", title);
  const parts = [
    el("h3", {}, title, recommended && el("span", { class: "pill good" }, "recommended")),
    el("p", { class: "soft" }, `${unseen}Search score, optimistic: ${own}.`),
    chips(point.features, (name) => kept.has(name)),
    copyable(pythonList(point.features), "this point's features"),
    el("p", { class: "soft hint" }, "To cut a table down to them: ", el("code", {}, `skerry apply DIR DATA --point ${index} --out FILE`)),
    point.tree && el("pre", { class: "tree", tabindex: 0, "aria-label": "This point's tree" }, point.tree),
  ];
  byId("point").replaceChildren(...parts.filter(Boolean));
  return drawFront();
}

async function showFront() {
  if (!result.front.length) {
    byId("trade").replaceChildren(byId("trade").firstElementChild, el("p", {}, "No subset was scored yet."));
    return;
  }
  const warning = result.estimate?.signal === false ? "With no signal, any gain here may be luck. " : "";
  const caution = tested ? " Picking the lowest point on unseen rows makes its figure optimistic too." : "";
  setText(byId("front-note"), `${warning}Each point is the best subset found of its size; click one to see it.${caution}`);
  const entries = [
    tested && [`${words.loss} on unseen rows`, "--accent"],
    [`${smoothed ? words.loss : "search score"} on the search's own folds (optimistic)`, "--muted", "dotted"],
    smoothed && ["search score (optimistic)", "--second"],
  ];
  byId("front-legend").append(...legend(entries.filter(Boolean)));
  byId("slider").max = result.front.length - 1;
  byId("slider").addEventListener("input", (event) => showPoint(Number(event.target.value)));
  await showPoint(result.choice);
  byId("front").on("plotly_click", (event) => showPoint(event.points[0].pointIndex));
}

function showSureness() {
  if (!result.stability) {
    setText(byId("stability"), "That takes the outer folds, and this run has no finished set of them.");
    return;
  }
  setText(byId("stability"), words.stability);
  const shares = new Map([...result.selected.map((name) => [name, 0]), ...facts.frequency]);
  const ranked = [...shares].sort((a, b) => b[1] - a[1] || kept.has(b[0]) - kept.has(a[0]));
  const list = (entries) =>
    el("ol", { class: "shares" }, entries.map(([name, share]) =>
      el("li", {}, featureName(name), bar(share, kept.has(name) ? "accent" : ""), el("span", {}, percent(share))),
    ));
  const never = result.data.features - ranked.length;
  const rest = ranked.slice(FIRST_SHOWN);
  fill(byId("frequency"), {}, [
    el("h3", {}, `How many of the ${result.folds.length} outer folds chose each feature`),
    kept.size > 0 && el("div", { class: "legend" }, legend([["recommended", "--accent", "block"], ["not recommended", "--muted", "block"]])),
    list(ranked.slice(0, FIRST_SHOWN)),
    rest.length > 0 && details(`${whole(rest.length)} more`, list(rest)),
    never > 0 && el("p", { class: "soft" }, `No fold chose the other ${count(never, "feature")}.`),
  ]);
  byId("substitutes").append(el("h3", {}, "Substitutes"), ...substitutes());
}

function substitutes() {
  if (!facts.substitutes.length) {
    return [el("p", { class: "soft" }, "None: where the searches differed, they did not swap closely related features.")];
  }
  const pairs = (some) =>
    table(
      ["Feature", "Stand-in", "Association", "Chosen: first, second, both"],
      some.map((pair) => [
        featureName(pair.feature),
        featureName(pair.other),
        pair.association.toFixed(2),
        `${pair.only_feature} · ${pair.only_other} · ${pair.both}`,
      ]),
      { class: "pairs" },
    );
  const [first, rest] = [facts.substitutes.slice(0, 6), facts.substitutes.slice(6)];
  const note =
    `These are closely related (1 is the most), and the ${result.folds.length + 1} searches seldom took both. ` +
    "Either may serve, so a low share above need not mean that a feature is useless.";
  return [el("p", { class: "soft" }, note), pairs(first), ...(rest.length ? [details(`${rest.length} more`, pairs(rest))] : [])];
}

function showMethod() {
  setText(byId("effort"), `${words.effort} ${words.learner}`);
  setText(byId("search-score"), words.search_score);
  byId("convergence-part").hidden = !facts.traces.length;
  byId("island-legend").append(...islandLegend(facts.traces.length));
  const rankings = Object.entries(facts.rankings).map(([filter, ranking]) =>
    table([filter, "score"], ranking.map(([name, score]) => [featureName(name), figure(score)]), { class: "ranking" }),
  );
  if (rankings.length) {
    byId("rankings").append(
      el("h3", {}, "The filters' best features, which seeded the search"),
      el("div", { class: "columns" }, rankings),
    );
  }
  const folds = result.folds.map((fold, i) => [`${i + 1}`, fold.learner, whole(fold.selected.length), loss(fold.loss)]);
  const settings = Object.entries(result.settings).map(([name, value]) => [name, value == null ? "default" : JSON.stringify(value)]);
  const notes = facts.notes.map(([at, text]) => [`${at.toFixed(1)} s`, text]);
  fill(byId("repeat"), {}, [
    el("h3", {}, "To repeat it"),
    facts.command !== "" && copyable(facts.command, "the command"),
    details("Settings", table(["Setting", "Value"], [...settings, ["table's SHA-256", result.data.sha256]])),
    folds.length > 0 && details("Outer folds", table(["Fold", "Learner", "Features", capital(words.loss)], folds)),
    notes.length > 0 && details("What happened during the run", table(["At", "Event"], notes)),
  ]);
}

function drawCharts() {
  if (result.front.length) drawFront();
  if (!facts.traces.length) return;
  drawIslands(byId("convergence"), facts.traces, 1);
  drawIslands(byId("diversity"), facts.traces, 2);
}

showAnswer();
showSureness();
showMethod();
showFront().then(drawCharts);
darkScheme.addEventListener("change", drawCharts);
