import { load, save } from "./storage";

/** A match under way, as this browser last saw it. */
export interface Unfinished {
  id: string;
  roomName: string;
  names: (string | null)[];
  totals: number[];
  /** The person's latest seat in it. */
  seat: number | null;
  round: number;
  seenAt: number;
  /** How long the server said that it keeps a match. */
  keptSeconds: number;
}

/** The seat that the person was dealt in a round, and what they passed, if this browser saw it. */
export type OwnRounds = Record<number, { seat: number; cards: string[] }>;

/** Someone as they were when they chose to leave. */
export type Leaver = { name: string; devices: number };

/** What this browser remembers of a room. Every tab shares it, and so shares the seat. */
export interface Visit {
  /** Saved before the first hello, so that a lost welcome makes no second person. */
  key: string;
  token: string;
  /** Set from entering until leaving: a reload then skips the name form. */
  name: string | null;
  /** The person's own order of the cards, and the deal that it belongs to. */
  hand: { deal: string; order: string[] } | null;
  /** The token to reopen the room with, while the person owns it. */
  creator: string;
  /** Only in a room made by "play now". */
  quick: "asked" | "dealt";
  /** The server chose this table, among strangers. */
  stranger: boolean;
  /** The person's public id. */
  person: string;
  /** The match's id, if they had a seat or a reservation when this browser last saw the room. */
  placed: string | null;
  /** The secret of a link that carries a seat here, until the room has answered it. */
  transfer: { secret: string; key: string; confirmed?: boolean } | null;
  /** The `markOf` the last such link that this browser used or made, which it has no need of. */
  ownLink: string;
  /** Who else this browser has been here, before a seat link or a change back. */
  others: Partial<Visit>[];
  /** When this browser was last in the room, or null once there is no going back to it. */
  enteredAt: number | null;
  /** The round that will join the person's figures when it ends. Older pages gave no `id`. */
  playing: {
    person: string;
    match: number;
    round: number;
    seat: number;
    id?: string;
    seq?: number;
  } | null;
  /** Null if there is none. Older pages did not say. */
  match: Unfinished | null;
  /** The person only watched, or has left, so they cannot resume the room's match. */
  outsider: boolean;
  /** The person is entering, and has yet to be given the seat that the entrance promised. */
  seeking: boolean;
  /** A leave that the room has not confirmed. */
  leaving: Leaver | null;
  own: { match: string; rounds: OwnRounds };
}

type Visits = Record<string, Partial<Visit>>;
const ROOMS_REMEMBERED = 20;
/** Counted apart, so that passing through other rooms never costs the token of a saved match. */
const MATCHES_REMEMBERED = 20;
/** Besides the first, who is the likeliest to be the browser's own. */
const OTHERS_REMEMBERED = 3;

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
  const all = Object.entries({ ...others, [`r${code}`]: { ...visit, ...change } });
  const forgotten = [
    ...all.filter(([, each]) => !each?.match).slice(0, -ROOMS_REMEMBERED),
    ...all.filter(([, each]) => each?.match).slice(0, -MATCHES_REMEMBERED),
  ];
  save("visits", Object.fromEntries(all.filter((entry) => !forgotten.includes(entry))));
}

/** Like `remember`, for what is noted at every state and seldom differs. */
export function rememberIfNew(code: string, change: Partial<Visit>): void {
  const visit = visitTo(code);
  if (JSON.stringify({ ...visit, ...change }) !== JSON.stringify(visit)) remember(code, change);
}

/** A seat link would make this browser someone else, and it has a place or the room to lose. */
export const needsAsking = ({ transfer, token, name, outsider, creator }: Partial<Visit>) =>
  Boolean(transfer && !transfer.confirmed && token && name && (!outsider || creator));

/** One that another tab is still asking about is not to be used yet. */
export const usableSeatLink = (visit: Partial<Visit>) =>
  needsAsking(visit) ? null : visit.transfer;

/** Enough of a secret to know it again, and too little to use. */
export const markOf = (secret: string) => secret.slice(0, 8);

export function tookSeatLink(code: string, link: NonNullable<Visit["transfer"]>, token: string) {
  if (!visitTo(code).transfer) return; // Another tab has.
  const { name } = visitTo(code);
  changePerson(code, { name, token, key: link.key, transfer: null, ownLink: markOf(link.secret) });
}

/** Makes this browser another person in the room, and remembers the present one. */
export function changePerson(code: string, person: Partial<Visit>): void {
  const { others = [], ...present } = visitTo(code);
  const blank = Object.fromEntries(Object.keys(present).map((field) => [field, undefined]));
  const kept = [...others, { ...present, transfer: null }]
    .filter(({ token }) => token && token !== person.token)
    .filter((_, n, all) => n === 0 || n >= all.length - OTHERS_REMEMBERED);
  remember(code, { ...blank, ...person, others: kept });
}

/** Takes the room off the first page. Its link still knows the person. */
export function unlist(code: string): void {
  remember(code, { enteredAt: null, match: null });
}
