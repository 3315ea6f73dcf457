import { expect, test, vi } from "vitest";
import { noteMatch } from "../device/unfinished";
import { remember, visitTo } from "../device/visits";
import { findRecentRooms, knownRecentRooms } from "../home/recent";
import { answers, posted, storage } from "../testing/browser";
import { CODE, state } from "../testing/states";
import { findWayIn } from "./expiry";

const DAY = 86_400;
const TRANSFER = { transfer: { secret: "secret", key: "new key" } };

function expired(resumable: boolean) {
  answers.GET = [404, { code: "room_expired", resumable }];
  answers.POST = [201, { code: CODE, token: "given" }];
}

function played({ creator = false, keptSeconds = 7 * DAY } = {}) {
  remember(CODE, { token: "own", name: "Ana", ...(creator && { creator: "own" }) });
  noteMatch(state(), keptSeconds);
}

test("a saved match is neither resumed nor dropped until the person chooses", async () => {
  played({ creator: true });
  expired(true);
  expect(await findWayIn(CODE, null)).toMatchObject({ mayResume: true, mayReopen: true });
  expect(posted).toEqual([]);
  expect(await findWayIn(CODE, "resume")).toEqual({ kind: "resumed" });
  expect(await findWayIn(CODE, "afresh")).toEqual({ kind: "reopened" });
  expect(posted).toEqual([
    { reopen: { code: CODE, token: "own", resume: true } },
    { reopen: { code: CODE, token: "own" } },
  ]);
});

test("a creator who only watched does not drop the others' match unasked", async () => {
  remember(CODE, { token: "own", creator: "own", name: "Ana" });
  noteMatch(state({}, { person: "p9" }), DAY);
  expired(true);
  expect(await findWayIn(CODE, "resume")).toMatchObject({ mayResume: false, mayReopen: true });
  expect(posted).toEqual([]);
});

test.each([
  [0, 1, "unkept"],
  [7 * DAY, 8, "lapsed"],
  [7 * DAY, 1, "dropped"],
])("kept for %i s and gone after %i days, it is %s", async (keptSeconds, days, lost) => {
  played({ creator: true, keptSeconds });
  vi.advanceTimersByTime(days * DAY * 1000);
  expired(false);
  expect(await findWayIn(CODE, "resume")).toMatchObject({ kind: "expired", lost });
  expect(posted).toEqual([]);
  answers.GET = [404, { code: "no_room" }];
  expect(await findWayIn(CODE, "resume")).toEqual({ kind: "ended", ending: "no_room", lost });
});

test.each([
  [403, "forbidden", { mayResume: false, lost: "not_yours" }, false],
  [503, "server_full", { mayResume: true, failure: "server_full" }, true],
  [409, "no_saved_match", { kind: "unreachable" }, true],
])("a resume that gets %i %s", async (status, code, finding, stillListed) => {
  played();
  expired(true);
  answers.POST = [status, { code }];
  expect(await findWayIn(CODE, "resume")).toMatchObject(finding);
  expect(knownRecentRooms().length > 0).toBe(stillListed);
});

test("a seat link resumes the match, and this device keeps a token instead", async () => {
  remember(CODE, { token: "someone else's", ...TRANSFER });
  expired(true);
  expect(await findWayIn(CODE, null)).toEqual({ kind: "resumed" });
  expect(posted).toEqual([{ reopen: { code: CODE, transfer: "secret", resume: true } }]);
  expect(visitTo(CODE)).toEqual({
    others: [{ token: "someone else's", transfer: null }],
    token: "given",
    key: "new key",
    transfer: null,
    ownLink: "secret",
  });
});

test("a seat link that is refused is said to be dead", async () => {
  remember(CODE, TRANSFER);
  expired(true);
  answers.POST = [403, { code: "forbidden" }];
  expect(await findWayIn(CODE, null)).toEqual({ kind: "ended", ending: "bad_transfer" });
});

test("the first page lists a match with no network, and tells its loss once", async () => {
  played();
  const match = { names: ["Ana", "Bia", "Sabiá", "Tatu"], round: 1, seat: 1 };
  expect(await findRecentRooms()).toMatchObject([{ code: CODE, kind: "match", match }]);
  answers.GET = [404, { code: "room_closed" }];
  expect(await findRecentRooms()).toMatchObject([{ match, lost: "closed" }]);
  expect(await findRecentRooms()).toEqual([]);
});

test("passing through many rooms does not cost a saved match its token", () => {
  played();
  for (let n = 0; n < 50; n++) remember(`ROOM${n}`, { token: "other" });
  expect(visitTo(CODE).token).toBe("own");
  expect(Object.keys(JSON.parse(storage.get("copas.visits") ?? ""))).toHaveLength(21);
});

test("a stored visit that names no match still leads to its saved one, and loses nothing", async () => {
  const visit = {
    ...{ key: "key", token: "own", name: "Ana", creator: "own", quick: "dealt", transfer: null },
    hand: { deal: "1.1", order: ["QS", "2C"] },
    playing: { person: "p1", match: 1, round: 1, seat: 1 },
    enteredAt: Date.now() - 3 * DAY * 1000,
  };
  storage.set("copas.visits", JSON.stringify({ [`r${CODE}`]: visit }));
  expired(true);
  expect(await findRecentRooms()).toEqual([{ code: CODE, kind: "match" }]);
  expect(await findWayIn(CODE, "resume")).toEqual({ kind: "resumed" });
  noteMatch(state(), DAY);
  expect(visitTo(CODE)).toMatchObject(visit);
});

test.each([
  [3, 1],
  [4, 0],
])("a challenge that is left after %i rounds is listed %i times as unfinished", (round, times) => {
  const sheet = Array(round).fill({ points: [26, 0, 0, 0], moon: null });
  noteMatch(state({ phase: "round_over", challenge: "2026-06-15", round, sheet }), 7 * DAY);
  expect(knownRecentRooms()).toHaveLength(times);
});
