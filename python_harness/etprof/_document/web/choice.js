/** Shows one option's blocks. The others wait in templates. */
WIDGETS.choice = class {
  constructor(node) {
    this.node = node;
    this.name = node.dataset.state;
    this.holder = node.querySelector(":scope > .chosen");
    this.select = node.querySelector(":scope > label select");
    this.tabs = node.querySelectorAll(":scope > .tabs button");
    this.templates = new Map([...node.querySelectorAll(":scope > template")].map((t) => [t.dataset.option, t]));
    this.select?.addEventListener("change", () => this.choose(this.select.value));
    for (const tab of this.tabs) tab.addEventListener("click", () => keepInPlace(tab, () => this.choose(tab.value)));
  }

  get chosen() {
    const id = state.get(this.name);
    const isKnown = this.templates.has(id) || (/^\d+$/.test(id) && this.node.dataset.missing);
    return isKnown ? id : this.templates.keys().next().value;
  }

  /** What was chosen inside the old option means nothing in the new one. */
  choose(id) {
    if (id === this.chosen) return;
    const inner = [...this.holder.querySelectorAll("[data-state]")].map((node) => [node.dataset.state, ""]);
    // What has the focus inside is about to go, which would send the keyboard back to the top.
    if (this.holder.contains(document.activeElement)) this.select?.focus({ preventScroll: true });
    state.set({ ...Object.fromEntries(inner), [this.name]: id });
  }

  /** Returns whether it now shows another option. */
  update() {
    const id = this.chosen;
    if (!changed(this, id)) return false;
    const template = this.templates.get(id);
    const missing = () => element("p", { className: "note" }, ...sentence(this.node.dataset.missing.replaceAll("{}", id)));
    this.holder.replaceChildren(template?.content.cloneNode(true) ?? missing());
    for (const tab of this.tabs) tab.ariaPressed = tab.value === id;
    if (this.select) {
      this.extra?.remove();
      this.extra = template ? null : this.select.appendChild(element("option", { value: id }, `${this.select.ariaLabel} ${id}`));
      this.select.value = id;
    }
    return true;
  }
};

const choiceNamed = (name) => widgetOf(document.querySelector(`[data-widget=choice][data-state="${name}"]`));
