// What the report's lists and charts share.

const UNITS = { ns: ["ns", "µs", "ms", "s"], cycles: ["cyc", "kcyc", "Mcyc", "Gcyc"] };

/** The same wording as the terminal's. An axis asks for more `digits` when it is zoomed in. */
function formatTime(value, unit, wholeMicroseconds = false, digits = 3) {
  if (wholeMicroseconds && unit === "ns" && value < 1000) return "<1 µs";
  let step = 0;
  for (; value >= 999.5 && step < 3; step++) value /= 1000;
  const whole = value >= 99.95 ? 3 : value >= 9.995 ? 2 : 1;
  return `${value.toFixed(Math.min(3 * step, Math.max(0, digits - whole)))} ${UNITS[unit][step]}`;
}

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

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
document.addEventListener("themechange", () => colors.clear());

/** Shows `lines` beside a chart's cursor, or hides the tooltip if there are none. */
function showTooltip(chart, lines) {
  const tooltip = document.getElementById("tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.textContent = lines.filter(Boolean).join("\n");
  const area = chart.over.getBoundingClientRect();
  const x = Math.min(area.left + chart.cursor.left + 14, innerWidth - tooltip.offsetWidth - 20);
  const y = Math.min(area.top + chart.cursor.top + 18, innerHeight - tooltip.offsetHeight - 4);
  Object.assign(tooltip.style, { left: `${Math.max(x, 0)}px`, top: `${y}px` });
}

function axis(settings) {
  const lines = { stroke: () => color("line"), width: 1 };
  const font = `12px ${getComputedStyle(document.body).fontFamily}`;
  return { stroke: () => color("muted"), grid: lines, ticks: lines, font, ...settings };
}

/** A uPlot chart that follows its holder's width and the page's theme. */
function makeChart(holder, options, data) {
  const chart = new uPlot({ width: holder.clientWidth, legend: { show: false }, ...options }, data, holder);
  new ResizeObserver(() => {
    const width = holder.clientWidth;
    if (width && width !== chart.width) chart.setSize({ width, height: chart.height });
  }).observe(holder);
  document.addEventListener("themechange", () => chart.redraw());
  return chart;
}
