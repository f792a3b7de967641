// Keeps the page in step with the snapshots that the directory streams.

// The page may share the agents' cores. Charts and the sniffer wait between drawings for this many times as
// long as the last one took, and are not drawn at all while out of sight.
const { lively } = JSON.parse(byId("facts").textContent);
const REST_FACTOR = lively ? 8 : 100;
const LONGEST_REST_MS = 6000;
// A frame costs about as much however little has changed. So migrants move only at every so many snapshots, and
// figures that drift share some of those frames.
const [FLIGHTS_EVERY, FIGURES_EVERY] = lively ? [1, 1] : [2, 4];

const token = new URLSearchParams(location.search).get("token");
const address = (path, query = {}) => `${path}?${new URLSearchParams({ token, ...query })}`;
const searchName = (index) => (index ? `outer fold ${index}` : "all rows");
const ring = new Ring(byId("ring"));
const sniffer = new Sniffer();
const agentRows = new Map();
const [phaseChanged, castChanged, runsChanged] = Array.from({ length: 3 }, changeDetector);
const [searchesChanged, searchChanged, joinChanged] = Array.from({ length: 3 }, changeDetector);
const busy = (agent) => ["idle", "working"].includes(agent.state); // Agents flit between the two.
let state = null;
let stream = null;
let refusal = "";
let snapshots = 0;

// Calls `draw`, now if `urgent` and otherwise when it has rested, and only while `node` is in view.
function sparing(node, draw) {
  let [visible, due] = [false, 0];
  async function attempt(urgent = false) {
    const began = performance.now();
    if (!state || !visible || (began < due && !urgent)) return;
    due = Infinity;
    await draw();
    node.getBoundingClientRect(); // Lays it out now, so that the layout is timed too.
    due = performance.now() + Math.min(LONGEST_REST_MS, REST_FACTOR * (performance.now() - began));
  }
  new IntersectionObserver((entries) => {
    visible = entries.at(-1).isIntersecting;
    attempt(true);
  }).observe(node);
  return attempt;
}

const drawSniffer = sparing(byId("sequence"), () => sniffer.draw());
const drawCharts = sparing(byId("charts"), async () => {
  const { search } = state;
  if (!searchChanged([search, darkScheme.matches])) return;
  const begun = Boolean(search?.traces.length);
  [byId("plots").hidden, byId("no-charts").hidden] = [!begun, begun];
  setText(byId("search-title"), search ? `The search on ${searchName(search.index)}` : "The search");
  if (!begun) return;
  const [sizes, scores] = [0, 1].map((column) => search.front.map((point) => point[column]));
  byId("island-legend").replaceChildren(...islandLegend(search.traces.length));
  await plot(byId("front"), [frontLine(sizes, scores, "search score", "--accent")], {
    xaxis: countAxis(search.size, sizes.at(-1)),
    yaxis: axis("search score"),
  });
  await drawIslands(byId("convergence"), search.traces, 1, search.epochs);
  await drawIslands(byId("diversity"), search.traces, 2, search.epochs);
});

async function act(action, target = "") {
  try {
    const response = await fetch(address("act"), { method: "POST", body: JSON.stringify({ action, target }) });
    refusal = response.ok ? ((await response.json()).refused ?? "") : await response.text();
  } catch {
    refusal = "The directory did not answer.";
  }
  if (state) showStatus();
  setTimeout(() => (refusal = ""), 8000);
}

function setStatus(text, tone, notice) {
  setText(byId("status"), text);
  byId("status").className = `pill ${tone}`;
  setText(byId("notice"), notice);
  byId("notice").classList.toggle("calm", text === "finished" && !refusal);
  byId("notice").hidden = !notice;
}

function showStatus() {
  const { run, last, waiting } = state;
  if (last) {
    const where = run && !state.standing ? ` Its report is ${run.report}` : "";
    setStatus(run?.headline ? "finished" : "stopped", "", `Skerry has exited, so this is the last that the page saw.${where}`);
  } else if (waiting) setStatus("waiting", "warn", refusal || waiting);
  else if (run?.headline) setStatus("finished", "good", refusal);
  else if (run?.halted) setStatus(run.halted, run.halted === "failed" ? "bad" : "warn", refusal);
  else setStatus(run ? "running" : "idle", run ? "good" : "", refusal);
}

function showRun({ run }) {
  byId("run").hidden = !run;
  setText(byId("name"), run?.name ?? "No run yet");
  setText(byId("about"), run ? `${run.about}, learner ${run.learner}` : "");
  if (!run) return;
  const done = percent(Math.floor(100 * run.progress) / 100);
  const times = !run.elapsed ? "" : ` · ${run.elapsed} so far${run.left ? ` · about ${run.left} left` : ""}`;
  const title = `${run.headline ? "Done" : done} · ${run.name} · Skerry`;
  if (document.title !== title) document.title = title;
  setText(byId("progress"), run.headline ?? done);
  setText(byId("stage"), run.verdict ?? run.stage);
  setText(byId("timing"), `${count(run.evaluations, "subset")} scored${times}`);
  setText(byId("report"), run.headline && !state.last ? "Open the report" : "");
  byId("report").hidden = !byId("report").textContent;
  byId("searches").setAttribute("aria-valuenow", Math.floor(100 * run.progress));
  if (!searchesChanged(run.searches)) return;
  const shares = run.searches.length > 40 ? [run.progress] : run.searches;
  byId("searches").replaceChildren(...shares.map((share) => bar(share, "accent")));
  const select = byId("search");
  select.length = Math.min(select.length, run.searches.length + 1);
  for (let i = select.length - 1; i < run.searches.length; i++) select.append(el("option", { value: i }, searchName(i)));
}

// Short names, by which the ring, the table and the sniffer agree.
function labelsOf({ agents, directory }) {
  const labels = new Map([[directory, "directory"]]);
  agents.filter(inRing).forEach((agent, i) => labels.set(agent.address, `agent ${i + 1}`));
  for (const agent of agents.filter(({ address }) => !labels.has(address))) {
    labels.set(agent.address, agent.role === "filter" ? (agent.offers?.[0] ?? "filter") : agent.role);
  }
  return labels;
}

// A row lasts as long as its agent, so that its buttons keep the keyboard's focus.
function agentRow(agent) {
  const part = (tag, kind) => el(tag, { class: kind });
  const [label, name, status, rate] = [part("strong"), part("span", "soft name"), part("span"), part("span", "rate")];
  const [behaviours, error, meter] = [part("span", "soft"), part("span", "error"), bar(0, "accent")];
  const toggle = el("button", { type: "button", click: () => act(toggle.textContent.toLowerCase(), agent.address) });
  const stop = el("button", { type: "button", click: () => act("stop", agent.address) }, "Stop");
  const cells = [[label, name], status, agent.role === "island" && [meter, rate], [behaviours, error], agent.role !== "directory" && [toggle, stop]];
  const node = el("tr", { class: agent.role }, cells.map((cell) => el("td", {}, cell)));
  const changed = changeDetector();
  name.textContent = agent.role === "directory" ? "" : resource(agent.address);
  name.title = agent.address;
  function update(now, called, fastest) {
    if (!changed([now, called, fastest])) return;
    setText(label, called);
    setText(status, now.state);
    status.className = `pill ${{ working: "good", paused: "warn", refused: "bad" }[now.state] ?? ""}`;
    setText(rate, whole(now.rate ?? 0));
    meter.firstChild.style.width = percent((now.rate ?? 0) / (fastest || 1));
    setText(behaviours, (now.behaviours ?? []).join(", "));
    setText(error, now.error ?? "");
    setText(toggle, now.state === "paused" ? "Resume" : "Pause");
    for (const button of [toggle, stop]) button.setAttribute("aria-label", `${button.textContent} ${called}`);
  }
  return { node, update };
}

function showAgents({ agents, joinLine }, labels) {
  const rank = { island: 0, filter: 1, directory: 2 };
  const listed = [...agents].sort((a, b) => rank[a.role] - rank[b.role]);
  const rates = agents.map((agent) => agent.rate ?? 0);
  for (const [gone, row] of agentRows) {
    if (!agents.some((agent) => agent.address === gone) && agentRows.delete(gone)) row.node.remove();
  }
  listed.forEach((agent, i) => {
    if (!agentRows.has(agent.address)) agentRows.set(agent.address, agentRow(agent));
    const row = agentRows.get(agent.address);
    row.update(agent, labels.get(agent.address), Math.max(...rates));
    if (byId("agents").children[i] !== row.node) byId("agents").insertBefore(row.node, byId("agents").children[i] ?? null);
  });
  const total = rates.reduce((sum, rate) => sum + rate, 0);
  setText(byId("throughput"), `${count(agents.filter(inRing).length, "island agent")}, ${whole(total)} subsets a second`);
  byId("joining").hidden = !joinLine;
  if (joinChanged(joinLine)) byId("join-line").replaceChildren(copyable(joinLine, "the command"));
}

function showRuns({ standing, runs }) {
  byId("runs-card").hidden = !standing;
  if (!runsChanged(runs.map((run) => [run.id, run.state, run.error]))) return;
  const tones = { running: "good", failed: "bad", cancelled: "warn" };
  const open = (run) => ["receiving", "queued", "running"].includes(run.state);
  const cancel = (run) => () => confirm(`Cancel the run on ${run.name}?`) && act("cancel", run.id);
  const rows = [...runs.filter(open), ...runs.filter((run) => !open(run)).reverse()].map((run) => [
    [el("bdi", { class: "name" }, run.name), " ", el("span", { class: "soft id" }, run.id), el("span", { class: "error" }, run.error ?? "")],
    el("span", { class: `pill ${tones[run.state] ?? ""}` }, run.state),
    open(run)
      ? el("button", { type: "button", "aria-label": `Cancel ${run.name}`, click: cancel(run) }, "Cancel")
      : run.state === "complete" && el("a", { href: address("report", { run: run.id }), target: "_blank" }, "Report"),
  ]);
  const nothing = el("p", { class: "soft" }, "None yet. Submit one with: skerry run DATA --join INVITE");
  byId("runs").replaceChildren(rows.length ? table(["Run", "State", ""], rows, { class: "runs" }) : nothing);
}

function show(snapshot, first) {
  const turned = phaseChanged([snapshot.run?.report, !snapshot.run?.elapsed, snapshot.last]) || first;
  state = snapshot;
  const labels = labelsOf(state);
  const fresh = sniffer.take(state.messages, labels);
  showStatus();
  showRuns(state);
  const news = castChanged(state.agents.map((agent) => [agent.address, agent.error, busy(agent) || agent.state]));
  snapshots += 1;
  if (turned || news || snapshots % FIGURES_EVERY === 0) {
    showRun(state);
    ring.draw(state.agents);
    showAgents(state, labels);
    const sampled = state.kept < state.seen ? `; sampled under load, ${whole(state.kept)} were kept` : "";
    setText(byId("sampling"), `${count(state.seen, "message")} so far${sampled}`);
    drawCharts(turned || byId("plots").hidden);
    drawSniffer(turned);
  }
  if (!first) ring.launch(fresh);
  if (snapshots % FLIGHTS_EVERY === 0) ring.fly();
  if (!state.last) return;
  stream.close();
  for (const control of document.querySelectorAll("td button, #add, #search")) control.disabled = true;
}

function connect() {
  stream?.close();
  if (document.hidden || state?.last) return;
  let first = true;
  stream = new EventSource(address("events", { search: byId("search").value, since: sniffer.serial }));
  stream.onmessage = (event) => {
    show(JSON.parse(event.data), first);
    first = false;
  };
  stream.onerror = () =>
    setStatus("no connection", "bad", "The directory does not answer. If it was started again, it printed a new address.");
}

byId("report").href = address("report");
byId("ring-legend").append(...legend([["working agent", "--accent", "hollow"], ["its islands", "--island-0", "dot"], ["migrant", "--ink", "dot"]]));
byId("add").addEventListener("click", () => act("add"));
byId("search").addEventListener("input", connect);
document.addEventListener("visibilitychange", connect);
darkScheme.addEventListener("change", () => drawCharts(true));
addEventListener("resize", () => drawSniffer(true));
connect();
