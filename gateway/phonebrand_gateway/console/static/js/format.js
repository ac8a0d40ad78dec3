// Numbers, times and codes, as people read them.

const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];

export const count = (number) => number.toLocaleString("en");
export const words = (code) => code.replaceAll("_", " ");
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** Rounded down, so that only certainty reads as 100%. */
export function percent(share) {
  return `${Math.floor(share * 1000 + 1e-6) / 10}%`;
}

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 90) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function moment(time) {
  return new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
}

export function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const [unit, length] = UNITS.find(([, length]) => seconds >= length) ?? [];
  if (!unit) return "just now";
  return new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / length), unit);
}
