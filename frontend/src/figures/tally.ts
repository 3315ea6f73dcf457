// A person's own figures, kept in this browser alone.
import { load, save } from "../device/storage";
import { rememberIfNew, type Visit, visitTo } from "../device/visits";
import { inRound } from "../game/queries";
import type { ResultView, State } from "../protocol";
import { eraseChallenges, noteChallenge } from "./challenges";

const VERSION = 1;
const COUNTS = ["matches", "wins", "rounds", "points", "moons"] as const;
const ROUNDS_REMEMBERED = 100;
const SEAT_CHANGES = ["entered", "left", "absent", "sat", "stood", "unseated"];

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
  eraseChallenges();
}

/** Counts each round that the person played, mostly and to its end, once it is on the score sheet. */
export function tally(state: State): void {
  const { room, you } = state;
  const { playing } = visitTo(room.code);
  noteChallenge(state);
  const played = ({ person, finished_by_bot }: ResultView["players"][number]) =>
    person === you.person && !finished_by_bot;
  const earlier = playing && playing.round < room.round;
  if (earlier && keptSeat(playing, state)) count(state, playing.round, playing.seat);
  const seat = (room.result?.players.findIndex(played) ?? -1) + 1;
  if (seat) count(state, room.round, seat);

  const { match, match_id: id, round } = room;
  const now =
    you.seat && inRound(room) ? { person: you.person, match, id, round, seat: you.seat } : null;
  const same = now && playing?.id === id && playing.round === round && playing.seat === now.seat;
  if (!same) rememberIfNew(room.code, { playing: now && { ...now, seq: state.seq } });
}

/** For a round whose result was missed: nothing says that the person gave the seat up since. */
function keptSeat(playing: NonNullable<Visit["playing"]>, { room, you }: State): boolean {
  const sameMatch = playing.id ? playing.id === room.match_id : playing.match === room.match;
  const moved = [...room.events, ...room.signals].some(
    ({ seq, kind, person }) =>
      seq > (playing.seq ?? 0) && person === you.person && SEAT_CHANGES.includes(kind),
  );
  return sameMatch && playing.person === you.person && playing.seat === you.seat && !moved;
}

function count({ room, you }: State, round: number, seat: number): void {
  if (you.missed_rounds?.includes(round)) return;
  const score = room.sheet[round - 1];
  const next = stored();
  // What a later version of the page has written is not this one's to change.
  if (!score || next.version > VERSION) return;
  const nameIn = (match: string | number) => `${room.code}.${match}.${round}.${score.points}`;
  // Earlier pages named a match by its number, and one of them may have counted this round.
  if ([room.match_id, room.match].some((match) => next.counted.includes(nameIn(match)))) return;

  const last = room.winner !== null && round === room.round;
  next.matches += Number(last);
  next.wins += Number(last && room.winner === seat);
  next.rounds += 1;
  next.points += score.points[seat - 1] ?? 0;
  next.moons += Number(score.moon === seat);
  const counted = [...next.counted, nameIn(room.match_id)].slice(-ROUNDS_REMEMBERED);
  save("figures", { ...next, counted });
}
