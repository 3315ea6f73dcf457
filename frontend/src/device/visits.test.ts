import { expect, test } from "vitest";
import "../testing/browser";
import { CODE } from "../testing/states";
import { changePerson, remember, tookSeatLink, visitTo } from "./visits";

function openLink(token: string) {
  const transfer = { secret: token, key: token };
  remember(CODE, { transfer });
  tookSeatLink(CODE, transfer, token);
}

test("no number of seat links costs a browser its own token, or shows another its passes", () => {
  const own = { match: "1-0", rounds: { 1: { seat: 1, cards: ["QS"] } } };
  remember(CODE, { token: "own", name: "Ana", creator: "own", own });
  for (const token of "abcdef") openLink(token);
  const { others = [], ...present } = visitTo(CODE);
  expect([present.token, present.creator, present.own]).toEqual(["f", undefined, undefined]);

  changePerson(CODE, others[0] ?? {});
  expect(visitTo(CODE)).toMatchObject({ token: "own", name: "Ana", creator: "own", own });
  expect(visitTo(CODE).others?.map(({ token }) => token)).toEqual([..."cdef"]);
});
