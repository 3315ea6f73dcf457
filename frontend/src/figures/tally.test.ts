import { expect, test } from "vitest";
import type { RoomView } from "../protocol";
import { storage } from "../testing/browser";
import { CODE, result, state, table } from "../testing/states";
import { figures, tally } from "./tally";

const NOTHING = { matches: 0, wins: 0, rounds: 0, points: 0, moons: 0 };
const WATCHING = table(["p1:Ana", "Capivara", "Sabiá", "Tatu", "p2:Bia"]);
const NEXT_ROUND = { round: 2, sheet: result().sheet };

/** Bia's browser sees these, in order. In the usual result she shoots the moon, from seat 2. */
function see(...rooms: Partial<RoomView>[]) {
  for (const room of rooms) tally(state(room, { person: "p2" }));
}

test("a tab that lags behind another does not count the round again", () => {
  see({}, result(), {}, result(), {}, NEXT_ROUND);
  expect(figures()).toMatchObject({ ...NOTHING, rounds: 1, moons: 1 });
});

test("the round counts for the seat that was played, not the one taken at the result", () => {
  const played = ["p2:Bia", "Capivara", "Sabiá", "Tatu"];
  see(table(played), result(played));
  expect(figures()).toMatchObject({ ...NOTHING, rounds: 1, points: 26 });
});

test("a round whose result was missed counts if the person has kept the seat", () => {
  see({}, NEXT_ROUND);
  expect(figures()).toMatchObject({ ...NOTHING, rounds: 1, moons: 1 });
});

const absent = [{ seq: 2, kind: "absent" as const, name: "Bia", person: "p2" }];
test.each<[string, Partial<RoomView>[]]>([
  ["that was only watched", [WATCHING, result(["p1:Ana", "Capivara", "Sabiá", "Tatu"])]],
  ["that a bot finished", [{}, WATCHING, result(["p1:Ana", "p2:Bia*", "Sabiá", "Tatu"])]],
  ["that a bot finished unseen", [{}, result(["p1:Ana", "p2:Bia*", "Sabiá", "Tatu"])]],
  ["in which the seat was lost", [{}, { ...NEXT_ROUND, ...WATCHING }]],
  ["in which the seat was lost and won back", [{}, { ...NEXT_ROUND, events: absent }]],
  ["that names nobody", [{}, result(["-", "-", "-", "-"])]],
  ["of an abandoned match", [{}, { ...NEXT_ROUND, match: 2, match_id: "second" }]],
  ["of a match from before a reopening", [{}, { ...NEXT_ROUND, match_id: "second" }]],
])("a round %s does not count", (_, rooms) => {
  see(...rooms);
  expect(figures()).toMatchObject(NOTHING);
});

test.each([
  ["seen", result()],
  ["missed", NEXT_ROUND],
])("a round that the server mostly played does not count, with its result %s", (_, room) => {
  see({});
  tally(state(room, { person: "p2", missed_rounds: [1] }));
  expect(figures()).toMatchObject(NOTHING);
});

test("the same score in a reopened room is another round", () => {
  see(result(), { ...result(), match_id: "second" });
  expect(figures().rounds).toBe(2);
});

test("figures stored in version 1 go on from where they were", () => {
  storage.set(
    "copas.figures",
    '{"matches":3,"wins":1,"rounds":30,"points":200,"moons":2,"version":1,"counted":["X.1.1.0,0,0,26"]}',
  );
  see({}, { ...result(), phase: "match_over", winner: 2 });
  expect(figures()).toMatchObject({ matches: 4, wins: 2, rounds: 31, points: 200, moons: 3 });
});

test("a round stored with no match id counts, unless the stored figures have counted it", () => {
  const playing = { person: "p2", match: 1, round: 1, seat: 2 };
  storage.set("copas.visits", JSON.stringify({ [`r${CODE}`]: { playing } }));
  see(NEXT_ROUND);
  expect(figures().rounds).toBe(1);

  storage.set("copas.figures", `{"rounds":5,"version":1,"counted":["${CODE}.1.1.26,0,26,26"]}`);
  see(result());
  expect(figures().rounds).toBe(5);
});

test("damaged figures start again, and those of a later version are left alone", () => {
  storage.set("copas.figures", '{"rounds":"x","counted":7}');
  see({}, result());
  expect(figures()).toMatchObject({ ...NOTHING, rounds: 1, moons: 1 });

  storage.set("copas.figures", '{"version":2,"games":[]}');
  see({}, result());
  expect(storage.get("copas.figures")).toBe('{"version":2,"games":[]}');
});
