import { useRef, useState } from "preact/hooks";
import { useRedrawAfter } from "../context/clock";
import type { SessionStatus } from "../net/status";
import type { PersonView, State } from "../protocol";

/** As long as the server, by default, makes one wait to nudge the same person again. */
const AGAIN_MS = 15_000;

/** Those on whom the table has waited too long, and which of them the viewer may nudge now. */
export function useOverdue({ room, you }: State, status: SessionStatus) {
  const [nudgedAt, setNudgedAt] = useState<Record<string, number>>({});
  const now = performance.now();
  const untilDue = new Map(
    room.awaited.map(({ person, nudge_ms }) => [person, status.receivedAt + nudge_ms - now]),
  );
  const untilAgain = (id: string) => (nudgedAt[id] ?? -AGAIN_MS) + AGAIN_MS - now;
  useRedrawAfter([...untilDue].flatMap(([id, ms]) => [ms, untilAgain(id)]));

  const overdue = room.people.filter(({ id }) => (untilDue.get(id) ?? 1) <= 0);
  return {
    overdue,
    mayNudge: (person: PersonView) =>
      you.may_nudge &&
      person.id !== you.person &&
      overdue.includes(person) &&
      untilAgain(person.id) <= 0,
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
