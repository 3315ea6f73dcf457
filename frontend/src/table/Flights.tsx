import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { CardFace } from "../cards/CardFace";
import { useRoom } from "../context";
import { motionAllowed } from "../device/preferences";
import { dealOf, inRound, passTarget, type Side, sideOf } from "../game/queries";
import type { State } from "../protocol";
import { Pile } from "./Trick";

interface Flight {
  kind: "dealt" | "passed" | "collected";
  from: Side | "middle";
  to: Side;
  delay?: number;
  cards: ComponentChildren;
}

const LONGEST_FLIGHT_MS = 1_200;

function flightsBetween(before: State | null, after: State): Flight[] {
  const { room } = after;
  if (!inRound(room)) return [];
  if (!before || dealOf(before.room) !== dealOf(room)) {
    const fresh = !room.tricks_collected && !room.trick.length;
    return Array.from({ length: fresh ? 16 : 0 }, (_, n) => ({
      kind: "dealt",
      from: "middle",
      to: sideOf((n % 4) + 1, after),
      delay: n * 35,
      cards: <i class="back" />,
    }));
  }
  const trick = room.last_trick;
  if (trick && room.tricks_collected !== before.room.tricks_collected) {
    return trick.cards.map(({ seat, card }) => ({
      kind: "collected",
      from: sideOf(seat, after),
      to: sideOf(trick.winner, after),
      cards: <CardFace card={card} />,
    }));
  }
  if (before.room.phase !== "passing" || room.phase === "passing") return [];
  return room.seats.map(({ seat }) => ({
    kind: "passed",
    from: sideOf(seat, after),
    to: sideOf(passTarget(seat, room), after),
    cards: <Pile />,
  }));
}

/** Cards on their way off the table. They are copies, and newer ones simply replace them. */
export function Flights() {
  const { state } = useRoom();
  const last = useRef<State | null>(null);
  const [shown, show] = useState({ seq: 0, flights: [] as Flight[] });

  useLayoutEffect(() => {
    const flights = flightsBetween(last.current, state);
    last.current = state;
    if (flights.length && motionAllowed()) show({ seq: state.seq, flights });
  }, [state]);
  useLayoutEffect(() => {
    if (!shown.flights.length) return;
    const timer = setTimeout(() => show({ seq: 0, flights: [] }), LONGEST_FLIGHT_MS);
    return () => clearTimeout(timer);
  }, [shown]);

  return (
    <div key={shown.seq} aria-hidden="true">
      {shown.flights.map(({ kind, from, to, delay = 0, cards }) => (
        <span
          key={`${from}${delay}`}
          class={`spot flight ${from}`}
          style={{ animationDelay: `${delay}ms` }}
          data-flight={kind}
          data-to={to}
        >
          {cards}
        </span>
      ))}
    </div>
  );
}
