import { expect, test } from "vitest";
import { state, table } from "../testing/states";
import { entrantSteps, quickSteps } from "./seating";

const told = (steps: object[]) => steps.map((step) => Object.values(step).join(" ")).join(", ");

test.each([
  ["- - - - p1:Ana", "sit 1, add_bot 2, add_bot 3, add_bot 4, start"],
  ["p1:Ana Capivara - -", "add_bot 3, add_bot 4, start"],
  ["p1:Ana Capivara Sabiá Tatu", "start"],
])("play now goes on from %s", (seats, steps) => {
  expect(told(quickSteps(state({ phase: "lobby", ...table(seats.split(" ")) })))).toBe(steps);
});

test("play now never deals a later round", () => {
  expect(quickSteps(state({ phase: "round_over" }))).toEqual([]);
});

test.each([
  ["round_over", "p1:Ana Capivara Sabiá Tatu", false, "sit"],
  ["match_over", "p1:Ana Capivara - Tatu", false, "sit"],
  ["round_over", "p1:Ana p2:Bia p3:Caio p4:Davi", true, ""],
  ["lobby", "p1:Ana Capivara - -", false, ""],
  ["lobby", "p1:Ana Capivara - -", true, "sit"],
  ["playing", "p1:Ana Capivara Sabiá Tatu", true, ""],
] as const)("an entrant in %s at %s, who had a seat (%s): %s", (phase, seats, hadOne, steps) => {
  const seen = state({ phase, ...table([...seats.split(" "), "p9:Eva"]) }, { person: "p9" });
  expect(told(entrantSteps(seen, hadOne))).toBe(steps);
});

test("a visitor to a day's challenge asks for no seat", () => {
  const room = { phase: "round_over" as const, challenge: "2026-06-15", sheet: [] };
  const seats = table(["p1:Ana", "Capivara", "Sabiá", "Tatu", "p9:Eva"]);
  const seen = state({ ...room, ...seats }, { person: "p9", creator: false });
  expect(entrantSteps(seen, false)).toEqual([]);
});
