import { useEffect, useState } from "preact/hooks";
import { Bubble } from "../company/Talk";
import { useRoom } from "../context";
import { HURRY_MS, timeLeft } from "../context/clock";
import { inRound, mayTake, sideOf } from "../game/queries";
import type { SeatView } from "../protocol";
import { type Text, useText } from "../text";
import { Icon } from "../widgets/Icon";
import { Name } from "../widgets/Name";
import { Taken } from "./Taken";
import "./seat.css";

export function seatNotes(seat: SeatView, t: Text): string[] {
  const notes = [];
  if (seat.kind === "human" && !seat.connected) notes.push(t.seat.away);
  if (seat.reserved_by) notes.push(t.seat.reservedBy(seat.reserved_by));
  else if (seat.promised) notes.push(t.seat.promised);
  else if (seat.leaving) notes.push(t.seat.leaving);

  return notes;
}

export function Avatar({ seat }: { seat: SeatView }) {
  const icon =
    seat.kind === "bot" ? "bot" : seat.kind === "free" ? "plus" : !seat.connected && "away";
  return (
    <span class={`avatar ${seat.kind} tint-${seat.seat}`} aria-hidden="true">
      {icon ? (
        <Icon name={icon} />
      ) : (
        /[\p{L}\p{N}\p{Extended_Pictographic}]/u.exec(seat.name ?? "")?.[0]
      )}
    </span>
  );
}

export function SitButton({ seat }: { seat: SeatView }) {
  const t = useText();
  const { state, send } = useRoom();
  const reserving = inRound(state.room);
  return (
    <button
      type="button"
      class="sit"
      data-seat={seat.seat}
      aria-label={(reserving ? t.seat.reserveAt : t.seat.sitAt)(seat.seat)}
      onClick={() => send({ type: "sit", seat: seat.seat })}
    >
      {reserving ? t.seat.reserve : t.seat.sit}
    </button>
  );
}

export function Seat({ seat }: { seat: SeatView }) {
  const t = useText();
  const { state, send, bubbles } = useRoom();
  const { room, you } = state;
  const said = seat.person && bubbles[seat.person];
  const side = sideOf(seat.seat, state);
  const mine = seat.seat === you.seat;
  const playing = inRound(room);
  const onTurn = room.turn === seat.seat;
  const hosts = room.people.some((person) => person.host && person.seat === seat.seat);

  if (seat.kind === "free") {
    const open = mayTake(seat, state);
    return (
      <div class={`seat ${side}`} data-side={side}>
        <button
          type="button"
          class="plate vacant"
          data-seat={seat.seat}
          disabled={!open}
          aria-label={open ? t.seat.sitAt(seat.seat) : undefined}
          onClick={() => send({ type: "sit", seat: seat.seat })}
        >
          <Avatar seat={seat} />
          {open ? t.seat.sit : t.seat.kept}
        </button>
      </div>
    );
  }
  return (
    <div class={`seat ${side}`} data-side={side} data-turn={onTurn}>
      <div class="plate">
        {playing && !mine && (
          <span class="held" aria-hidden="true">
            {Array.from({ length: seat.cards }, (_, index) => (
              <i key={index} class="back" style={{ "--n": index - (seat.cards - 1) / 2 }} />
            ))}
          </span>
        )}
        {seat.deadline_ms === null ? <Avatar seat={seat} /> : <Countdown ms={seat.deadline_ms} />}
        <div class="who">
          <Name>{seat.name ?? ""}</Name>
          <span class="unseen">
            {[
              t.chair(seat.seat),
              playing && mine && t.you,
              playing && seat.kind === "bot" && t.seat.bot,
              onTurn && t.seat.turn,
            ]
              .filter(Boolean)
              .join(", ")}
          </span>
          {said ? (
            <Bubble>{said}</Bubble>
          ) : room.phase === "passing" && seat.passed ? (
            <span class="tally passed">
              <Icon name="check" />
              {t.seat.passed}
            </span>
          ) : playing ? (
            <span class="tally">
              <Taken points={seat.points} queen={room.queen_taken_by === seat.seat} />
              <span>
                {t.seat.total} {seat.total}
              </span>
            </span>
          ) : (
            <span class="tally">
              {seat.level
                ? t.seat.botAt(t.levels[seat.level])
                : hosts
                  ? t.seat.host
                  : mine && t.you.toLowerCase()}
            </span>
          )}
        </div>
      </div>
      <div class="notes">
        {seatNotes(seat, t).map((note) => (
          <span key={note}>{note}</span>
        ))}
      </div>
      {!you.seat && !you.reserved && mayTake(seat, state) && <SitButton seat={seat} />}
    </div>
  );
}

/** Takes the avatar's place while a seat's clock runs. */
function Countdown({ ms }: { ms: number }) {
  const t = useText();
  const { state, status } = useRoom();
  const [, tick] = useState(0);
  const left = timeLeft(ms, status);
  const seconds = Math.ceil(left / 1000);
  const full = Math.max(ms, (state.room.turn_seconds ?? 30) * 1000);
  const hurry = left <= HURRY_MS;

  useEffect(() => {
    const timer = setInterval(() => tick(performance.now()), 250);
    return () => clearInterval(timer);
  }, []);

  return (
    <span
      class={hurry ? "avatar countdown hurry" : "avatar countdown"}
      role="timer"
      aria-label={t.seat.seconds(seconds)}
    >
      <svg viewBox="0 0 36 36" aria-hidden="true">
        <circle cx="18" cy="18" r="16" pathLength={1} stroke-dashoffset={1 - left / full} />
      </svg>
      {seconds > 99 ? <small>{seconds}</small> : seconds}
    </span>
  );
}
