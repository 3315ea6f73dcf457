// A store that loses its last writes sends a room back to an earlier save. `seq` goes on rising,
// so only the game itself shows that this has happened.
import { PASS_SIZE } from "../game/cards";
import type { RoomView, State } from "../protocol";

/** How far the room has got, most significant first. Play only ever raises it. */
const progress = (room: RoomView) => [
  room.match,
  room.round,
  room.tricks_collected,
  room.trick.length,
  room.seats.filter((seat) => seat.passed).length,
];

/** Whether no play leads from one state to the other. They need not be consecutive. */
export function wentBack(before: State, after: State): boolean {
  const [was, is] = [before.room, after.room];
  const reached = progress(was);
  const step = progress(is)
    .map((count, n) => count - (reached[n] ?? 0))
    .find((change) => change !== 0);
  if (step && step < 0) return true;

  // The others may have played the lost part again, differently, while this page was away.
  if (was.match !== is.match) return false;
  if (was.sheet.some(({ points }, n) => `${points}` !== `${is.sheet[n]?.points}`)) return true;
  if (was.round !== is.round || before.you.seat !== after.you.seat) return false;
  const gained = after.you.hand.filter((card) => !before.you.hand.includes(card));
  return gained.length > (was.phase === "passing" && is.phase !== "passing" ? PASS_SIZE : 0);
}
