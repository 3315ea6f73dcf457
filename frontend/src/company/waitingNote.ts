// What to say when someone keeps the table waiting, and what the viewer can do about it.
import { useRoom } from "../context";
import { inRound, owesMove } from "../game/queries";
import type { Phrase } from "../net/status";
import type { PersonView } from "../protocol";
import { useText } from "../text";
import { useOverdue } from "./nudges";

export interface NoteAction {
  label: string;
  run(): void;
  /** A question and its consequence, to be confirmed first. */
  ask?: string[] | false;
}

export interface Note {
  text: string;
  actions?: NoteAction[];
  /** It is about the viewer, and comes before other notes. */
  own?: boolean;
}

export function useWaitingNote(nudged: string | null): Note | null {
  const t = useText();
  const { state, status, send } = useRoom();
  const { room, you } = state;
  const { overdue, mayNudge, noteNudge } = useOverdue(state, status);
  const heir = room.people.find(({ id }) => id === room.nudger);
  const host = room.people.find((person) => person.host);
  const movers = overdue.filter((person) => owesMove(person, room));
  const slow = movers.find(({ id }) => id !== you.person);
  // With no time limit the host comes to be awaited too, but only so as to unseat the slow.
  const toBlame = movers.length ? slow : overdue.find(({ id }) => id !== you.person);
  const waits = toBlame ? t.company.slow(toBlame.name) : "";

  const answer = (label: string, phrase: Phrase) => ({
    label,
    run: () => send({ type: "say", phrase }),
  });
  const here = answer(t.company.here, "one_moment");
  const nudge = (person: PersonView) => ({
    label: t.company.nudge,
    run() {
      noteNudge(person);
      send({ type: "nudge", person: person.id });
    },
  });
  const unseat = (slow && you.host ? [slow] : []).map(({ id, name }) => ({
    label: t.company.unseat,
    ask: inRound(room) && t.company.askUnseat(name),
    run: () => send({ type: "unseat", person: id }),
  }));

  if (heir && you.host) {
    return slow && !movers.some(({ id }) => id === you.person)
      ? { text: `${t.company.nudged(heir.name)} ${waits}`, actions: [...unseat, here], own: true }
      : { text: t.company.hostNudged(heir.name), actions: [here], own: true };
  }
  if (nudged) return { text: nudged, actions: [here], own: true };
  if (room.due_to_host === you.person) {
    const actions = [answer(t.company.phrases.back, "back")];
    return { text: t.company.lostHosting, actions, own: true };
  }
  if (heir && host) {
    const who = heir.id === you.person ? t.you.toLowerCase() : heir.name;
    return {
      text: `${slow && slow !== host ? waits : ""} ${t.company.takingOver(host.name, who)}`,
    };
  }
  if (!toBlame) return null;
  if (unseat.length && mayNudge(toBlame))
    return { text: `${waits} ${t.company.hostMay}`, actions: [nudge(toBlame), ...unseat] };
  if (unseat.length) return { text: waits, actions: unseat };
  if (host && mayNudge(host)) {
    const itself = !movers.length || movers.includes(host);
    const text = itself ? t.company.slow(host.name) : `${waits} ${t.company.askHost(host.name)}`;
    return { text, actions: [nudge(host)] };
  }
  const target = movers.find(mayNudge);
  return target ? { text: t.company.slow(target.name), actions: [nudge(target)] } : null;
}
