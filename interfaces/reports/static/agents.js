// The table of agents. A row keeps its place after its agent has gone, so no other row's button slides under the pointer.

const GONE = ["stopped", "lost"];
const STATE_TONES = { working: "good", paused: "warn", refused: "bad", lost: "bad" };
const ROLE_ORDER = { island: 0, filter: 1, directory: 2 };

const labelOf = (agent) => agent.label || (agent.role === "directory" ? "directory" : resource(agent.address));
// Skerry's own agents have their machine in their address. Others may have anything there.
const machineOf = ({ address }) => resource(address).match(/^(?:island|filter)-(.+)-[0-9a-f]{6}(-\d+)?$/)?.[1].replace(/^/, "on ") ?? "";
const byRoleAndLabel = (a, b) =>
  ROLE_ORDER[a.role] - ROLE_ORDER[b.role] || labelOf(a).localeCompare(labelOf(b), "en", { numeric: true });

// Calls `action` for a press of a button that is not resting, and once for a double click.
const pressed = (action) => (event) => event.detail < 2 && event.currentTarget.ariaDisabled !== "true" && action();

function agentRow(role, act) {
  let shown;
  const part = (tag, kind) => el(tag, { class: kind });
  const [label, name, status, rate] = [part("strong"), part("span", "soft name"), part("span"), part("span", "rate")];
  const [behaviours, error, meter] = [part("span", "soft behaviours"), part("span", "error"), bar(0, "accent")];
  const toggle = el("button", { type: "button", click: pressed(() => act(toggle.textContent.toLowerCase(), shown.address)) });
  const stop = el("button", { type: "button", click: pressed(() => act("stop", shown.address)) }, "Stop");
  const cells = [[label, name], status, role === "island" && [meter, rate], [behaviours, error], role !== "directory" && [toggle, stop]];
  const node = el("tr", { class: role }, cells.map((cell) => el("td", {}, cell)));
  const changed = changeDetector();
  function update(agent, fastest, live) {
    if (!changed([agent, fastest, live])) return;
    shown = agent;
    node.classList.toggle("gone", GONE.includes(agent.state));
    setText(label, labelOf(agent));
    setText(name, machineOf(agent));
    node.firstChild.title = agent.address;
    setText(status, agent.state);
    status.className = `pill ${STATE_TONES[agent.state] ?? ""}`;
    setText(rate, whole(agent.rate));
    meter.firstChild.style.width = percent(agent.rate / (fastest || 1));
    setText(behaviours, agent.behaviours.join(", "));
    setText(error, agent.error);
    setText(toggle, agent.state === "paused" ? "Resume" : "Pause");
    for (const button of [toggle, stop]) {
      button.ariaLabel = `${button.textContent} ${labelOf(agent)}`;
      // Not `disabled`, which would drop the keyboard's focus.
      button.ariaDisabled = !live || [...GONE, "starting", "stopping"].includes(agent.state);
    }
  }
  return { node, update };
}

class AgentTable {
  #rows = new Map(); // By label, which an agent has from before it joins.
  #listed = new Map();

  constructor(node, act) {
    [this.node, this.act] = [node, act];
  }

  // Nothing can be done to the agents of a platform that is not `live`.
  draw(agents, live) {
    const inUse = this.node.matches(":hover, :focus-within");
    const kept = inUse ? [...this.#listed.values()].filter((agent) => GONE.includes(agent.state)) : [];
    this.#listed = new Map([...kept, ...agents].map((agent) => [labelOf(agent), agent]));
    for (const [label, row] of this.#rows) {
      if (!this.#listed.has(label) && this.#rows.delete(label)) row.node.remove();
    }
    const fastest = Math.max(...agents.map((agent) => agent.rate));
    [...this.#listed.values()].sort(byRoleAndLabel).forEach((agent, i) => {
      if (!this.#rows.has(labelOf(agent))) this.#rows.set(labelOf(agent), agentRow(agent.role, this.act));
      const row = this.#rows.get(labelOf(agent));
      row.update(agent, fastest, live);
      if (this.node.children[i] !== row.node) this.node.insertBefore(row.node, this.node.children[i] ?? null);
    });
  }
}
