import { useEffect, useState } from "preact/hooks";
import type { Summary } from "../protocol";
import { type Answer, findRoom, isGone } from "./api";

const AGAIN_MS = 3_000;

/** What anyone may know of a room. It is asked for again for as long as the person `waits`. */
export function useSummary(code: string, waits: (found: Answer<Summary>) => boolean) {
  const [found, setFound] = useState<Answer<Summary> | null>(null);
  const [waiting, setWaiting] = useState(true);
  // biome-ignore lint/correctness/useExhaustiveDependencies: `waits` is a rule, and never changes.
  useEffect(() => {
    if (!waiting) return;
    async function look() {
      const answer = await findRoom(code);
      const lost = !answer.ok && !isGone(answer.code) && answer.code !== "blocked";
      setFound((before) => (lost && before ? before : answer));
      if (!lost) setWaiting(waits(answer));
    }
    void look();
    const timer = setInterval(() => document.hidden || look(), AGAIN_MS);
    return () => clearInterval(timer);
  }, [code, waiting]);
  return found;
}
