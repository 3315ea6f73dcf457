// What has happened between two states that the table does not show by itself.
import { dealOf, offersAutoplay } from "../game/queries";
import type { EventView, SignalView, State } from "../protocol";
import type { Text } from "./pt";

export interface News {
  text: string;
  /**
   * `round` news means nothing once the round is over, and `missed` news once the person has moved
   * again. Only `chatter` may give way when there is more news than anyone could read.
   */
  kind?: "round" | "missed" | "chatter";
}

const EVENT_KINDS: Partial<Record<EventView["kind"], News["kind"]>> = {
  entered: "chatter",
  timed_out: "round",
};

export function news(before: State, after: State, t: Text): News[] {
  const fresh = ({ seq }: { seq: number }) => seq > before.seq;
  const { events, signals } = after.room;
  const { received } = after.you;
  const told: { text: string | false | null | undefined; kind?: News["kind"] }[] = [
    ...events.filter(fresh).map((event) => ({
      text: eventText(event, before, after, t),
      kind: leftNoSeat(event, before) ? "chatter" : EVENT_KINDS[event.kind],
    })),
    ...signals.filter(fresh).map((signal) => ({
      text: signalText(signal, before, after, t),
      kind: signal.kind === "nudged" ? ("chatter" as const) : undefined,
    })),
    { text: chosenFor(before, after, t), kind: "missed" },
    {
      text: received.length > 0 && !before.you.received.length && t.said.received(received),
      kind: "round",
    },
    {
      text: offersAutoplay(after) && !before.you.may_autoplay && t.said.noPointsLeft,
      kind: "round",
    },
    { text: after.room.hard_fallback && !before.room.hard_fallback && t.coach.fellBack },
  ];
  return told.flatMap(({ text, kind }) => (text ? [{ text, kind }] : []));
}

const leftNoSeat = ({ kind, person }: EventView, { room }: State) =>
  (kind === "left" || kind === "absent") && !room.seats.some((seat) => seat.person === person);

const ownTimeout = ({ kind, person }: EventView, { you }: State) =>
  kind === "timed_out" && person === you.person;

/** What the server passed or played for the viewer between two states, for want of time. */
export function chosenFor(before: State, after: State, t: Text): string | null {
  const times = after.room.events.filter((one) => one.seq > before.seq && ownTimeout(one, after));
  if (!times.length) return null;
  const passed = before.you.must === "pass" ? after.you.passed : [];
  const played = before.you.hand.filter((card) => ![...after.you.hand, ...passed].includes(card));
  // Over a gap in the states, other moves may lie between.
  if (times.length > 1 || dealOf(before.room) !== dealOf(after.room)) return t.missed.some;
  if (passed.length) return t.missed.passed(passed);
  return played[0] && played.length === 1 ? t.missed.played(played[0]) : t.missed.some;
}

/** The name as the first of these states that has the person shows it. */
function shownName(about: { person?: string | null; name: string }, ...states: State[]): string {
  const people = states.flatMap(({ room }) => room.people);
  return people.find(({ id }) => id === about.person)?.name ?? about.name;
}

function eventText(event: EventView, before: State, after: State, t: Text): string | null {
  const name = shownName(event, after, before);
  if (event.kind === "host_changed") {
    const owns = ({ kind, seq, person }: SignalView) =>
      kind === "owner_changed" && seq === event.seq && person === event.person;
    if (after.room.signals.some(owns)) return null;
    if (event.person === after.you.person) return t.signals.youHost;
  }
  if (ownTimeout(event, after)) return null;
  return (event.by_operator ? t.company.expelled : t.events[event.kind])(name);
}

/** Gives nothing for a kind that this page does not know. A phrase is no news: it has a bubble. */
function signalText(signal: SignalView, before: State, after: State, t: Text) {
  const name = shownName(signal, after, before);
  const mine = signal.person === after.you.person;
  const who = mine ? t.you : name;
  const { seat = 0, from_seat: from } = signal;
  const total = (number: number) => after.room.seats[number - 1]?.total ?? 0;
  switch (signal.kind) {
    case "sat":
      return from
        ? t.signals.moved(who, from, total(from), seat, total(seat))
        : t.signals.sat(who, seat, total(seat));
    case "stood":
      return t.signals.stood(who, seat);
    case "unseated":
      return t.company.unseated(mine ? t.you.toLowerCase() : name);
    case "nudged": {
      const by = shownName({ person: signal.by, name: "" }, after);
      return !mine && t.company.nudgedOther(signal.by === after.you.person ? t.you : by, name);
    }
    case "renamed": {
      const old = shownName({ ...signal, name: signal.old_name ?? "" }, before);
      return t.signals.renamed(old, name);
    }
    case "resumed":
      return !mine && t.signals.resumed(name);
    case "locked":
    case "unlocked":
      return t.signals[signal.kind](who);
    case "readmitted":
      return t.signals.readmitted(name);
    case "owner_changed":
      return mine ? t.signals.youOwn : t.signals.owns(name);
  }
}
