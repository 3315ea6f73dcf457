// What to call whoever has a seat's cards.

import { playerAt } from "../game/queries";
import type { RoomView, State } from "../protocol";
import type { Text } from "./pt";

export const nameAt = (seat: number, room: RoomView, t: Text) =>
  playerAt(seat, room)?.name ?? t.chair(seat);

/** The name, or "you". */
export const whoAt = (seat: number, { room, you }: State, t: Text) =>
  playerAt(seat, room)?.person === you.person ? t.you : nameAt(seat, room, t);
