import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useRoom } from "../context";
import {
  botCount,
  inChallenge,
  inRound,
  MAX_BOTS,
  matchUnderWay,
  mayTake,
  ownerOf,
} from "../game/queries";
import type { Request } from "../net/status";
import type { PersonView, SeatView } from "../protocol";
import { Avatar, seatNotes } from "../table/Seat";
import { useText } from "../text";
import { Confirm, Dialog } from "../widgets/Dialog";
import { Choice, Toggle } from "../widgets/fields";
import { Icon } from "../widgets/Icon";
import { Name } from "../widgets/Name";
import { LeaveButton } from "./Leave";
import { OtherPerson } from "./OtherPerson";
import { Removed } from "./Removed";

const LEVELS = ["easy", "medium", "hard"] as const;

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
  const { state, status, send, open } = useRoom();
  const { room, you } = state;
  const [asking, setAsking] = useState<Action | null>(null);
  const hosting = you.host && !room.bot_only;
  const inCharge = hosting && you.owner;
  const setsTable = hosting && !inChallenge(room);
  const playing = inRound(room);
  const watchers = room.people.filter((person) => !person.seat);

  function run(action: Action) {
    send(action.request);
    if (action.closes) onClose();
  }

  function removal(person: PersonView | undefined): Offer {
    if (!inCharge || !person || person.id === you.person) return false;
    return {
      label: t.room.remove,
      request: { type: "remove_person", person: person.id },
      ask: t.confirm.remove(person.name),
    };
  }

  function handover(person: PersonView | undefined): Offer {
    if (!inCharge || !person?.connected || person.id === you.person) return false;
    return {
      label: t.company.handOver,
      request: { type: "hand_over", person: person.id },
      ask: t.company.askHandOver(person.name),
    };
  }

  const aboutPerson = (person: PersonView | undefined) =>
    [handover, unseating, removal].map((offer) => offer(person));

  function unseating(person: PersonView | undefined): Offer {
    if (!hosting || !person || person.id === you.person || !(person.seat ?? person.reserved))
      return false;
    return {
      label: t.company.unseat,
      request: { type: "unseat", person: person.id },
      ask: playing && person.seat !== null && t.company.askUnseat(person.name),
    };
  }

  function seatOffers(view: SeatView): Offer[] {
    const { seat, kind, leaving } = view;
    const holder = room.people.find((person) => person.id === view.person);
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
      setsTable &&
        botFits &&
        (kind === "free" || leaving) && {
          label: leaving ? t.room.keepBot : t.room.addBot,
          request: { type: "add_bot", seat },
        },
      setsTable &&
        kind === "bot" &&
        !leaving && { label: t.room.removeBot, request: { type: "remove_bot", seat } },
      ...aboutPerson(holder),
    ];
  }

  const controls: Offer[] = [
    hosting && {
      label: room.paused ? t.room.resume : t.room.pause,
      request: { type: room.paused ? "resume" : "pause" },
      closes: true,
    },
    hosting &&
      room.phase !== "lobby" &&
      !(you.caretaker && matchUnderWay(room)) && {
        label: t.room.newMatch,
        request: { type: "new_match" },
        ask: matchUnderWay(room) && t.confirm.newMatch,
        closes: true,
      },
  ];
  const closing: Offer = you.host &&
    you.owner && { label: t.room.close, request: { type: "close" }, ask: t.confirm.close };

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

  // A choice shows at once, and goes back by itself if it is refused.
  function levelOf({ seat, level }: SeatView) {
    const sent = status.unanswered.filter((command) => command.type === "set_bot");
    return sent.findLast((command) => command.seat === seat)?.level ?? level ?? "medium";
  }
  const hints =
    status.unanswered.findLast((command) => command.type === "allow_hints")?.allowed ??
    room.hints_allowed;

  const locked =
    status.unanswered.findLast((command) => command.type === "lock")?.locked ?? room.locked;

  function describe(person: PersonView | undefined): (string | false | undefined)[] {
    const role = person?.host ? t.seat.host : person?.id === room.due_to_host && t.seat.owner;
    return [person?.id === you.person && t.you.toLowerCase(), role];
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
        {hosting && <div class="buttons">{buttons(controls)}</div>}
        <h3 class="unseen">{t.room.seats}</h3>
        <ul class="roster">
          {room.seats.map((seat) => (
            <li key={seat.seat} data-row={seat.seat}>
              <Avatar seat={seat} />
              <p id={`roster-${seat.seat}`}>
                <Name>{seat.name ?? t.seat.free}</Name>{" "}
                <small>
                  {joined([
                    t.chair(seat.seat),
                    seat.level && (setsTable ? t.seat.bot : t.seat.botAt(t.levels[seat.level])),
                    ...describe(room.people.find((person) => person.id === seat.person)),
                    ...seatNotes(seat, t),
                  ])}
                </small>
              </p>
              <div>{buttons(seatOffers(seat), `roster-${seat.seat}`)}</div>
              {setsTable && seat.level && (
                <Choice
                  compact
                  legend={t.room.levelOf(seat.name ?? "")}
                  options={LEVELS.map((level) => [level, t.levels[level]])}
                  value={levelOf(seat)}
                  onChange={(level) => send({ type: "set_bot", seat: seat.seat, level })}
                />
              )}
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
                    <Name>{person.name}</Name>{" "}
                    <small>{joined([...describe(person), !person.connected && t.seat.away])}</small>
                  </p>
                  <div>{buttons(aboutPerson(person), `watcher-${person.id}`)}</div>
                </li>
              ))}
            </ul>
          </div>
        )}
        {inCharge && <Removed />}
        {inCharge && (
          <Toggle
            label={t.company.lock[0]}
            hint={t.company.lock[1]}
            checked={locked}
            onChange={(on) => send({ type: "lock", locked: on })}
          />
        )}
        {setsTable && (
          <Toggle
            label={t.coach.allow}
            hint={t.coach.allowNote}
            checked={hints}
            onChange={(allowed) => send({ type: "allow_hints", allowed })}
          />
        )}
        {!room.bot_only && !playing && (
          <button type="button" aria-haspopup="dialog" onClick={() => open("rename")}>
            <Icon name="pencil" />
            {t.rename.title}
          </button>
        )}
        {!room.bot_only && (
          <button type="button" aria-haspopup="dialog" onClick={() => open("transfer")}>
            <Icon name="device" />
            {t.transfer.title}
          </button>
        )}
        <OtherPerson code={room.code} />
        <div class="buttons">
          <LeaveButton />
          {buttons([closing])}
        </div>
        <p class="hint">
          {joined([
            t.home.unnamed(room.code),
            t.home.limit(room.turn_seconds),
            t.home.target(room.target_score),
            room.locked && t.company.locked,
          ])}
          . {!you.host && !room.bot_only && t.room.hostOnly}
          {you.caretaker && t.company.caretaker(ownerOf(room)?.name ?? t.company.theOwner)}
        </p>
      </Dialog>
      {asking?.ask && (
        <Confirm
          ask={asking.ask}
          label={asking.label}
          onYes={() => run(asking)}
          onClose={() => setAsking(null)}
        />
      )}
    </>
  );
}

const joined = (parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join(" · ");
