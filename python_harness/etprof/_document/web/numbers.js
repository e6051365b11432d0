const UNITS = {
  ns: [1000, "ns", "µs", "ms", "s"],
  cycles: [1000, "cyc", "kcyc", "Mcyc", "Gcyc"],
  bytes: [1024, "B", "KiB", "MiB", "GiB"],
};

/** The same wording as units.py. An axis asks for more `digits` when it is zoomed in. */
function formatAmount(value, unit, wholeMicroseconds = false, digits = 3) {
  if (!unit) return value.toLocaleString("en", Math.abs(value) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: Math.abs(value) < 100 ? 2 : 1 });
  if (value < 0) return `-${formatAmount(-value, unit, wholeMicroseconds, digits)}`;
  if (wholeMicroseconds && unit === "ns" && value < 1000) return "<1 µs";
  const [base, ...names] = UNITS[unit];
  let step = 0;
  for (; value >= 999.5 && step < 3; step++) value /= base;
  const whole = value >= 99.95 ? 3 : value >= 9.995 ? 2 : 1;
  return `${value.toFixed(Math.min(3 * step, Math.max(0, digits - whole)))} ${names[step]}`;
}

/** A tick is a round number, which needs no zeros after its point. */
const formatTick = (value, unit) => (value ? formatAmount(value, unit).replace(/\.0+ |(\.\d*[1-9])0+ /, "$1 ") : "0");

/** Small shares get a second decimal, so that many of them still add up. */
const formatShare = (share) => `${(100 * share).toFixed(share > 0 && share < 0.00995 ? 2 : 1)}%`;
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
