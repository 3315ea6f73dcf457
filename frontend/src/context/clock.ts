import { useEffect, useState } from "preact/hooks";
import type { SessionStatus } from "../net/status";

export const HURRY_MS = 7_000;

/** What is left now of a time that the latest state gave. */
export function timeLeft(ms: number, { state, stalled, receivedAt }: SessionStatus): number {
  return Math.max(0, state?.room.paused || stalled ? ms : ms - (performance.now() - receivedAt));
}

/** Draws the component again when the first of these waits is over. */
export function useRedrawAfter(waits: number[]): void {
  const [, redraw] = useState({});
  useEffect(() => {
    const coming = waits.filter((ms) => ms > 0);
    if (!coming.length) return;
    const timer = setTimeout(() => redraw({}), Math.min(...coming));
    return () => clearTimeout(timer);
  });
}

/** Whether a running clock, if there is one, is in its last seconds. */
export function useHurry(ms: number | null, status: SessionStatus): boolean {
  const calm = ms === null || status.stalled ? null : timeLeft(ms, status) - HURRY_MS;
  useRedrawAfter(calm === null ? [] : [calm]);
  return calm !== null && calm <= 0;
}
