import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { HardRounds } from "../net/api";
import type { Session } from "../net/session";
import type { Request, SessionStatus } from "../net/status";
import type { State } from "../protocol";
import type { MenuName } from "../widgets/MenuButton";
import type { Choice } from "./choice";

export type DialogName =
  MenuName | "lastTrick" | "review" | "transfer" | "rename" | "lostSeat" | "talk" | "challenge";

/** By person. */
export type Bubbles = Record<string, string>;

export interface RoomContext {
  state: State;
  status: SessionStatus;
  send(request: Request): void;
  ask: Session["ask"];
  exits: Pick<Session, "leave" | "leaveDevice" | "disown">;
  choice: Choice;
  bubbles: Bubbles;
  hardRounds: HardRounds | undefined;
  open(dialog: DialogName): void;
  /** Shows why something did not work. An empty text takes that away. */
  warn(text: string): void;
  /** Tells screen readers alone. */
  say(text: string): void;
}

export const InRoom = createContext<RoomContext | null>(null);

export function useRoom(): RoomContext {
  const context = useContext(InRoom);
  if (!context) throw new Error("useRoom needs a Room above it");
  return context;
}
