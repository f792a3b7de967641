// ACL messages as a sequence diagram: a lifeline for each agent, and time running down.

const MOST_MESSAGES = 500;
const ROWS = 14;
const ROWS_WHEN_HELD = 60;
const ROW_HEIGHT = 30;
const GUTTER = 84;

function setOptions(select, entries) {
  const chosen = select.value;
  const same = entries.length + 1 === select.length && entries.every(([value, label], i) =>
    select.options[i + 1].value === value && select.options[i + 1].text === label);
  if (same || (document.activeElement === select && select.length > 1)) return;
  if (chosen && !entries.some(([value]) => value === chosen)) entries = [...entries, [chosen, select.selectedOptions[0].text]];
  select.replaceChildren(el("option", { value: "" }, "any"), ...entries.map(([value, label]) => el("option", { value }, label)));
  select.value = chosen;
}

class Sniffer {
  #messages = [];
  #held = null;
  #labels = new Map();
  #earlier = new Map(); // The labels of all who have spoken, since messages outlast their agents.
  #changed = changeDetector();
  serial = 0;

  constructor() {
    for (const id of ["by-agent", "by-performative", "by-conversation"]) byId(id).addEventListener("input", () => this.draw());
    // The keyboard's way to a conversation.
    byId("by-conversation").addEventListener("focus", () => {
      const latest = new Set((this.#held ?? this.#messages).map((message) => message.conversation).reverse());
      replace(byId("conversations"), [...latest].slice(0, ROWS_WHEN_HELD).map((value) => el("option", { value })));
    });
    byId("hold").addEventListener("input", (event) => {
      this.#held = event.target.checked ? this.#messages : null;
      this.draw();
    });
  }

  // Returns those that are new. `labels` names the agents, in the order of their lifelines.
  // Times are of a steady clock, which is `clock` seconds behind the time of day.
  take({ messages, labels: speakers, clock }, labels) {
    for (const [address, label] of Object.entries(speakers)) this.#earlier.set(address, label);
    const fresh = messages.filter(({ serial }) => serial > this.serial).map((message) => ({ ...message, clock }));
    this.serial = fresh.at(-1)?.serial ?? this.serial;
    this.#messages = [...this.#messages, ...fresh].slice(-MOST_MESSAGES);
    this.#labels = labels;
    return fresh;
  }

  draw() {
    const all = this.#held ?? this.#messages;
    setOptions(byId("by-agent"), this.#parties(all).map((address) => [address, this.#label(address)]));
    setOptions(byId("by-performative"), [...new Set(all.map((m) => m.performative))].sort().map((name) => [name, name]));
    const [agent, performative, conversation] = ["by-agent", "by-performative", "by-conversation"].map((id) => byId(id).value);
    const shown = all
      .filter((m) => !agent || m.sender === agent || m.receiver === agent)
      .filter((m) => (!performative || m.performative === performative) && m.conversation.includes(conversation.trim()))
      .sort((a, b) => a.time - b.time)
      .slice(this.#held ? -ROWS_WHEN_HELD : -ROWS);
    const width = byId("sequence").clientWidth;
    if (!this.#changed([width, shown.map((message) => message.serial)])) return;
    byId("sequence").replaceChildren(shown.length ? this.#diagram(shown, width) : el("p", { class: "empty" }, "No recent message matches."));
  }

  #label(address) {
    return this.#labels.get(address) ?? this.#earlier.get(address) ?? resource(address).replace(/-.*(-[^-]*)$/, "$1");
  }

  #parties(messages) {
    const seen = new Set(messages.flatMap((message) => [message.sender, message.receiver]));
    return [...new Set([...this.#labels.keys(), ...seen])].filter((address) => seen.has(address));
  }

  #diagram(messages, room) {
    const parties = this.#parties(messages);
    const lane = Math.max(72, Math.floor((room - GUTTER) / parties.length));
    const x = (address) => GUTTER + lane * (parties.indexOf(address) + 0.5);
    const [width, height] = [GUTTER + lane * parties.length, 40 + Math.max(ROWS, messages.length) * ROW_HEIGHT];
    const lifelines = parties.flatMap((address) => [
      svg("line", { x1: x(address), x2: x(address), y1: 26, y2: height, class: "lifeline" }),
      svg("text", { x: x(address), y: 16, class: "label" }, this.#label(address).slice(0, Math.floor(lane / 7.5)), svg("title", {}, address)),
    ]);
    const arrows = messages.map((message, row) => Sniffer.#arrow(message, x(message.sender), x(message.receiver), row, width));
    return svg("svg", { width, height }, lifelines, arrows);
  }

  static #arrow(message, from, to, row, width) {
    const { performative, kind, protocol, conversation, size } = message;
    const back = to >= from ? -7 : 7;
    const when = new Date((message.time + message.clock) * 1000);
    const trouble = ["failure", "refuse", "not-understood"].includes(performative);
    const follow = () => {
      byId("by-conversation").value = conversation;
      byId("by-conversation").dispatchEvent(new Event("input"));
    };
    return svg(
      "g",
      { class: `message ${trouble ? "trouble" : kind === "migrant" ? "moving" : ""}`, transform: `translate(0 ${52 + row * ROW_HEIGHT})`, click: follow },
      svg("title", {}, `${performative} ${kind}\n${protocol}, conversation ${conversation}${size ? `, ${count(size, "character")}` : ""}`),
      svg("rect", { y: -21, width, height: ROW_HEIGHT }),
      svg("text", { x: 4, y: 0, class: "time" }, `${when.toTimeString().slice(0, 8)}.${Math.floor(when.getMilliseconds() / 100)}`),
      svg("path", { d: `M${from} 0H${to}m${back} -4L${to} 0l${back} 4` }),
      svg("text", { x: Math.min(from, to) + 10, y: -6, class: "words" }, svg("tspan", { class: "act" }, performative), kind !== performative && ` ${kind}`),
    );
  }
}
