// The report's third question: how often each feature was chosen, and what could stand in for it.

const FIRST_SHOWN = 20;

// The first few entries, and the rest a click away.
function firstFew(entries, draw, most = FIRST_SHOWN) {
  const rest = entries.slice(most);
  return [draw(entries.slice(0, most)), rest.length > 0 && details(`${whole(rest.length)} more`, draw(rest))];
}

function frequencies(answer) {
  const { facts, result, kept, forced } = answer;
  const shares = new Map([...result.selected.map((name) => [name, 0]), ...facts.frequency]);
  const ranked = [...shares].sort((a, b) => forced.has(b[0]) - forced.has(a[0]) || b[1] - a[1] || kept.has(b[0]) - kept.has(a[0]));
  const evidence = (name, share) =>
    forced.has(name)
      ? el("span", { class: "soft instead" }, "forced, so no fold had a choice")
      : [bar(share, kept.has(name) ? "accent" : ""), el("span", {}, percent(share))];
  const list = (entries) => el("ol", { class: "shares" }, entries.map(([name, share]) => el("li", {}, answer.name(name), evidence(name, share))));
  const never = result.data.features - ranked.length;
  return [
    el("h3", {}, `How many of the ${result.folds.length} outer folds chose each feature`),
    el("div", { class: "legend" }, legend([["recommended", "--accent", "block"], ["not recommended", "--muted", "block"]])),
    ...firstFew(ranked, list),
    never > 0 && remark(`No fold chose the other ${count(never, "feature")}.`),
  ];
}

function substitutes(answer) {
  const { facts, result } = answer;
  const heading = el("h3", {}, "Substitutes");
  if (!facts.substitutes.length) return [heading, remark("None: where the searches differed, they did not swap closely related features.")];
  const cells = (pair) => [answer.name(pair.feature), answer.name(pair.other), pair.association.toFixed(2), `${pair.only_feature} · ${pair.only_other} · ${pair.both}`];
  const pairs = (some) => table(["Feature", "Stand-in", "Association", "Chosen: first, second, both"], some.map(cells), { class: "pairs" });
  const note =
    `These are closely related (1 is the most), and the ${result.folds.length + 1} searches seldom took both. ` +
    "Either may serve, so a low share above need not mean that a feature is useless.";
  return [heading, remark(note), ...firstFew(facts.substitutes, pairs, 6)];
}
