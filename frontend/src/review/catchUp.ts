// A match that ended in a room that has since expired, and what this browser missed of it.
import { remember, visitTo } from "../device/visits";
import { tally } from "../figures/tally";
import { fetchResult } from "../net/api";
import type { State } from "../protocol";
import { noteOwnRound } from "./recorder";
import { fetchOwnRecord, storeRecord } from "./stored";

/** Gives the last state as this browser would have seen it, having done what it would have done. */
export async function catchUp(code: string): Promise<State | null> {
  const answer = await fetchResult(code);
  if (!answer.ok) return null;
  const { room, missed_rounds } = answer.body;
  const { match, own, person: known = "" } = visitTo(code);
  // After a reopening, the same id is someone else's.
  const person = [match?.id, own?.match].includes(room.match_id) ? known : "";
  const seat = room.seats.find((each) => each.person === person)?.seat ?? null;
  const you = {
    person,
    seat,
    creator: person === "p1",
    passed: [],
    missed_rounds: missed_rounds[person],
  };
  const state = { seq: 0, room, you } as unknown as State;
  if (person && match) {
    noteOwnRound(state);
    tally(state);
    const record = await fetchOwnRecord(room);
    if (!record) return state; // The next look tries again.
    storeRecord(record);
  }
  if (match) remember(code, { match: null });
  return state;
}
