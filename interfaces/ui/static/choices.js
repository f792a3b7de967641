// From a file to the start of a run. Every change is tried on the whole table, by the command line's own code.

// Makes a value the chosen one, even if the list does not offer it yet.
function setField(field, value) {
  if (field.type === "checkbox") return (field.checked = value);
  if (field.options && value && ![...field.options].some((each) => each.value === value)) field.append(option(value));
  field.value = value;
}

class NewRun {
  constructor(started) {
    this.form = byId("choices");
    this.fields = this.form.elements;
    this.columns = new Columns(() => this.preview());
    this.offered = new WeakMap();
    this.setNames([]);
    addEventListener("pagehide", () => keep("draft", this.draft));
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.form.addEventListener("change", (event) => this.heed(event.target));
    byId("more").addEventListener("toggle", () => this.offerColumns());
    byId("go").addEventListener("click", () => this.start(started));
    replace(this.fields.learner, option("", "the best of several"), facts.learners.map((name) => option(name)));
    replace(this.fields.metric, option("", "automatic"), facts.metrics.map(([name, label]) => option(name, label)));
    this.restore(kept("draft"));
  }

  // All that a reload must bring back.
  get draft() {
    const values = [...this.fields].filter((field) => field.matches("select, textarea, input[name]") && (field.name || field.id));
    const fields = values.map((field) => [field.name || field.id, field.type === "checkbox" ? field.checked : field.value]);
    const open = [...this.form.querySelectorAll("details[open]")].map((part) => part.id);
    return { table: this.table, target: this.target, fields, open, columns: this.columns.said };
  }

  // Starts the form afresh for a file, or with the choices of a draft.
  open(name, { target = "", fields = [], open = [], columns } = {}) {
    this.leaving?.abort();
    this.leaving = new AbortController();
    this.table = this.asking = this.expired = null;
    this.form.reset();
    for (const select of [this.fields.sheet, this.fields.target, this.fields.weight, this.fields.event, this.fields.exposure, byId("split-column")]) select.replaceChildren();
    for (const [key, value] of fields) if (this.fields[key]) setField(this.fields[key], value);
    for (const part of this.form.querySelectorAll("details")) part.open = open.includes(part.id);
    this.columns.forget(columns);
    this.target = target;
    this.setNames([]);
    for (const id of ["reading", "columns-card", "options", "sheet-field"]) byId(id).hidden = true;
    this.offerColumns();
    setText(byId("drop-title"), name);
    byId("drop").classList.add("filled");
    byId("launch").hidden = false;
  }

  // A file that the server has let go of gets its choices back when it is chosen again.
  async take(file) {
    this.open(file.name, this.expired && this.table.name === file.name ? this.draft : undefined);
    const { signal } = this.leaving;
    this.tell("Sending the file…", "busy", false);
    try {
      this.table = await upload(file, signal);
      this.preview();
    } catch (error) {
      if (!signal.aborted) this.tell(error.message, "bad", false);
    }
  }

  restore(draft) {
    if (!draft?.table) return;
    this.open(draft.table.name, draft);
    this.table = draft.table;
    this.preview();
  }

  setNames(names) {
    if (!names.length || JSON.stringify(names) !== JSON.stringify(this.names)) [this.names, this.there] = [names, new Set(names)];
  }

  heed(field) {
    if (field.id === "file") return field.files.length && this.take(field.files[0]);
    if (field.id === "find") return;
    if (field.name === "target") {
      this.target = field.value;
      this.fields.task.value = this.fields.metric.value = "";
    }
    if (field.name === "task") this.fields.metric.value = "";
    if (["target", "weight", "event", "exposure"].includes(field.name) || field.id === "split-column") this.columns.release(field.value);
    this.offerColumns();
    this.preview();
  }

  // Lists of thousands of columns are slow to make, so only those in view are. A chosen column that has gone stays
  // chosen, so that the run is refused and no other column is taken for it.
  offerColumns() {
    byId("split-field").hidden = !["groups", "time_column"].includes(byId("split").value);
    byId("event-field").hidden = byId("event-value-field").hidden = this.fields.task.value !== "survival";
    byId("exposure-field").hidden = this.fields.task.value !== "counts";
    const partner = { survival: [this.fields.event, "choose one"], counts: [this.fields.exposure, "the same for all rows"] }[this.fields.task.value];
    const lists = [[this.fields.target], partner, !byId("split-field").hidden && [byId("split-column"), "choose one"], byId("more").open && [this.fields.weight, "all alike"]];
    for (const [select, none] of lists.filter(Boolean)) {
      if (!this.names.length || this.offered.get(select) === this.names) continue;
      this.offered.set(select, this.names);
      const chosen = none ? select.value : this.target;
      const options = new DocumentFragment();
      if (none) options.append(option("", none));
      if (chosen && !this.there.has(chosen)) options.append(option(chosen, `${chosen} (not in the table now)`));
      for (const name of this.names) options.append(new Option(name, name));
      select.replaceChildren(options);
      select.value = chosen;
    }
  }

  get choices() {
    const given = [...this.fields].filter((field) => field.name).map((field) => [field.name, field.type === "checkbox" ? field.checked || null : field.value]);
    const split = byId("split").value;
    if (split) given.push([split, byId("split-field").hidden || byId("split-column").value]);
    const missing = byId("missing").value.split("\n").map((word) => word.trim()).filter(Boolean);
    const transpose = JSON.parse(this.fields.transpose.value || null);
    const { event_value, ...named } = Object.fromEntries(given);
    const event = named.task === "survival" && named.event ? [named.event, event_value.trim()].filter(Boolean).join("=") : "";
    const exposure = named.task === "counts" ? named.exposure : "";
    return { ...named, ...this.columns.choices(this.there), target: this.target, event, exposure, missing, transpose };
  }

  // One question at a time. If the choices changed while it was out, its answer is dropped and they are sent again.
  // So too if the answer shows other columns than those that the choices were made for.
  async preview() {
    const { table, leaving } = this;
    if (!table) return;
    keep("draft", this.draft);
    this.tell("Reading the table…", "busy", !this.columns.absent(this.there).length); // They may be back.
    if (this.asking === table) return;
    this.asking = table;
    try {
      let [sent, seen] = [];
      while (sent !== JSON.stringify(this.choices)) {
        sent = JSON.stringify(this.choices);
        seen = await post("preview", { upload: table.upload, choices: this.choices }, leaving.signal);
        if (seen.names) this.setNames(seen.names);
      }
      this.show(seen);
    } catch (error) {
      if (!leaving.signal.aborted) this.refuse(error.message);
    }
    if (this.asking === table) this.asking = null;
  }

  show(seen) {
    const { fields, choices } = this;
    byId("reading").hidden = byId("options").hidden = false;
    replace(byId("command"), copyable(seen.command, "the command"));
    const absent = seen.names ? this.columns.absent(this.there) : [];
    const some = absent.slice(0, 6).map((name) => `"${name}"`).join(", ") + (absent.length > 6 ? ` and ${whole(absent.length - 6)} more` : "");
    const unused = absent.length ? [[`What you chose for these columns is not used, as the table does not have them now: ${some}.`, "warning"]] : [];
    replace(byId("notes"), [...unused, ...(seen.notes ?? [])].map(([text, level]) => el("li", { class: level }, text)));
    if (seen.sheets?.length > 1 && byId("sheet-field").hidden) {
      replace(fields.sheet, option("", seen.sheet ? `automatic: ${seen.sheet}` : "automatic"), seen.sheets.map((name) => option(name)));
      fields.sheet.value = choices.sheet;
      byId("sheet-field").hidden = false;
    }
    const unread = !seen.names && (Boolean(seen.sheets) || !this.names.length); // A mistyped option says nothing of the file.
    byId("columns-card").hidden = byId("first-rows").hidden = unread;
    if (unread || seen.fault?.match(/--(missing|decimal|header|delimiter|encoding|transpose)/)) byId("file-options").open = true;
    this.offerColumns();
    fields.target.value = this.target || (seen.target ?? this.names.at(-1) ?? "");
    const duties = [[choices.groups, "groups the rows"], [choices.time_column, "orders the rows"], [choices.weight, "weights the rows"], [choices.event && fields.event.value, "the event"], [choices.exposure, "the exposure"], [fields.target.value, "the target"]];
    if (seen.names) this.columns.show(seen, new Map(duties));
    const found = [[fields.task, { "a class": "classes", "a number": "a quantity" }[seen.noun] ?? "counts"], [byId("split"), seen.split], [fields.metric, seen.metric]];
    for (const [select, what] of found) setText(select.options[0], seen.fault || select.value ? "automatic" : `automatic: ${what}`);
    facts.metrics.forEach(([name], i) => (fields.metric.options[i + 1].hidden = !seen.fault && !seen.metrics.includes(name)));
    if (seen.names && this.target && !this.there.has(this.target)) this.tell(`The table has no column "${this.target}" now. Choose the column to predict.`, "bad", false);
    else if (seen.names && choices.task === "survival" && !choices.event) this.tell("Choose the column that says whether the event came.", "bad", false);
    else if (seen.fault) this.tell(seen.fault, "bad", true);
    else if (!byId("split-field").hidden && !byId("split-column").value) this.tell("Choose the column that rows are held back by.", "bad", false);
    else this.tell(`Ready to find the columns that predict ${seen.target}.`, "", true);
  }

  refuse(message) {
    this.expired = message === facts.gone;
    if (this.expired) byId("file").value = ""; // Or choosing the same file would be no change.
    this.tell(message, "bad", !this.expired);
  }

  tell(text, tone, startable) {
    if (this.starting) return;
    say(byId("state"), text, tone);
    // Until the columns are known, the choices for them would be left out.
    byId("go").disabled = !startable || (!this.names.length && this.columns.absent(this.there).length > 0);
  }

  async start(started) {
    this.tell("Starting…", "busy", false);
    this.starting = true;
    const [text, tone] = await post("run", { upload: this.table.upload, choices: this.choices }).then(
      ({ run }) => (started(run), ["Started. Change anything and start again, or drop another file.", ""]),
      (error) => [error.message, "bad"],
    );
    this.starting = false;
    if (tone) this.refuse(text);
    else this.tell(text, tone, true);
  }
}
