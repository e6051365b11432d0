const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power));
/** An error bar may reach this many times the highest point. A longer one would flatten the rest. */
const BAR_ROOM = 2;
const BYTE_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);

/** Series of points. An item is [x, y, the series' name, the ends of its error bar, its color]. */
WIDGETS.chart = class extends Plot {
  constructor(node) {
    super(node);
    const { series, x_title: xTitle, y_title: yTitle, x_labels: xLabels, unit, chooses } = JSON.parse(node.dataset.json);
    Object.assign(this, { xTitle, yTitle, xLabels, unit, chooses });
    const points = series.filter(({ style }) => style !== "guide")
      .flatMap(({ x, y, name, low, high, color: paint }) => x.map((at, n) => [at, y[n], name, low[n], high[n], paint]));
    this.withBars = points.filter((point) => point[3] !== undefined);
    const [lowest, highest] = this.withBars.reduce(([least, most], point) => [Math.min(least, point[3]), Math.max(most, point[4])], [0, 0]);
    const options = chooses && choiceNamed(chooses)?.templates;
    // Where only some points lead anywhere, those are marked.
    this.detailed = options && points.some(([x]) => !options.has(String(x))) ? new Set(points.filter(([x]) => options.has(String(x)))) : null;
    if (this.detailed) node.querySelector(".legend").append(element("span", {}, "◦ has details"));
    this.byX = points.toSorted((a, b) => a[0] - b[0]);
    this.byY = points.toSorted((a, b) => a[1] - b[1]);
    const [low, high] = [this.byX[0]?.[0] ?? 0, this.byX.at(-1)?.[0] ?? 0];
    const isWhole = points.every(([x]) => Number.isInteger(x));
    const margin = Math.max((high - low) / 100, isWhole || low === high ? 0.5 : 0);
    this.extent = [low - margin, high + margin];
    this.narrowest = isWhole ? 2 : margin / 10;
    const look = ({ style, color: name, x }) => {
      const paint = () => color(name);
      const dots = (size, show) => ({ show, size, width: 0, fill: paint });
      if (style === "dots") return { paths: () => null, points: dots(9, true) };
      if (style === "guide") return { stroke: paint, dash: [4, 4], spanGaps: true, points: { show: false } };
      return { stroke: paint, width: 1.5, spanGaps: true, points: dots(6, x.length <= 100) };
    };
    const longest = Math.max(...xLabels.map((label) => label.length));
    const labelled = { space: 7 * longest + 12, values: (_, ticks) => ticks.map((tick) => xLabels[tick] ?? "") };
    this.start(
      {
        height: 190,
        scales: { y: { range: (_, least, most) => [Math.min(least, lowest) * 1.1, Math.max(most, Math.min(highest, BAR_ROOM * most)) * 1.1 || 1] } },
        axes: [
          axis({ size: 28, grid: { show: false }, ...(isWhole && { incrs: WHOLE_STEPS }), ...(xLabels.length && labelled) }),
          axis({ size: 68, values: (_, ticks) => ticks.map((tick) => formatTick(tick, unit)), ...(unit === "bytes" && { incrs: BYTE_STEPS }) }),
        ],
        series: [{}, ...series.map(look)],
        hooks: { draw: [() => this.drawMarks()] },
      },
      uPlot.join(series.map(({ x, y }) => [x, y])),
    );
  }

  update() {
    const id = this.chooses && choiceNamed(this.chooses)?.chosen;
    this.chosen = this.byX.find(([x]) => String(x) === id);
    super.update();
  }

  rangeText(min, max) {
    const inside = this.byX.filter(([x]) => min <= x && x <= max);
    return inside.length ? `${this.xTitle} ${this.xText(inside[0][0])} to ${this.xText(inside.at(-1)[0])}` : "";
  }

  xText(x) {
    return this.xLabels[x] ?? x.toLocaleString("en");
  }

  position([x, y]) {
    return [this.pixel(x), this.chart.valToPos(y, "y")];
  }

  /** The nearest on the screen, so a spike wins over the runs beside its foot. */
  itemAt(left, top) {
    const [min, max] = this.range;
    const scale = this.chart.over.clientWidth / (max - min);
    let [nearest, least] = [null, Infinity];
    for (const point of this.byX) {
      if (point[0] < min || point[0] > max) continue;
      const below = top - this.chart.valToPos(point[1], "y");
      // The line that leads up to a point is part of it.
      const distance = Math.hypot((point[0] - min) * scale - left, below > 0 ? below / 8 : below);
      if (distance < least) [nearest, least] = [point, distance];
    }
    return nearest;
  }

  /** Left and right go along x. Up and down go by height, starting from the highest. */
  itemAfter(item, direction) {
    const isUpright = direction === "Up" || direction === "Down";
    if (!item) return isUpright ? this.byY.at(-1) : (this.chosen ?? this.byX[0]);
    const order = isUpright ? this.byY : this.byX;
    return order[order.indexOf(item) + (direction === "Up" || direction === "Right" ? 1 : -1)];
  }

  lines(item) {
    const [x, y, name, low, high] = item;
    const value = [formatAmount(y, this.unit), !this.unit && this.yTitle].filter(Boolean).join(" ");
    const interval = low === undefined ? "" : ` (${formatAmount(low, this.unit)} to ${formatAmount(high, this.unit)})`;
    const lacks = this.detailed && !this.detailed.has(item) && "no details on this page";
    return [`${this.xTitle} ${this.xText(x)}`, value + interval, name, lacks];
  }

  choose([x]) {
    if (this.chooses) keepInPlace(this.holder, () => choiceNamed(this.chooses)?.choose(String(x)));
  }

  /** Error bars, and rings around the points that have details, are pointed at or are chosen. */
  drawMarks() {
    const { ctx, bbox } = this.chart;
    const isInView = (point) => point && point[0] >= this.range[0] && point[0] <= this.range[1];
    const stroke = (name, lineWidth, trace) => {
      Object.assign(ctx, { strokeStyle: color(name), lineWidth });
      ctx.beginPath();
      trace();
      ctx.stroke();
    };
    const ring = (point, name, radius, width) => isInView(point) && stroke(name, width, () => ctx.arc(...this.position(point), radius, 0, 2 * Math.PI));
    ctx.save();
    ctx.translate(bbox.left, bbox.top);
    ctx.scale(uPlot.pxRatio, uPlot.pxRatio);
    ctx.setLineDash([]);
    for (const [at, , , low, high, name] of this.withBars.filter(isInView)) {
      const [[x, bottom], [, top]] = [this.position([at, low]), this.position([at, high])];
      stroke(name, 1.5, () => {
        // A bar that leaves the chart has no cap there.
        const caps = [top, bottom].filter((y) => y >= 0).map((y) => [x - 4, y, x + 4, y]);
        for (const [x1, y1, x2, y2] of [[x, bottom, x, Math.max(top, 0)], ...caps]) {
          ctx.moveTo(x1, y1);
          ctx.lineTo(x2, y2);
        }
      });
    }
    for (const point of this.detailed ?? []) ring(point, "ink", 2.5, 1);
    ring(this.item, "muted", 7, 2);
    ring(this.chosen, "ink", 7, 2);
    ctx.restore();
  }
};
