import { expect, test, vi } from "vitest";
import whole from "../../../tests/copas/records/whole-match.json?raw";
import { answers, storage } from "../testing/browser";
import { result, state } from "../testing/states";
import { Recorder } from "./recorder";
import { eraseRecord, roundsOf, storedRecords } from "./stored";

const SAMPLE = JSON.parse(whole);
const PLAYERS = ["Ana", "Bia", "Sabiá", "Tatu"];
const PASSED: string[] = SAMPLE.rounds[0].passes[1];
const POINTS: number[] = SAMPLE.expect.rounds[0].points;
/** The sample's first round, as a room gives it. */
const ROUND = {
  hands: roundsOf(SAMPLE)[0]?.steps[1]?.hands,
  passes: null,
  plays: SAMPLE.rounds[0].plays,
  players: PLAYERS,
};

async function play(match_id: string, person = "p2", points = POINTS) {
  const recorder = new Recorder();
  recorder.see(state({ match_id }, { person, passed: PASSED }));
  recorder.see(state({ match_id, ...result(undefined, points) }, { person }));
  await recorder.busy;
}
const serve = () => {
  answers.GET = [200, { format: 1, rounds: [ROUND] }];
};

test("a finished round is kept with its owner's seat and pass, and no other pass", async () => {
  serve();
  await play("first");
  const [stored] = storedRecords();
  expect(stored?.seats).toEqual({ 1: 2 });
  const rounds = [{ ...ROUND, own_pass: { seat: 2, cards: PASSED } }];
  expect(stored?.record).toEqual({ format: 1, rounds });
  expect(roundsOf(stored?.record)[0]?.steps[0]?.given).toEqual([[], PASSED, [], []]);
});

test("an erased record stays erased when its room is entered again", async () => {
  serve();
  await play("first");
  storedRecords().forEach(eraseRecord);
  await play("second");
  await play("first");
  expect(storedRecords().map(({ id }) => id)).toEqual(["second"]);
});

test("the last ten matches are kept, each once", async () => {
  serve();
  for (const id of "abcdefghijkk") await play(id);
  expect(storedRecords().map(({ id }) => id)).toEqual([..."kjihgfedcb"]);
});

test("neither a watcher's match nor another match's record is kept", async () => {
  serve();
  await play("first", "p9");
  await play("second", "p2", [1, 1, 1, 23]);
  expect(storedRecords()).toEqual([]);
});

test("a record that could not be fetched is asked for again", async () => {
  await play("first");
  serve();
  await vi.advanceTimersToNextTimerAsync();
  expect(storedRecords()).toHaveLength(1);
});

test("a damaged list of records starts again", async () => {
  storage.set("copas.records", '{"matches": [null, 7, {}]}');
  serve();
  await play("first");
  expect(storedRecords()).toHaveLength(1);
});

const cards = (list: unknown) => ({ seat: 2, cards: list });
test.each(
  [
    7,
    "x",
    [],
    [1, 2, 3, 4],
    {},
    cards(null),
    cards([1, 2, 3]),
    cards(["a", "b", "c"]),
    { seat: 9, cards: PASSED },
    { seat: 1, cards: PASSED },
  ].map((junk) => [junk]),
)("a record opens with %j for its players and its own pass", (junk) => {
  const names = ["Eva", "Ivo", "Lia", "Rui"];
  const rounds = [{ ...ROUND, players: junk, own_pass: junk }];
  const [round] = roundsOf({ format: 1, rounds, names });
  expect(round).toMatchObject({ score: POINTS, players: names, ownPass: null });
  expect(round?.steps).toHaveLength(13);
});

test("a round with no names does not borrow those of a later one", () => {
  const rounds = [SAMPLE.rounds[0], { ...SAMPLE.rounds[1], players: PLAYERS }];
  const read = roundsOf({ format: 1, rounds });
  expect(read.map(({ players }) => players)).toEqual([[], PLAYERS]);
});
