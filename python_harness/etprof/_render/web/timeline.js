const LANE = 30;
const SHORTEST_VIEW = 20;

/** One run as nested slices. uPlot gives the axis, the cursor and drag-to-zoom. */
class Timeline {
  constructor(card, { timelines, slices, unit }) {
    Object.assign(this, { timelines, slices, unit, run: timelines[0], matches: () => true });
    this.range = card.querySelector("output");
    this.picker = card.querySelector("select");
    this.picker.append(...timelines.map((run) => element("option", {}, run.label)));
    this.picker.addEventListener("change", () => this.showRun(timelines[this.picker.selectedIndex]));
    const deepest = timelines.reduce((most, run) => run.depth.reduce((a, b) => Math.max(a, b), most), 0);
    const holder = card.querySelector(".chart");
    this.chart = makeChart(
      holder,
      {
        height: LANE * (deepest + 1) + 34,
        padding: [2, 32, 0, 12],
        cursor: { y: false, points: { show: false }, drag: { dist: 4 } },
        scales: { x: { time: false }, y: { range: [0, 1] } },
        axes: [axis({ size: 30, space: 110, values: (_, ticks) => ticks.map((tick) => this.label(tick)) }), { show: false }],
        series: [{}, { paths: () => null, points: { show: false } }],
        hooks: { draw: [(chart) => this.draw(chart)], setCursor: [(chart) => this.hover(chart)] },
      },
      this.extent(),
    );
    this.listen(card, holder);
  }

  listen(card, holder) {
    const on = (selector, action) => card.querySelector(selector).addEventListener("click", action);
    on(".zoom-in", () => this.move(0.5));
    on(".zoom-out", () => this.move(2));
    on(".reset", () => this.move(Infinity));
    holder.addEventListener("keydown", ({ key }) => {
      if (key === "ArrowLeft" || key === "ArrowRight") this.move(1, 0.5, key === "ArrowLeft" ? -0.2 : 0.2);
    });
    // Plain scrolling is left to the page. A touchpad's pinch arrives with ctrlKey.
    this.chart.over.addEventListener("wheel", (event) => {
      const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      const width = this.chart.over.clientWidth;
      if (event.ctrlKey || event.metaKey) this.move(Math.exp(event.deltaY / 200), event.offsetX / width);
      else if (sideways) this.move(1, 0.5, (event.deltaX || event.deltaY) / width);
      else return;
      event.preventDefault();
    }, { passive: false });
  }

  extent() {
    return [[0, Math.max(this.run.length, 1)], [0, 1]];
  }

  showRun(run) {
    this.run = run;
    this.picker.selectedIndex = this.timelines.indexOf(run);
    this.chart.setData(this.extent());
  }

  showNearest(number) {
    const distance = (run) => Math.abs(run.number - number);
    this.showRun(this.timelines.reduce((best, run) => (distance(run) < distance(best) ? run : best)));
  }

  highlight(matches) {
    this.matches = matches;
    this.chart.redraw();
  }

  /** Scales the view around `anchor` (0 to 1), then shifts it by a part of its width. */
  move(factor, anchor = 0.5, shift = 0) {
    const { min, max } = this.chart.scales.x;
    const whole = this.extent()[0][1];
    const width = Math.min(Math.max((max - min) * factor, SHORTEST_VIEW), whole);
    const wanted = min + (max - min - width) * anchor + width * shift;
    const start = Math.min(Math.max(wanted, 0), whole - width);
    this.chart.setScale("x", { min: start, max: start + width });
  }

  label(time) {
    const { min, max } = this.chart.scales.x;
    const digits = 3 + Math.max(0, Math.round(Math.log10(max / (max - min))));
    return time ? formatTime(time, this.unit, false, digits) : "0";
  }

  draw({ ctx, bbox, scales: { x: { min, max } } }) {
    this.range.value = `${this.label(min)} to ${this.label(max)}`;
    const { slice, start, duration, depth } = this.run;
    const ratio = uPlot.pxRatio;
    const scale = bbox.width / (max - min);
    const drawnTo = [];
    ctx.save();
    ctx.font = `${11.5 * ratio}px ${getComputedStyle(document.body).fontFamily}`;
    ctx.textAlign = "left";
    ctx.textBaseline = "middle";
    for (let n = 0; n < slice.length; n++) {
      const left = Math.max((start[n] - min) * scale, 0);
      const right = Math.min((start[n] + duration[n] - min) * scale, bbox.width);
      // Of the many slices that share one pixel, the first is drawn.
      if (right <= left || right <= drawnTo[depth[n]]) continue;
      const width = Math.max(right - left - ratio / 2, ratio / 2);
      drawnTo[depth[n]] = left + width;
      const [name, place, detail] = this.slices[slice[n]];
      const [x, y] = [bbox.left + left, bbox.top + depth[n] * LANE * ratio];
      ctx.globalAlpha = this.matches(`${name} ${detail}`) ? 1 : 0.2;
      ctx.fillStyle = color(place);
      ctx.fillRect(x, y, width, (LANE - 2) * ratio);
      if (width < 28 * ratio) continue;
      ctx.fillStyle = place === "delegate" ? "#ffffff" : "#141824";
      const text = fitText(ctx, name.replace(/^native_call_/, ""), width - 8 * ratio);
      ctx.fillText(text, x + 4 * ratio, y + (LANE / 2 - 1) * ratio);
    }
    ctx.restore();
  }

  hover(chart) {
    const { slice, start, duration, depth } = this.run;
    const [time, lane] = [chart.posToVal(chart.cursor.left, "x"), Math.floor(chart.cursor.top / LANE)];
    const n = start.findIndex((from, at) => depth[at] === lane && from <= time && time <= from + duration[at]);
    if (n < 0) return showTooltip(chart, null);
    const [name, , detail, wholeMicroseconds] = this.slices[slice[n]];
    showTooltip(chart, [name, formatTime(duration[n], this.unit, wholeMicroseconds), detail]);
  }
}

function fitText(ctx, text, width) {
  const full = ctx.measureText(text).width;
  return full <= width ? text : `${text.slice(0, Math.max(Math.floor((text.length * width) / full) - 2, 1))}…`;
}
