// Tips for a first game: when each one matters, and which of them this browser has shown.
import { useEffect, useState } from "preact/hooks";
import { load, save } from "../device/storage";
import { allVisits } from "../device/visits";
import { figures } from "../figures/tally";
import { type Card, suitOf } from "../game/cards";
import { inRound } from "../game/queries";
import type { State } from "../protocol";

const SHOWN_MS = 14_000;

type Moment = (state: State, chosen: Card[]) => boolean;

/** The most pressing first. */
const MOMENTS = {
  goal: (_, chosen) => !chosen.length,
  pass: ({ you }) => you.must === "pass",
  follow: ({ room: { trick }, you }) =>
    you.must === "play" && you.legal.some((card) => trick[0] && sameSuit(card, trick[0].card)),
  queen: ({ room, you }) =>
    inRound(room) &&
    (Boolean(room.queen_taken_by) ||
      room.trick.some(({ card }) => card === "QS") ||
      you.legal.includes("QS")),
  hearts: ({ room }) => inRound(room) && room.hearts_broken,
  // When someone is well on the way to it, or else at the first result.
  moon: ({ room }) => {
    const taken = room.seats.map(({ points }) => points).filter(Boolean);
    return room.result !== null || (taken.length === 1 && Math.max(...taken) >= 18);
  },
} satisfies Record<string, Moment>;

export type Tip = keyof typeof MOMENTS;
const TIPS = Object.keys(MOMENTS) as Tip[];

const sameSuit = (one: Card, other: Card) => suitOf(one) === suitOf(other);

function hasPlayed(): boolean {
  return figures().rounds > 0 || allVisits().some(([, visit]) => visit.playing || visit.hand);
}

/** Before the first deal leaves its traces, notes whether this browser is a newcomer's. */
export function prepareTips(): void {
  if (!load<{ seen: Tip[] }>("tips").seen) save("tips", { seen: hasPlayed() ? TIPS : [] });
}

function seen(): Tip[] {
  const { seen: stored } = load<{ seen: Tip[] }>("tips");
  return Array.isArray(stored) ? stored : TIPS;
}

export function nextTip(state: State, chosen: Card[]): Tip | null {
  if (!state.you.seat) return null;
  const shown = seen();
  return TIPS.find((tip) => !shown.includes(tip) && MOMENTS[tip](state, chosen)) ?? null;
}

/** A tip stays while its moment lasts, up to a limit. It waits whenever it would not be `heeded`. */
export function useTip(state: State, chosen: Card[], heeded: boolean) {
  const [{ begun }, set] = useState({ begun: null as Tip | null });
  const lasting = begun && MOMENTS[begun](state, chosen) ? begun : null;
  const tip = heeded ? (lasting ?? nextTip(state, chosen)) : null;

  useEffect(() => {
    if (begun && !lasting) set({ begun: null });
  }, [begun, lasting]);
  useEffect(() => {
    if (!tip) return;
    set({ begun: tip });
    save("tips", { seen: [...new Set([...seen(), tip])] });
    const timer = setTimeout(() => set({ begun: null }), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [tip]);

  function stopTips() {
    save("tips", { seen: TIPS });
    set({ begun: null });
  }
  return { tip, stopTips };
}
