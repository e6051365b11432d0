/** A canvas cannot use CSS variables, so they are resolved here, once for each theme. */
const colors = new Map();
function color(name) {
  if (!colors.has(name)) {
    const probe = document.body.appendChild(element("i", { style: `color: var(--${name})` }));
    colors.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return colors.get(name);
}
document.addEventListener("themechange", () => {
  colors.clear();
  for (const node of document.querySelectorAll(".plot")) widgetOf(node).chart.redraw(true, true);
});

const fontOf = (size) => `${size}px ${getComputedStyle(document.body).fontFamily}`;

function axis(settings) {
  const lines = { stroke: () => color("line"), width: 1 };
  return { stroke: () => color("muted"), grid: lines, ticks: lines, font: fontOf(12), ...settings };
}

const tooltip = document.getElementById("tooltip");
const hideTooltip = () => (tooltip.hidden = true);
addEventListener("pointerdown", hideTooltip);
addEventListener("popstate", hideTooltip);
addEventListener("wheel", hideTooltip);

const DRAG = 6;

/**
 * What charts and timelines share: uPlot's canvas and axes, and zooming, panning and pointing by
 * mouse, touch and keyboard. Its state is the range of x, such as "10,20". If it shows one of
 * several things, that `subject` follows the range, and any other is shown whole.
 *
 * A subclass has `extent` and `narrowest` for x, and `rangeText`. It knows its items: `itemAt` a
 * pixel, `itemAfter` a key, and an item's `position` in pixels, its `lines` and how to `choose` it.
 */
class Plot {
  constructor(node) {
    this.name = node.dataset.state;
    this.holder = node.querySelector(".canvas");
    this.label = node.querySelector("output");
    for (const button of node.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.moveAndSave(Number(button.dataset.zoom)));
    }
    this.pans = [...node.querySelectorAll("[data-pan]")];
    for (const button of this.pans) {
      button.addEventListener("click", () => this.moveAndSave(1, 0.5, Number(button.dataset.pan)));
    }
  }

  start(options, data) {
    const { holder } = this;
    const fixed = { width: holder.clientWidth, legend: { show: false }, cursor: { show: false } };
    const x = { time: false, range: () => this.range ?? this.extent };
    this.chart = new uPlot({ ...fixed, ...options, scales: { x, ...options.scales } }, data, holder);
    new ResizeObserver(() => {
      const width = holder.clientWidth;
      if (width && width !== this.chart.width) this.chart.setSize({ width, height: this.chart.height });
    }).observe(holder);
    holder.addEventListener("keydown", (event) => this.press(event));
    holder.addEventListener("blur", () => this.point(null));
    this.listenToPointers(this.chart.over);
  }

  update() {
    const [min, max, subject = ""] = state.get(this.name)?.split(",") ?? [];
    const applies = Number(max) > Number(min) && subject === (this.subject ?? "");
    this.view(...(applies ? [Number(min), Number(max)] : this.extent));
  }

  /** Shows the nearest range to this one that there is. */
  view(min, max) {
    const [low, high] = this.extent;
    const width = Math.min(Math.max(max - min, this.narrowest), high - low);
    const start = Math.min(Math.max(min, low), high - width);
    this.range = [start, start + width];
    this.label.value = this.rangeText(...this.range);
    this.pans[0].classList.toggle("idle", start <= low);
    this.pans[1].classList.toggle("idle", start >= high - width * 1.000001);
    this.chart.setScale("x", { min: start, max: start + width });
  }

  /** Scales the view around `anchor` (0 to 1), then shifts it by a part of its width. */
  move(factor, anchor = 0.5, shift = 0) {
    const [min, max] = this.range;
    const width = Math.min(Math.max((max - min) * factor, this.narrowest), this.extent[1] - this.extent[0]);
    const start = min + (max - min - width) * anchor + width * shift;
    this.view(start, start + width);
  }

  save() {
    const isWhole = this.range[1] - this.range[0] >= this.extent[1] - this.extent[0];
    const text = [...this.range.map((x) => Number(x.toFixed(3))), ...(this.subject ? [this.subject] : [])].join();
    state.set({ [this.name]: isWhole ? "" : text }, { replace: true });
  }

  moveAndSave(...movement) {
    this.move(...movement);
    this.save();
  }

  /** From a value of x to a pixel. uPlot's own scale lags behind `range` until it next draws. */
  pixel(x) {
    return ((x - this.range[0]) / (this.range[1] - this.range[0])) * this.chart.over.clientWidth;
  }

  value(pixel) {
    return this.range[0] + (pixel / this.chart.over.clientWidth) * (this.range[1] - this.range[0]);
  }

  /** Outlines an item and shows its tooltip, at `place` or else at the item. Null hides both. */
  point(item, place) {
    if (String(item) !== String(this.item)) this.chart.redraw(false);
    this.item = item;
    tooltip.hidden = !item;
    if (!item) return;
    tooltip.textContent = this.lines(item).filter(Boolean).join("\n");
    const [left, top] = place ?? this.position(item);
    const area = this.chart.over.getBoundingClientRect();
    tooltip.style.left = "0";
    const x = Math.min(area.left + left + 14, document.documentElement.clientWidth - tooltip.offsetWidth - 8);
    Object.assign(tooltip.style, { left: `${Math.max(x, 0) + scrollX}px`, top: `${area.top + top + 18 + scrollY}px` });
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const zoom = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity }[event.key];
    const shift = event.shiftKey && { ArrowLeft: -0.2, ArrowRight: 0.2 }[event.key];
    const along = () => this.position(this.item)[0] / this.chart.over.clientWidth;
    if (zoom) this.moveAndSave(zoom, this.item ? Math.min(Math.max(along(), 0), 1) : 0.5);
    else if (shift) this.moveAndSave(1, 0.5, shift);
    else if (event.key === "Enter" && this.item) this.choose(this.item);
    else if (event.key.startsWith("Arrow")) {
      this.point(this.itemAfter(this.item, event.key.slice(5)) ?? this.item);
      if (this.item && (along() < 0 || along() > 1)) this.moveAndSave(1, 0.5, along() - 0.5);
    } else return;
    event.preventDefault();
    this.point(this.item);
  }

  /** A mouse drags out a range to zoom to. One finger pans, and two zoom. A click or tap chooses. */
  listenToPointers(over) {
    const fingers = new Map();
    let [origin, isDrag, saving] = [0, false, 0];
    const place = ({ clientX, clientY }) => {
      const area = over.getBoundingClientRect();
      return [clientX - area.left, clientY - area.top];
    };
    const outline = (from, to) => this.chart.setSelect({ left: Math.min(from, to), width: Math.abs(to - from), top: 0, height: over.clientHeight }, false);
    over.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      over.setPointerCapture(event.pointerId);
      origin = place(event)[0];
      isDrag = fingers.size > 0;
      fingers.set(event.pointerId, origin);
    });
    over.addEventListener("pointermove", (event) => {
      const [x, y] = place(event);
      const before = fingers.get(event.pointerId);
      if (before === undefined) return this.point(this.itemAt(x, y), [x, y]);
      isDrag ||= Math.abs(x - origin) > DRAG;
      if (!isDrag) return;
      fingers.set(event.pointerId, x);
      const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
      const apart = (from) => Math.max(Math.abs(from - other), 4 * DRAG);
      if (event.pointerType === "mouse") outline(origin, x);
      else if (other === undefined) this.move(1, 0.5, (before - x) / over.clientWidth);
      else this.move(apart(before) / apart(x), other / over.clientWidth);
    });
    const release = (event) => {
      if (!fingers.delete(event.pointerId)) return;
      const [x, y] = place(event);
      outline(0, 0);
      if (isDrag && event.pointerType === "mouse") this.view(this.value(Math.min(origin, x)), this.value(Math.max(origin, x)));
      if (isDrag) return this.save();
      const item = event.type === "pointerup" ? this.itemAt(x, y) : null;
      if (item) this.choose(item);
      this.point(item, [x, y]);
    };
    over.addEventListener("pointerup", release);
    over.addEventListener("pointercancel", release);
    over.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && this.point(null));
    // Plain scrolling is left to the page. A touchpad's pinch arrives with ctrlKey.
    over.addEventListener("wheel", (event) => {
      const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (event.ctrlKey || event.metaKey) this.move(Math.exp(event.deltaY / 200), place(event)[0] / over.clientWidth);
      else if (sideways) this.move(1, 0.5, (event.deltaX || event.deltaY) / over.clientWidth);
      else return;
      event.preventDefault();
      clearTimeout(saving);
      saving = setTimeout(() => this.save(), 150); // browsers limit how often the URL may change
    }, { passive: false });
  }
}
