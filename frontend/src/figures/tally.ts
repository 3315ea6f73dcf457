// A person's own figures, kept in this browser alone.
import { load, save } from "../device/storage";
import { remember, visitTo } from "../device/visits";
import type { State } from "../protocol";
import { inRound } from "../room/reading";

const VERSION = 1;
const COUNTS = ["matches", "wins", "rounds", "points", "moons"] as const;
const ROUNDS_REMEMBERED = 100;

export type Figures = Record<(typeof COUNTS)[number], number>;

interface Stored extends Figures {
  version: number;
  /** The latest rounds counted. They are saved with the counts, so two tabs add a round once. */
  counted: string[];
}

function stored(): Stored {
  const found = load<Stored>("figures");
  const counts = COUNTS.map((name) => [name, Number.isInteger(found[name]) ? found[name] : 0]);
  const counted = Array.isArray(found.counted) ? found.counted : [];
  return { ...Object.fromEntries(counts), version: found.version ?? VERSION, counted };
}

export const figures = (): Figures => stored();

export function eraseFigures(): void {
  save("figures", { version: VERSION, counted: stored().counted });
}

/** Counts a round once it is on the score sheet, if this browser last saw its person playing it. */
export function tally({ room, you }: State): void {
  const { playing } = visitTo(room.code);
  const score =
    playing?.match === room.match && playing.person === you.person && room.sheet[playing.round - 1];
  if (score) {
    const { round, seat } = playing;
    const last = room.winner !== null && round === room.round;
    // A reopened room numbers its matches from 1 again, so the points help to tell rounds apart.
    add(`${room.code}.${room.match}.${round}.${score.points}`, {
      matches: Number(last),
      wins: Number(last && room.winner === seat),
      rounds: 1,
      points: score.points[seat - 1] ?? 0,
      moons: Number(score.moon === seat),
    });
  }
  const now =
    you.seat && inRound(room)
      ? { person: you.person, match: room.match, round: room.round, seat: you.seat }
      : null;
  if (JSON.stringify(now) !== JSON.stringify(playing ?? null))
    remember(room.code, { playing: now });
}

function add(round: string, gains: Figures): void {
  const next = stored();
  // What a later version of the page has written is not this one's to change.
  if (next.version > VERSION || next.counted.includes(round)) return;
  for (const name of COUNTS) next[name] += gains[name];
  save("figures", { ...next, counted: [...next.counted, round].slice(-ROUNDS_REMEMBERED) });
}
