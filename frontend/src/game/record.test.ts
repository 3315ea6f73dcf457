import { describe, expect, test } from "vitest";
import { BadRecord, type Flaw, readRecord } from "./record";
import { parseFile } from "./recordFile";
import { replay, winnerOf } from "./replay";

// The files that `copas replay` is tested with. Each holds its right answer.
const SAMPLES = import.meta.glob<string>("../../../tests/copas/records/*.json", {
  query: "?raw",
  import: "default",
  eager: true,
});
const WHOLE = SAMPLES["../../../tests/copas/records/whole-match.json"] ?? "";

const open = (text: string) => replay(readRecord(parseFile(text)));

function flawOf(text: string): Flaw | null {
  try {
    open(text);
    return null;
  } catch (error) {
    if (error instanceof BadRecord) return error.flaw;
    throw error;
  }
}

test.each(Object.entries(SAMPLES))("%s gets its right answer", (_, text) => {
  const answer = JSON.parse(text).expect;
  if (answer.error) {
    const { round, play } = answer.error;
    expect(flawOf(text)).toMatchObject({ kind: "play", round, play });
    return;
  }
  const rounds = open(text);
  const finished = rounds.filter((round) => round.score);
  expect(finished.map(({ score, moon }) => ({ points: score, moon }))).toEqual(answer.rounds);
  expect(rounds.at(-1)?.totals).toEqual(answer.totals);
  expect(winnerOf({ totals: answer.totals, target: 100 })).toBe(answer.winner);
});

describe("a file may be", () => {
  const plain = open(WHOLE);
  const spelt = WHOLE.replace(/"T([CDHS])"/g, '"10$1"')
    .replace(/"(\w+)S"/g, '"$1 ♠\ufe0f"')
    .replaceAll('"2C"', '"2c"');

  test("written with other spellings, line endings and unknown fields", () => {
    const extras = '\ufeff{"note": "\\"plays\\": 1", "note": 2, "format": 1.0,';
    expect(open(spelt.replace("{", extras).replaceAll("\n", "\r\n"))).toEqual(plain);
  });

  test("saved by the page, whatever the names", () => {
    const names = ['"rounds": []', "João \\ 😀", "\0\ud83d\u2028!", null];
    const saved = JSON.stringify({ ...JSON.parse(WHOLE), names });
    expect(open(saved)).toEqual(plain.map((round) => ({ ...round, players: names })));
  });
});

test.each<[string, Flaw]>([
  [" \n", { kind: "empty" }],
  ['{"format": 1, "rounds": [],}', { kind: "notJson" }],
  ['{"format": NaN, "rounds": []}', { kind: "notJson" }],
  ["{\0}\0", { kind: "encoding" }],
  ["[1]", { kind: "notRecord" }],
  ['{"format": 2, "rounds": []}', { kind: "format" }],
  ['{"format": 1}', { kind: "field", field: "rounds" }],
  ['{"format": 1, "first_round": "2", "rounds": []}', { kind: "field", field: "first_round" }],
  ['{"format": 1, "start_totals": [0, 0, 0, -1]}', { kind: "field", field: "start_totals" }],
  ['{"format": 1, "rounds": [{}]}', { kind: "field", field: "hands", round: 1 }],
  ['{"format": 1, "rounds": [{}], "rounds": []}', { kind: "repeated", field: "rounds" }],
  ['{"rounds": [{"plays": ["2C"], "pl\\u0061ys": []}]}', { kind: "repeated", field: "plays" }],
])("%j is refused", (text, flaw) => expect(flawOf(text)).toEqual(flaw));

test("a damaged match is refused at the place of the damage", () => {
  const damaged = (damage: (record: ReturnType<typeof JSON.parse>) => unknown) => {
    const record = JSON.parse(WHOLE);
    damage(record);
    return flawOf(JSON.stringify(record));
  };
  expect(damaged((r) => r.rounds[1].plays.push("1X"))).toEqual({
    kind: "card",
    round: 2,
    text: "1X",
  });
  expect(damaged((r) => r.rounds[1].hands[0].fill("2C"))).toEqual({ kind: "deck", round: 2 });
  expect(damaged((r) => r.rounds[1].plays.pop())).toEqual({ kind: "unfinished", round: 2 });
  expect(damaged((r) => r.rounds[1].plays.push("2C"))).toMatchObject({ kind: "play", play: 53 });
  expect(damaged((r) => r.rounds[1].passes[2].pop())).toEqual({ kind: "pass", round: 2, seat: 3 });
  expect(damaged((r) => Object.assign(r, { first_round: 4 }))).toMatchObject({ kind: "pass" });
  expect(damaged((r) => r.rounds.push(r.rounds[0]))).toMatchObject({ kind: "over" });
});

test("a record's target ends its match, and only a number is taken for one", () => {
  const withTarget = (target: unknown) => JSON.stringify({ ...JSON.parse(WHOLE), target });
  expect(flawOf(withTarget(50))).toMatchObject({ kind: "over" });
  for (const other of [100, null, "my coach"]) expect(flawOf(withTarget(other))).toBeNull();
  for (const wrong of [75, "50"])
    expect(flawOf(withTarget(wrong))).toEqual({ kind: "field", field: "target" });
  expect(winnerOf({ totals: [50, 3, 9, 16], target: 50 })).toBe(2);
});
