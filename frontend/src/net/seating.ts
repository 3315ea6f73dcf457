// The seats that the page takes without being asked twice.

import { inRound, mayTake } from "../game/queries";
import type { State } from "../protocol";
import type { Request } from "./status";

/** What is still to do for "play now", from wherever a reload or a dropped link left it. */
export function quickSteps({ room, you }: State): Request[] {
  if (room.phase !== "lobby" || !you.host) return [];
  const free = room.seats.filter(({ kind }) => kind === "free").map(({ seat }) => seat);
  const own = you.seat ? undefined : free.shift();
  return [
    ...(own ? [{ type: "sit" as const, seat: own }] : []),
    ...free.map((seat) => ({ type: "add_bot" as const, seat })),
    { type: "start" },
  ];
}

/**
 * For someone who enters between rounds: their former seat, then a free one, then a bot's.
 * During a round the server reserves one, and before the first deal people choose.
 */
export function entrantSteps(state: State, former: number | null): Request[] {
  const { room, you } = state;
  if (you.seat || room.phase === "lobby" || inRound(room)) return [];
  const open = room.seats.filter((seat) => mayTake(seat, state));
  const best =
    open.find(({ seat }) => seat === former) ?? open.find(({ kind }) => kind === "free") ?? open[0];
  return best ? [{ type: "sit", seat: best.seat }] : [];
}

/** Null unless the hello that this state answers was an entry, and no mere reconnection. */
export function cameBackFrom({ room, you, seq }: State): "left" | "away" | null {
  const own = room.events.filter(
    ({ kind, person }) => person === you.person && ["entered", "left", "absent"].includes(kind),
  );
  const [latest, earlier] = own.reverse();
  if (latest?.kind !== "entered" || latest.seq !== seq) return null;
  return earlier?.kind === "left" ? "left" : "away";
}
