// What the first page and an expired room's link know of a match that is under way.

import { dayIsDone, matchUnderWay } from "../game/queries";
import type { State } from "../protocol";
import { rememberIfNew, type Unfinished, type Visit, visitTo } from "./visits";

const MINUTE_MS = 60_000;

/** Why a match cannot be resumed. */
export type Loss = "closed" | "unkept" | "lapsed" | "dropped" | "not_yours";

export function noteMatch({ room, you }: State, keptSeconds: number): void {
  const before = visitTo(room.code).match;
  const match: Unfinished = {
    id: room.match_id,
    roomName: room.name,
    names: room.seats.map(({ name }) => name),
    totals: room.seats.map(({ total }) => total),
    seat: you.seat ?? (before?.id === room.match_id ? before.seat : null),
    round: room.round,
    seenAt: Date.now() - (Date.now() % MINUTE_MS),
    keptSeconds,
  };
  rememberIfNew(room.code, {
    match: you.may_resume && matchUnderWay(room) && !dayIsDone(room) ? match : null,
    // Someone with a place may be dealt cards while this page is away.
    outsider: !(you.may_resume || you.seat || you.reserved),
  });
}

/** Whether resuming is worth offering. The server has the last word. */
export const mayHavePlayed = ({ token, name, match, outsider }: Partial<Visit>) =>
  Boolean(token && (match || (outsider === undefined ? name : !outsider)));

/** The server only says that it has no such match. What was seen of it narrows the cause down. */
export function whyLost({ seenAt, keptSeconds }: Unfinished): Loss {
  if (!keptSeconds) return "unkept";
  return Date.now() - seenAt > keptSeconds * 1000 ? "lapsed" : "dropped";
}
