import { expect, test } from "vitest";
import "../testing/browser";
import { noteThought, waitLikeAPerson } from "./forced";

const waits = (limit: number | null) => Array.from({ length: 200 }, () => waitLikeAPerson(limit));

test("a forced card waits as long as the person's own choices, and within the time limit", () => {
  expect(Math.min(...waits(null))).toBeGreaterThan(900);
  for (let n = 0; n < 12; n++) noteThought(5_000);
  expect(waits(null).every((ms) => ms >= 4_000 && ms <= 6_000)).toBe(true);
  expect(new Set(waits(null)).size).toBeGreaterThan(100);
  expect(Math.max(...waits(3_000))).toBeLessThan(2_200);
});
