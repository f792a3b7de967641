// Draws the report of `skerry test` from the facts in the page.

withFacts((facts) => {
  document.title = `${facts.name}: ${facts.headline}`;
  for (const part of ["name", "about", "headline", "verdict", "footer"]) setText(byId(part), facts[part]);
  byId("answer").classList.toggle("doubtful", !facts.sound);
  for (const [id, lines] of [["findings", facts.findings], ["caveats", facts.notes]]) fill(byId(id), {}, lines.map((line) => el("li", {}, line)));
  byId("figures").append(table(["Figure", "Here", "95% interval", "The run", "95% interval"], facts.figures, { class: "numbers figures" }));
  fill(byId("performance"), {}, performanceParts(facts.performance, facts.data, facts.threshold));
  byId("performance").hidden = !byId("performance").querySelector(".chart, table");
  const rows = facts.drift.map(([name, index, change]) => [el("bdi", {}, name), index, change ? el("b", {}, `It ${change}`) : "No"]);
  byId("drift").append(table(["Column", "Index", "Drifted"], rows));
});
