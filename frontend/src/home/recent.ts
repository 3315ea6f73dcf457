// The rooms that this browser entered and never left, and what has become of each.
import { type Loss, mayHavePlayed, whyLost } from "../device/unfinished";
import { allVisits, type Unfinished, unlist, type Visit } from "../device/visits";
import { findRoom, isGone } from "../net/api";
import type { Summary } from "../protocol";
import { catchUp } from "../review/catchUp";

const DAY_MS = 86_400_000;
const MOST_WITH_NO_MATCH = 3;

export type RecentRoom = { code: string } & (
  | { kind: "match"; match: Unfinished | null | undefined; lost?: Loss }
  | { kind: "live"; room: Summary }
  | { kind: "expired" | "finished" }
);

/** Known without asking, so they are there at once, and with no network. */
export const knownRecentRooms = (): RecentRoom[] =>
  allVisits().flatMap(([code, { match }]) => (match ? [{ code, kind: "match", match }] : []));

export async function findRecentRooms(): Promise<RecentRoom[]> {
  const visits = allVisits();
  // An earlier page noted no matches, so any room of its last week may hold one.
  const recent = ({ enteredAt, match }: Partial<Visit>) =>
    (enteredAt ?? 0) > Date.now() - (match === undefined ? 7 : 1) * DAY_MS;
  const others = visits.filter(([, visit]) => !visit.match && recent(visit));
  const worthAsking = [
    ...visits.filter(([, { match }]) => match),
    ...others.slice(0, MOST_WITH_NO_MATCH),
  ];
  return (await Promise.all(worthAsking.map(lookUp))).flat();
}

async function lookUp([code, visit]: [string, Partial<Visit>]): Promise<RecentRoom[]> {
  const { match, creator, quick, stranger } = visit;
  const found = await findRoom(code);
  const unfinished = { code, kind: "match" as const, match };
  if (found.ok) {
    const underWay = found.body.phase !== "lobby" && found.body.phase !== "match_over";
    return [match && underWay ? unfinished : { code, kind: "live", room: found.body }];
  }
  if (!isGone(found.code)) return match ? [unfinished] : [];
  if (found.resumable && mayHavePlayed(visit)) return [unfinished];
  if (found.finished && match) {
    await catchUp(code);
    return [{ code, kind: "finished" }];
  }
  // Guests may be waiting at a table that its creator made for them.
  const reopens = found.code === "room_expired" && creator && !quick && !stranger;
  if (reopens && !match) return [{ code, kind: found.finished ? "finished" : "expired" }];
  // The loss of a match is told this once.
  unlist(code);
  if (!match) return [];
  return [{ ...unfinished, lost: found.code === "room_closed" ? "closed" : whyLost(match) }];
}
