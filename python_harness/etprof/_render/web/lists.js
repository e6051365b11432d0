const PAGE = 200;

/** The ranked lists, one at a time. `onSearch` gets a test for text that the search matches. */
class Lists {
  constructor(card, { lists, unit, total, runs }, onSearch) {
    Object.assign(this, { card, unit, total, runs, matches: () => true });
    const tabs = lists.map((list) => element("button", { type: "button" }, list.title));
    tabs.forEach((tab, index) => tab.addEventListener("click", () => {
      for (const other of tabs) other.ariaPressed = other === tab;
      this.open(lists[index]);
    }));
    card.querySelector(".tabs").append(...tabs);
    card.querySelector("input").addEventListener("input", ({ target }) => {
      const words = target.value.toLowerCase().split(/\s+/);
      this.matches = (text) => words.every((word) => text.toLowerCase().includes(word));
      this.fill(PAGE);
      onSearch(this.matches);
    });
    card.querySelector(".more").addEventListener("click", () => this.fill(this.limit * 5));
    tabs[0].click();
  }

  /** Each column: its title, the key that it sorts by, and its cell. Empty ones are left out. */
  columns(list) {
    const cell = (text) => element("td", {}, text);
    const time = (key, runs = 1) => (row) => cell(row[key] == null ? "" : formatTime(row[key] / runs, this.unit, row.coarse));
    const number = (key) => (row) => cell(row[key]?.toLocaleString("en", { maximumFractionDigits: 1 }) ?? "");
    const text = (main, below, dotted) => (row) => element(
      "td",
      { className: "text" },
      dotted && row.place ? element("i", { className: `dot ${row.place}` }) : "",
      row[main] ?? "",
      row[below] ? element("small", { title: row[below] }, row[below]) : "",
    );
    const share = (row) => element(
      "td",
      { className: `share ${row.place ?? ""}`, style: `--share: ${(100 * row.self) / (list.rows[0].self || 1)}%` },
      this.percent(row.self),
    );
    return [
      [list.title, "name", text("name", "detail", true)],
      ["Layer", "layer", text("layer", "source")],
      ["Instr", "instruction", (row) => cell(row.instruction ?? "")],
      ["Calls/run", "calls", number("calls")],
      ["GFLOP/s", "gflops", number("gflops")],
      ["Unexplained", "unexplained", time("unexplained", this.runs)],
      ["p50", "p50", time("p50")],
      ["p90", "p90", time("p90")],
      ["Max", "max", time("max")],
      ["Self/run", "self", time("self", this.runs)],
      ["Share", "self", share],
    ].filter(([, key]) => list.rows.some((row) => row[key] != null));
  }

  percent(time) {
    return `${((100 * time) / (this.total || 1)).toFixed(1)}%`;
  }

  open(list) {
    this.rows = [...list.rows];
    this.cells = [];
    const headings = this.columns(list).map(([title, key, cell]) => {
      const className = ["name", "layer"].includes(key) ? "text" : "";
      const heading = element("th", { className }, element("button", { type: "button" }, title));
      heading.addEventListener("click", () => {
        const sign = toggleSort(heading);
        this.rows.sort((a, b) => compareValues(a[key] ?? null, b[key] ?? null, sign));
        this.fill(PAGE);
      });
      this.cells.push(cell);
      return heading;
    });
    this.card.classList.toggle("detailed", list.rows.some((row) => row.detail));
    this.card.querySelector("thead").replaceChildren(element("tr", {}, ...headings));
    headings.at(-1).click();
  }

  fill(limit) {
    this.limit = limit;
    const found = this.rows.filter((row) => this.matches([row.name, row.detail, row.layer, row.source].join(" ")));
    const shown = found.slice(0, limit).map((row) => element("tr", {}, ...this.cells.map((cell) => cell(row))));
    this.card.querySelector("tbody").replaceChildren(...shown);
    this.card.querySelector(".more").hidden = found.length <= limit;
    const time = found.reduce((sum, row) => sum + row.self, 0);
    const count = found.length < this.rows.length ? `${found.length} of ${this.rows.length}` : found.length;
    this.card.querySelector("output").value =
      `${count} rows: ${formatTime(time / this.runs, this.unit)} per run, ${this.percent(time)} of the time`;
  }
}
