import { afterEach, expect, test, vi } from "vitest";
import { remember, visitTo } from "../device/visits";
import type { State } from "../protocol";
import { answers, latest, page, posted, sockets } from "../testing/browser";
import { CODE, result, state, table } from "../testing/states";
import { callOffLeave, deliverLeaves } from "./leave";
import { Session } from "./session";

let session: Session;

/** The next socket is welcomed, and shown this. */
function arrive(seen: State) {
  latest().open();
  latest().receive({ type: "welcome", protocol: 1, token: "own", saved_match_seconds: 600 });
  latest().receive(seen);
}

function enter(seen = state()) {
  session = new Session(CODE, "Ana", null);
  arrive(seen);
}

async function dropAndRedial() {
  latest().end(1006);
  await vi.advanceTimersToNextTimerAsync();
}

afterEach(() => {
  session.close();
  callOffLeave(CODE);
});

test("a page resumes its expired match once it is in view, and keeps the table meanwhile", async () => {
  enter();
  answers.GET = [404, { code: "room_expired", resumable: true }];
  answers.POST = [201, { code: CODE, token: "own" }];
  page.hidden = true;
  await dropAndRedial();
  latest().end(4404);
  await vi.advanceTimersByTimeAsync(3_600_000);
  expect([sockets.length, posted]).toEqual([2, []]);

  page.hidden = false;
  page.dispatchEvent(new Event("visibilitychange"));
  latest().end(4404);
  await vi.advanceTimersByTimeAsync(0);
  expect(posted).toEqual([{ reopen: { code: CODE, token: "own", resume: true } }]);
  expect(session.value.state).not.toBeNull();
  arrive(state({}, {}, 99));
  expect(session.value).toMatchObject({ link: "up", notice: null, rollbacks: 0 });
});

test("a seat link is not used in a hello while it is resuming the room", async () => {
  remember(CODE, { transfer: { secret: "secret", key: "key" } });
  session = new Session(CODE, "Ana", null);
  answers.GET = [404, { code: "room_expired", resumable: true }];
  answers.POST = [201, { code: CODE, token: "given" }];
  latest().end(4404);
  vi.advanceTimersToNextTimer(); // The link retries before the server has answered.
  latest().open();
  expect(latest().sent).toEqual([]);
  await vi.advanceTimersByTimeAsync(0);
  arrive(state());
  expect(latest().sent).toMatchObject([{ type: "hello", token: "given" }]);
});

test("a room that was started afresh is not taken for one that lost its saves", async () => {
  enter(state({ round: 3 }));
  latest().end(1006);
  session.send({ type: "play", card: "2C", seq: 1 });
  await vi.advanceTimersToNextTimerAsync();
  arrive(state({ match_id: "second", round: 1 }, {}, 99));
  expect(session.value.notice).toEqual({ kind: "replaced" });
  expect(latest().types).toEqual(["hello"]);
});

test("a leave made offline is delivered later, though the page has moved on", async () => {
  enter();
  latest().end(1006);
  session.leave();
  session.close();
  expect(session.value.ending).toBe("leaving");
  await dropAndRedial();
  arrive(state());
  expect(latest().sent).toMatchObject([{ type: "hello", token: "own" }, { type: "leave" }]);
  latest().end(1000);
  expect(session.value.ending).toBe("left");
  expect(visitTo(CODE)).toMatchObject({ leaving: null, name: null, match: null });
});

test("a leave whose answer was lost is sent again, with a fresh id", async () => {
  enter();
  session.leave();
  await dropAndRedial();
  arrive(state());
  const [first, second] = sockets.map(({ sent }) => sent.find(({ type }) => type === "leave")?.id);
  expect(new Set([first, second, undefined]).size).toBe(3);
  expect(session.value.ending).toBe("leaving");
});

test("a leave outlives a reload, and entering again calls it off", () => {
  remember(CODE, { token: "own", leaving: { name: "Ana", devices: 1 } });
  deliverLeaves();
  const departing = latest();
  departing.open();
  expect(departing.types).toEqual(["hello"]);
  enter();
  departing.receive(state());
  expect([departing.types, visitTo(CODE).leaving]).toEqual([["hello"], null]);
});

test("a leave that finds the room gone is said to be undelivered", () => {
  enter();
  latest().end(1006);
  session.leave();
  latest().end(4404);
  expect(session.value.ending).toBe("left_unheard");
});

test("a late leave spares a device that the seat has gone to since", () => {
  enter();
  latest().end(1006);
  session.leave();
  arrive(state({}, { devices: 2 }));
  expect([latest().types, session.value.ending]).toEqual([["hello"], "left_device"]);
});

test("a tab that was cut off does not undo another tab's leave", async () => {
  enter();
  await dropAndRedial();
  remember(CODE, { name: null, outsider: true });
  latest().open();
  expect([latest().types, session.value.ending]).toEqual([[], "left"]);
});

test("a device that was cut off does not undo a leave made on another", async () => {
  enter();
  await dropAndRedial();
  const ana = { name: "Ana", person: "p1" };
  const events = [
    { ...ana, seq: 5, kind: "left" as const },
    { ...ana, seq: 9, kind: "entered" as const },
  ];
  arrive(state({ events }, { devices: 2 }, 9));
  expect([latest().types, session.value.ending]).toEqual([["hello", "leave"], "leaving"]);
});

test.each([
  [{ person: "p1", host: false, owner: true }, undefined, "own"],
  [{ person: "p2", host: true, owner: true }, undefined, "own"],
  [{ person: "p2", host: true, owner: false }, undefined, undefined],
  [{ person: "p1", host: false, owner: false }, "own", undefined],
])("only the owner may reopen, whoever hosts (%#)", (you, before, after) => {
  remember(CODE, { creator: before, transfer: { secret: "secret", key: "key" } });
  enter(state({}, you));
  expect(visitTo(CODE).creator).toBe(after);
});

const watching = (...seats: string[]) => ({ ...result(), ...table([...seats, "p1:Ana"]) });

test("an entrant who is beaten to a seat takes another, and one who then stands stays up", async () => {
  remember(CODE, { seeking: true });
  enter(state(watching("Arara", "p2:Bia", "Sabiá", "Tatu")));
  latest().receive(state(watching("p3:Eva", "p2:Bia", "Sabiá", "Tatu")));
  latest().receive({ type: "error", id: latest().sent[1]?.id, code: "seat_taken" });
  expect(latest().sent.slice(1)).toMatchObject([{ type: "sit" }, { type: "sit" }]);

  latest().receive({ ...state(result()), acks: [latest().sent[2]?.id] });
  const stood = state(watching("p3:Eva", "p2:Bia", "-", "Tatu"));
  latest().receive(stood);
  await dropAndRedial();
  arrive(stood);
  expect(sockets.flatMap(({ types }) => types)).toEqual(["hello", "sit", "sit", "hello"]);
});

test("someone back from an absence between rounds asks the room for a seat again", async () => {
  enter(state(table(["Arara", "p2:Bia", "Sabiá", "p1:Ana"])));
  await dropAndRedial();
  const events = [{ seq: 9, kind: "entered" as const, name: "Ana", person: "p1" }];
  arrive(state({ ...watching("-", "p2:Bia", "Sabiá", "Tatu"), events }, { may_resume: true }, 9));
  expect(latest().sent[1]).toEqual({ type: "sit", id: expect.any(String) });
});
