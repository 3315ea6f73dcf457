import { bySuit, type Card } from "../cards/cards";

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
