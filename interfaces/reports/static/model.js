// The report's sections on the model: how well it predicts, what it does with each feature, and the methods paragraph.

const EFFECTS_SHOWN = 12;
const DAY = 86_400_000;

function effectPanel(effect, direction, { facts, result }, domain) {
  const curves = Object.entries(effect.curves);
  const percents = result.data.classes.length > 0;
  const amountOf = (y) => (percents ? percent(y, 1) : figure(y));
  const several = percents && result.data.positive == null;
  const first = Object.keys(effect.curves).length > 1 ? [el("bdi", {}, direction[0]), " "] : [];
  const heading = el("h4", {}, el("bdi", {}, effect.feature), el("span", { class: "soft" }, ": ", ...first, direction[1]));
  const numbers = effect.values.filter((value) => typeof value === "number");
  const leading = effect.curves[direction[0]];
  if (numbers.length < 2) {
    const share = (y) => (y - domain[0]) / (domain[1] - domain[0] || 1);
    const rows = effect.values.map((value, i) => el("li", {}, el("bdi", {}, `${value ?? "(missing)"}`), bar(share(leading[i]), "accent"), el("span", {}, amountOf(leading[i]))));
    return el("div", { class: "panel" }, heading, rows.length ? el("ol", { class: "shares levels" }, rows) : remark("Its values are too rare to show."));
  }
  const text = facts.dates.includes(effect.feature) ? (x) => new Date(x * DAY).toISOString().slice(0, 10) : null;
  const tone = (name) => (several ? islandColour(result.data.classes.indexOf(name)) : "--accent");
  const lines = curves.map(([name, y]) => ({ x: numbers, y, tone: tone(name), dots: numbers.length < 5, tip: (at) => `${text?.(at.x) ?? at.x}\n${name}: ${amountOf(at.y)}` }));
  const node = el("div", { class: "chart short", role: "img", "aria-label": `${effect.feature}: ${direction[1]}` });
  plot(node, lines, { xaxis: axis("", { text }), yaxis: axis("", { domain, percents }) });
  const key = several && el("div", { class: "legend" }, legend(curves.map(([name]) => [name, tone(name)])));
  return el("div", { class: "panel" }, heading, node, key, effect.values.at(-1) === null && remark(`Where it is missing: ${amountOf(leading.at(-1))}.`));
}

function coefficientTable({ titles, rows, baseline }, { classes, positive }) {
  const scale = classes.length ? ["They add to the log odds of ", el("bdi", {}, positive ?? "each class"), " against ", el("bdi", {}, baseline), ". "] : [];
  const lines = rows.map(([feature, term, ...cells]) => [el("bdi", {}, feature ?? ""), el("bdi", {}, term), ...cells]);
  return [
    el("h3", {}, "Coefficients, in the columns' own units"),
    remark(...scale, "Selection flatters them: these features were kept because they looked strong in these very rows. So they come with no p-values or intervals, which would take new rows. The model's penalty also shrinks them."),
    ...firstFew(lines, (some) => el("div", { class: "wide", tabindex: 0 }, table(["Feature", "Term", ...titles], some, { class: "numbers coefficients" }))),
  ];
}

function showModel(answer) {
  const { facts, result, noSignal } = answer;
  const { performance, explanation, data } = result;
  if (facts.model.methods) byId("methods").append(el("h3", {}, "For a paper's methods section"), copyable(facts.model.methods, "the methods paragraph"));
  if (noSignal || !(performance || explanation)) return;
  byId("model").hidden = false;
  if (performance) {
    fill(byId("performance"), {}, [
      el("h3", {}, "How well it predicts"),
      remark("Each row was predicted by the outer fold that left it out."),
      facts.model.figures.length > 0 && table(["On unseen rows", "Value", "95% interval"], facts.model.figures, { class: "numbers figures" }),
      ...performanceParts(performance, data, result.threshold),
    ]);
  }
  if (!explanation) return;
  const { effects } = explanation;
  const heights = effects.flatMap((effect) => Object.values(effect.curves).flat());
  const domain = d3.extent(data.classes.length ? [0, ...heights] : heights);
  const draw = (some) => el("div", { class: "columns effects" }, some.map(([effect, direction]) => effectPanel(effect, direction, answer, domain)));
  fill(byId("effects"), {}, [
    el("h3", {}, "How the prediction moves with each feature", effects.length < result.selected.length && el("span", { class: "soft" }, ` (the ${effects.length} that most folds chose)`)),
    remark("The mean ", el("bdi", {}, facts.model.predicted), " when one feature is set to a value in every row, and the others stay as they are. It shows what the model does, and not what causes what."),
    ...firstFew(d3.zip(effects, facts.model.directions), draw, EFFECTS_SHOWN),
    ...(facts.model.coefficients ? coefficientTable(facts.model.coefficients, data) : []),
  ]);
}
