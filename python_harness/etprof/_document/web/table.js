const PAGE = 200;
const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * A table that sorts, or a tree that folds. Its state is the sorted column, such as "-2", or the
 * rows that were unfolded and folded, such as "3,-7". A second name holds the rows that are open.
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
    this.kind = kindOf(this.rows.find((row) => row.dataset.key)?.dataset.key);
    this.choice = this.rows.find((row) => row.dataset.choice)?.dataset.choice;
    this.firstLimit = Number(node.dataset.shown) || PAGE;
    this.wholeCells = new Map();
    // For each row that opens: the row that shows its content, once it has been opened.
    this.openings = new Map(this.rows.filter((row) => row.querySelector("template")).map((row) => [row, null]));
    for (const row of this.openings.keys()) row.classList.add("opens");
    if (this.rows.some((row) => row.matches(".pinned"))) {
      new ResizeObserver(() => node.style.setProperty("--heading", `${this.headings[0].offsetHeight}px`)).observe(this.headings[0]);
    }
    if (this.isTree) this.makeTree();
    else this.headings.forEach((heading, n) => heading.addEventListener("click", () => this.sortBy(n)));
    this.body.addEventListener("click", ({ target }) => {
      if (!this.isOwn(target)) return;
      if (target.matches(".fold")) this.fold(target.closest("tr"));
      else if (getSelection().isCollapsed) this.activate(target.closest("tr"));
    });
    this.body.addEventListener("keydown", (event) => this.isOwn(event.target) && this.press(event));
    this.foot.lastChild.addEventListener("click", () => this.showMore());
  }

  /** An open row may hold another table, whose events pass through this one. */
  isOwn(target) {
    const row = target.closest("tr");
    return row?.parentNode === this.body && !row.matches(".opened");
  }

  showMore() {
    const before = this.shown.length;
    this.show(Math.max(this.limit * 5, PAGE));
    if (!this.foot.lastChild.hidden) return;
    // The button has gone, so the focus moves on to the first new row.
    if (!this.shown[before].hasAttribute("tabindex")) this.shown[before].tabIndex = -1;
    this.shown[before].focus({ preventScroll: true });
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
    const { key, choice, option } = row.dataset;
    if (this.openings.has(row)) this.toggleOpen(row);
    else if (choice) this.choose(choiceNamed(choice), option);
    else if (key) keepInPlace(row, () => this.links?.toggle(key, { narrows: this.hasSums && !this.isTree }));
  }

  choose(choice, option) {
    choice?.choose(option);
    const isElsewhere = choice && !choice.node.contains(this.body) && this.body.isConnected;
    if (isElsewhere && !isOnScreen(choice.node)) choice.node.scrollIntoView({ block: "start" });
  }

  toggleOpen(row) {
    const open = new Set(this.open?.split(","));
    const index = String(this.rows.indexOf(row));
    if (!open.delete(index)) open.add(index);
    state.set({ [`${this.name}o`]: [...open].join() }, { replace: true });
  }

  /** Puts each open row's content beneath it, wherever sorting has moved it. */
  showOpenings() {
    const open = new Set(this.open?.split(",").map((index) => this.rows[index]));
    for (let [row, opening] of this.openings) {
      row.ariaExpanded = open.has(row);
      if (open.has(row) && !row.hidden) {
        if (!opening) {
          const content = element("div", {}, row.querySelector("template").content.cloneNode(true));
          opening = element("tr", { className: "opened" }, element("td", {}, content));
          this.openings.set(row, opening);
        }
        opening.firstChild.colSpan = this.headings.filter((heading) => heading.offsetWidth).length || this.headings.length;
        if (row.nextSibling === opening) continue;
        row.after(opening);
        refreshWithin(opening);
      } else opening?.remove();
    }
  }

  press(event) {
    const row = event.target.closest("tr");
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) this.shown[this.shown.indexOf(row) + step]?.focus();
    else if (event.key === "Enter" || event.key === " ") this.activate(row);
    else if (this.isTree && row.ariaExpanded && /^Arrow/.test(event.key)) this.fold(row, event.key === "ArrowRight");
    else return;
    event.preventDefault();
  }

  update() {
    const { links, setting: before, filter: filterBefore } = this;
    this.setting = state.get(this.name);
    this.open = state.get(`${this.name}o`);
    const chosen = this.choice && choiceNamed(this.choice)?.chosen;
    if (!changed(this, this.setting, this.open, links?.picked, chosen)) return;
    this.selected = links && this.rows.find((row) => links.keys.includes(row.dataset.key));
    // A selection narrows the other tables. Its own table, and a tree, only mark it.
    this.filter = this.hasSums && links && (this.isTree ? links.found : links.pickedWithout(this.selected && this.kind));
    for (const row of this.rows) {
      if (row.dataset.key) links?.mark(row);
      if (row.dataset.choice) row.classList.toggle("selected", chosen === row.dataset.option);
      if (this.filter) this.showMatchingPart(row);
    }
    const isNew = this.filter !== filterBefore || (!this.isTree && this.setting !== before);
    if (this.isTree) this.unfold();
    else if (isNew || !this.ordered) this.sort();
    this.show(this.filter !== filterBefore || !this.limit ? this.firstLimit : this.limit);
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

  /** Cells with nothing to sort by come last, in either direction. A "~" before a name is ignored. */
  sort() {
    const heading = /^-?\d+$/.test(this.setting) && this.headings[Math.abs(this.setting)];
    const sign = this.setting?.startsWith("-") ? -1 : 1;
    for (const each of this.headings) each.ariaSort = each !== heading ? null : sign > 0 ? "ascending" : "descending";
    const value = (row) => {
      if (!heading) return this.wholeCells.size ? -(this.filter.byKey.get(row.dataset.key) ?? 0) : 0;
      const cell = row.cells[heading.cellIndex];
      if ("sort" in cell.dataset) return Number(cell.dataset.sort);
      return /^-?$/.test(cell.textContent) ? null : cell.textContent.replace(/^~/, "");
    };
    const order = ([a, one], [b, other]) => {
      const rank = (each) => (each === null ? 2 : typeof each === "string" ? 1 : 0);
      return other.matches(".pinned") - one.matches(".pinned") || rank(a) - rank(b) || sign * (typeof a === "number" ? a - b : collator.compare(a, b));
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
      if (this.isTree || row.dataset.key || row.dataset.choice || this.openings.has(row)) row.tabIndex = row === stop ? 0 : -1;
    }
    this.showOpenings();
    this.narrowedTo = isFiltered ? found.length : null;
    const [count, more] = this.foot.children;
    const rest = found.length - this.shown.length;
    more.hidden = !rest;
    more.textContent = rest > Math.max(this.limit * 4, PAGE - this.limit) ? "Show more" : `Show ${rest.toLocaleString("en")} more`;
    // The rows' shares are rounded, so their sum is given from the exact values.
    const sum = isFiltered && !this.isTree && this.links.describe(this.filter.time);
    this.foot.hidden = more.hidden && !isFiltered;
    count.value = `${this.shown.length.toLocaleString("en")} of ${plural(this.rows.length, "row")}`
      + (sum && found.length ? `. Those that match take ${sum.time}, or ${sum.share}` : "")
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
