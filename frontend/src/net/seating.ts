// The seats that the page takes without being asked twice.

import { inChallenge, inRound } from "../game/queries";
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
 * For someone who enters between rounds. The room chooses the seat, and during a round it has
 * already reserved one. Before the first deal, people choose unless they `hadOne`.
 */
export function entrantSteps({ room, you }: State, hadOne: boolean): Request[] {
  const open = room.seats.some((seat) => seat.kind !== "human" && !seat.promised);
  const wanted = !you.seat && !inRound(room) && (hadOne || room.phase !== "lobby");
  const allowed = !room.bot_only && (you.creator || !inChallenge(room));
  return wanted && open && allowed ? [{ type: "sit" }] : [];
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
