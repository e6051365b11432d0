const UNITS = {
  ns: [1000, "ns", "µs", "ms", "s"],
  cycles: [1000, "cyc", "kcyc", "Mcyc", "Gcyc"],
  bytes: [1024, "B", "KiB", "MiB", "GiB"],
};

/** The same wording as numbers.py. An axis asks for more `digits` when it is zoomed in. */
function formatAmount(value, unit, wholeMicroseconds = false, digits = 3) {
  if (!unit) return value.toLocaleString("en");
  if (wholeMicroseconds && unit === "ns" && value < 1000) return "<1 µs";
  const [base, ...names] = UNITS[unit];
  let step = 0;
  for (; value >= 999.5 && step < 3; step++) value /= base;
  const whole = value >= 99.95 ? 3 : value >= 9.995 ? 2 : 1;
  return `${value.toFixed(Math.min(3 * step, Math.max(0, digits - whole)))} ${names[step]}`;
}

const formatShare = (share) => `${(100 * share).toFixed(1)}%`;
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
