// What the monitor has to tell, in a strip that is fixed to the window: it is always in view and moves nothing.

class Notice {
  #lines = new Map(); // By topic.
  #dismissed = new Map();
  #timers = new Map();
  #changed = changeDetector();

  constructor() {
    byId("dismiss").addEventListener("click", () => {
      this.#dismissed = new Map(this.#lines);
      this.#draw();
    });
  }

  // A topic has one line at a time, and an empty text takes it away. `tone` is "calm", "warn" or "bad".
  say(topic, text, tone = "warn") {
    if (text === (this.#lines.get(topic)?.text ?? "")) return;
    if (text) this.#lines.set(topic, { text, tone });
    else this.#lines.delete(topic);
    this.#draw();
  }

  // Says it for a few seconds, even if the same was dismissed before.
  flash(topic, text, tone) {
    this.say(topic, "");
    this.say(topic, text, tone);
    clearTimeout(this.#timers.get(topic));
    this.#timers.set(topic, setTimeout(() => this.say(topic, ""), 8000));
  }

  keepOnly(kept) {
    for (const topic of this.#lines.keys()) if (topic !== kept) this.say(topic, "");
  }

  #draw() {
    const shown = [...this.#lines].filter(([topic, line]) => this.#dismissed.get(topic) !== line).map(([, line]) => line);
    if (!this.#changed(shown)) return;
    const worst = ["bad", "warn", "calm"].find((tone) => shown.some((line) => line.tone === tone));
    byId("notice").hidden = !shown.length;
    byId("notice").className = `notice ${worst ?? ""}`;
    replace(byId("notice-lines"), shown.map(({ text }) => el("p", {}, text)));
  }
}
