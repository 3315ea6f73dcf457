import { expect, test } from "vitest";
import { tellApart } from "../game/names";
import type { SignalView } from "../protocol";
import { result, state, table, USUAL } from "../testing/states";
import { news } from "../text/news";
import { pt } from "../text/pt";
import { commentary, prompt, verdict } from "../text/wording";
import { rowNotes } from "./rows";

const WON_BY_2 = { winner: 2, round: 6, phase: "match_over" as const };
const HEIR = table(["p1:Ana", "p3:Eva", "Sabiá", "Tatu", "p2:Bia"]);

test.each([
  ["its heir", HEIR, USUAL, "p3", "Bia venceu!"],
  ["a winner who has stood up", HEIR, USUAL, "p2", "Você venceu!"],
  ["those who stay", table(["p1:Ana", "-", "Sabiá", "Tatu"]), USUAL, "p1", "Bia venceu!"],
  ["the heir of a bot", HEIR, ["p1:Ana", "Capivara", "Sabiá", "Tatu"], "p3", "Capivara venceu!"],
  ["its holder, with no names saved", HEIR, ["-", "-", "-", "-"], "p3", "Cadeira 2 venceu!"],
])("the winning seat, as told to %s", (_, seats, players, person, title) => {
  expect(verdict(state({ ...seats, ...result(players), ...WON_BY_2 }, { person }), pt)[0]).toBe(
    title,
  );
});

test("a result's row says who finished the round and who has the seat now", () => {
  const now = table(["p1:Ana", "p3:Eva", "-", "Tatu"]);
  const seen = state(
    { ...now, ...result(["p1:Ana", "p2:Bia*", "Sabiá", "Tatu"]) },
    { person: "p3" },
  );
  expect(seen.room.seats.map((seat) => rowNotes(seat, seen, pt))).toEqual([
    [],
    ["um bot terminou", "cadeira com Eva (você)"],
    ["cadeira livre"],
    [],
  ]);
});

test("a row whose player has taken a new name gives that too", () => {
  const seen = state({ ...table(["p1:Ana", "p2:Bibi", "Sabiá", "Tatu"]), ...result() });
  expect(seen.room.seats.flatMap((seat) => rowNotes(seat, seen, pt))).toContain("agora Bibi");
});

test("one's own moon is no clean round", () => {
  const seen = state({ ...table(USUAL, [26, 0, 26, 26]), ...result() }, { person: "p2" });
  expect(prompt(seen, pt)).toBe(
    "Com a lua, você está em 1º lugar. Esperando Ana iniciar a rodada.",
  );
});

const signal = (kind: string, details: object = {}, seq = 2) =>
  ({ seq, kind, name: "Bia", person: "p2", ...details }) as SignalView;

test("a change of seats is told once, with both totals, and an unknown signal is not", () => {
  const signals = [
    signal("stood", { seat: 2 }, 1),
    signal("waved"),
    signal("sat", { seat: 3, from_seat: 2 }),
  ];
  const before = state(result());
  const moved = table(["p1:Ana", "-", "p2:Bia", "Tatu"], [9, 40, 1, 2]);
  const after = state({ ...result(), ...moved, signals }, {}, 2);
  expect(news(before, after, pt)).toEqual([
    { text: "Bia trocou a cadeira 2 (40 pontos) pela cadeira 3 (1 ponto)." },
  ]);
  expect(commentary(before, after, pt).join()).not.toContain("sentou");
});

test("news says which namesake left, and which took a new name", () => {
  const before = tellApart(state(table(["p1:Ana", "p2:Ana", "p3:Ana", "Tatu"])));
  const events = [{ seq: 2, kind: "left" as const, name: "Ana", person: "p3" }];
  const signals = [signal("renamed", { old_name: "Ana" })];
  const after = tellApart(state({ events, signals }, {}, 2));
  expect(news(before, after, pt).map(({ text }) => text)).toEqual([
    "Ana (3) saiu da sala.",
    "Ana (2) agora se chama Bia.",
  ]);
  expect(commentary(before, after, pt).join()).not.toContain("Bia sentou");
});

test("a pause says who is still missing", () => {
  const paused = state({ paused: true });
  expect(prompt(paused, pt)).toBe(pt.prompt.mayResume);
  Object.assign(paused.room.people[1] ?? {}, { connected: false });
  expect(prompt(paused, pt)).toBe("Em pausa. Falta Bia.");
});
