// A run's answer as the report and the start page both show it: its features, and the front to pick others from.

const pythonList = (names) => `[${names.map((name) => JSON.stringify(name)).join(", ")}]`;
const amount = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 10 });

class Answer {
  constructor(facts) {
    const { result } = facts;
    facts.members.forEach((has, i) => (result.front[i].features = facts.offered.filter((_, place) => has[place] === "1")));
    Object.assign(this, { facts, result, words: facts.words });
    this.kept = new Set(result.selected);
    this.forced = new Set(facts.forced);
    this.noSignal = result.estimate?.signal === false;
    this.finished = result.status === "complete";
    this.keptAs = this.finished ? "recommended" : "best so far";
    this.priced = facts.priced;
    this.costs = new Map(Object.entries(result.settings.costs ?? {}));
    this.groups = new Map(facts.groups.flatMap((group) => group.map((name) => [name, group])));
  }

  loss = (value) => (value == null || value >= FAILED ? "failed" : this.facts.percent ? percent(value, 1) : figure(value));
  forcedTag = (name) => this.forced.has(name) && el("span", { class: "tag" }, "forced");
  name = (name) => el("bdi", { class: this.kept.has(name) ? "name kept" : "name" }, name);

  costTag = (names) => this.priced && el("span", { class: "cost" }, `cost ${amount(d3.fsum(names, (name) => this.costs.get(name) ?? 1))}`);
  // A feature, or a group of those that go together, with what it costs.
  named = (names) => el("span", {}, names.flatMap((name, i) => [i > 0 && " + ", this.name(name)]), this.costTag(names));
  grouped = (names) => [...new Set(names.map((name) => this.groups.get(name) ?? [name]))];

  chips(names) {
    const items = this.grouped(names).map((group) =>
      el("li", { class: this.kept.has(group[0]) ? "kept" : null }, el("bdi", {}, group.join(" + ")), this.costTag(group), this.forcedTag(group[0])),
    );
    return el("ul", { class: "chips", tabindex: names.length > 40 ? 0 : null, "aria-label": "Features" }, items);
  }

  sizeOf(point) {
    const nodes = point.tree_size != null && `trees of ${+point.tree_size.toFixed(1)} nodes on average`;
    return [count(point.features.length, "feature"), this.priced && `cost ${amount(point.cost)}`, nodes].filter(Boolean).join(", ");
  }

  // Fills `node` with the chart, its slider and the point that is picked. `more` gives what else to say of a point.
  // Returns the function that picks one.
  showFront(node, more) {
    const { result, words, loss } = this;
    const { front } = result;
    const tested = front.some((point) => point.outer_loss != null);
    // For a user's estimator, the search score only breaks ties in the loss.
    const smoothed = !result.learner.includes(":") && front.some((point) => point.search_score !== point.search_loss);
    const sizes = front.map((point) => (this.priced ? point.cost : (point.tree_size ?? point.features.length)));
    const size = (index) => this.sizeOf(front[index]);
    const line = (field, name, tone, options) => frontLine(sizes, front.map((point) => point[field]), name, tone, { size, ...options });
    const lines = [
      tested && line("outer_loss", "on unseen rows", "--accent", { format: loss }),
      line("search_loss", "as the search saw it", "--muted", { format: loss, dash: true, dots: !tested }),
    ].filter(Boolean);
    const entries = [tested && [`${words.loss} on unseen rows`, "--accent"], [`${words.loss} as the search saw it (optimistic)`, "--muted", "dotted"]];
    const everything = result.estimate?.all_features;
    const levels = everything == null ? [] : [[`all features: ${loss(everything)}`, everything]];
    const losses = el("div", { class: "chart tall" });
    const slider = el("input", { id: "slider", type: "range", min: 0, max: front.length - 1, input: () => pick(Number(slider.value)) });
    const picked = el("div", { id: "point" });
    const xaxis = sizeAxis(this.priced, words.size);

    const pick = (index) => {
      const point = front[index];
      const own = smoothed ? `${figure(point.search_score)} (${words.loss} ${loss(point.search_loss)})` : loss(point.search_loss);
      const unseen = point.outer_loss != null && [`${capital(words.loss)} on unseen rows at this ${this.priced ? "cost" : "size"}: `, el("b", {}, loss(point.outer_loss)), ". "];
      const recommended = index === result.choice && this.kept.size > 0;
      const tag = recommended && el("span", { class: `pill ${this.finished ? "good" : "warn"}` }, this.keptAs);
      slider.value = index;
      slider.setAttribute("aria-valuetext", size(index));
      picked.classList.toggle("as-above", recommended);
      replace(
        picked,
        el("h3", {}, size(index), tag),
        el("p", {}, unseen, `Its model is ${this.facts.models[index]}.`),
        remark(`Search score, optimistic: ${own}.`),
        this.chips(point.features),
        more(point, index),
      );
      plot(losses, lines, { xaxis, yaxis: axis(words.loss, { percents: this.facts.percent }), marked: sizes[index], levels, side: "left", pick });
    };

    const best = this.priced ? "for its cost" : "of its size";
    const nodes = !this.priced && front[0].tree_size != null ? " Size here is the number of nodes (questions and answers) in the decision tree, not of features." : "";
    const caution = tested ? " Picking the lowest point on unseen rows makes its figure optimistic too." : "";
    replace(
      node,
      remark(`Each point is the best set of features found ${best}, and together they are the front. Click one to see it.${nodes}${caution}`),
      el("div", { class: "legend" }, legend(entries.filter(Boolean))),
      el("div", { id: "front", role: "img", "aria-label": `The front: ${words.loss} by ${xaxis.label}` }, losses),
      el("label", { class: "slider" }, "Point of the front", slider),
      picked,
      remark("The ", el("dfn", {}, "search score"), " is what the search tried to make small. It comes from the very rows that guided the search, so it flatters."),
    );
    pick(result.choice);
    return pick;
  }
}
