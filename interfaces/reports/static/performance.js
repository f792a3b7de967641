// How predictions did on unseen rows, in pictures. A run's report and that of a test both show these.

const MOST_CONFUSED = 12;
const shareAxis = (label) => axis(label, { domain: [0, 1], percents: true });
const diagonal = (low, high, words) => ({ x: [low, high], y: [low, high], tone: "--muted", dash: true, tip: () => words });

// A heading, a chart that `draw` fills once it is on the page, and what goes under it.
function panel(title, label, draw, ...below) {
  const node = el("div", { class: "chart tall", role: "img", "aria-label": label });
  draw(node);
  return el("div", { class: "panel" }, el("h3", {}, title), node, ...below);
}

function calibrationPanel({ calibration }, { positive }) {
  const whose = positive ?? "the likeliest class";
  const tip = ({ index }) => {
    const [said, seen, low, high, rows] = calibration[index];
    return `${count(rows, "row")}: predicted ${percent(said, 1)}\nobserved ${percent(seen, 1)} (${percent(low, 1)} to ${percent(high, 1)})`;
  };
  const curve = { x: calibration.map((bin) => bin[0]), y: calibration.map((bin) => bin[1]), tone: "--accent", dots: true, tip };
  const top = Math.min(1, 1.1 * d3.max(calibration, (bin) => Math.max(bin[0], bin[3])));
  const marks = [Plot.ruleX(calibration, { x: "0", y1: "2", y2: "3", stroke: "var(--accent)", strokeOpacity: 0.4 })];
  const [xaxis, yaxis] = ["predicted probability", "observed share"].map((label) => axis(label, { domain: [0, top], percents: true }));
  return panel(
    "Calibration",
    "Observed share against predicted probability",
    (node) => plot(node, [diagonal(0, top, "perfect calibration"), curve], { xaxis, yaxis, under: marks }),
    remark("On the dotted line, a probability of ", el("bdi", {}, whose), " comes true as often as it says. A slope under 1 means that the probabilities are too extreme, and an intercept under 0 that they are too high."),
  );
}

function thresholdPanel({ thresholds }, { positive }, own) {
  const words = ([at, sensitivity, specificity]) => `Above ${at}: sensitivity ${percent(sensitivity, 1)}, specificity ${percent(specificity, 1)}`;
  const line = (rows, more) => ({ x: rows.map((row) => 1 - row[2]), y: rows.map((row) => row[1]), tip: ({ index }) => words(rows[index]), ...more });
  const start = d3.leastIndex(thresholds, ([at]) => Math.abs(at - (own ?? 0.5)));
  const slider = el("input", { type: "range", min: 0, max: thresholds.length - 1, value: start, "aria-label": "Threshold" });
  const told = el("p", { class: "threshold", role: "status" });
  function draw(node) {
    const row = thresholds[slider.value];
    setText(told, `${words(row)}.`);
    const lines = [diagonal(0, 1, "guessing"), line(thresholds, { tone: "--accent" }), line([row], { tone: "--second", dots: true })];
    plot(node, lines, { xaxis: shareAxis("1 − specificity"), yaxis: shareAxis("sensitivity") });
    slider.oninput = () => draw(node);
  }
  return panel(
    "Sensitivity against specificity",
    "The ROC curve",
    draw,
    el("label", { class: "slider" }, "Threshold", slider),
    told,
    remark(el("dfn", {}, "Sensitivity"), " is the share of ", el("bdi", {}, positive), " rows that are found, and ", el("dfn", {}, "specificity"), " that of the others which are cleared."),
  );
}

function scatterPanel({ scatter }, { target }) {
  const domain = d3.extent(scatter.flatMap((cell) => cell.slice(0, 2)));
  const most = d3.max(scatter, (cell) => cell[2]);
  const dots = Plot.dot(scatter, { x: "0", y: "1", r: { value: (cell) => 1.5 + 5 * Math.sqrt(cell[2] / most), scale: null }, fill: "var(--accent)", fillOpacity: 0.6 });
  const layout = { xaxis: axis("predicted", { domain }), yaxis: axis("actual", { domain }), under: [dots] };
  return panel(
    "Predicted against actual",
    `Actual against predicted ${target}`,
    (node) => plot(node, [diagonal(...domain, "a perfect prediction")], layout),
    remark("A larger dot stands for more rows. A perfect model would put all on the dotted line."),
  );
}

function confusionTable({ confusion }, { classes }) {
  const totals = d3.rollup(confusion, (cells) => d3.sum(cells, (cell) => cell[2]), (cell) => cell[0]);
  const all = [...new Set(confusion.flatMap((cell) => cell.slice(0, 2)))];
  const shown = d3.sort(d3.sort(all, (c) => -(totals.get(c) ?? 0)).slice(0, MOST_CONFUSED));
  const rows = new Map(confusion.map(([truth, said, weight]) => [`${truth} ${said}`, weight]));
  const cell = (truth, said) => el(truth === said ? "b" : "span", {}, whole(rows.get(`${truth} ${said}`) ?? 0));
  const name = (c) => el("bdi", {}, classes[c]);
  const lines = shown.map((truth) => [name(truth), ...shown.map((said) => cell(truth, said))]);
  return [
    el("h3", {}, "Confusion matrix", shown.length < all.length && el("span", { class: "soft" }, ` (the ${shown.length} commonest classes)`)),
    el("div", { class: "wide", tabindex: 0 }, table(["Actual ↓, predicted →", ...shown.map(name)], lines, { class: "numbers confusion" })),
  ];
}

// `data` has the target's name, its classes and the positive one. `threshold` is the model's, if that is not a half.
function performanceParts(performance, data, threshold) {
  const panels = [
    performance.calibration && calibrationPanel(performance, data),
    performance.thresholds && thresholdPanel(performance, data, threshold),
    performance.scatter && scatterPanel(performance, data),
  ];
  return [el("div", { class: "pair" }, panels), ...(performance.confusion ? confusionTable(performance, data) : [])];
}
