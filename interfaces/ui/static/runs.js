// One run from its progress to its downloads, and the list of them all.

const TONES = { running: "good", failed: "bad", cancelled: "warn" };

// A run's id begins with the time at which it was started.
const startOf = ({ id }) => id.replace(/^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d).*/, "$1-$2-$3 $4:$5:$6");
const button = (label, click, attributes = {}) => el("button", { type: "button", click, ...attributes }, label);

// `act(path, content)` asks the server for something, and shows what comes of it.
function runList(runs, act) {
  const remove = (run) => () => confirm(`Delete the run on ${run.name}, with its table and report?`) && act("delete", { run: run.id });
  const rows = runs.toReversed().map((run) => [
    [el("a", { href: `#${encodeURIComponent(run.id)}` }, el("bdi", {}, run.name)), " ", el("span", { class: "soft when" }, startOf(run))],
    el("span", { class: `pill ${TONES[run.state] ?? ""}` }, run.state),
    run.ended && button("Delete", remove(run), { "aria-label": `Delete ${run.name}` }),
  ]);
  return table(["Table", "State", el("span", { class: "unseen" }, "Actions")], rows, { class: "run-list" });
}

class RunView {
  constructor(act) {
    this.act = act;
    this.turned = changeDetector();
    replace(byId("format"), facts.formats.map((format) => option(format, `.${format}`)));
    byId("add").addEventListener("click", () => act("act", { action: "add" }));
    byId("cut").addEventListener("click", () => this.download("apply"));
    for (const [id, command] of [["predict", "predict"], ["cut-other", "apply"]]) {
      byId(id).addEventListener("click", () => {
        byId("other").value = "";
        byId("other").onchange = ({ target }) => target.files.length && this.download(command, target.files[0]);
        byId("other").click();
      });
    }
  }

  // `run` is undefined if there is none of that id.
  show(id, run, { stage, waiting }) {
    byId("run").hidden = !id;
    byId("going").hidden = !run || run.ended;
    if (this.turned([id, run?.state])) this.turn(run);
    if (!run || run.ended) return;
    const running = run.state === "running";
    byId("progress").value = run.progress;
    setText(byId("headline"), running ? `Searching: ${Math.floor(100 * run.progress)}%` : "Waiting for its turn");
    setText(byId("stage"), waiting || (running ? capital(stage) : "Runs take turns, in the order that they were started."));
    byId("add").hidden = !waiting;
  }

  async turn(run) {
    this.run = run;
    byId("use").hidden = byId("front-card").hidden = true;
    for (const part of ["answer", "run-actions", "exported", "run-name"]) byId(part).replaceChildren();
    byId("headline").className = "";
    document.title = run ? `${run.name}: ${run.state} · Skerry` : "Skerry";
    if (!run) return setText(byId("headline"), "There is no such run. It may have been deleted.");
    replace(byId("run-name"), el("bdi", {}, run.name), " ", el("span", { class: "soft when" }, startOf(run)));
    if (!run.ended) {
      const cancel = () => confirm(`Stop the run on ${run.name}? It can go on later.`) && this.act("act", { action: "cancel", target: run.id });
      return replace(byId("run-actions"), el("a", { href: address("./"), target: "_blank" }, "Watch the agents"), button("Stop", cancel));
    }
    setText(byId("headline"), capital(run.state));
    const found = await call("answer", { run: run.id }).catch((error) => error);
    if (this.run !== run) return;
    if (found instanceof Error) replace(byId("answer"), el("p", { class: "notice bad" }, run.error || found.message));
    else this.showAnswer(new Answer(found.facts), found.hasTable);
  }

  showAnswer(answer, hasTable) {
    const { result, words, kept, finished, noSignal } = answer;
    const { id } = this.run;
    say(byId("headline"), words.headline, kept.size && finished ? "" : "doubt");
    replace(
      byId("run-actions"),
      !finished && button("Go on", () => this.act("resume", { run: id })),
      el("a", { class: "button", href: address("report", { run: id }), target: "_blank" }, "Open the report"),
    );
    replace(
      byId("answer"),
      el("p", { class: "lead" }, words.plain),
      el("p", { id: "verdict", class: "lead" }, words.verdict),
      words.alarms.map((line) => el("p", { class: "notice", role: "note" }, line)),
      kept.size > 0 && answer.chips(result.selected),
    );
    if (noSignal || !result.front.length) return;
    byId("use").hidden = byId("front-card").hidden = false;
    byId("cut").hidden = byId("predict").hidden = !hasTable;
    answer.showFront(byId("trade-off"), (point, index) => {
      this.point = index;
      const which = index === result.choice ? `the ${answer.keptAs} ones` : "the point that you picked on the front";
      setText(byId("using"), `With ${count(point.features.length, "feature")}: ${which}.`);
    });
  }

  async download(command, file) {
    if (this.exporting) return;
    this.exporting = true;
    const also = byId("also").value ? [byId("also").value] : [];
    const use = { point: `${this.point}`, also, ...(file && { sheet: byId("other-sheet").value, header: byId("other-header").value }) };
    const asked = { run: this.run.id, command, format: byId("format").value, use };
    say(byId("exported"), command === "predict" ? "Fitting the model and predicting…" : "Cutting the table…", "busy");
    try {
      const { download, notes } = await post("export", { ...asked, upload: file && (await upload(file)).upload });
      el("a", { href: address("download", { file: download }), download: "" }).click();
      say(byId("exported"), notes.join(" "));
    } catch (error) {
      say(byId("exported"), error.message, "bad");
    }
    this.exporting = false;
  }
}
