import type { ResultView, SeatView, State } from "../protocol";
import type { Text } from "../text";

type Player = ResultView["players"][number];

export const stillThere = (seat: SeatView, player: Player) =>
  seat.kind !== "free" && seat.person === player.person;

/** A row is named after who played it, so these say what has become of the seat since. */
export function rowNotes(seat: SeatView, { room, you }: State, t: Text): string[] {
  const player = room.result?.players[seat.seat - 1];
  const me = t.you.toLowerCase();
  const notes = [];
  if (player?.person === you.person) notes.push(me);
  if (player?.finished_by_bot) notes.push(t.result.byBot);
  const holder = seat.seat === you.seat ? `${seat.name} (${me})` : seat.name;
  if (!player?.name || !stillThere(seat, player))
    notes.push(holder ? t.result.now(holder) : t.result.vacated);
  else if (seat.name && seat.name !== player.name) notes.push(t.result.renamed(seat.name));
  return notes;
}
