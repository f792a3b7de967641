// From a file to the start of a run. Every change is tried on the whole table, by the command line's own code.

// After one of these changes, the table may have other columns.
const RESHAPING = ["sheet", "header", "delimiter", "encoding", "transpose"];

class NewRun {
  constructor(started) {
    this.form = byId("choices");
    this.fields = this.form.elements;
    this.columns = new Columns(() => this.preview());
    this.offered = new WeakMap();
    this.names = [];
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.form.addEventListener("change", (event) => this.heed(event.target));
    byId("more").addEventListener("toggle", () => this.offerColumns());
    byId("go").addEventListener("click", () => this.start(started));
    replace(this.fields.learner, option("", "the best of several"), facts.learners.map((name) => option(name)));
    replace(this.fields.metric, option("", "automatic"), facts.metrics.map(([name, label]) => option(name, label)));
  }

  async take(file) {
    this.leaving?.abort();
    const { signal } = (this.leaving = new AbortController());
    this.table = this.asking = null;
    this.form.reset();
    this.fields.sheet.replaceChildren();
    byId("file-options").open = false;
    this.forgetColumns();
    for (const id of ["reading", "columns-card", "options", "sheet-field", "split-field"]) byId(id).hidden = true;
    setText(byId("drop-title"), file.name);
    byId("drop").classList.add("filled");
    byId("launch").hidden = false;
    this.tell("Sending the file…", "busy", false);
    try {
      this.table = await upload(file, signal);
      this.preview();
    } catch (error) {
      if (!signal.aborted) this.tell(error.message, "bad", false);
    }
  }

  forgetColumns() {
    this.columns.forget();
    this.target = "";
    this.names = [];
    for (const select of [this.fields.target, this.fields.weight, byId("split-column")]) select.replaceChildren();
  }

  heed(field) {
    if (field.id === "file") return field.files.length && this.take(field.files[0]);
    if (field.id === "find") return;
    if (RESHAPING.includes(field.name)) this.forgetColumns();
    if (field.name === "target") {
      this.target = field.value;
      this.fields.task.value = this.fields.metric.value = "";
    }
    if (field.name === "task") this.fields.metric.value = "";
    if (["target", "weight"].includes(field.name) || field.id === "split-column") this.columns.release(field.value);
    this.offerColumns();
    this.preview();
  }

  // Lists of thousands of columns are slow to make, so only those in view are.
  offerColumns() {
    byId("split-field").hidden = !["groups", "time_column"].includes(byId("split").value);
    const lists = [[this.fields.target], !byId("split-field").hidden && [byId("split-column"), "choose one"], byId("more").open && [this.fields.weight, "all alike"]];
    for (const [select, none] of lists.filter(Boolean)) {
      if (select.length && this.offered.get(select) === this.names) continue;
      this.offered.set(select, this.names);
      const options = new DocumentFragment();
      if (none) options.append(option("", none));
      for (const name of this.names) options.append(new Option(name, name));
      select.replaceChildren(options);
    }
  }

  get choices() {
    const given = [...this.fields].filter((field) => field.name).map((field) => [field.name, field.type === "checkbox" ? field.checked || null : field.value]);
    const split = byId("split").value;
    if (split) given.push([split, byId("split-field").hidden || byId("split-column").value]);
    const missing = byId("missing").value.split("\n").map((word) => word.trim()).filter(Boolean);
    const transpose = JSON.parse(this.fields.transpose.value || null);
    return { ...Object.fromEntries(given), ...this.columns.choices, target: this.target, missing, transpose };
  }

  // One question at a time. If the choices changed while it was out, its answer is dropped and they are sent again.
  async preview() {
    const { table, leaving } = this;
    if (!table) return;
    this.tell("Reading the table…", "busy", true);
    if (this.asking === table) return;
    this.asking = table;
    try {
      let [sent, seen] = [];
      while (sent !== JSON.stringify(this.choices)) {
        sent = JSON.stringify(this.choices);
        seen = await post("preview", { upload: table.upload, choices: this.choices }, leaving.signal);
      }
      this.show(seen);
    } catch (error) {
      if (!leaving.signal.aborted) this.tell(error.message, "bad", true);
    }
    if (this.asking === table) this.asking = null;
  }

  show(seen) {
    const { fields, choices } = this;
    byId("reading").hidden = byId("options").hidden = false;
    replace(byId("command"), copyable(seen.command, "the command"));
    replace(byId("notes"), (seen.notes ?? []).map(([text, level]) => el("li", { class: level }, text)));
    if (seen.sheets?.length > 1 && !fields.sheet.length) {
      replace(fields.sheet, option("", seen.sheet ? `automatic: ${seen.sheet}` : "automatic"), seen.sheets.map((name) => option(name)));
      byId("sheet-field").hidden = false;
    }
    if (seen.names && !this.names.length) this.names = seen.names;
    byId("columns-card").hidden = byId("first-rows").hidden = !this.names.length;
    if (!this.names.length || seen.fault?.match(/--(missing|decimal|header|delimiter|encoding|transpose)/)) byId("file-options").open = true;
    this.offerColumns();
    fields.target.value = this.target || (seen.target ?? this.names.at(-1));
    const duties = [[choices.groups, "groups the rows"], [choices.time_column, "orders the rows"], [choices.weight, "weights the rows"], [fields.target.value, "the target"]];
    if (seen.names) this.columns.show(seen, new Map(duties));
    const found = [[fields.task, seen.regression ? "a quantity" : "classes"], [byId("split"), seen.split], [fields.metric, seen.metric]];
    for (const [select, what] of found) setText(select.options[0], seen.fault || select.value ? "automatic" : `automatic: ${what}`);
    facts.metrics.forEach(([, , regression], i) => (fields.metric.options[i + 1].hidden = !seen.fault && regression !== seen.regression));
    if (seen.fault) this.tell(seen.fault, "bad", true);
    else if (!byId("split-field").hidden && !byId("split-column").value) this.tell("Choose the column that rows are held back by.", "bad", false);
    else this.tell(`Ready to find the columns that predict ${seen.target}.`, "", true);
  }

  tell(text, tone, startable) {
    if (this.starting) return;
    say(byId("state"), text, tone);
    byId("go").disabled = !startable;
  }

  async start(started) {
    this.tell("Starting…", "busy", false);
    this.starting = true;
    const [text, tone] = await post("run", { upload: this.table.upload, choices: this.choices }).then(
      ({ run }) => (started(run), ["Started. Change anything and start again, or drop another file.", ""]),
      (error) => [error.message, "bad"],
    );
    this.starting = false;
    this.tell(text, tone, true);
  }
}
