// Keeps the page in step with the snapshots that the directory streams.

// The page may share the agents' cores. Charts and the sniffer wait between drawings for this many times as
// long as the last one took, and are not drawn at all while out of sight.
const { lively, startPage, runStates } = JSON.parse(byId("facts").textContent);
const REST_FACTOR = lively ? 8 : 100;
const LONGEST_REST_MS = 6000;
// A frame costs about as much however little has changed. So migrants move only at every so many snapshots, and
// figures that drift share some of those frames.
const [FLIGHTS_EVERY, FIGURES_EVERY] = lively ? [1, 1] : [2, 4];

const token = new URLSearchParams(location.search).get("token");
const address = (path, query = {}) => `${path}?${new URLSearchParams({ token, ...query })}`;
const failureOf = (run) => `The run on ${run.name} failed. ${run.error}`;
const ring = new Ring(byId("ring"));
const sniffer = new Sniffer();
const agentTable = new AgentTable(byId("agents"), act);
const notice = new Notice();
const [phaseChanged, castChanged, runsChanged] = Array.from({ length: 3 }, changeDetector);
const [searchesChanged, searchChanged, joinChanged, runChanged] = Array.from({ length: 4 }, changeDetector);
const busy = (agent) => ["idle", "working"].includes(agent.state); // Agents flit between the two.
const failures = new Map(); // For each run that failed, by id, whether the page should tell of it.
let state = null;
let live = false; // Whether the directory is there to act on a button.
const streams = [];
let adding = 0; // Requests for an agent that no snapshot has yet answered.
let snapshots = 0;

// Calls `draw`, now if `urgent` and otherwise when it has rested, and only while `node` is in view.
function sparing(node, draw) {
  let [visible, due] = [false, 0];
  function attempt(urgent = false) {
    const began = performance.now();
    if (!state || !visible || (began < due && !urgent)) return;
    draw();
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
const drawCharts = sparing(byId("charts"), () => {
  const running = state.run?.state === "running" && !state.last;
  if (searchChanged([state.search, running])) showSearch(state.search, running);
});

async function act(action, target = "") {
  let refusal;
  try {
    const response = await fetch(address("act"), { method: "POST", body: JSON.stringify({ action, target }) });
    refusal = response.ok ? ((await response.json()).refused ?? "") : await response.text();
  } catch {
    refusal = "The directory did not answer.";
  }
  if (live) notice.flash("refusal", refusal);
}

async function addAgent() {
  adding += 1;
  showComings(state?.agents ?? [], state?.restarted);
  await act("add");
  adding -= 1;
}

// Who is on the way, and who was lost. A loss is told until its agent is back, or the notice is dismissed.
function showComings(agents, restarted = []) {
  const having = (wanted) => agents.filter((agent) => agent.state === wanted).sort(byRoleAndLabel);
  const named = (some) => capital(new Intl.ListFormat("en-GB").format(some.map(labelOf)));
  const [starting, lost] = [having("starting"), having("lost")];
  const coming = starting.length ? `${named(starting)} ${starting.length > 1 ? "are" : "is"} starting.` : "";
  notice.say("starting", adding ? "Starting an island agent." : coming, "calm");
  const going = lost.length > 1 ? `${named(lost)} were lost.` : lost.length && `${named(lost)} was lost. ${lost[0].error}`;
  notice.say("lost", going || "");
  const back = agents.filter((agent) => restarted.includes(agent.label) && !GONE.includes(agent.state));
  notice.say("restarted", back.length ? `${named(back)} died, and ${back.length > 1 ? "were" : "was"} started again.` : "", "calm");
}

// The next run takes a failed one's place at once. So a failure is told until it is dismissed, or its run goes on.
// Of those from before the page was opened, only that of the latest run to end is.
function showFailures({ run, runs }, opening) {
  const failed = runs.filter((each) => each.state === "failed");
  const latest = runs.findLast((each) => ["complete", "failed", "cancelled"].includes(each.state));
  for (const id of failures.keys()) {
    if (!failed.some((each) => each.id === id) && failures.delete(id)) notice.say(`failed ${id}`, "");
  }
  for (const each of failed) {
    if (!failures.has(each.id)) failures.set(each.id, !opening || each === latest);
    const inStatus = run?.state === "failed" && run.folder === each.folder;
    notice.say(`failed ${each.id}`, failures.get(each.id) && !inStatus ? failureOf(each) : "", "bad");
  }
}

function setStatus(text, tone, line = "") {
  setText(byId("status"), text);
  byId("status").className = `pill ${tone}`;
  notice.say("status", line, ["warn", "bad"].includes(tone) ? tone : "calm");
}

function showStatus({ run, last, waiting }) {
  const exited = last ? "Skerry has exited, so this is the last that the page saw." : "";
  if (run?.state === "failed") setStatus("failed", "bad", `${failureOf(run)} ${exited}`.trim());
  else if (run?.state === "cancelled") setStatus(...runStates.cancelled, exited);
  else if (run?.state === "complete") setStatus("finished", "good", exited);
  else if (last) setStatus("stopped", "", exited);
  else if (waiting) setStatus("waiting", "warn", waiting);
  else setStatus(run ? "running" : "idle", run ? "good" : "");
}

// After the server has gone, the report opens from the copy that came with the last snapshot.
function showReport({ run, reported, last, reportPage }) {
  const link = byId("report");
  link.hidden = last ? !reportPage : !live || run.state !== "complete" || (run.past && !reported.includes(run.past));
  setText(link, run.state === "complete" ? "Open the report" : "Open the best so far");
  link.href = reportPage
    ? URL.createObjectURL(new Blob([reportPage], { type: "text/html" }))
    : address("report", run.past ? { run: run.past } : {});
  if (last && run.reportFile) replace(byId("report-file"), remark("The report is kept in this file:"), copyable(run.reportFile, "the report's path"));
}

function showRun({ run, last }) {
  byId("run").hidden = !run;
  setText(byId("name"), run?.name ?? "No run yet");
  setText(byId("about"), run?.about ?? "");
  const done = percent(Math.floor(100 * (run?.progress ?? 0)) / 100);
  const ending = { complete: "Done", failed: "Failed", cancelled: "Stopped" }[run?.state] ?? (last && "Stopped");
  const title = run ? `${ending || done} · ${run.name} · Skerry` : "Skerry";
  if (document.title !== title) document.title = title;
  if (!run) return;
  const times = ending ? "" : ` · ${run.elapsed} so far${run.left ? ` · about ${run.left} left` : ""}`;
  setText(byId("progress"), run.headline ?? (ending || done));
  setText(byId("stage"), run.past ? "the latest run" : (run.verdict ?? (ending ? `at ${done}` : run.stage)));
  setText(byId("timing"), run.past ? "" : `${count(run.evaluations, "subset")} scored${times}`);
  setText(byId("cause"), run.error);
  byId("cause").hidden = !run.error;
  showReport(state);
  byId("searches").setAttribute("aria-valuenow", Math.floor(100 * run.progress));
  if (!searchesChanged(run.searches)) return;
  [byId("searches").hidden, byId("folds").hidden] = [!run.searches.length, run.searches.length < 2];
  const shares = run.searches.length > 40 ? [run.progress] : run.searches;
  byId("searches").replaceChildren(...shares.map((share) => bar(share, "accent")));
}

// A pick belongs to its run. The stream is still giving that search, so it is asked again and this one is not drawn.
function offerSearches({ run }) {
  const [select, searches] = [byId("search"), run?.searches ?? []];
  if (!runChanged([run?.folder, searches.length])) return;
  const picked = select.value;
  replace(select, select.options[0], searches.map((_, i) => el("option", { value: i }, searchName(i))));
  select.value = "";
  if (!picked) return;
  state.search = null;
  connect();
}

function showAgents({ agents, joinLine }) {
  ring.draw(agents);
  agentTable.draw(agents, live);
  const total = agents.reduce((sum, agent) => sum + agent.rate, 0);
  setText(byId("throughput"), `${count(agents.filter(inRing).length, "island agent")}, ${whole(total)} subsets a second`);
  byId("joining").hidden = !joinLine || !live;
  if (joinChanged(joinLine)) byId("join-line").replaceChildren(copyable(joinLine, "the command"));
}

function showRuns({ standing, runs, reported }) {
  byId("runs-card").hidden = !standing;
  if (!runsChanged([runs.map((run) => [run.id, run.state, run.error]), reported, live])) return;
  const open = (run) => ["receiving", "queued", "running"].includes(run.state);
  const cancel = (run) => pressed(() => confirm(`Stop the run on ${run.name}?`) && act("cancel", run.id));
  const offer = (run) =>
    open(run)
      ? el("button", { type: "button", "aria-label": `Stop ${run.name}`, disabled: !live, click: cancel(run) }, "Stop")
      : live && reported.includes(run.id) &&
        el("a", { href: address("report", { run: run.id }), target: "_blank" }, run.state === "complete" ? "Report" : "Best so far");
  const rows = [...runs.filter(open), ...runs.filter((run) => !open(run)).reverse()].map((run) => [
    [el("bdi", { class: "name" }, run.name), " ", el("span", { class: "soft id" }, run.id), el("span", { class: "error" }, run.error)],
    el("span", { class: `pill ${runStates[run.state][1]}` }, runStates[run.state][0]),
    offer(run),
  ]);
  const ways = startPage ? [el("a", { href: address("start") }, "Start a run"), ", or submit"] : ["Submit"];
  const nothing = remark("None yet. ", ways, " one with: skerry run DATA --join INVITE");
  replace(byId("runs"), rows.length ? table(["Run", "State", el("span", { class: "unseen" }, "Actions")], rows, { class: "runs" }) : nothing);
}

function setLive(now) {
  live = now;
  [byId("add").disabled, byId("search").disabled, byId("start").hidden] = [!live, !live, !live || !startPage];
}

// What the notices said may no longer hold, and no button can work.
function showLoss(why) {
  setLive(false);
  notice.keepOnly("status");
  setStatus("no connection", "bad", `${why} printed a new address. This is the last that the page saw.`);
  if (state) [showRun, showAgents, showRuns].forEach((part) => part(state));
}

function show(snapshot, first) {
  const turned = phaseChanged([snapshot.run?.folder, snapshot.run?.state, snapshot.last]) || first || !live;
  showFailures(snapshot, !state);
  state = snapshot;
  const { agents, last } = state;
  setLive(!last);
  if (last) notice.say("refusal", "");
  offerSearches(state);
  const labels = new Map([[state.directory, "directory"], ...[...agents].sort(byRoleAndLabel).map((agent) => [agent.address, labelOf(agent)])]);
  const fresh = sniffer.take(state, labels);
  showStatus(state);
  showComings(last ? [] : agents, state.restarted);
  showRuns(state);
  const news = castChanged(agents.map((agent) => [agent.address, agent.error, busy(agent) || agent.state]));
  snapshots += 1;
  if (turned || news || snapshots % FIGURES_EVERY === 0) {
    showRun(state);
    showAgents(state);
    const sampled = state.kept < state.seen ? `; sampled under load, ${whole(state.kept)} were kept` : "";
    setText(byId("sampling"), `${count(state.seen, "message")} so far${sampled}`);
    drawCharts(turned || byId("plots").hidden);
    drawSniffer(turned);
  }
  if (!first) ring.launch(fresh);
  if (snapshots % FLIGHTS_EVERY === 0) ring.fly();
}

// A hidden tab asks for the last snapshot alone. A stream is read until the next is open, so that none is missed.
function connect() {
  if (state?.last) return;
  const query = { search: byId("search").value, since: sniffer.serial, hidden: document.hidden ? 1 : "" };
  const stream = new EventSource(address("events", query));
  const closeAllBefore = () => streams.splice(0, streams.indexOf(stream)).forEach((older) => older.close());
  let first = true;
  streams.push(stream);
  stream.onopen = closeAllBefore;
  stream.onmessage = (event) => {
    const snapshot = JSON.parse(event.data);
    if (stream !== streams.at(-1) && !snapshot.last) return;
    show(snapshot, first);
    first = false;
    if (state.last) streams.splice(0).forEach((each) => each.close());
  };
  stream.onerror = () => {
    const refused = stream.readyState === EventSource.CLOSED;
    if (refused) closeAllBefore();
    if (document.hidden || stream !== streams.at(-1)) return;
    const why = refused ? "Too many pages are watching, or Skerry was started again and" : "Skerry does not answer. If it was started again, it";
    showLoss(why);
  };
}

byId("start").href = address("start");
setLive(false);
byId("ring-legend").append(...legend([["working agent", "--accent", "hollow"], ["its islands", "--island-0", "dot"], ["migrant", "--ink", "dot"]]));
byId("add").addEventListener("click", pressed(addAgent));
byId("search").addEventListener("input", connect);
document.addEventListener("visibilitychange", connect);
addEventListener("resize", () => drawSniffer(true));
connect();
