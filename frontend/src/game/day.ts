// The days of the challenge, written like 2027-01-31. Each begins at midnight in São Paulo.
export const FIRST_DAY = "2026-01-01";
export const CHALLENGE_ROUNDS = 4;

export function today(now = Date.now()): string {
  const format = new Intl.DateTimeFormat("en", {
    timeZone: "America/Sao_Paulo",
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
  });
  const [month, day, year] = format.format(now).split("/");
  return `${year}-${month}-${day}`;
}

/** Null if that is no date. */
export function daysAfter(day: string, days: number): string | null {
  return new Date(Date.parse(`${day}T12:00Z`) + days * 86_400_000).toJSON()?.slice(0, 10) ?? null;
}

export const hasChallenge = (day: string) =>
  daysAfter(day, 0) === day && day >= FIRST_DAY && day <= today();
