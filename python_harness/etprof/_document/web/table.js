const PAGE = 200;
const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * A table that sorts, or a tree that folds. Its state is the sorted column, such as "-2", or the
 * rows that were unfolded and folded, such as "3,-7".
 */
WIDGETS.table = class {
  constructor(node) {
    this.name = node.dataset.state;
    this.links = linksOf(node);
    this.isTree = node.classList.contains("tree");
    [this.scroller, this.foot] = node.children;
    this.headings = [...node.querySelectorAll("th")];
    this.body = node.querySelector("tbody");
    this.rows = [...this.body.rows];
    this.hasSums = this.headings.some((heading) => heading.dataset.sums);
    this.wholeCells = new Map();
    if (this.isTree) this.makeTree();
    else this.headings.forEach((heading, n) => heading.addEventListener("click", () => this.sortBy(n)));
    this.body.addEventListener("click", ({ target }) => {
      if (target.matches(".fold")) this.fold(target.closest("tr"));
      else if (getSelection().isCollapsed) this.activate(target.closest("tr"));
    });
    this.body.addEventListener("keydown", (event) => this.press(event));
    this.foot.lastChild.addEventListener("click", () => this.show(this.limit * 5));
  }

  makeTree() {
    this.parents = new Map();
    const around = [];
    for (const row of this.rows) {
      around.length = Number(row.dataset.depth);
      this.parents.set(row, around.at(-1));
      around.push(row);
    }
    for (const row of new Set(this.parents.values())) {
      row?.querySelector(".main").prepend(element("button", { className: "fold", tabIndex: -1, ariaLabel: "Fold or unfold" }));
    }
  }

  sortBy(column) {
    const was = this.headings[column].ariaSort;
    const ascending = was ? was === "descending" : this.headings[column].matches(".text");
    state.set({ [this.name]: `${ascending ? "" : "-"}${column}` });
  }

  fold(row, unfold = row.ariaExpanded !== "true") {
    const index = String(this.rows.indexOf(row));
    const others = (this.setting?.split(",") ?? []).filter((each) => each.replace("-", "") !== index);
    state.set({ [this.name]: [...others, unfold ? index : `-${index}`].join() }, { replace: true });
  }

  activate(row) {
    const { key, choice, option } = row?.dataset ?? {};
    if (choice) choiceNamed(choice)?.choose(option);
    else if (key) this.links?.toggle(key);
  }

  press(event) {
    const row = event.target.closest("tr");
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) this.shown[this.shown.indexOf(row) + step]?.focus();
    else if (event.key === "Enter" || event.key === " ") this.activate(row);
    else if (row.ariaExpanded && /^Arrow/.test(event.key)) this.fold(row, event.key === "ArrowRight");
    else return;
    event.preventDefault();
  }

  update() {
    const { links, setting: before, filter: filterBefore } = this;
    this.setting = state.get(this.name);
    if (!changed(this, this.setting, links?.picked)) return;
    this.selected = this.rows.find((row) => row.dataset.key === links?.key && links?.key);
    // The selection narrows the other tables. Its own table, and a tree, only mark it.
    this.filter = this.hasSums && links && (this.selected || this.isTree ? links.found : links.picked);
    for (const row of this.rows) {
      if (row.dataset.key) links?.mark(row);
      if (row.dataset.choice) row.classList.toggle("selected", choiceNamed(row.dataset.choice)?.chosen === row.dataset.option);
      if (this.filter) this.showMatchingPart(row);
    }
    const isNew = this.filter !== filterBefore || (!this.isTree && this.setting !== before);
    if (this.isTree) this.unfold();
    else if (isNew || !this.ordered) this.sort();
    this.show(isNew || !this.limit ? PAGE : this.limit);
    if (isNew) this.scroller.scrollTop = 0;
    if (this.setting === before || isNew) this.reveal(this.selected ?? this.shown.findLast((row) => this.isTree && row.matches(".related")));
  }

  /** A row that matches only in part shows that part, and no figure that is of the whole. */
  showMatchingPart(row) {
    const part = this.filter.byKey.get(row.dataset.key);
    const isPart = part !== undefined && part !== this.links.all.byKey.get(row.dataset.key);
    const whole = this.wholeCells.get(row);
    whole?.forEach((cell, n) => cell !== row.cells[n] && row.cells[n].replaceWith(cell));
    this.wholeCells.delete(row);
    row.classList.toggle("part", isPart);
    if (!isPart) return;
    this.wholeCells.set(row, [...row.cells]);
    this.headings.forEach((heading, n) => {
      if (heading.matches(".text")) return;
      const cell = element("td", { className: heading.className }, this.links.describe(part)[heading.dataset.sums] ?? "");
      if (heading.dataset.sums) cell.dataset.sort = part;
      row.cells[n].replaceWith(cell);
    });
  }

  /** Cells with nothing to sort by come last, in either direction. */
  sort() {
    const heading = /^-?\d+$/.test(this.setting) && this.headings[Math.abs(this.setting)];
    const sign = this.setting?.startsWith("-") ? -1 : 1;
    for (const each of this.headings) each.ariaSort = each !== heading ? null : sign > 0 ? "ascending" : "descending";
    const value = (row) => {
      if (!heading) return this.wholeCells.size ? -(this.filter.byKey.get(row.dataset.key) ?? 0) : 0;
      const cell = row.cells[heading.cellIndex];
      if ("sort" in cell.dataset) return Number(cell.dataset.sort);
      return /^-?$/.test(cell.textContent) ? null : cell.textContent;
    };
    const order = ([a], [b]) => {
      const rank = (each) => (each === null ? 2 : typeof each === "string" ? 1 : 0);
      return rank(a) - rank(b) || sign * (typeof a === "number" ? a - b : collator.compare(a, b));
    };
    const ordered = this.rows.map((row) => [value(row), row]).sort(order).map(([, row]) => row);
    if (ordered.some((row, n) => row !== (this.ordered ?? this.rows)[n])) this.body.replaceChildren(...ordered);
    this.ordered = ordered;
  }

  /** What the reader folded stays so. Otherwise the way to what is searched or selected is open. */
  unfold() {
    const settings = new Set(this.setting?.split(","));
    const { picked, all } = this.links ?? {};
    const leadsOn = new Set();
    for (let row = this.parents.get(this.selected); row; row = this.parents.get(row)) leadsOn.add(row);
    const parents = new Set(this.parents.values());
    const open = new Set([undefined]);
    this.ordered = this.rows.filter((row, index) => {
      const matches = picked !== all && !this.selected && picked.byKey.has(row.dataset.key);
      const byItself = !("folded" in row.dataset) || leadsOn.has(row) || matches;
      const isOpen = settings.has(`${index}`) || (byItself && !settings.has(`-${index}`));
      if (parents.has(row)) row.ariaExpanded = isOpen;
      const isShown = open.has(this.parents.get(row));
      if (isShown && isOpen) open.add(row);
      return isShown;
    });
  }

  show(limit) {
    const isFiltered = this.filter && this.filter !== this.links.all;
    const found = this.ordered.filter((row) => !isFiltered || this.filter.byKey.has(row.dataset.key));
    this.limit = Math.max(limit, found.indexOf(this.selected) + 1);
    this.shown = found.slice(0, this.limit);
    const shown = new Set(this.shown);
    const stop = [document.activeElement, this.selected, this.shown[0]].find((row) => shown.has(row));
    for (const row of this.rows) {
      row.hidden = !shown.has(row);
      if (this.isTree || row.dataset.key || row.dataset.choice) row.tabIndex = row === stop ? 0 : -1;
    }
    const [count, more] = this.foot.children;
    more.hidden = found.length <= this.limit;
    this.foot.hidden = more.hidden && !isFiltered;
    count.value = `${this.shown.length.toLocaleString("en")} of ${plural(this.rows.length, "row")}`
      + (this.wholeCells.size ? ". Rows in italics show only the part that matches." : "");
  }

  /** Scrolls the table, and never the page. */
  reveal(row) {
    if (!row) return;
    const [box, own] = [this.scroller, row].map((node) => node.getBoundingClientRect());
    const top = box.top + this.headings[0].offsetHeight;
    if (own.top < top || own.bottom > box.bottom + 1) this.scroller.scrollTop += own.top - (top + box.bottom) / 2;
  }
};
