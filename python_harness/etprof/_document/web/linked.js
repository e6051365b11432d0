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

/** The search and the selection. `found` is what the search leaves, and `picked` what both do. */
WIDGETS.linked = class {
  constructor(node) {
    const [names, parts, runs, unit] = JSON.parse(node.dataset.json);
    Object.assign(this, { names: new Map(Object.entries(names)), parts, runs, unit, all: sumParts(parts) });
    [this.input, this.output, this.clear] = node.querySelector(".search").children;
    this.input.addEventListener("input", () => {
      state.set({ q: this.input.value }, { replace: Boolean(this.query && this.input.value) });
    });
    this.clear.addEventListener("click", () => state.set({ q: "", pick: "" }));
    node.addEventListener("keydown", ({ key }) => key === "Escape" && state.set({ pick: "" }));
  }

  toggle(key) {
    state.set({ pick: key === this.key ? "" : key });
  }

  update() {
    this.query = state.get("q") ?? "";
    this.key = this.names.has(state.get("pick")) ? state.get("pick") : null;
    if (this.input.value !== this.query) this.input.value = this.query;
    if (!changed(this, this.query, this.key)) return;
    let parts = this.parts;
    for (const test of searchTests(this.query)) {
      const matching = new Set([...this.names].filter(([, [, text]]) => test.test(text)).map(([key]) => key));
      parts = parts.filter(([, keys]) => keys.some((key) => matching.has(key)));
    }
    this.found = parts === this.parts ? this.all : sumParts(parts);
    this.picked = this.key ? sumParts(parts.filter(([, keys]) => keys.includes(this.key))) : this.found;
    this.clear.hidden = this.picked === this.all;
    const what = [this.key && this.names.get(this.key)[0], this.found !== this.all && `“${this.query.trim()}”`];
    const { time, share } = this.describe(this.picked.time);
    const amount = this.picked.byKey.size ? `${time} per run, ${share} of the time` : "nothing matches";
    this.output.value = this.clear.hidden ? "" : `${what.filter(Boolean).join(" and ")}: ${amount}`;
  }

  describe(time) {
    return { time: formatAmount(time / this.runs, this.unit), share: formatShare(time / (this.all.time || 1)) };
  }

  /** Shows whether `node` is the selection, has a part in what is picked, or has none. */
  mark(node) {
    const key = node.dataset.key;
    const isRelated = this.picked.byKey.has(key);
    node.classList.toggle("selected", key === this.key);
    node.classList.toggle("related", Boolean(this.key) && isRelated);
    node.classList.toggle("unrelated", this.picked !== this.all && !isRelated);
  }
};

const linksOf = (node) => widgetOf(node.closest("[data-widget=linked]"));

WIDGETS.finding = class {
  constructor(node) {
    Object.assign(this, { node, links: linksOf(node) });
    const toggle = () => this.links?.toggle(node.dataset.key);
    node.addEventListener("click", () => getSelection().isCollapsed && toggle());
    node.addEventListener("keydown", ({ key }) => key === "Enter" && toggle());
  }

  update() {
    this.links?.mark(this.node);
  }
};
