import { type Card, rankOf, type Suit, suitOf } from "../game/cards";
import { date, duration, moment } from "./time";

export const SUITS: Record<Suit, string> = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const RANKS = "two three four five six seven eight nine ten jack queen king ace".split(" ");

export const count = (n: number, one: string, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;
export const points = (n: number) => count(n, "point");
export const list = (items: string[]) => new Intl.ListFormat("en-GB").format(items);
export const card = (card: Card) => `${RANKS[rankOf(card)]} of ${SUITS[suitOf(card)]}`;
export const decimal = (n: number) =>
  n.toLocaleString("en-GB", { minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const when = (time: number) => moment(time, "en-GB");
export const span = (seconds: number) => duration(seconds, "en-GB");
export const day = (text: string) => date(text, "en-GB");
