// Plays a record by the rules. A record names no seats or winners: the rules give them.

import type { PlayView } from "../protocol";
import { type Card, pointsOf, rankOf, suitOf } from "./cards";
import { BadRecord, type MatchRecord, type RecordedRound } from "./record";

/** How many seats on the pass goes, in rounds 1 to 4. */
const PASS_STEPS = [1, 3, 2, 0];
const ALL_POINTS = 26;

/** One stop of the viewer: a trick, or the pass before the first. */
export interface Step {
  /** From 1, or 0 for the pass. */
  trick: number;
  /** As they were before it. */
  hands: Card[][];
  /** What left each hand. */
  given: Card[][];
  plays: PlayView[];
  winner: number | null;
  /** Taken in the round, this trick included. */
  points: number[];
  /** The seat that has taken the queen of spades by then. */
  queen: number | null;
}

export interface Replayed {
  number: number;
  players: (string | null)[];
  /** Set if the pass that `steps` begins with shows this seat's three cards, and no others. */
  ownPass: { seat: number; to: number } | null;
  steps: Step[];
  /** After any moon. Null in an unfinished round. */
  score: number[] | null;
  moon: number | null;
  totals: number[];
  /** The total that ends the match. */
  target: number;
}

export function replay({ startTotals, target, rounds }: MatchRecord): Replayed[] {
  const done: Replayed[] = [];
  for (const round of rounds) {
    const before = done.at(-1);
    const totals = before?.totals ?? startTotals;
    if (before && !before.score) throw new BadRecord({ kind: "unfinished", round: before.number });
    if (winnerOf({ totals, target })) throw new BadRecord({ kind: "over", round: round.number });
    done.push({ ...replayRound(round, totals), target });
  }
  return done;
}

export function winnerOf({ totals, target }: Pick<Replayed, "totals" | "target">): number | null {
  const lowest = Math.min(...totals);
  const alone = totals.indexOf(lowest) === totals.lastIndexOf(lowest);
  return alone && Math.max(...totals) >= target ? totals.indexOf(lowest) + 1 : null;
}

const without = (hands: Card[][], given: Card[][]) =>
  hands.map((hand, index) => hand.filter((card) => !given[index]?.includes(card)));

function replayRound(round: RecordedRound, totals: number[]): Omit<Replayed, "target"> {
  const { number, plays, players } = round;
  let hands = afterPass(round);
  let points = [0, 0, 0, 0];
  let queen: number | null = null;
  let leader = hands.findIndex((hand) => hand.includes("2C")) + 1;
  const steps: Step[] = [];
  const ownPass = ownPassOf(round);
  const pass = { trick: 0, plays: [], winner: null, points, queen };
  if (round.passes?.[0]?.length) steps.push({ ...pass, hands: round.hands, given: round.passes });
  else if (ownPass) {
    const given = hands.map((_, index) => (index + 1 === ownPass.seat ? ownPass.cards : []));
    steps.push({ ...pass, hands: given, given });
  }

  for (let first = 0; first < Math.max(1, plays.length); first += 4) {
    const trick: PlayView[] = [];
    for (const card of plays.slice(first, first + 4)) {
      const seat = ((leader - 1 + trick.length) % 4) + 1;
      if (!legal(hands[seat - 1] ?? [], trick, plays.slice(0, first)).includes(card))
        throw new BadRecord({ kind: "play", round: number, play: first + trick.length + 1, card });
      trick.push({ seat, card });
    }
    const winner = trick.length === 4 ? highest(trick).seat : null;
    const worth = trick.reduce((sum, { card }) => sum + pointsOf(card), 0);
    const given = hands.map((hand) => hand.filter((card) => trick.some((p) => p.card === card)));
    points = points.map((taken, index) => (index + 1 === winner ? taken + worth : taken));
    if (trick.some(({ card }) => card === "QS")) queen = winner;
    steps.push({ trick: first / 4 + 1, hands, given, plays: trick, winner, points, queen });
    hands = without(hands, given);
    leader = winner ?? leader;
  }

  const played = { number, players, ownPass, steps };
  if (plays.length < 52) return { ...played, score: null, moon: null, totals };
  const moon = points.indexOf(ALL_POINTS) + 1 || null;
  const score = moon ? points.map((taken) => ALL_POINTS - taken) : points;
  return { ...played, score, moon, totals: totals.map((sum, n) => sum + (score[n] ?? 0)) };
}

/** Only a pass whose cards did reach the seat that it went to. */
function ownPassOf({ number, hands, passes, ownPass }: RecordedRound) {
  const reach = PASS_STEPS[(number - 1) % 4];
  if (passes || !ownPass || !reach) return null;
  const to = ((ownPass.seat - 1 + reach) % 4) + 1;
  return ownPass.cards.every((card) => hands[to - 1]?.includes(card)) ? { ...ownPass, to } : null;
}

function afterPass({ number, hands, passes }: RecordedRound): Card[][] {
  if (!passes) return hands;
  const reach = PASS_STEPS[(number - 1) % 4] ?? 0;
  const size = reach ? 3 : 0;
  const kept = without(hands, passes);
  const seat = kept.findIndex((hand, n) => hand.length !== 13 - size || passes[n]?.length !== size);
  if (seat >= 0) throw new BadRecord({ kind: "pass", round: number, seat: seat + 1 });
  return kept.map((hand, n) => [...hand, ...(passes[(n + 4 - reach) % 4] ?? [])]);
}

function legal(hand: Card[], trick: PlayView[], earlier: Card[]): Card[] {
  const led = trick[0] && suitOf(trick[0].card);
  const isHeart = (card: Card) => suitOf(card) === "H";
  const choices = led
    ? [
        hand.filter((card) => suitOf(card) === led),
        hand.filter((card) => !earlier.length && !pointsOf(card)),
      ]
    : [
        hand.filter((card) =>
          earlier.length ? !isHeart(card) || earlier.some(isHeart) : card === "2C",
        ),
      ];
  return choices.find((cards) => cards.length) ?? hand;
}

function highest(trick: PlayView[]): PlayView {
  return trick.reduce((best, play) =>
    suitOf(play.card) === suitOf(best.card) && rankOf(play.card) > rankOf(best.card) ? play : best,
  );
}
