import { useLayoutEffect, useRef } from "preact/hooks";
import { CardFace } from "../cards/CardFace";
import { useRoom } from "../context";
import { sideOf } from "../game/queries";
import type { PlayView } from "../protocol";
import { useText } from "../text";
import { whoAt } from "../text/players";
import { flyFrom } from "./motion";
import { cardInFlight, launchPads } from "./playing";

/** Always draws the latest state. Motion only decorates it, so it cannot fall behind. */
export function Trick() {
  const t = useText();
  const { state, status } = useRoom();
  const { room, you } = state;
  const sent = cardInFlight(status);
  const plays = sent && you.seat ? [...room.trick, { seat: you.seat, card: sent }] : room.trick;
  const passed = room.phase === "passing" ? room.seats.filter((seat) => seat.passed) : [];
  return (
    <>
      {room.turn && !sent && <span class={`spot awaited ${sideOf(room.turn, state)}`} />}
      {passed.map(({ seat }) => (
        <span key={seat} class={`spot pile ${sideOf(seat, state)}`}>
          <Pile />
        </span>
      ))}
      <ol aria-label={t.table.trick} data-trick>
        {plays.map((play) => (
          <Played key={play.card} play={play} unconfirmed={play.card === sent} />
        ))}
      </ol>
    </>
  );
}

export function Pile() {
  return (
    <>
      {[-1, 0, 1].map((n) => (
        <i key={n} class="back" style={{ "--n": n }} />
      ))}
    </>
  );
}

function Played({ play: { seat, card }, unconfirmed }: { play: PlayView; unconfirmed: boolean }) {
  const t = useText();
  const { state } = useRoom();
  const side = sideOf(seat, state);
  const face = useRef<HTMLSpanElement>(null);
  const takes = state.room.trick_winner === seat;

  useLayoutEffect(() => {
    const plate = document.querySelector(`.seat.${side} .plate`);
    flyFrom(face.current, launchPads.get(card) ?? plate?.getBoundingClientRect());
    launchPads.delete(card);
  }, [card, side]);

  return (
    <li
      class={`spot ${side}`}
      data-played={card}
      data-side={side}
      data-takes={takes}
      data-unconfirmed={unconfirmed}
    >
      <span ref={face} role="img" aria-label={`${whoAt(seat, state, t)}: ${t.card(card)}`}>
        <CardFace card={card} />
      </span>
    </li>
  );
}
