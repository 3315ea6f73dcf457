const UNITS = [
  ["d", 86_400],
  ["h", 3_600],
  ["min", 60],
] as const;

/** In its largest whole unit. */
export function span(seconds: number | null): string {
  if (seconds === null) return "unknown";
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${Math.floor(Math.max(0, seconds) / size)} ${unit}`;
}

export const number = (value: number) => value.toLocaleString("en", { maximumFractionDigits: 1 });

export const moment = (time: string | number) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const release = ({ version, commit }: { version: string; commit: string | null }) =>
  commit ? `${version} (${commit.slice(0, 7)})` : version;
