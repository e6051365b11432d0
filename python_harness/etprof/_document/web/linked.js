/** A test for each word of a search. A word matches from its start, and a number only whole. */
function searchTests(query) {
  const words = query.replace(/\binstr(?:uction)?\s+(?=\d)/gi, "@").split(/\s+/);
  return words.map((word) => word.replace(/^[~…]+/, "")).filter(Boolean).map((word) => {
    const before = /^[\p{L}\d]/u.test(word) ? "(?<![\\p{L}\\d])" : "";
    const after = /\d$/.test(word) ? "(?!\\d)" : "";
    return new RegExp(before + word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&") + after, "iu");
  });
}

/** The time of some parts: in all, and for each key. */
function sumParts(parts) {
  const sums = { time: 0, byKey: new Map() };
  for (const [time, keys] of parts) {
    sums.time += time;
    for (const key of keys) sums.byKey.set(key, (sums.byKey.get(key) ?? 0) + time);
  }
  return sums;
}

const kindOf = (key) => key?.split(":", 1)[0];

/** The search and the selection. `found` is what the search leaves, and `picked` what both do. */
WIDGETS.linked = class {
  constructor(node) {
    const [names, parts, unit, amounts] = JSON.parse(node.dataset.json);
    Object.assign(this, { node, names: new Map(Object.entries(names)), parts, unit, amounts, all: sumParts(parts) });
    [this.input, this.output, this.clear] = node.querySelector(".search").children;
    this.elsewhere = node.querySelector(":scope > .elsewhere");
    this.unseen = new Map();
    this.input.addEventListener("input", () => {
      state.set({ q: this.input.value }, { replace: Boolean(this.query && this.input.value) });
    });
    this.clear.addEventListener("click", () => state.set({ q: "", pick: "" }));
    node.addEventListener("keydown", ({ key }) => key === "Escape" && state.set({ pick: "" }));
    addEventListener("scroll", () => this.dropSeen(), { passive: true });
  }

  /** With `narrows`, what is selected stays so, as long as it has a part in common with `key`. */
  toggle(key, { narrows = false } = {}) {
    let keys = this.keys.filter((each) => kindOf(each) !== kindOf(key));
    if (!this.keys.includes(key)) {
      const together = [...keys, key];
      keys = narrows && this.parts.some(([, own]) => together.every((each) => own.includes(each))) ? together : [key];
    }
    state.set({ pick: keys.join("\n") });
  }

  update() {
    this.query = state.get("q") ?? "";
    this.keys = (state.get("pick") ?? "").split("\n").filter((key) => this.names.has(key));
    if (this.input.value !== this.query) this.input.value = this.query;
    if (!changed(this, this.query, String(this.keys))) return;
    if (this.query !== this.searched) this.search();
    this.picked = this.pickedWithout(null);
    const isIdle = this.picked === this.all;
    this.clear.classList.toggle("idle", isIdle);
    const what = [...this.keys.map((key) => this.names.get(key)[0]), this.found !== this.all && `“${this.query.trim()}”`].filter(Boolean);
    const { time, share } = this.describe(this.picked.time);
    const own = what.length === 1 && this.amounts[this.keys[0]];
    const amount = own || (this.picked.byKey.size ? `${time}, ${share} of a usual run` : "nothing matches");
    this.output.value = isIdle ? "" : `${what.join(" and ")}: ${amount}`;
    // The tables are updated after this widget, and the page is then scrolled to keep its place.
    queueMicrotask(() => this.pointElsewhere());
  }

  search() {
    let parts = this.parts;
    for (const test of searchTests(this.query)) {
      const matching = new Set([...this.names].filter(([, [, text]]) => test.test(text)).map(([key]) => key));
      parts = parts.filter(([, keys]) => keys.some((key) => matching.has(key)));
    }
    const found = parts === this.parts ? this.all : sumParts(parts);
    Object.assign(this, { searched: this.query, foundParts: parts, found, sums: new Map([["", found]]) });
  }

  /** What the search and the selections of all other kinds leave. The same ones give the same object. */
  pickedWithout(kind) {
    const wanted = this.keys.filter((key) => kindOf(key) !== kind);
    const name = wanted.join("\n");
    if (!this.sums.has(name)) this.sums.set(name, sumParts(this.foundParts.filter(([, keys]) => wanted.every((key) => keys.includes(key)))));
    return this.sums.get(name);
  }

  /** Shows a button for each table that was narrowed off screen, and for the timeline. */
  pointElsewhere() {
    this.unseen.clear();
    for (const node of this.picked === this.all ? [] : this.node.querySelectorAll(".table:not(.tree), [data-widget=timeline]")) {
      const rows = widgetOf(node).narrowedTo;
      if (rows === null || isOnScreen(node)) continue;
      const title = rows === undefined ? "Timeline" : `${node.closest(".card")?.querySelector("h2")?.firstChild.data.trim()}: ${plural(rows, "row")}`;
      const button = element("button", { type: "button" }, `${node.getBoundingClientRect().top < 0 ? "↑" : "↓"} ${title}`);
      button.addEventListener("click", () => {
        node.scrollIntoView({ block: "center" });
        node.querySelector("[tabindex='0']")?.focus({ preventScroll: true });
      });
      this.unseen.set(node, button);
    }
    this.elsewhere.replaceChildren(...this.unseen.values());
    this.elsewhere.hidden = !this.unseen.size;
  }

  dropSeen() {
    for (const [node, button] of this.unseen) if (isOnScreen(node)) button.remove();
    this.elsewhere.hidden = !this.elsewhere.firstChild;
  }

  describe(time) {
    return { time: formatAmount(time, this.unit), share: formatShare(time / (this.all.time || 1)) };
  }

  /** Whether most of a key's time is in what is picked. */
  covers(key) {
    return this.picked === this.all || 2 * this.picked.byKey.get(key) >= this.all.byKey.get(key);
  }

  /** Shows whether `node` is selected, has a part in what is picked, or has none. */
  mark(node) {
    const key = node.dataset.key;
    const isRelated = this.picked.byKey.has(key);
    node.classList.toggle("selected", this.keys.includes(key));
    node.classList.toggle("related", this.keys.length > 0 && isRelated);
    node.classList.toggle("unrelated", this.picked !== this.all && !isRelated);
  }
};

const linksOf = (node) => widgetOf(node.closest("[data-widget=linked]"));

WIDGETS.finding = class {
  constructor(node) {
    Object.assign(this, { node, links: linksOf(node) });
    const toggle = () => keepInPlace(node, () => this.links?.toggle(node.dataset.key));
    node.addEventListener("click", () => getSelection().isCollapsed && toggle());
    node.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      toggle();
    });
  }

  update() {
    this.links?.mark(this.node);
    this.node.ariaPressed = this.node.matches(".selected");
  }
};
