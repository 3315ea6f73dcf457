// Keeps a match's record as it is played, since the server forgets it at the next match.
import { useLayoutEffect, useState } from "preact/hooks";
import { rememberIfNew } from "../device/visits";
import { inRound } from "../game/queries";
import type { Session } from "../net/session";
import type { RoomView, State } from "../protocol";
import { fetchOwnRecord, ownRounds, storeRecord } from "./stored";

const RETRY_MS = 3_000;
const TRIES = 3;
const LONGEST_WAIT_MS = 3_000;

export function noteOwnRound({ room, you }: State): void {
  const rounds = ownRounds(room);
  const credited =
    (room.result?.players ?? []).findIndex(({ person }) => person === you.person) + 1;
  const seat = inRound(room) ? you.seat : !rounds[room.round] && credited;
  if (!seat) return;
  const own = { ...rounds, [room.round]: { seat, cards: you.passed } };
  rememberIfNew(room.code, { own: { match: room.match_id, rounds: own } });
}

/** Follows a room's states, and keeps the record whenever the score sheet has changed. */
export class Recorder {
  /** Settles once the record that is on its way has been kept. */
  busy: Promise<void> | null = null;
  private sheet = "";
  private retry: ReturnType<typeof setTimeout> | undefined;

  see(state: State): void {
    const { room, you } = state;
    noteOwnRound(state);
    const sheet = `${room.match_id} ${room.sheet.map(({ points }) => points).join(" ")}`;
    const played = you.may_resume || Object.keys(ownRounds(room)).length > 0;
    if (!played || sheet === this.sheet) return;
    this.sheet = sheet;
    clearTimeout(this.retry);
    if (room.sheet.length) this.fetch(room, sheet, TRIES);
  }

  private fetch(room: RoomView, sheet: string, tries: number): void {
    // One at a time, so that a slow answer never replaces a later one.
    const fetching = (this.busy ?? Promise.resolve()).then(async () => {
      const fetched = await fetchOwnRecord(room);
      if (this.busy === fetching) this.busy = null;
      if (fetched) storeRecord(fetched);
      else if (sheet !== this.sheet) return;
      else if (tries) this.retry = setTimeout(() => this.fetch(room, sheet, tries - 1), RETRY_MS);
      // The link is down, then, and the state that comes when it is back starts again.
      else this.sheet = "";
    });
    this.busy = fetching;
  }
}

/** Gives a way to hold an action back, briefly, while a record is on its way. */
export function useRecorder(session: Session): (action: () => void) => void {
  const [recorder] = useState(() => new Recorder());
  useLayoutEffect(() => {
    const see = () => session.value.state && recorder.see(session.value.state);
    see();
    return session.subscribe(see);
  }, [session, recorder]);

  return (action) => {
    if (!recorder.busy) return action();
    const patience = new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MS));
    void Promise.race([recorder.busy, patience]).then(action);
  };
}
