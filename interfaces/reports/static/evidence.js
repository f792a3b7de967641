// The report's third question: how often each feature was chosen, what it is worth, and which are related at all.

const FIRST_SHOWN = 20;

// The first few entries, and the rest a click away.
function firstFew(entries, draw, most = FIRST_SHOWN) {
  const rest = entries.slice(most);
  return [draw(entries.slice(0, most)), rest.length > 0 && fill(details(`${whole(rest.length)} more`, draw(rest)), { class: "rest" }, [])];
}

function frequencies(answer) {
  const { facts, result, kept, forced } = answer;
  const shares = new Map([...result.selected.map((name) => [name, 0]), ...facts.frequency]);
  const ranked = [...shares].sort((a, b) => forced.has(b[0]) - forced.has(a[0]) || b[1] - a[1] || kept.has(b[0]) - kept.has(a[0]));
  const evidence = (name, share) =>
    forced.has(name)
      ? el("span", { class: "soft instead" }, "forced, so no fold had a choice")
      : [bar(share, kept.has(name) ? "accent" : ""), el("span", {}, percent(share))];
  const list = (entries) => el("ol", { class: "shares" }, entries.map((group) => el("li", {}, answer.named(group), evidence(group[0], shares.get(group[0])))));
  const never = result.data.features - ranked.length;
  return [
    el("h3", {}, `How many of the ${result.folds.length} outer folds chose each feature`),
    el("div", { class: "legend" }, legend([["recommended", "--accent", "block"], ["not recommended", "--muted", "block"]])),
    ...firstFew(answer.grouped(ranked.map(([name]) => name)), list),
    never > 0 && remark(`No fold chose the other ${count(never, "feature")}.`),
  ];
}

function worth(answer) {
  const { facts, words } = answer;
  const effect = ({ rise, interval, folds }) => [el("b", {}, rise), " ", folds > 0 && el("span", { class: "soft" }, `(${interval}${folds > 1 ? `; ${folds} folds` : ""})`)];
  const working = ({ swaps }) => swaps.filter((swap) => swap.works).flatMap((swap, i) => [i > 0 && ", ", answer.named(swap.features)]);
  const cells = (entry) => [
    [answer.named(entry.features), answer.forcedTag(entry.features[0])],
    effect(entry),
    working(entry).length ? working(entry) : el("span", { class: "soft" }, entry.swaps.length ? "none found" : "none tried"),
  ];
  const draw = (some) => table(["Feature", `${capital(words.rise)} added without it`, "Substitutes"], some.map(cells), { class: "worth" });
  const swaps = facts.worth.flatMap((entry) =>
    entry.swaps.map((swap) => [answer.named(entry.features), answer.named(swap.features), effect(swap), swap.works ? "yes" : "no"]),
  );
  return [
    el("h3", {}, "What each recommended feature is worth"),
    remark(
      "The outer folds that chose a feature also tested their model without it, on rows that had no part in that choice. Brackets hold the 95% interval: if that includes 0, the other features may make up for it. A ",
      el("dfn", {}, "substitute"), " is a feature that was tried in its place, and is shown to lose little.",
    ),
    ...firstFew(facts.worth, draw),
    swaps.length > 0 && details(`Every swap that was tried (${whole(swaps.length)})`, table(["Out", "In", `${capital(words.rise)} added`, "Works"], swaps, { class: "swaps" })),
  ];
}

function related(answer) {
  const { facts, words, noSignal } = answer;
  if (!words.related) return [];
  const heading = el("h3", {}, "Related features");
  if (!facts.related.length) return [heading, el("p", {}, words.related)];
  const item = ([name, q]) => el("li", {}, answer.name(name), el("span", {}, q < 0.001 ? "q < 0.001" : `q = ${q.toPrecision(2)}`));
  const found = [el("p", {}, words.related), remark(words.q_value), ...firstFew(facts.related, (some) => el("ol", { class: "shares q-values" }, some.map(item)))];
  if (!noSignal) return [heading, ...found];
  return [details("A separate test of single features, which pure noise sometimes passes", ...found)];
}

// For a run of 0.1.0, which made no swaps.
function likelySubstitutes(answer) {
  const { facts, result } = answer;
  const heading = el("h3", {}, "Likely substitutes, not tested");
  if (!facts.substitutes.length) return [heading, remark("None: where the searches differed, they did not swap closely related features.")];
  const cells = (pair) => [answer.name(pair.feature), answer.name(pair.other), pair.association.toFixed(2), `${pair.only_feature} · ${pair.only_other} · ${pair.both}`];
  const pairs = (some) => table(["Feature", "Stand-in", "Association", "Chosen: first, second, both"], some.map(cells), { class: "pairs" });
  const note =
    `These are closely related (1 is the most), and the ${result.folds.length + 1} searches seldom took both. ` +
    "Either may serve, so a low share above need not mean that a feature is useless.";
  return [heading, remark(note), ...firstFew(facts.substitutes, pairs, 6)];
}
