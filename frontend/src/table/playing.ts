import type { Card } from "../game/cards";
import type { SessionStatus } from "../net/status";

/** Where a card was on the screen when it was played, for the table to fly it in from. */
export const launchPads = new Map<Card, DOMRect>();

/** A play that the server has not answered. It is drawn on the table, so a slow link feels quick. */
export function cardInFlight({ state, unanswered }: SessionStatus): Card | null {
  const play = unanswered.find((command) => command.type === "play");
  return play && state?.you.legal.includes(play.card) ? play.card : null;
}
