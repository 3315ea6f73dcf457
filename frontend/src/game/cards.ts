/** A rank from `23456789TJQKA` and a suit from `CDHS`, as on the wire. */
export type Card = string;
export type Suit = "C" | "D" | "H" | "S";

export const RANKS = "23456789TJQKA";
/** Red and black take turns, so that neighbouring suits are easy to tell apart. */
const SUITS = "CDSH";

export const suitOf = (card: Card) => card.charAt(1) as Suit;
export const rankOf = (card: Card) => RANKS.indexOf(card.charAt(0));
export const indexOf = (card: Card) => card.charAt(0).replace("T", "10");
export const pointsOf = (card: Card) => (card === "QS" ? 13 : suitOf(card) === "H" ? 1 : 0);

export function bySuit(cards: Card[]): Card[] {
  const place = (card: Card) => SUITS.indexOf(suitOf(card)) * RANKS.length + rankOf(card);
  return [...cards].sort((a, b) => place(a) - place(b));
}

export const PASS_SIZE = 3;
