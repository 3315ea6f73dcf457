import { load, save } from "./storage";

/** What this browser remembers of a room. Every tab shares it, and so shares the seat. */
export interface Visit {
  /** Saved before the first hello, so that a lost welcome makes no second person. */
  key: string;
  token: string;
  /** Set from entering until leaving: a reload then skips the name form. */
  name: string | null;
  /** The person's own order of the cards, and the deal that it belongs to. */
  hand: { deal: string; order: string[] };
}

type Visits = Record<string, Partial<Visit>>;
const ROOMS_REMEMBERED = 20;

export function visitTo(code: string): Partial<Visit> {
  return load<Visits>("visits")[`r${code}`] ?? {};
}

export function remember(code: string, change: Partial<Visit>): void {
  // The prefix keeps an all-digit code from being ordered as a number, ahead of older rooms.
  const { [`r${code}`]: visit, ...others } = load<Visits>("visits");
  const recent = Object.entries(others).slice(1 - ROOMS_REMEMBERED);
  save("visits", { ...Object.fromEntries(recent), [`r${code}`]: { ...visit, ...change } });
}
