import { useRoom } from "../context";
import type { Phrase } from "../net/status";
import { useText } from "../text";
import { useNudgeable } from "./nudges";

/** Words about someone who keeps the table waiting, and the one thing to do about it. */
export interface NudgeNote {
  text: string;
  action?: { label: string; run(): void };
  /** It is about the viewer, and comes before other notes. */
  own?: boolean;
}

export function useNudgeNote(nudged: string | null): NudgeNote | null {
  const t = useText();
  const { state, status, send } = useRoom();
  const { room, you } = state;
  const { target, noteNudge } = useNudgeable(state, status);
  const heir = room.people.find(({ id }) => id === room.nudger);
  const host = room.people.find((person) => person.host);
  const answered = (text: string, label: string, phrase: Phrase): NudgeNote => ({
    text,
    action: { label, run: () => send({ type: "say", phrase }) },
    own: true,
  });

  if (heir && you.host)
    return answered(t.company.hostNudged(heir.name), t.company.here, "one_moment");
  if (nudged) return answered(nudged, t.company.here, "one_moment");
  if (room.due_to_host === you.person)
    return answered(t.company.lostHosting, t.company.phrases.back, "back");
  if (heir && host) {
    const who = heir.id === you.person ? t.you.toLowerCase() : heir.name;
    return { text: t.company.takingOver(host.name, who) };
  }
  if (!target) return null;
  const run = () => {
    noteNudge(target);
    send({ type: "nudge", person: target.id });
  };
  return { text: t.company.slow(target.name), action: { label: t.company.nudge, run } };
}
