// Plays a card that is the only legal one, after a wait that the others cannot tell from a choice.
import { useEffect, useRef } from "preact/hooks";
import { preferences } from "../device/preferences";
import type { Card } from "../game/cards";
import { useObserved } from "../observable";

const [SHORTEST_MS, LONGEST_MS] = [700, 8_000];
/** How long the person's latest real choices took. The first stand in until there are enough. */
let thoughts = [1_200, 1_700, 2_300, 3_200];

export function noteThought(ms: number): void {
  thoughts = [...thoughts, Math.min(Math.max(ms, SHORTEST_MS), LONGEST_MS)].slice(-12);
}

/** Like one of those, and well within any time limit. */
export function waitLikeAPerson(limitMs: number | null): number {
  const usual = thoughts[Math.floor(Math.random() * thoughts.length)] ?? SHORTEST_MS;
  return Math.min(usual, 0.6 * (limitMs ?? Infinity)) * (0.8 + 0.4 * Math.random());
}

/** `playable` is empty whenever the person cannot play. Gives a way to note a choice of theirs. */
export function useForcedPlay(
  playable: Card[],
  limitMs: number | null,
  play: (card: Card) => void,
) {
  const { playForced } = useObserved(preferences);
  const latest = useRef({ play, limitMs, since: 0 });
  Object.assign(latest.current, { play, limitMs });
  const options = playable.join();
  const only = playForced && playable.length === 1 && options;
  useEffect(() => {
    if (options) latest.current.since = performance.now();
    if (!only) return;
    const wait = waitLikeAPerson(latest.current.limitMs);
    const timer = setTimeout(() => latest.current.play(only), wait);
    return () => clearTimeout(timer);
  }, [options, only]);
  return () => playable.length > 1 && noteThought(performance.now() - latest.current.since);
}
