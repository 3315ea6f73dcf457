import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Request } from "../net/session";
import type { PersonView, SeatView } from "../protocol";
import { useRoom } from "../room/context";
import { botCount, inRound, MAX_BOTS, matchUnderWay, mayTake } from "../room/reading";
import { Avatar, seatNotes } from "../table/Seat";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";

interface Action {
  label: string;
  request: Request;
  /** A question and its consequence, to be confirmed first. */
  ask?: string[] | false;
  /** The menu gets out of the way, since the effect is on the table. */
  closes?: boolean;
}
type Offer = Action | false;

export function RoomMenu({ onClose }: { onClose(): void }) {
  const t = useText();
  const { state, send } = useRoom();
  const { room, you } = state;
  const [asking, setAsking] = useState<Action | null>(null);
  const hosting = you.host && !room.bot_only;
  const playing = inRound(room);
  const watchers = room.people.filter((person) => !person.seat);

  function run(action: Action) {
    send(action.request);
    setAsking(null);
    if (action.closes) onClose();
  }

  function removal(person: PersonView | undefined): Offer {
    if (!hosting || !person || person.id === you.person) return false;
    return {
      label: t.room.remove,
      request: { type: "remove_person", person: person.id },
      ask: t.confirm.remove(person.name),
    };
  }

  function seatOffers(view: SeatView): Offer[] {
    const { seat, kind, leaving } = view;
    const botFits = botCount(room) < MAX_BOTS || (kind === "bot" && !view.stand_in);
    return [
      mayTake(view, state) && {
        label: playing ? t.seat.reserve : t.seat.sit,
        request: { type: "sit", seat },
      },
      seat === you.seat && {
        label: t.room.stand,
        request: { type: "stand" },
        ask: playing && t.confirm.stand,
      },
      seat === you.reserved && { label: t.room.unreserve, request: { type: "stand" } },
      hosting &&
        botFits &&
        (kind === "free" || leaving) && {
          label: leaving ? t.room.keepBot : t.room.addBot,
          request: { type: "add_bot", seat },
        },
      hosting &&
        kind === "bot" &&
        !leaving && { label: t.room.removeBot, request: { type: "remove_bot", seat } },
      removal(room.people.find((person) => person.id === view.person)),
    ];
  }

  const controls: Offer[] = [
    hosting && {
      label: room.paused ? t.room.resume : t.room.pause,
      request: { type: room.paused ? "resume" : "pause" },
      closes: true,
    },
    hosting &&
      room.phase !== "lobby" && {
        label: t.room.newMatch,
        request: { type: "new_match" },
        ask: matchUnderWay(room) && t.confirm.newMatch,
        closes: true,
      },
    {
      label: t.room.leave,
      request: { type: "leave" },
      ask: you.seat !== null && matchUnderWay(room) && t.confirm.leave,
    },
    you.host && { label: t.room.close, request: { type: "close" }, ask: t.confirm.close },
  ];

  function buttons(offers: Offer[], about?: string) {
    return offers.map(
      (action, slot) =>
        action && (
          <button
            key={slot}
            type="button"
            class={action.request.type === "close" ? "danger" : ""}
            aria-describedby={about}
            onClick={() => (action.ask ? setAsking(action) : run(action))}
          >
            {action.label}
          </button>
        ),
    );
  }

  function describe(person: PersonView | undefined): (string | false | undefined)[] {
    return [person?.id === you.person && t.you.toLowerCase(), person?.host && t.seat.host];
  }

  // A button is often replaced by its opposite. The focus stays in that row.
  const row = useRef<Element | null>(null);
  row.current = document.activeElement?.closest(".roster li") ?? null;
  useLayoutEffect(() => {
    if (document.activeElement === document.body)
      row.current?.querySelector<HTMLElement>("button:last-of-type")?.focus();
  });

  return (
    <>
      <Dialog title={t.bar.room} onClose={onClose}>
        <h3 class="unseen">{t.room.seats}</h3>
        <ul class="roster">
          {room.seats.map((seat) => (
            <li key={seat.seat} data-row={seat.seat}>
              <Avatar seat={seat} />
              <p id={`roster-${seat.seat}`}>
                <b class="name">{seat.name ?? t.seat.free}</b>{" "}
                <small>
                  {joined([
                    t.chair(seat.seat),
                    seat.kind === "bot" && t.seat.bot,
                    ...describe(room.people.find((person) => person.id === seat.person)),
                    ...seatNotes(seat, t),
                  ])}
                </small>
              </p>
              <div>{buttons(seatOffers(seat), `roster-${seat.seat}`)}</div>
            </li>
          ))}
        </ul>
        {watchers.length > 0 && (
          <div>
            <h3>{t.room.watchers}</h3>
            <ul class="roster">
              {watchers.map((person) => (
                <li key={person.id}>
                  <p id={`watcher-${person.id}`}>
                    <b class="name">{person.name}</b>{" "}
                    <small>{joined([...describe(person), !person.connected && t.seat.away])}</small>
                  </p>
                  <div>{buttons([removal(person)], `watcher-${person.id}`)}</div>
                </li>
              ))}
            </ul>
          </div>
        )}
        <div class="buttons">{buttons(controls)}</div>
        <p class="hint">
          {joined([t.home.unnamed(room.code), t.home.limit(room.turn_seconds)])}.{" "}
          {!you.host && !room.bot_only && t.room.hostOnly}
        </p>
      </Dialog>
      {asking?.ask && (
        <Dialog title={asking.ask[0] ?? ""} onClose={() => setAsking(null)}>
          <p>{asking.ask[1]}</p>
          <div class="buttons">
            <button type="button" data-first-focus onClick={() => setAsking(null)}>
              {t.cancel}
            </button>
            <button type="button" class="danger" onClick={() => run(asking)}>
              {asking.label}
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}

const joined = (parts: (string | false | undefined)[]) => parts.filter(Boolean).join(" · ");
