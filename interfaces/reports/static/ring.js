// The ring as a picture: island agents round the circle, the directory and the filter agents inside it.

const RING_RADIUS = 150;
const FLIGHT_STEPS = 3; // A smooth flight would take too much of the agents' processor.
const MOST_DOTS = 12;

const resource = (address) => address.slice(address.indexOf("/") + 1);
const polar = (radius, angle) => [radius * Math.sin(angle), -radius * Math.cos(angle)];
const place = ([x, y]) => `translate(${x.toFixed(1)} ${y.toFixed(1)})`;
const inRing = (agent) => agent.role === "island" && !["refused", "starting", ...GONE].includes(agent.state);

class Ring {
  #changed = changeDetector();
  #angles = new Map();
  #flights = new Map();
  #sky = svg("g");

  constructor(node) {
    this.node = node;
  }

  draw(agents) {
    if (!this.#changed(agents.map((agent) => [agent.address, agent.state, agent.islands]))) return;
    const members = agents.filter(inRing);
    const filters = agents.filter((agent) => agent.role === "filter" && !GONE.includes(agent.state));
    const step = (2 * Math.PI) / members.length;
    const first = members.length === 2 ? -Math.PI / 2 : 0;
    const size = Math.max(5, Math.min(26, RING_RADIUS * step * 0.3));
    this.#angles = new Map(members.map((agent, i) => [agent.address, first + i * step]));
    const angles = [...this.#angles.values()];
    this.node.setAttribute("aria-label", `A ring of ${count(members.length, "island agent")}`);
    this.node.replaceChildren(
      svg("circle", { r: RING_RADIUS, class: members.length ? "orbit" : "orbit vacant" }),
      ...(members.length > 1 && members.length <= 24 ? angles.map((angle) => Ring.#arrow(angle + step / 2)) : []),
      ...Ring.#centre(filters),
      this.#sky,
      ...members.map((agent, i) => Ring.#member(agent, angles[i], size)),
    );
  }

  // Starts a flight between each pair of agents that a migrant has just passed.
  launch(messages) {
    for (const { kind, sender, receiver } of messages) {
      const route = `${sender} ${receiver}`;
      if (kind === "migrant" && !this.#flights.has(route)) this.#flights.set(route, { sender, receiver, step: 0 });
    }
  }

  // Moves each flight on a step.
  fly() {
    for (const [route, flight] of this.#flights) {
      if (++flight.step > FLIGHT_STEPS) this.#flights.delete(route);
    }
    this.#sky.replaceChildren(...[...this.#flights.values()].flatMap((flight) => this.#comet(flight)));
  }

  #comet({ sender, receiver, step }) {
    const [from, to] = [this.#angles.get(sender), this.#angles.get(receiver)];
    if (from === undefined || to === undefined) return [];
    const turn = to > from ? to - from : to - from + 2 * Math.PI;
    const head = from + (turn * (step + 0.3)) / (FLIGHT_STEPS + 1.3);
    const radius = RING_RADIUS - (this.#angles.size > 8 ? 36 : 0); // In a crowded ring, agents would hide it.
    const [tail, at] = [polar(radius, Math.max(from, head - 0.35)), polar(radius, head)];
    return [
      svg("path", { d: `M${tail}A${radius} ${radius} 0 0 1 ${at}`, class: "wake" }),
      svg("circle", { r: 5, class: "migrant", transform: place(at) }),
    ];
  }

  static #arrow(angle) {
    const transform = `${place(polar(RING_RADIUS, angle))} rotate(${(angle * 180) / Math.PI})`;
    return svg("path", { d: "M-3 -5L3 0L-3 5", class: "onward", transform });
  }

  static #centre(filters) {
    const names = filters.map(labelOf);
    const shown = names.length > 4 ? [...names.slice(0, 3), `and ${names.length - 3} more`] : names;
    const top = -16 - (shown.length ? 12 + 9 * shown.length : 0);
    return [
      svg("rect", { x: -50, y: top, width: 100, height: 32, rx: 16, class: "hub" }),
      svg("text", { y: top + 21, class: "label" }, "directory"),
      ...(shown.length ? [svg("text", { y: top + 56, class: "caption" }, "FILTER AGENTS")] : []),
      ...shown.map((name, i) => svg("text", { y: top + 75 + 18 * i, class: "label faint" }, name.slice(0, 20))),
    ];
  }

  // The word stands over the number. A crowded ring has room for the number alone.
  static #name(label, size) {
    const [, word, number] = label.match(/^(.*?)(\d*)$/s);
    if (size < 17) return svg("text", { y: 5, class: "label" }, number);
    return svg("text", { class: "label" }, svg("tspan", { x: 0, y: -3, class: "word" }, word), svg("tspan", { x: 0, y: 12 }, number));
  }

  static #member(agent, angle, size) {
    const islands = (agent.islands ?? []).slice(0, MOST_DOTS);
    const reach = size + 11;
    const across = size < 22 ? 4 : 8;
    const dots = islands.map(([, island], i) => {
      const row = Math.floor(i / across);
      const inRow = Math.min(across, islands.length - row * across);
      const radius = reach + 12 * row;
      const at = polar(radius, angle + (((i % across) - (inRow - 1) / 2) * 12) / radius);
      return svg("circle", { r: 4.5, transform: place(at), style: `fill:var(${islandColour(island)})` });
    });
    return svg(
      "g",
      { class: `member ${agent.state}`, transform: place(polar(RING_RADIUS, angle)) },
      svg("title", {}, `${labelOf(agent)}: ${agent.state}, ${count(agent.islands?.length ?? 0, "island")}`),
      svg("circle", { r: size, class: "body" }),
      size >= 10 && Ring.#name(labelOf(agent), size),
      dots,
    );
  }
}
