import { type Card, rankOf, type Suit, suitOf } from "../game/cards";
import { date, duration, moment } from "./time";

export const SUITS: Record<Suit, string> = { C: "paus", D: "ouros", H: "copas", S: "espadas" };
const RANKS = "dois três quatro cinco seis sete oito nove dez valete dama rei ás".split(" ");

// Not Intl.PluralRules, whose Portuguese would give "0 ponto".
export const count = (n: number, one: string, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;
export const points = (n: number) => count(n, "ponto");
export const list = (items: string[]) => new Intl.ListFormat("pt-BR").format(items);
export const card = (card: Card) => `${RANKS[rankOf(card)]} de ${SUITS[suitOf(card)]}`;
export const decimal = (n: number) =>
  n.toLocaleString("pt-BR", { minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const percent = (share: number) => `${Math.round(100 * share)}%`;
export const when = (time: number) => moment(time, "pt-BR");
export const span = (seconds: number) => duration(seconds, "pt-BR");
export const day = (text: string) => date(text, "pt-BR");
