// Shows the new run's form or, if the address ends in a run's id, that run.

const [BUSY_MS, CALM_MS, REFUSAL_MS] = [700, 4000, 8000];
const [listChanged, placeChanged] = [changeDetector(), changeDetector()];
const runView = new RunView(act);
const newRun = new NewRun((id) => (location.hash = id));
let [timer, refusal, latest] = [0, "", 0];

async function act(path, content) {
  refusal = await post(path, content).then(() => "", (error) => error.message);
  setTimeout(() => (refusal = ""), REFUSAL_MS);
  refresh();
}

async function refresh() {
  const turn = ++latest;
  const listing = await call("runs").catch((error) => error);
  if (turn !== latest) return;
  const { runs, message } = listing;
  setText(byId("trouble"), message ?? refusal);
  byId("trouble").hidden = !(message ?? refusal);
  clearTimeout(timer);
  timer = setTimeout(refresh, runs?.some((run) => !run.ended) ? BUSY_MS : CALM_MS);
  if (!runs) return;
  const id = location.hash.slice(1);
  byId("choices").hidden = Boolean(id);
  runView.show(id, runs.find((run) => encodeURIComponent(run.id) === id), listing);
  byId("runs-card").hidden = !runs.length;
  if (listChanged(runs.map((run) => [run.id, run.state, run.target]))) replace(byId("runs"), runList(runs, act));
  if (!placeChanged(id)) return;
  scrollTo(0, 0);
  byId(id ? "headline" : "file").focus();
}

addEventListener("hashchange", refresh);

// A file that is dropped anywhere is taken, or the browser would leave the page to show it.
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", name === "dragover");
    if (name !== "drop") return;
    location.hash = "";
    newRun.take(event.dataTransfer.files[0]);
  });
}

byId("choices").hidden = Boolean(location.hash);
byId("monitor").href = address("./");
setText(byId("limit"), `${whole(facts.mostBytes / 2 ** 20)} MiB`);
refresh();
