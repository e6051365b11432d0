/** The duration of each run. `onPick` gets the number of the run that was clicked. */
function showLatency(card, { latency, unit }, onPick) {
  const { run, time, first, failed, median } = latency;
  const only = (numbers) => {
    const chosen = new Set(numbers);
    return time.map((value, index) => (chosen.has(run[index]) ? value : null));
  };
  const [firsts, failures] = [only(first), only(failed)];
  const dots = (name, size, show = true) => ({ show, size, width: 0, fill: () => color(name) });
  const marks = (name) => ({ paths: () => null, points: dots(name, 9) });
  const hover = (chart) => {
    const at = chart.cursor.idx;
    const mark = failures[at] !== null ? "failed" : firsts[at] !== null ? "first since loading" : "";
    showTooltip(chart, at != null && [`Run ${run[at]}`, formatTime(time[at], unit), mark]);
  };
  const chart = makeChart(
    card.querySelector(".chart"),
    {
      height: 160,
      cursor: { y: false, points: { show: false } },
      scales: {
        x: { time: false, range: (_, low, high) => [low - 0.5, high + 0.5] },
        y: { range: (_, low, high) => [0, high * 1.1 || 1] },
      },
      axes: [
        axis({ size: 28, grid: { show: false }, incrs: [0, 1, 2, 3, 4, 5, 6].flatMap((e) => [1, 2, 5].map((n) => n * 10 ** e)) }),
        axis({ size: 72, values: (_, ticks) => ticks.map((tick) => (tick ? formatTime(tick, unit) : "0")) }),
      ],
      series: [
        {},
        { stroke: () => color("muted"), dash: [4, 4], points: { show: false } },
        { stroke: () => color("accent"), width: 1.5, points: dots("accent", 6, run.length <= 100) },
        marks("portable"),
        marks("bad"),
      ],
      hooks: { setCursor: [hover] },
    },
    [run, run.map(() => median), time, firsts, failures],
  );
  chart.over.addEventListener("click", () => {
    if (chart.cursor.idx != null) onPick(run[chart.cursor.idx]);
  });
}
