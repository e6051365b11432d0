"use strict";

// All that the reader has chosen is in the URL's fragment, and the widgets only show what it says.
// So Back, a reload and a link all give the same page.

/** The class for each `data-widget`. It takes the element, and has an `update()`. */
const WIDGETS = {};
const widgets = new WeakMap();

const state = {
  get: (name) => new URLSearchParams(location.hash.slice(1)).get(name),

  /** An empty value removes its name. With `replace`, Back skips this step. */
  set(changes, { replace = false } = {}) {
    const values = new URLSearchParams(location.hash.slice(1));
    for (const [name, value] of Object.entries(changes)) {
      if (value) values.set(name, value);
      else values.delete(name);
    }
    if (String(values) === location.hash.slice(1)) return;
    history[replace ? "replaceState" : "pushState"](null, "", `#${values}`);
    refresh();
  },
};

function widgetOf(node) {
  if (node && !widgets.has(node)) widgets.set(node, new WIDGETS[node.dataset.widget](node));
  return node && widgets.get(node);
}

/** Choices go first, outer before inner, since they decide which other widgets there are. */
function refresh() {
  const choose = (within) => {
    for (const node of within.querySelectorAll("[data-widget=choice]")) {
      if (node.isConnected && widgetOf(node).update()) choose(node);
    }
  };
  choose(document);
  for (const node of document.querySelectorAll("[data-widget]")) widgetOf(node).update();
}

/** Whether `values` differ from those of the widget's last call. */
function changed(widget, ...values) {
  const same = widget.seen?.every((value, index) => value === values[index]);
  widget.seen = values;
  return !same;
}

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
