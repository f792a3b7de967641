// One run from its progress to its downloads, and the list of them all.

const USE_FIELDS = ["format", "also", "other-sheet", "other-header"];
const BUSY_WITH = { apply: "Cutting the table…", predict: "Fitting the model and predicting…", export: "Fitting the model…", test: "Fitting the model and testing it…" };
const wordFor = (run) => facts.runStates[run.state][0];

// A run's id begins with the time at which it was started.
const startOf = ({ id }) => id.replace(/^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d).*/, "$1-$2-$3 $4:$5:$6");
const button = (label, click, attributes = {}) => el("button", { type: "button", click, ...attributes }, label);

// `act(path, content)` asks the server for something, and shows what comes of it.
function runList(runs, act) {
  const remove = (run) => () => confirm(`Delete the run on ${run.name}, with its table and report?`) && act("delete", { run: run.id });
  const rows = runs.toReversed().map((run) => [
    [el("a", { href: `#${encodeURIComponent(run.id)}` }, el("bdi", {}, run.name)), " ", el("span", { class: "soft when" }, startOf(run))],
    run.target && [el("span", { class: "caption" }, "predicts "), el("bdi", {}, run.target)],
    run.size && [run.size, /^\d/.test(run.size) && el("span", { class: "caption" }, " features")],
    run.loss,
    el("span", { class: `pill ${facts.runStates[run.state][1]}`, title: run.error || null }, wordFor(run)),
    run.ended && button("Delete", remove(run), { "aria-label": `Delete ${run.name}` }),
  ]);
  return table(["Table", "Target", "Features kept", "Loss on unseen rows", "State", el("span", { class: "unseen" }, "Actions")], rows, { class: "run-list" });
}

class RunView {
  constructor(act) {
    this.act = act;
    this.turned = changeDetector();
    replace(byId("format"), facts.formats.map((format) => option(format, `.${format}`)));
    // By run: what its fields say, the point that was picked, and how its latest download is doing.
    this.uses = new Map(kept("uses"));
    for (const id of USE_FIELDS) byId(id).addEventListener("input", ({ target }) => (this.use[id] = target.value));
    addEventListener("pagehide", () => keep("uses", [...this.uses].map(([id, { told, busy, ...chosen }]) => [id, chosen])));
    byId("add").addEventListener("click", () => act("act", { action: "add" }));
    byId("cut").addEventListener("click", () => this.download(this.run, "apply"));
    byId("export").addEventListener("click", () => this.download(this.run, "export"));
    for (const [id, command] of [["predict", "predict"], ["test", "test"], ["cut-other", "apply"]]) {
      byId(id).addEventListener("click", () => {
        const { run } = this;
        byId("other").value = "";
        byId("other").onchange = ({ target }) => target.files.length && this.download(run, command, target.files[0]);
        byId("other").click();
      });
    }
  }

  get use() {
    const id = this.run?.id;
    if (!this.uses.has(id)) this.uses.set(id, { format: facts.formats[0] });
    return this.uses.get(id);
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
    for (const part of ["answer", "run-actions", "run-name"]) byId(part).replaceChildren();
    for (const id of USE_FIELDS) byId(id).value = this.use[id] ?? "";
    if (!run?.ended) delete this.use.point; // It will have another front.
    this.showDownload();
    byId("headline").className = "";
    document.title = run ? `${run.name}: ${wordFor(run)} · Skerry` : "Skerry";
    if (!run) return setText(byId("headline"), "There is no such run. It may have been deleted.");
    replace(byId("run-name"), el("bdi", {}, run.name), " ", el("span", { class: "soft when" }, startOf(run)));
    if (!run.ended) {
      const cancel = () => confirm(`Stop the run on ${run.name}? It can go on later.`) && this.act("act", { action: "cancel", target: run.id });
      return replace(byId("run-actions"), el("a", { href: address("./"), target: "_blank" }, "Watch the agents"), button("Stop", cancel));
    }
    setText(byId("headline"), capital(wordFor(run)));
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
    byId("cut").hidden = byId("predict").hidden = byId("model-actions").hidden = !hasTable;
    const { point: picked } = this.use;
    answer.showFront(byId("trade-off"), (point, index) => {
      this.use.point = index;
      const which = index === result.choice ? `the ${answer.keptAs} ones` : "the point that you picked on the front";
      setText(byId("using"), `With ${count(point.features.length, "feature")}: ${which}.`);
    });
    if (picked === undefined || picked === result.choice) return;
    byId("slider").value = picked;
    byId("slider").dispatchEvent(new Event("input"));
  }

  showDownload() {
    const { told = [""], busy = false } = this.use;
    say(byId("exported"), ...told);
    for (const id of ["cut", "predict", "cut-other", "export", "test"]) byId(id).ariaDisabled = busy; // Not `disabled`, to keep the focus.
  }

  // It goes on, and ends in a download, even if another run is opened meanwhile.
  async download(run, command, file) {
    const own = this.uses.get(run.id);
    if (own.busy) return;
    const tell = (text, tone) => {
      Object.assign(own, { told: [text, tone], busy: tone === "busy" });
      this.showDownload();
    };
    const use = { point: `${own.point}`, also: own.also && ["apply", "predict"].includes(command) ? [own.also] : [], ...(file && { sheet: own["other-sheet"], header: own["other-header"] }) };
    const asked = { run: run.id, command, format: own.format, use };
    tell(BUSY_WITH[command], "busy");
    try {
      const { download, notes } = await post("export", { ...asked, upload: file && (await upload(file, null, run.id)).upload });
      el("a", { href: address("download", { file: download }), download: "" }).click();
      tell(notes.join(" "));
    } catch (error) {
      tell(error.message, "bad");
    }
  }
}
