// Reads a recorded match, in the format that `copas replay` reads.
import { type Card, PASS_SIZE, RANKS } from "./cards";

export const LARGEST_FILE = 16 * 2 ** 20;
const LARGEST_NUMBER = 1_000_000;

export type Flaw =
  | { kind: "unreadable" | "tooLarge" | "empty" | "encoding" | "notJson" | "notRecord" | "format" }
  | { kind: "field" | "repeated"; field: string; round?: number }
  | { kind: "card"; round: number; text: string }
  | { kind: "deck" | "unfinished" | "over"; round: number }
  | { kind: "pass"; round: number; seat: number }
  | { kind: "play"; round: number; play: number; card: Card };

export class BadRecord extends Error {
  constructor(readonly flaw: Flaw) {
    super(flaw.kind);
  }
}

export interface RecordedRound {
  number: number;
  hands: Card[][];
  passes: Card[][] | null;
  plays: Card[];
  /** Who was dealt each seat's cards. Empty if the record does not say. */
  players: (string | null)[];
  /** The pass of whoever saved the record, where `passes` is secret. */
  ownPass: { seat: number; cards: Card[] } | null;
}

export interface MatchRecord {
  startTotals: number[];
  target: number;
  rounds: RecordedRound[];
}

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isWhole = (value: unknown, least: number): value is number =>
  Number.isInteger(value) && Number(value) >= least && Number(value) <= LARGEST_NUMBER;

const isFour = (value: unknown): value is unknown[] => Array.isArray(value) && value.length === 4;

export function readRecord(document: unknown): MatchRecord {
  if (!isFields(document) || !("format" in document)) throw new BadRecord({ kind: "notRecord" });
  const { format, first_round = 1, start_totals = [0, 0, 0, 0], rounds, names } = document;
  if (format !== 1) throw new BadRecord({ kind: "format" });
  if (!isWhole(first_round, 1)) throw new BadRecord({ kind: "field", field: "first_round" });
  if (!isFour(start_totals) || !start_totals.every((total) => isWhole(total, 0)))
    throw new BadRecord({ kind: "field", field: "start_totals" });
  if (!Array.isArray(rounds)) throw new BadRecord({ kind: "field", field: "rounds" });
  const read = rounds.map((round, index) => readRound(round, first_round + index));
  // Earlier pages saved one list of names for the whole match.
  if (!read.some(({ players }) => players.length))
    for (const round of read) round.players = readNames(names);
  return { startTotals: start_totals, target: readTarget(document.target), rounds: read };
}

/** Only a number is taken for one, since an older file may use the field for something else. */
function readTarget(target: unknown): number {
  if (target === 50 || target === 100) return target;
  if (typeof target === "number" || (typeof target === "string" && /^\s*\d+\s*$/.test(target)))
    throw new BadRecord({ kind: "field", field: "target" });
  return 100;
}

function readRound(fields: unknown, round: number): RecordedRound {
  const wrong = (field: string) => new BadRecord({ kind: "field", field, round });
  const cards = (list: unknown, field: string) => {
    if (!Array.isArray(list) || list.some((item) => typeof item !== "string")) throw wrong(field);
    return list.map((text) => readCard(text, round));
  };
  const perSeat = (lists: unknown, field: string) => {
    if (!isFour(lists)) throw wrong(field);
    return lists.map((list) => cards(list, field));
  };
  if (!isFields(fields)) throw wrong("rounds");
  const hands = perSeat(fields.hands, "hands");
  if (hands.some((hand) => hand.length !== 13) || new Set(hands.flat()).size !== 52)
    throw new BadRecord({ kind: "deck", round });
  const passes = (fields.passes ?? null) === null ? null : perSeat(fields.passes, "passes");
  return {
    number: round,
    hands,
    passes,
    plays: cards(fields.plays, "plays"),
    players: readNames(fields.players),
    ownPass: readOwnPass(fields.own_pass),
  };
}

// Names and one's own pass only add to a record, so whatever is wrong with them is ignored.

function readNames(names: unknown): (string | null)[] {
  const read = (isFour(names) ? names : []).map((name) =>
    typeof name === "string" ? [...name.trim()].slice(0, 24).join("") || null : null,
  );
  return read.some(Boolean) ? read : [];
}

function readOwnPass(pass: unknown): RecordedRound["ownPass"] {
  if (!isFields(pass) || !isWhole(pass.seat, 1) || pass.seat > 4) return null;
  if (!Array.isArray(pass.cards) || pass.cards.length !== PASS_SIZE) return null;
  const cards = pass.cards.flatMap((text) => (typeof text === "string" && cardIn(text)) || []);
  return new Set(cards).size === PASS_SIZE ? { seat: pass.seat, cards } : null;
}

function readCard(text: string, round: number): Card {
  const card = cardIn(text);
  if (!card) throw new BadRecord({ kind: "card", round, text: text.slice(0, 12) });
  return card;
}

function cardIn(text: string): Card | null {
  const card = text
    .replace(/\s|\ufe0f/g, "")
    .toUpperCase()
    .replace(/[♣♦♥♠♧♢♡♤]/g, (symbol) => "CDHS".charAt("♣♦♥♠♧♢♡♤".indexOf(symbol) % 4))
    .replace("10", "T");
  return /^.[CDHS]$/.test(card) && RANKS.includes(card.charAt(0)) ? card : null;
}
