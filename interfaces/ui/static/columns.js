// The table's columns, a page at a time: their first rows, how each was read, and what the user says of it.

const COLUMNS_A_PAGE = 20;

class Columns {
  constructor(changed) {
    this.changed = changed;
    const turn = (step) => () => this.turnTo(this.page + step);
    byId("earlier").addEventListener("click", turn(-1));
    byId("later").addEventListener("click", turn(1));
    byId("find").addEventListener("input", () => this.turnTo(0));
    this.forget();
  }

  // Maps, since a column may be called "__proto__".
  forget({ roles, costs, nominal } = {}) {
    Object.assign(this, { roles: new Map(roles), costs: new Map(costs), nominal: new Set(nominal), seen: { names: [], cells: [], rowNumbers: [] } });
    this.cellsChanged = changeDetector();
    byId("find").value = "";
  }

  release(name) {
    for (const said of [this.roles, this.costs, this.nominal]) said.delete(name);
  }

  // All that the user has said, in the form that `forget` can start from.
  get said() {
    const given = (map) => [...map].filter(([, text]) => text);
    return { roles: given(this.roles), costs: given(this.costs), nominal: [...this.nominal] };
  }

  // What was said of a column that is not `there` is left out, and counts again if the column comes back.
  choices(there) {
    const { roles, costs, nominal } = this.said;
    const having = (role) => roles.filter(([name, its]) => its === role && there.has(name)).map(([name]) => name);
    const cost = Object.fromEntries(costs.filter(([name]) => there.has(name) && this.roles.get(name) !== "ignore"));
    return { keep: having("keep"), ignore: having("ignore"), restore: having("restore"), nominal: nominal.filter((name) => there.has(name)), cost };
  }

  absent(there) {
    const { roles, costs, nominal } = this.said;
    return [...new Set([...[...roles, ...costs].map(([name]) => name), ...nominal])].filter((name) => !there.has(name));
  }

  // `duties` says what the columns that are no features are for. Rows are updated in place, to keep the focus.
  show(seen, duties) {
    Object.assign(this, { seen, duties });
    if (this.cellsChanged([seen.names, seen.cells])) this.turnTo(0);
    else this.updates.forEach((update) => update());
  }

  turnTo(page) {
    const { names, cells, rowNumbers } = this.seen;
    const wanted = byId("find").value.toLowerCase();
    const found = [...names.keys()].filter((place) => names[place].toLowerCase().includes(wanted));
    this.page = Math.max(0, Math.min(page, Math.ceil(found.length / COLUMNS_A_PAGE) - 1));
    const first = this.page * COLUMNS_A_PAGE;
    const places = found.slice(first, first + COLUMNS_A_PAGE);
    byId("paging").hidden = names.length <= COLUMNS_A_PAGE;
    setText(byId("range"), found.length ? `${whole(first + 1)} to ${whole(first + places.length)} of ${whole(found.length)}` : "none");
    const rows = rowNumbers.map((number, row) => [`${number}`, ...places.map((place) => cells[place][row])]);
    const partly = places.length < names.length && remark(`${whole(places.length)} of ${whole(names.length)} columns. Find others under Columns.`);
    replace(byId("first-rows"), table(["row", ...places.map((place) => el("bdi", {}, names[place]))], rows), partly);
    this.updates = [];
    const options = [["Column"], ["Read as", "--nominal"], ["Use", "--keep", "--ignore", "--restore"], ["Cost", "--cost"]];
    const headings = options.map(([label, ...flags]) => el("span", {}, label, flags.flatMap((flag) => [" ", el("code", {}, flag)])));
    replace(byId("columns"), table(headings, places.map((place) => this.row(place)), { class: "column-list" }));
  }

  row(place) {
    const name = this.seen.names[place];
    const heed = (note) => (event) => {
      event.stopPropagation();
      note(event.target.value.trim());
      this.changed();
    };
    const [asRead, restore] = [option(""), option("restore", "use it after all")];
    const kind = el(
      "select",
      { "aria-label": `Read ${name} as`, change: heed((value) => (value ? this.nominal.add(name) : this.nominal.delete(name))) },
      [asRead, option("nominal", "codes of categories")],
    );
    const role = el(
      "select",
      { "aria-label": `Use of ${name}`, change: heed((value) => this.roles.set(name, value)) },
      [option("", "Skerry decides"), option("keep", "always keep"), option("ignore", "leave out"), restore],
    );
    const price = () => this.costs.set(name, cost.value.trim());
    const cost = el("input", { "aria-label": `Cost of ${name}`, inputmode: "decimal", placeholder: "cost", input: price, change: heed(price) });
    const fact = el("span");
    const update = () => {
      const duty = this.duties.get(name);
      const read = duty ?? (role.value === "ignore" ? "left out" : (this.seen.kinds?.[place] ?? "unknown"));
      const convertible = !duty && role.value !== "ignore" && (["numbers", "unknown"].includes(read) || this.nominal.has(name));
      const aside = read.startsWith("set aside");
      setText(asRead, read === "unknown" ? "automatic" : "numbers");
      say(fact, read, aside ? "pill warn" : duty ? "pill good" : "");
      [kind.hidden, fact.hidden, role.hidden] = [!convertible, convertible, Boolean(duty)];
      cost.hidden = Boolean(duty) || !["numbers", "categories", "dates", "unknown"].includes(read);
      restore.hidden = restore.disabled = !aside && role.value !== "restore";
    };
    const recall = () => {
      [kind.value, role.value] = [this.nominal.has(name) ? "nominal" : "", this.roles.get(name) ?? ""];
      if (cost !== document.activeElement) cost.value = this.costs.get(name) ?? "";
      update();
    };
    this.updates.push(recall);
    recall();
    return [el("bdi", { class: "name" }, name), [kind, fact], role, cost];
  }
}
