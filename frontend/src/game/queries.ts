// Questions that the page asks of a state.
import type { PersonView, RoomView, SeatView, State } from "../protocol";
import { CHALLENGE_ROUNDS } from "./day";

/** Where a seat is drawn. Turns go clockwise, so the next seat is at the viewer's left. */
const SIDES = ["bottom", "left", "top", "right"] as const;
export type Side = (typeof SIDES)[number];

const PASS_STEPS = { none: 0, left: 1, across: 2, right: 3 };

export const sideFrom = (home: number, seat: number) => SIDES[(seat - home + 4) % 4] as Side;

export const sideOf = (seat: number, { you }: State) =>
  sideFrom(you.seat ?? you.reserved ?? 1, seat);

export const passTarget = (seat: number, room: RoomView) =>
  ((seat - 1 + PASS_STEPS[room.pass_to]) % 4) + 1;

export const inRound = ({ phase }: RoomView) =>
  phase === "passing" || phase === "playing" || phase === "collecting";

export const matchUnderWay = ({ phase }: Pick<RoomView, "phase">) =>
  phase !== "lobby" && phase !== "match_over";

/** Tells one deal from the others in the room, unless a rollback has the round dealt again. */
export const dealOf = (room: RoomView) => `${room.match}.${room.round}`;

/** Names the viewer's pending decision by what it rests on, since a trick may be played twice. */
export function decisionOf({ room, you }: State): string | null {
  if (!you.must) return null;
  const cards = [room.trick.map(({ card }) => card), [...you.hand].sort(), [...you.legal].sort()];
  return [dealOf(room), you.must, ...cards].join(".");
}

export const freeSeats = (room: RoomView) => room.seats.filter((seat) => seat.kind === "free");

export const botCount = (room: RoomView) =>
  room.seats.filter((seat) => seat.kind === "bot" && !seat.stand_in).length;

export const MAX_BOTS = 3;

/** Who has a seat's cards. At a result that is who was dealt them, whoever sits there now. */
export const playerAt = (seat: number, room: RoomView) =>
  (room.result?.players ?? room.seats)[seat - 1];

/** While this holds, only the creator plays, with no hints and no other bots. */
export const inChallenge = (room: RoomView) =>
  Boolean(room.challenge) && room.sheet.length < CHALLENGE_ROUNDS;

/** The challenge's result, where most people stop. */
export const dayIsDone = (room: RoomView) =>
  Boolean(room.challenge) && room.sheet.length === CHALLENGE_ROUNDS && !inRound(room);

/** Whether the viewer may sit there now, or during a round reserve it. */
export function mayTake(seat: SeatView, { room, you }: State): boolean {
  if (room.bot_only || seat.kind === "human" || seat.reserved_by) return false;
  if (inChallenge(room) && !(you.creator && seat.seat === 1)) return false;
  return you.seat ? !inRound(room) : !seat.promised || you.reserved !== null;
}

/** The table waits for this person's pass or card. */
export const owesMove = ({ seat }: PersonView, room: RoomView) =>
  seat !== null &&
  !room.paused &&
  (room.phase === "passing" ? !room.seats[seat - 1]?.passed : room.turn === seat);

export const ownerOf = (room: RoomView) =>
  room.people.find(({ id, host }) => (room.due_to_host ? id === room.due_to_host : host));

export const offersAutoplay = ({ you }: State) => you.may_autoplay && you.hand.length > 0;

/** Came to a public table for company, and nobody else has found it yet. */
export const waitsAlone = ({ room, you }: State) =>
  room.public &&
  !room.locked &&
  !you.creator &&
  room.phase === "lobby" &&
  you.seat !== null &&
  room.people.length === 1 &&
  freeSeats(room).length > 0;
