import { load, save } from "./storage";

/** What this browser remembers of a room. Every tab shares it, and so shares the seat. */
export interface Visit {
  /** Saved before the first hello, so that a lost welcome makes no second person. */
  key: string;
  token: string;
  /** Set from entering until leaving: a reload then skips the name form. */
  name: string | null;
  /** The person's own order of the cards, and the deal that it belongs to. */
  hand: { deal: string; order: string[] } | null;
  /** The token to reopen the room with. */
  creator: string;
  /** Only in a room made by "play now". */
  quick: "asked" | "dealt";
  /** The secret of a link that carries a seat here, until the room has answered it. */
  transfer: { secret: string; key: string } | null;
  /** When the room last welcomed this browser, or null once there is no going back to it. */
  enteredAt: number | null;
  /** The round that will join the person's figures when it ends. */
  playing: { person: string; match: number; round: number; seat: number } | null;
}

type Visits = Record<string, Partial<Visit>>;
const ROOMS_REMEMBERED = 20;

export function visitTo(code: string): Partial<Visit> {
  return load<Visits>("visits")[`r${code}`] ?? {};
}

/** The latest first. */
export function allVisits(): [code: string, visit: Partial<Visit>][] {
  const visits = Object.entries(load<Visits>("visits")).reverse();
  return visits.map(([key, visit]) => [key.slice(1), visit ?? {}]);
}

export function remember(code: string, change: Partial<Visit>): void {
  // The prefix keeps an all-digit code from being ordered as a number, ahead of older rooms.
  const { [`r${code}`]: visit, ...others } = load<Visits>("visits");
  const recent = Object.entries(others).slice(1 - ROOMS_REMEMBERED);
  save("visits", { ...Object.fromEntries(recent), [`r${code}`]: { ...visit, ...change } });
}
