import { expect, test } from "vitest";
import type { News } from "../text/news";
import { enqueue, onShow } from "./newsQueue";

const texts = (news: News[]) => news.map(({ text }) => text);

test("a crowd that comes in pushes out only its own news", () => {
  const crowd = Array.from({ length: 30 }, (_, n): News => ({ text: `${n}`, kind: "chatter" }));
  expect(texts(enqueue([{ text: "locked" }], crowd))).toEqual(["locked", "26", "27", "28", "29"]);
});

test("a repeat comes last, so that the last word is the true one", () => {
  const queue = enqueue([{ text: "locked" }, { text: "unlocked" }], [{ text: "locked" }]);
  expect(texts(queue)).toEqual(["unlocked", "locked"]);
});

test("what does not fit waits, and nothing overtakes it", () => {
  const [long, short] = [{ text: "x".repeat(120) }, { text: "y" }];
  expect([onShow([long, short]), onShow([short, long, short])]).toEqual([[long], [short]]);
});
