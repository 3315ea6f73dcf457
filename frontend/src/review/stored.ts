// The records of the person's last matches, kept in this browser with their own passes.
import { load, save } from "../device/storage";
import { type OwnRounds, visitTo } from "../device/visits";
import { readRecord } from "../game/record";
import { type Replayed, replay } from "../game/replay";
import { fetchRecord } from "../net/api";
import type { RoomView } from "../protocol";

const MOST_STORED = 10;
const ERASED_REMEMBERED = 40;

export interface StoredRecord {
  code: string;
  /** The room's `match_id`. */
  id: string;
  match: number;
  at: number;
  /** The person's seat, by round. */
  seats: Record<number, number>;
  /** As it is downloaded. */
  record: object;
}

/** Gives nothing for what cannot be replayed. */
export function roundsOf(record: unknown): Replayed[] {
  try {
    return replay(readRecord(record));
  } catch {
    return [];
  }
}

/** The latest first. */
export function storedRecords(): StoredRecord[] {
  const { matches } = load<{ matches: StoredRecord[] }>("records");
  return Array.isArray(matches) ? matches.filter((stored) => stored?.record && stored.seats) : [];
}

const othersThan = ({ code, id }: StoredRecord) =>
  storedRecords().filter((stored) => stored.code !== code || stored.id !== id);

const nameOf = ({ code, id }: StoredRecord) => `${code}.${id}`;

/** The room still has these, and would give them again. */
function erased(): string[] {
  const { erased: names } = load<{ erased: string[] }>("records");
  return Array.isArray(names) ? names : [];
}

export function storeRecord(stored: StoredRecord): void {
  const matches = [stored, ...othersThan(stored)].slice(0, MOST_STORED);
  if (!erased().includes(nameOf(stored))) save("records", { matches, erased: erased() });
}

export function eraseRecord(stored: StoredRecord): void {
  const names = [...erased(), nameOf(stored)].slice(-ERASED_REMEMBERED);
  save("records", { matches: othersThan(stored), erased: names });
}

export function ownRounds({ code, match_id }: RoomView): OwnRounds {
  const { own } = visitTo(code);
  return own && own.match === match_id ? own.rounds : {};
}

/** The room's record, with what only this browser knows. Null if it is not that state's match. */
export async function fetchOwnRecord(room: RoomView): Promise<StoredRecord | null> {
  const own = ownRounds(room);
  const answer = await fetchRecord(room.code);
  if (!answer.ok) return null;
  const replayed = roundsOf(answer.body);
  // A record names no match, and the host may have begun another since.
  const shared = replayed.filter(({ number }) => room.sheet[number - 1]);
  const same = shared.every(
    ({ number, score }) => `${score}` === `${room.sheet[number - 1]?.points}`,
  );
  if (!shared.length || !same) return null;

  const rounds = answer.body.rounds.map((round, index) => {
    const pass = own[replayed[index]?.number ?? 0];
    return pass?.cards.length ? { ...round, own_pass: pass } : round;
  });
  return {
    code: room.code,
    id: room.match_id,
    match: room.match,
    at: Date.now(),
    seats: Object.fromEntries(Object.entries(own).map(([round, { seat }]) => [round, seat])),
    record: { ...answer.body, rounds },
  };
}

export function download({ code, match, record }: StoredRecord): void {
  const file = new Blob([JSON.stringify(record)], { type: "application/json" });
  const href = URL.createObjectURL(file);
  const name = `copas-${code}-${match}.json`;
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Safari asks first, and needs the address until it has its answer.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
