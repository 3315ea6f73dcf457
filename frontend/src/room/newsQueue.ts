// News waits its turn, and its time counts only while it can be read.
import type { News } from "../text/news";

export const SHOWN_MS = 5_000;
/** Someone whose time ran out was probably not looking. */
export const MISSED_MS = 15_000;
/** Two lines on a phone. */
const LETTERS_AT_ONCE = 90;
const MOST_CHATTER = 4;
const MOST_WAITING = 24;

export function enqueue(queue: News[], fresh: News[]): News[] {
  const all = [...queue, ...fresh];
  // A repeat takes the later place, so that "locked" is never left after a newer "unlocked".
  const once = all.filter((one, n) => n === all.findLastIndex(({ text }) => text === one.text));
  const spare = once.filter(({ kind }) => kind === "chatter").slice(0, -MOST_CHATTER);
  return once.filter((one) => !spare.includes(one)).slice(-MOST_WAITING);
}

/** The first, and as many after it as fit. */
export function onShow(queue: News[]): News[] {
  let letters = 0;
  return queue.filter(({ text }, n) => {
    letters += text.length;
    return n === 0 || letters <= LETTERS_AT_ONCE;
  });
}
