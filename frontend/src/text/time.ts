const UNITS = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
] as const;

/** In its largest whole unit, rounded down, since it is a promise. */
export function duration(seconds: number, locale: string): string {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["second", 1];
  const style = { style: "unit", unit, unitDisplay: "long" } as const;
  return Math.floor(seconds / size).toLocaleString(locale, style);
}

/** "today, 14:05", "yesterday, 09:30" or "3 Mar, 21:00". */
export function moment(time: number, locale: string): string {
  const date = new Date(time);
  const midnight = (at: number) => new Date(at).setHours(0, 0, 0, 0);
  const days = Math.round((midnight(time) - midnight(Date.now())) / 86_400_000);
  const day =
    days === 0 || days === -1
      ? new Intl.RelativeTimeFormat(locale, { numeric: "auto" }).format(days, "day")
      : date.toLocaleDateString(locale, { day: "numeric", month: "short" });
  return `${day}, ${date.toLocaleTimeString(locale, { timeStyle: "short" })}`;
}

/** Of a day like 2027-01-31, which is the same in every zone. */
export const date = (day: string, locale: string) =>
  new Date(`${day}T12:00`).toLocaleDateString(locale);
