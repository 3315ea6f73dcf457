import { expect, test } from "vitest";
import type { EventView } from "../protocol";
import { state } from "../testing/states";
import { chosenFor, news } from "./news";
import { pt } from "./pt";

const timedOut = (seq: number, person = "p1"): EventView => ({
  seq,
  kind: "timed_out",
  name: "",
  person,
});
const before = state({}, { must: "play", hand: ["2C", "KD", "QS", "AH"] });

test("the card that the server played is named to its owner alone", () => {
  const after = state({ events: [timedOut(2)] }, { hand: ["2C", "KD", "AH"] }, 2);
  expect(chosenFor(before, after, pt)).toBe("O tempo acabou, e a mesa jogou dama de espadas.");
  expect(news(before, after, pt)).toEqual([{ text: chosenFor(before, after, pt), kind: "missed" }]);
  expect(chosenFor(after, { ...after, seq: 3 }, pt)).toBeNull();

  const theirs = state({ events: [timedOut(2, "p2")] }, before.you, 2);
  expect(chosenFor(before, theirs, pt)).toBeNull();
  expect(news(before, theirs, pt)).toEqual([
    { text: "O tempo de Bia acabou, e a mesa escolheu as cartas.", kind: "round" },
  ]);
});

test("a pass is named whether or not its cards have left the hand", () => {
  const passing = state({}, { ...before.you, must: "pass" });
  for (const hand of [before.you.hand, ["2C", "3C", "4C", "5C"]]) {
    const after = state({ events: [timedOut(2)] }, { hand, passed: ["KD", "QS", "AH"] }, 2);
    expect(chosenFor(passing, after, pt)).toBe(
      "O tempo acabou, e a mesa passou rei de ouros, dama de espadas e ás de copas.",
    );
  }
});

test("no card is named when the person may have played it themselves", () => {
  const after = state({ events: [timedOut(7)] }, { hand: ["2C", "KD"] }, 9);
  expect(chosenFor(before, after, pt)).toBe("O tempo acabou, e a mesa jogou por você.");
});
