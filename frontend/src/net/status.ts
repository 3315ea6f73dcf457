// What a session tells the page, and what the page may ask of it.
import type { Loss } from "../device/unfinished";
import type { Protocol, Error as Refusal, ReviewProgress, SignalView, State } from "../protocol";
import type { Expired } from "./expiry";
import type { Leave } from "./leave";

type Answerable = Extract<Protocol["client_message"], { id: string }>;
export type Reply = Extract<Protocol["server_message"], { id: string }>;
export type Question = Extract<Answerable, { type: Reply["type"] }>;
export type Command = Exclude<Answerable, Question | { type: "leave" }>;
export type Refused = { type: "error"; code: Refusal["code"] | "offline" };
export type WithoutId<T> = T extends unknown ? Omit<T, "id"> : never;
export type Request = WithoutId<Command>;
export type Phrase = NonNullable<SignalView["phrase"]>;

export type Ending =
  | Leave
  | "removed"
  | "readmitted"
  | "by_operator"
  | "blocked"
  | "room_full"
  | "room_locked"
  | "no_room"
  | "room_expired"
  | "room_closed"
  | "server_full"
  | "outdated"
  | "bad_transfer"
  | "bad_name";

export interface SessionStatus {
  state: State | null;
  /** When the state came, on `performance.now()`. Its deadlines count from then. */
  receivedAt: number;
  /** How often the game has gone back. What was chosen or fetched before that no longer holds. */
  rollbacks: number;
  link: "connecting" | "up" | "down" | "busy";
  stalled: boolean;
  unanswered: Command[];
  /** The latest one. Each is a new object, so that a repeat is shown again. */
  refusal: { code: Refused["code"]; of?: Command["type"] } | null;
  /** "Play now" is seating the person and the bots. */
  settingTable: boolean;
  /** How long the server keeps the match of an expired room. */
  keptSeconds: number;
  /** The link keeps trying meanwhile, and gets in if someone else opens the room. */
  expired: Expired | null;
  /** Why the table is not as the person left it. Each is a new object. */
  notice: { kind: "wentBack" | "reopened" | "replaced" } | null;
  /** How far the review that was last asked for has got. */
  reviewed?: ReviewProgress;
  ending: Ending | null;
  /** Why the person's match ended with the room. */
  lost: Loss | null;
}
