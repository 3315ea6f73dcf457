import { expect, test, vi } from "vitest";
import "../testing/browser";
import { hasChallenge, today } from "../game/day";
import { state } from "../testing/states";
import { firstTry, isPractice, noteChallenge, runOfDays } from "./challenges";

const at = (moment: string) => vi.setSystemTime(new Date(moment));

function play(challenge: string, points: number[], code = challenge) {
  const sheet = points.map((own) => ({ points: [own, 26 - own, 0, 0], moon: null }));
  const seen = state({ challenge, code, sheet, round: points.length || 1 });
  noteChallenge(seen);
  return seen.room;
}

test("a day begins at midnight in São Paulo", () => {
  at("2027-01-31T02:59:59Z");
  expect([today(), hasChallenge("2027-01-31")]).toEqual(["2027-01-30", false]);
  at("2027-01-31T03:00:00Z");
  expect([today(), hasChallenge("2027-01-31")]).toEqual(["2027-01-31", true]);
  expect(["2025-12-31", "2026-02-30", "2026-1-1", ""].some(hasChallenge)).toBe(false);
});

test("a try that was given up stays the first, and the next is practice", () => {
  const first = play("2026-05-01", [13]);
  const second = play("2026-05-01", [0, 0, 0, 0], "OTHER");
  expect([isPractice(first), isPractice(second)]).toEqual([false, true]);
  expect(firstTry("2026-05-01")?.points).toEqual([13]);
});

test("the run counts days that were played on the day, and lasts until one is missed", () => {
  for (const day of ["2026-02-27", "2026-02-28", "2026-03-01"]) {
    at(`${day}T15:00Z`);
    play(day, [1, 2, 3, 4, 5]);
  }
  play("2026-02-26", [1, 2, 3, 4]);
  expect([runOfDays(), firstTry("2026-03-01")?.points]).toEqual([3, [1, 2, 3, 4]]);
  at("2026-03-02T15:00Z");
  play("2026-03-02", [1]);
  expect(runOfDays()).toBe(3);
  at("2026-03-03T15:00Z");
  expect(runOfDays()).toBe(0);
});
