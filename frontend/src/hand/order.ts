import { bySuit, type Card, PASS_SIZE } from "../game/cards";

/** Two hands of one deal, however many tricks apart, share all but the pass of the smaller. */
export function sameDeal(hand: Card[], order: Card[]): boolean {
  const shared = order.filter((card) => hand.includes(card));
  return shared.length >= Math.min(hand.length, order.length) - PASS_SIZE;
}

/** The hand in the person's own order. Cards which that order lacks go last, by suit. */
export function arrange(hand: Card[], order: Card[]): Card[] {
  const placed = order.filter((card) => hand.includes(card));
  return [...placed, ...bySuit(hand.filter((card) => !placed.includes(card)))];
}

export function moveTo(cards: Card[], card: Card, place: number): Card[] {
  const others = cards.filter((other) => other !== card);
  others.splice(Math.max(0, place), 0, card);
  return others;
}
