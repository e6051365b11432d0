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
function refreshWithin(root) {
  const choose = (within) => {
    for (const node of within.querySelectorAll("[data-widget=choice]")) {
      if (node.isConnected && widgetOf(node).update()) choose(node);
    }
  };
  choose(root);
  for (const node of root.querySelectorAll("[data-widget]")) widgetOf(node).update();
}

const refresh = () => refreshWithin(document);

function isOnScreen(node) {
  const { top, bottom } = node.getBoundingClientRect();
  const margin = Math.min(120, (bottom - top) / 2);
  return top < innerHeight - margin && bottom > margin;
}

/** Whether `values` differ from those of the widget's last call. */
function changed(widget, ...values) {
  const same = widget.seen?.every((value, index) => value === values[index]);
  widget.seen = values;
  return !same;
}

/** Makes a change, and then scrolls so that `node` is where it was: under the reader's pointer. */
function keepInPlace(node, change) {
  const main = document.querySelector("main");
  const before = node.getBoundingClientRect().top;
  change();
  if (!node.isConnected || !node.getClientRects().length) return;
  const wanted = scrollY + node.getBoundingClientRect().top - before;
  // The page may have become too short to scroll that far.
  const lacking = wanted + innerHeight - document.documentElement.scrollHeight;
  if (lacking > 0 && wanted > 0) main.style.minHeight = `${main.offsetHeight + lacking}px`;
  scrollTo(scrollX, wanted);
}

/** Text in which `backticks` mark code. */
const sentence = (text) => text.split(/`([^`]+)`/).map((piece, n) => (n % 2 ? element("code", {}, piece) : piece));

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
