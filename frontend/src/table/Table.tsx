import { Pip } from "../cards/CardFace";
import { TalkButton } from "../company/Talk";
import { useRoom } from "../context";
import { inRound, passTarget, sideOf } from "../game/queries";
import { useText } from "../text";
import { Icon } from "../widgets/Icon";
import { Flights } from "./Flights";
import { Seat } from "./Seat";
import { Trick } from "./Trick";
import "./table.css";

export function Table() {
  const t = useText();
  const { state } = useRoom();
  const { room, you } = state;
  const playing = inRound(room);
  return (
    <section class="felt" aria-label={t.table.label} data-felt>
      {playing && (
        <>
          <p class="corner round-note">
            <b>{t.round(room.round)}</b>{" "}
            <span class={room.paused ? "paused" : ""}>
              {room.paused ? t.table.paused : t.table.passes[room.pass_to]}
            </span>
          </p>
          <p class="corner hearts-note" data-hearts-broken={room.hearts_broken}>
            {room.hearts_broken ? <Pip suit="H" /> : <Icon name="lock" />}
            <span>{room.hearts_broken ? t.table.heartsBroken : t.table.heartsWhole}</span>
          </p>
        </>
      )}
      {room.seats.map((seat) => (
        <Seat key={seat.seat} seat={seat} />
      ))}
      <div class="centre" data-centre>
        {playing && <Trick />}
        <Flights />
        {room.phase === "passing" && you.seat && (
          <span class={`pass-arrow ${sideOf(passTarget(you.seat, room), state)}`}>
            <Icon name="arrow" />
          </span>
        )}
        {!playing && (
          <p class="table-code">
            <small>{t.invite.code}</small> <b translate={false}>{room.code}</b>
          </p>
        )}
      </div>
      <TalkButton />
    </section>
  );
}
