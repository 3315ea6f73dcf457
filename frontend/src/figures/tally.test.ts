import { beforeEach, expect, test, vi } from "vitest";
import type { ScoreView, State } from "../protocol";
import { figures, tally } from "./tally";

const NOTHING = { matches: 0, wins: 0, rounds: 0, points: 0, moons: 0 };
const MOON: ScoreView = { points: [26, 0, 26, 26], moon: 2 };

const storage = new Map<string, string>();
vi.stubGlobal("localStorage", {
  getItem: (key: string) => storage.get(key) ?? null,
  setItem: (key: string, text: string) => storage.set(key, text),
});
beforeEach(() => storage.clear());

function state(seat: number | null, room: Partial<State["room"]> = {}): State {
  const usual = { code: "ABC234", match: 1, round: 1, phase: "playing", sheet: [], winner: null };
  return { room: { ...usual, ...room }, you: { person: "p1", seat } } as unknown as State;
}
const result = (seat: number) => state(seat, { phase: "round_over", sheet: [MOON] });

test("a tab that lags behind another does not count the round again", () => {
  for (const seen of [state(2), result(2), state(2), result(2)]) tally(seen);
  expect(figures()).toMatchObject({ ...NOTHING, rounds: 1, moons: 1 });
});

test("the round counts for the seat that was played, not the one taken at the result", () => {
  for (const seen of [state(1), result(2)]) tally(seen);
  expect(figures()).toMatchObject({ ...NOTHING, rounds: 1, points: 26 });
});

test.each([
  ["that was only watched", [state(null), result(2)]],
  ["that a bot finished", [state(2), state(null), result(2)]],
  ["of an abandoned match", [state(2), state(2, { match: 2, phase: "round_over", sheet: [MOON] })]],
])("a round %s does not count", (_, states) => {
  for (const seen of states) tally(seen);
  expect(figures()).toMatchObject(NOTHING);
});

test("figures stored in version 1 go on from where they were", () => {
  storage.set(
    "copas.figures",
    '{"matches":3,"wins":1,"rounds":30,"points":200,"moons":2,"version":1,"counted":["X.1.1.0,0,0,26"]}',
  );
  for (const seen of [state(2), state(2, { phase: "match_over", sheet: [MOON], winner: 2 })])
    tally(seen);
  expect(figures()).toMatchObject({ matches: 4, wins: 2, rounds: 31, points: 200, moons: 3 });
});

test("damaged figures start again, and those of a later version are left alone", () => {
  storage.set("copas.figures", '{"rounds":"x","counted":7}');
  for (const seen of [state(2), result(2)]) tally(seen);
  expect(figures()).toMatchObject({ ...NOTHING, rounds: 1, moons: 1 });

  storage.set("copas.figures", '{"version":2,"games":[]}');
  for (const seen of [state(2), result(2)]) tally(seen);
  expect(storage.get("copas.figures")).toBe('{"version":2,"games":[]}');
});
