// Draws the report from the facts in the page.

// The chips beside it name the same features, so paper does without it.
const listToCopy = (names, label) => el("div", { class: "on-screen" }, copyable(pythonList(names), label));

function showAnswer(answer) {
  const { facts, result, words, kept } = answer;
  const { data } = result;
  document.title = `${facts.name}: ${words.headline}`;
  setText(byId("name"), facts.name);
  setText(byId("about"), `${count(data.rows, "row")}, ${count(data.features, "feature")}, predicting ${data.target}`);
  for (const part of ["headline", "plain", "verdict"]) setText(byId(part), words[part]);
  byId("alarms").append(...words.alarms.map((line) => el("p", { class: "notice", role: "note" }, line)));
  byId("answer").classList.toggle("doubtful", !kept.size || !answer.finished);
  if (kept.size) byId("selected").append(answer.chips(result.selected), listToCopy(result.selected, "the features"));
  if (words.rivals) byId("selected").append(el("p", { id: "rivals" }, words.rivals));
  if (facts.resume) byId("resume").append(el("h3", {}, "To go on from where it stopped"), copyable(facts.resume, "the command that resumes it"));
  if (result.estimate) byId("estimate").append(...estimateRows(answer));
  byId("caveats").append(...[...facts.reading, ...words.caveats, words.unlisted].filter(Boolean).map((line) => el("li", {}, line)));
  setText(byId("footer"), `Skerry ${facts.version}, ${facts.time.replace("T", " ").slice(0, 16)}`);
}

function estimateRows({ result, words, loss, noSignal }) {
  const { estimate } = result;
  const [low, high] = estimate.interval;
  const values = [0, low, high, estimate.all_features ?? 0, estimate.no_features ?? 0];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const share = (value) => (value - least) / (most - least || 1);
  const selected = bar(share(estimate.selected), noSignal ? "" : "accent");
  selected.append(el("b", { style: `left:${percent(share(low), 1)};right:${percent(1 - share(high), 1)}` }));
  const row = (label, value, picture) =>
    el("tr", {}, el("th", { scope: "row" }, label), el("td", {}, loss(value)), el("td", {}, picture));
  const plain = (label, value) => row(label, value, value == null ? "" : bar(share(value)));
  return [
    el("h3", {}, `${capital(words.loss)} on unseen rows`, el("span", { class: "soft" }, " (lower is better)")),
    el(
      "table",
      { class: "comparison" },
      row(noSignal ? "What was tried" : "Selected features", estimate.selected, selected),
      plain(`All ${count(result.data.features, "feature")}`, estimate.all_features),
      plain("No features", estimate.no_features),
    ),
    remark(
      "The whisker is the ", el("dfn", {}, "95% interval"), `, ${loss(low)} to ${loss(high)}: where the true figure plausibly lies. `,
      `The whole procedure was repeated in ${result.folds.length} `, el("dfn", {}, "outer folds"),
      ": each time some rows were held back, features were chosen without them, and the model was tested on those unseen rows.",
    ),
  ];
}

// Every line of a tree is a node, and so is its root, which has no line unless it is the only leaf.
function treeWithKey({ tree }) {
  const nodes = tree.startsWith(":") ? 1 : tree.split("\n").length + 1;
  const entry = (sample, meaning) => [el("dt", {}, el("code", {}, sample)), el("dd", {}, meaning)];
  return [
    el("h4", {}, `Its decision tree, learned from all rows: ${count(nodes, "node")}`),
    el("dl", { class: "key soft", "aria-label": "Key to the tree" }, [
      ...entry("age <= 40", "A test. Follow the line that is true of a row."),
      ...entry("|", "One step deeper: a test that comes after the one above it."),
      ...entry(": yes", "A leaf, with the class that it predicts."),
      ...entry("(54.0/5.0)", "54 rows came here, and 5 of them are of another class. A row with a missing value is shared between branches."),
    ]),
    el("pre", { class: "tree", tabindex: 0, "aria-label": "This point's tree" }, tree),
  ];
}

function everyPoint(answer, pick) {
  const { facts, result, words, loss } = answer;
  const tested = result.front.some((point) => point.outer_loss != null);
  const rows = result.front.map((point, index) => [
    [
      el("a", { href: "#front", click: () => pick(index) }, answer.sizeOf(point)),
      index === result.choice && answer.kept.size > 0 && el("span", { class: "soft" }, ` (${answer.keptAs})`),
    ],
    loss(tested ? point.outer_loss : point.search_loss),
    facts.models[index],
  ]);
  const heading = `${capital(words.loss)} ${tested ? "on unseen rows" : "as the search saw it"}`;
  return details(`All ${count(rows.length, "point")} as a table`, table(["Size", heading, "Model"], rows, { id: "points" }));
}

function showTradeOff(answer) {
  const node = byId("trade-off");
  if (!answer.result.front.length) return replace(node, el("p", {}, "No subset was scored yet."));
  const more = (point, index) => [
    listToCopy(point.features, "this point's features"),
    el("p", { class: "soft hint" }, answer.facts.apply ? "To cut the table down to them:" : "To have the selector use them:"),
    copyable(answer.facts.apply ? `${answer.facts.apply} --point ${index}` : `selector.choose(${index})`, "the line that uses this point"),
    ...(point.tree ? treeWithKey(point) : []),
  ];
  if (!answer.noSignal) return node.append(everyPoint(answer, answer.showFront(node, more)));
  const tried = el("div");
  replace(
    node,
    el("p", {}, "Nothing that this run could show. A search finds good-looking features even in pure noise."),
    el("div", { class: "on-screen" }, details("What the search tried, which is no finding", tried)),
  );
  answer.showFront(tried, more);
}

function showSureness(answer) {
  setText(byId("stability"), answer.words.stability || "That takes the outer folds, and this run has no finished set of them.");
  fill(byId("related"), {}, related(answer));
  if (!answer.result.stability || answer.noSignal) return;
  byId("stability-term").hidden = false;
  fill(byId("frequency"), {}, frequencies(answer));
  fill(byId("worth"), {}, answer.facts.worth ? worth(answer) : likelySubstitutes(answer));
}

function showMethod(answer) {
  const { facts, result, words, loss, noSignal } = answer;
  setText(byId("effort"), `${words.effort} ${words.learner}`);
  // With no signal, a falling score and a list of best features would both look like findings.
  if (!noSignal) setText(byId("search-score"), words.search_score);
  byId("convergence-part").hidden = noSignal || !facts.traces.length;
  byId("island-legend").append(...islandLegend(facts.traces.length, facts.learners));
  drawIslands(byId("convergence"), facts.traces, 1, facts);
  drawIslands(byId("diversity"), facts.traces, 2, facts);
  const rankings = Object.entries(facts.rankings).map(([filter, ranking]) =>
    table([filter, "score"], ranking.map(([name, score]) => [answer.name(name), figure(score)]), { class: "ranking" }),
  );
  if (rankings.length && !noSignal) {
    byId("rankings").append(
      el("h3", {}, "The filters' best features, which seeded the search"),
      remark("A ", el("dfn", {}, "filter"), " is a quick statistic that ranks features without a model. It only gives the search a place to start."),
      el("div", { class: "columns" }, rankings),
    );
  }
  const folds = result.folds.map((fold, i) => [`${i + 1}`, fold.learner, whole(facts.foldSizes[i]), loss(fold.loss)]);
  const settings = Object.entries(result.settings).map(([name, value]) => [name, value == null ? "default" : JSON.stringify(value)]);
  const notes = facts.notes.map(([at, text]) => [`${at.toFixed(1)} s`, text]);
  fill(byId("repeat"), {}, [
    el("h3", {}, "To repeat it"),
    facts.command !== "" && copyable(facts.command, "the command"),
    details("Settings", table(["Setting", "Value"], [...settings, ["table's SHA-256", result.data.sha256]])),
    folds.length > 0 && details("Outer folds", table(["Fold", "Main learner", "Features", capital(words.loss)], folds)),
    notes.length > 0 && details("What happened during the run", table(["At", "Event"], notes)),
  ]);
}

// Paper cannot be unfolded.
const folded = [];
addEventListener("beforeprint", () => {
  folded.push(...document.querySelectorAll("details:not([open], .on-screen *)"));
  for (const part of folded) part.open = true;
});
addEventListener("afterprint", () => folded.splice(0).forEach((part) => (part.open = false)));

withFacts((facts) => {
  const answer = new Answer(facts);
  for (const show of [showAnswer, showOutcome, showTradeOff, showSureness, showMethod, showModel]) show(answer);
});
