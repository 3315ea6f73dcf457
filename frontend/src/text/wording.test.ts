import { expect, test } from "vitest";
import type { RoomView, State, YouView } from "../protocol";
import { result } from "../testing/states";
import { en } from "./en";
import { pt } from "./pt";
import { commentary, prompt, verdict, whyNot } from "./wording";

const seatsWith = (totals: number[]) =>
  ["Ana", "Bia", "Caio", "Davi"].map((name, index) => ({
    seat: index + 1,
    name,
    person: `p${index + 1}`,
    total: totals[index],
  })) as RoomView["seats"];

/** Ana's view, from seat 1, with only the fields that the wording reads. */
function state(room: Partial<RoomView>, you: Partial<YouView> = {}): State {
  const table = {
    phase: "playing",
    match: 1,
    target_score: 100,
    round: 1,
    seats: seatsWith([0, 0, 0, 0]),
    people: [],
  };
  return {
    room: { ...table, trick: [], tricks_collected: 0, last_trick: null, ...room },
    you: { person: "p1", seat: 1, must: null, hand: [], legal: [], ...you },
  } as State;
}

/** "2:5C 3:KC" is seat 2's five of clubs and then seat 3's king. */
const plays = (text: string) =>
  text.split(" ").map((play) => ({ seat: Number(play[0]), card: play.slice(2) }));

test("points are plural at zero and singular only at one", () => {
  expect([0, 1, 2].map(pt.points)).toEqual(["0 pontos", "1 ponto", "2 pontos"]);
  expect([0, 1, 2].map(en.points)).toEqual(["0 points", "1 point", "2 points"]);
});

test.each([
  ["left", "Bia"],
  ["across", "Caio"],
  ["right", "Davi"],
] as const)("a pass %s names %s", (pass_to, name) => {
  expect(prompt(state({ phase: "passing", pass_to }, { must: "pass" }), pt)).toContain(name);
});

test.each([
  ["QS", { trick: plays("4:2C") }, ["5C", "QS"], "Você precisa seguir paus."],
  ["QS", { trick: plays("4:2C") }, ["5D", "QS"], pt.why.firstTrick],
  ["5C", {}, ["2C", "5C"], pt.why.open],
  ["5H", { tricks_collected: 3 }, ["QS", "5H"], pt.why.heartsWhole],
  ["5C", { paused: true }, ["5C"], pt.refusals.paused],
])("%s is refused with the rule that applies (%#)", (card, room, hand, reason) => {
  expect(whyNot(card, state(room, { must: "play", hand, legal: hand.slice(0, 1) }), pt)).toBe(
    reason,
  );
});

test("when states are skipped, every unheard play is still told once and in order", () => {
  const before = state({ trick: plays("1:2C 2:KC"), turn: 3 });
  const last_trick = { cards: plays("1:2C 2:KC 3:4C 4:3H"), winner: 2 };
  const after = state({ trick: plays("2:QS"), tricks_collected: 1, last_trick, turn: 3 });
  expect(commentary(before, after, pt)).toEqual([
    "Caio jogou quatro de paus.",
    "Davi jogou três de copas.",
    "Bia leva a vaza, com 1 ponto.",
    "Bia jogou dama de espadas.",
  ]);
  expect(commentary(after, after, pt)).toEqual([]);
});

test("a moon that ends the match is told along with the winner", () => {
  const over = state({ ...result(), seats: seatsWith([30, 60, 101, 80]), round: 6, winner: 1 });
  expect(verdict(over, pt)).toEqual(["Você venceu!", "Bia fez a lua!", "30 pontos em 6 rodadas."]);
});

test("a match that passes 100 without a winner says why it goes on", () => {
  expect(verdict(state({ seats: seatsWith([30, 30, 101, 47]) }), pt)).toContain(pt.result.tie);
  expect(verdict(state({ seats: seatsWith([30, 30, 99, 49]) }), pt)).not.toContain(pt.result.tie);
});
