const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power));

/** Series of points. An item is [x, y, the series' name]. */
WIDGETS.chart = class extends Plot {
  constructor(node) {
    super(node);
    const { series, x_title: xTitle, unit, chooses } = JSON.parse(node.dataset.json);
    Object.assign(this, { xTitle, unit, chooses });
    const points = series.filter(({ style }) => style !== "guide").flatMap(({ x, y, name }) => x.map((at, n) => [at, y[n], name]));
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
    this.start(
      {
        height: 190,
        scales: { y: { range: (_, least, most) => [Math.min(least, 0), most * 1.1 || 1] } },
        axes: [
          axis({ size: 28, grid: { show: false }, ...(isWhole && { incrs: WHOLE_STEPS }) }),
          axis({ size: 72, values: (_, ticks) => ticks.map((tick) => (tick ? formatAmount(tick, unit) : "0")) }),
        ],
        series: [{}, ...series.map(look)],
        hooks: { draw: [() => this.drawRings()] },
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
    return inside.length ? `${this.xTitle} ${formatAmount(inside[0][0])} to ${formatAmount(inside.at(-1)[0])}` : "";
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

  lines([x, y, name]) {
    return [`${this.xTitle} ${formatAmount(x)}`, formatAmount(y, this.unit), name];
  }

  choose([x]) {
    if (this.chooses) choiceNamed(this.chooses)?.choose(String(x));
  }

  drawRings() {
    const { ctx, bbox } = this.chart;
    for (const [point, name] of [[this.item, "muted"], [this.chosen, "ink"]]) {
      if (!point || point[0] < this.range[0] || point[0] > this.range[1]) continue;
      const [x, y] = this.position(point).map((pixels) => pixels * uPlot.pxRatio);
      ctx.save();
      Object.assign(ctx, { strokeStyle: color(name), lineWidth: 2 * uPlot.pxRatio });
      ctx.setLineDash([]);
      ctx.beginPath();
      ctx.arc(bbox.left + x, bbox.top + y, 7 * uPlot.pxRatio, 0, 2 * Math.PI);
      ctx.stroke();
      ctx.restore();
    }
  }
};
