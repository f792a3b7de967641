// The report's parts for survival times and counts: ratios, curves of risk groups, and calibration.

const RISK_GROUPS = { 1: ["all rows"], 2: ["lower risk", "higher risk"], 3: ["lowest risk", "middle risk", "highest risk"] };

const riskColour = (group, groups) => islandColour(group === groups - 1 ? 1 : group ? 0 : 2);

function ratioTable(answer) {
  const { ratios, data } = answer.result;
  const [title, what, model] = data.event ? ["Hazard ratio", "risk of the event at any moment", "Cox"] : ["Rate ratio", `expected ${data.target}`, "log-linear"];
  const heading = el("h3", {}, `${title}s`);
  if (!ratios.length) return [heading, remark("There are too many features, against the rows with an event, for a ratio of each to mean much.")];
  const sure = ratios.some((entry) => entry.interval);
  const rows = ratios.map(({ feature, ratio, interval, step, categories }) => [
    answer.name(feature),
    categories ? [el("bdi", {}, categories[0]), " against ", el("bdi", {}, categories[1])] : `${step} more`,
    figure(ratio),
    ...(sure ? [`${figure(interval[0])} to ${figure(interval[1])}`] : []),
  ]);
  const shown = table(["Feature", "For", title, ...(sure ? ["95% interval"] : [])], rows, { id: "ratios" });
  return [
    heading,
    remark(
      "A ", el("dfn", {}, title.toLowerCase()), ` of 2 doubles the ${what}, with the other features held still. These come from one plain ${model} `,
      "model on all rows, and not from the model that predicts. The same rows chose the features, so the ratios lie somewhat too far from 1",
      sure ? ", and the intervals are somewhat too narrow." : ".",
    ),
    rows.length > 20 ? details(`All ${rows.length} ratios`, shown) : shown,
  ];
}

function showRiskGroups(node, { survival, data }) {
  const { times, groups } = survival;
  const names = RISK_GROUPS[groups.length];
  const picture = el("div", { id: "curves", class: "chart", role: "img", "aria-label": "Share of each risk group with no event, over time" });
  const marks = d3.range(4).map((quarter) => Math.round((quarter * (times.length - 1)) / 4));
  fill(node, {}, [
    el("h3", {}, "Risk groups among unseen rows"),
    remark("Each outer fold's rows were ranked by a model that never saw them. A ", el("dfn", {}, "Kaplan-Meier curve"), " shows the share with no event so far, allowing for rows that were censored."),
    el("div", { class: "legend" }, legend(names.map((name, i) => [name, riskColour(i, names.length)]))),
    picture,
    table(
      ["Still followed at", ...marks.map((at) => `${+times[at].toPrecision(3)}`), "Events"],
      groups.map((group, i) => [names[i], ...marks.map((at) => whole(group.at_risk[at])), whole(group.events)]),
      { id: "at-risk" },
    ),
  ]);
  const lines = groups.map(({ surviving, at_risk }, i) => ({
    x: times.slice(0, surviving.length),
    y: surviving,
    tone: riskColour(i, names.length),
    steps: true,
    tip: ({ x, y, index }) => `${names[i]}, at ${figure(x)}: ${percent(y)}\n${whole(at_risk[index])} still followed`,
  }));
  plot(picture, lines, { xaxis: axis(data.target, { zero: true }), yaxis: axis("no event so far", { domain: [0, 1], percents: true }) });
}

function showCalibration(node, { survival: { calibration, horizon }, data }) {
  const picture = el("div", { id: "calibration", class: "chart", role: "img", "aria-label": "Observed against predicted survival" });
  fill(node, {}, [
    el("h3", {}, `Calibration at ${data.target} = ${+horizon.toPrecision(4)}`),
    remark("Unseen rows, grouped by the chance of surviving that long which they were given. If those chances are right, the points lie near the dotted line."),
    picture,
  ]);
  const [x, y] = ["predicted", "observed"].map((part) => calibration.map((bin) => bin[part]));
  const ends = d3.extent([...x, ...y]);
  const tip = ({ index }) => `${count(calibration[index].rows, "row")}\npredicted ${percent(x[index], 1)}, observed ${percent(y[index], 1)}`;
  const lines = [{ x: ends, y: ends, tone: "--soft", dash: true, tip: () => "predicted = observed" }, { x, y, tone: islandColour(0), dots: true, tip }];
  plot(picture, lines, { xaxis: axis("predicted to survive", { percents: true }), yaxis: axis("observed to survive", { percents: true }) });
}

function showOutcome(answer) {
  const { result } = answer;
  if (!result.ratios || answer.noSignal) return;
  const node = byId("outcome");
  node.hidden = false;
  fill(node, {}, ratioTable(answer));
  if (result.survival) showRiskGroups(node, result);
  if (result.survival?.calibration.length) showCalibration(node, result);
}
