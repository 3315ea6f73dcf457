// The person's first try at each day's challenge, kept in this browser alone.
import { load, save } from "../device/storage";
import { CHALLENGE_ROUNDS, daysAfter, today } from "../game/day";
import type { RoomView, State } from "../protocol";

export interface FirstTry {
  code: string;
  /** The room's `match_id`. */
  id: string;
  /** By finished round. */
  points: number[];
  hard: number[];
  onTheDay: boolean;
  /** By this try or another. */
  finished: boolean;
}

const stored = () => load<Record<string, FirstTry>>("challenges");

export function firstTry(day: string): FirstTry | undefined {
  const found = stored()[day];
  return Array.isArray(found?.points) && Array.isArray(found.hard) ? found : undefined;
}

/** The latest day first. */
export const daysTried = () => Object.keys(stored()).filter(firstTry).sort().reverse();
export const eraseChallenges = () => save("challenges", {});
export const sum = (points: number[]) => points.reduce((total, each) => total + each, 0);

export const ownPoints = ({ sheet }: RoomView) =>
  sheet.slice(0, CHALLENGE_ROUNDS).map(({ points }) => points[0] ?? 0);

export function isPractice({ challenge, code, match_id }: RoomView): boolean {
  const first = challenge && firstTry(challenge);
  return Boolean(first && (first.code !== code || first.id !== match_id));
}

function change(day: string, changed: FirstTry): void {
  if (JSON.stringify(changed) !== JSON.stringify(firstTry(day)))
    save("challenges", { ...stored(), [day]: changed });
}

/** A try counts from its first deal, so one that is given up is the first all the same. */
export function noteChallenge({ room, you }: State): void {
  const { challenge: day, code, match_id: id } = room;
  if (!day || !you.creator || !room.round) return;
  const points = ownPoints(room);
  const first = firstTry(day) ?? { code, id, hard: [], onTheDay: day === today(), finished: false };
  change(day, {
    points,
    ...first,
    ...(!isPractice(room) && { points }),
    finished: first.finished || points.length === CHALLENGE_ROUNDS,
  });
}

export function noteHardPoints(day: string, hard: number[]): void {
  const first = firstTry(day);
  if (first && hard.length > first.hard.length) change(day, { ...first, hard });
}

/** Days in a row that were begun on the day and finished. Today does not break it yet. */
export function runOfDays(): number {
  const counts = (back: number) => {
    const first = firstTry(daysAfter(today(), -back) ?? "");
    return first?.onTheDay && first.finished;
  };
  const from = counts(0) ? 0 : 1;
  let days = 0;
  while (counts(from + days)) days++;
  return days;
}
