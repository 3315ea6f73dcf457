import { useRef, useState } from "preact/hooks";
import { useRedrawAfter } from "../context/clock";
import type { SessionStatus } from "../net/status";
import type { PersonView, State } from "../protocol";

/** As long as the server, by default, makes one wait to nudge the same person again. */
const AGAIN_MS = 15_000;

/** Whom the viewer may nudge now, the host first, and a way to note that they have. */
export function useNudgeable({ room, you }: State, status: SessionStatus) {
  const [nudgedAt, setNudgedAt] = useState<Record<string, number>>({});
  const now = performance.now();
  const others = you.may_nudge ? room.awaited.filter(({ person }) => person !== you.person) : [];
  const waits = others.map(({ person, nudge_ms }) => ({
    person,
    ms: Math.max(status.receivedAt + nudge_ms, (nudgedAt[person] ?? -AGAIN_MS) + AGAIN_MS) - now,
  }));
  useRedrawAfter(waits.map(({ ms }) => ms));

  const due = room.people.filter(({ id }) =>
    waits.some(({ person, ms }) => person === id && ms <= 0),
  );
  return {
    target: due.find(({ host }) => host) ?? due[0],
    noteNudge: ({ id }: PersonView) => setNudgedAt({ ...nudgedAt, [id]: performance.now() }),
  };
}

/** The latest nudge that the viewer got, for as long as they are awaited and have not answered. */
export function useNudged({ room, you, seq, acks }: State): { seq: number; by: string } | null {
  const answered = useRef(seq);
  const wanted = room.awaited.some(({ person }) => person === you.person);
  if (acks.length || !wanted) answered.current = seq;
  const nudge = room.signals.findLast(
    (signal) => signal.kind === "nudged" && signal.person === you.person,
  );
  const by = room.people.find(({ id }) => id === nudge?.by);
  return nudge && by && nudge.seq > answered.current ? { seq: nudge.seq, by: by.name } : null;
}
