const LANE = 26;
const TITLE = 22;

/** Runs as nested slices, one above the other. An item is [a track's place, an event's index]. */
WIDGETS.timeline = class extends Plot {
  constructor(node) {
    super(node);
    this.content = JSON.parse(node.dataset.json);
    this.links = linksOf(node);
    this.fit = node.querySelector("[data-fit]");
    this.fit.addEventListener("click", () => this.zoomToSelection());
    const deepest = Object.values(this.content.tracks).reduce((most, { depth }) => depth.reduce((a, b) => Math.max(a, b), most), 0);
    Object.assign(this, { trackHeight: TITLE + LANE * (deepest + 1), tracks: [], extent: [0, 1], narrowest: 20 });
    this.start(
      {
        height: this.trackHeight,
        padding: [0, 32, 0, 8],
        scales: { y: { range: [0, 1] } },
        axes: [axis({ size: 30, space: 100, values: (_, ticks) => ticks.map((tick) => this.time(tick)) }), { show: false }],
        series: [{}, { paths: () => null, points: { show: false } }],
        hooks: { draw: [() => this.draw()] },
      },
      [[0, 1], [0, 1]],
    );
  }

  update() {
    const { tracks, follows, reference } = this.content;
    const chosen = choiceNamed(follows).chosen;
    if (changed(this, chosen)) {
      Object.assign(this, { item: null, subject: chosen });
      this.tracks = [...new Set([chosen, reference])].map((id) => tracks[id]).filter(Boolean);
      this.extent = [0, Math.max(1, ...this.tracks.map(({ length }) => length))];
      this.chart.setSize({ width: this.chart.width, height: this.trackHeight * this.tracks.length + 32 });
    }
    this.fit.classList.toggle("idle", !this.links || this.links.picked === this.links.all);
    super.update();
  }

  isLit(key) {
    return this.links?.covers(key) ?? true;
  }

  zoomToSelection() {
    const { slice = [], start, duration } = this.tracks[0] ?? {};
    let [from, to] = [Infinity, -Infinity];
    slice.forEach((each, n) => {
      if (this.isLit(this.content.slices[each].key)) [from, to] = [Math.min(from, start[n]), Math.max(to, start[n] + duration[n])];
    });
    if (to < from) return;
    this.view(from - (to - from) / 20, to + (to - from) / 20);
    this.save();
  }

  time(value) {
    const [min, max] = this.range ?? this.extent;
    const digits = 3 + Math.max(0, Math.round(Math.log10(max / (max - min))));
    return value ? formatAmount(value, this.content.unit, false, digits) : "0";
  }

  rangeText(min, max) {
    return `${this.time(min)} to ${this.time(max)}`;
  }

  top(place, depth) {
    return place * this.trackHeight + TITLE + depth * LANE;
  }

  sliceOf([place, n]) {
    return this.content.slices[this.tracks[place].slice[n]];
  }

  /** The middle of as much of it as is in view. */
  position([place, n]) {
    const { start, duration, depth } = this.tracks[place];
    const [from, to] = [start[n], start[n] + duration[n]];
    const inView = [Math.max(from, this.range[0]), Math.min(to, this.range[1])];
    const [left, right] = inView[0] <= inView[1] ? inView : [from, to];
    return [this.pixel((left + right) / 2), this.top(place, depth[n]) + LANE / 2];
  }

  /** The event in a lane that is nearest to a time, and how far it is. */
  nearest(place, lane, time) {
    const { start = [], duration, depth } = this.tracks[place] ?? {};
    let [item, least] = [null, Infinity];
    start.forEach((from, n) => {
      const distance = Math.max(from - time, time - from - duration[n], 0);
      if (depth[n] === lane && distance < least) [item, least] = [[place, n], distance];
    });
    return [item, least];
  }

  itemAt(left, top) {
    const place = Math.floor(top / this.trackHeight);
    const [item, distance] = this.nearest(place, Math.floor((top - this.top(place, 0)) / LANE), this.value(left));
    return distance <= this.value(3) - this.value(0) ? item : null;
  }

  /** Left and right stay in a lane. Up and down change it, and then the track. */
  itemAfter(item, direction) {
    if (!item) return this.nearest(0, 0, 0)[0];
    const [place, n] = item;
    const { depth } = this.tracks[place];
    const step = direction === "Right" || direction === "Down" ? 1 : -1;
    if (direction === "Left" || direction === "Right") {
      const next = step > 0 ? depth.indexOf(depth[n], n + 1) : depth.slice(0, n).lastIndexOf(depth[n]);
      return next < 0 ? null : [place, next];
    }
    const time = this.value(this.position(item)[0]);
    return this.nearest(place, depth[n] + step, time)[0] ?? this.nearest(place + step, 0, time)[0];
  }

  lines(item) {
    const { label, details, whole_microseconds: isCoarse } = this.sliceOf(item);
    return [label, formatAmount(this.tracks[item[0]].duration[item[1]], this.content.unit, isCoarse), ...details];
  }

  choose(item) {
    const { key } = this.sliceOf(item);
    if (key) keepInPlace(this.holder, () => this.links?.toggle(key, { narrows: true }));
  }

  draw() {
    const { ctx, bbox } = this.chart;
    ctx.save();
    ctx.translate(bbox.left, bbox.top);
    ctx.scale(uPlot.pxRatio, uPlot.pxRatio);
    Object.assign(ctx, { font: fontOf(11.5), textAlign: "left", textBaseline: "middle", strokeStyle: color("ink"), lineWidth: 2 });
    this.tracks.forEach((track, place) => this.drawTrack(ctx, track, place, bbox.width / uPlot.pxRatio));
    ctx.restore();
  }

  drawTrack(ctx, { title, slice, start, duration, depth }, place, room) {
    const [min, max] = this.range;
    const scale = room / (max - min);
    const drawnTo = [];
    Object.assign(ctx, { globalAlpha: 1, fillStyle: color("ink") });
    ctx.fillText(fitText(ctx, title, room), 0, this.top(place, 0) - TITLE / 2);
    for (let n = 0; n < slice.length; n++) {
      const left = Math.max((start[n] - min) * scale, 0);
      const right = Math.min((start[n] + duration[n] - min) * scale, room);
      const { label, color: name, key } = this.content.slices[slice[n]];
      const isLit = this.isLit(key);
      const isMarked = this.links?.keys.includes(key) || (this.item?.[0] === place && this.item[1] === n);
      // Of the many slices that share one pixel, the first is drawn.
      if (right < left || (right <= drawnTo[depth[n]] && !isMarked)) continue;
      const [y, width] = [this.top(place, depth[n]), Math.max(right - left - 0.5, 0.5)];
      drawnTo[depth[n]] = left + width;
      Object.assign(ctx, { globalAlpha: isLit || isMarked ? 1 : 0.25, fillStyle: color(name) });
      ctx.fillRect(left, y, width, LANE - 2);
      if (isMarked) ctx.strokeRect(left, y + 1, width, LANE - 4);
      if (width < 28) continue;
      const onColor = name === "delegate" ? "#ffffff" : "#141824";
      Object.assign(ctx, { globalAlpha: 1, fillStyle: isLit || isMarked ? onColor : color("muted") });
      ctx.fillText(fitText(ctx, label, width - 8), left + 4, y + LANE / 2 - 1);
    }
  }
};

function fitText(ctx, text, width) {
  const full = ctx.measureText(text).width;
  return full <= width ? text : `${text.slice(0, Math.max(Math.floor((text.length * width) / full) - 2, 1))}…`;
}
