import { useEffect, useState } from "preact/hooks";
import { listRooms } from "../net/api";
import { Link } from "../net/link";
import { notice } from "../net/notice";
import type { Notice, Pong, RoomList, Summary } from "../protocol";
import { go, roomPath } from "../route";
import { type Text, useText } from "../text";
import { Icon } from "../widgets/Icon";
import { hasPublicRooms } from "./server";

/** A newcomer can have a seat, if only from a bot and in the next round. */
export const hasPlace = (room: Summary) => room.free_seats + (room.bot_seats ?? 0) > 0;

export function stageOf({ phase, paused }: Summary) {
  if (phase === "lobby") return "waiting";
  return phase === "match_over" ? "over" : paused ? "paused" : "playing";
}

export function describeRoom(room: Summary, t: Text): string {
  return [
    t.home.people(room.people),
    !room.free_seats && room.bot_seats
      ? t.home.botSeats(room.bot_seats)
      : t.home.freeSeats(room.free_seats),
    t.home.stages[stageOf(room)],
    t.home.limit(room.turn_seconds),
    t.home.target(room.target_score ?? 100),
    ...(room.locked ? [t.company.locked] : []),
  ]
    .map((fact) => fact.replaceAll(" ", "\u00a0"))
    .join("\u00a0· ");
}

interface LinkProps {
  code: string;
  title: string;
  detail: string;
  /** Draws the eye: there is a seat here for the person. */
  open: boolean;
}

export function RoomLink({ code, title, detail, open }: LinkProps) {
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(roomPath(code));
  }
  return (
    <a class="room-link" href={roomPath(code)} data-open={open} onClick={follow}>
      <span>
        <b>{title}</b> <small>{detail}</small>
      </span>
      <Icon name="right" />
    </a>
  );
}

export function PublicRooms({ onCount }: { onCount(people: number): void }) {
  const t = useText();
  const [live, setLive] = useState<RoomList | null>(null);
  const [later, setLater] = useState<RoomList[]>([]);
  const [offline, setOffline] = useState(false);

  useEffect(() => {
    const link = new Link<RoomList | Notice | Pong>("/ws/lobby", {
      opened: () => notice.set(""),
      received(message) {
        setOffline(false);
        if (message.type === "notice") notice.set(message.text);
        if (message.type !== "rooms") return;
        setLive(message);
        if (!message.next) setLater([]);
      },
      dropped: () => setOffline(true),
    });
    return () => link.close();
  }, []);

  // A count that can no longer be vouched for is not shown.
  useEffect(() => onCount(live && !offline ? live.people : 0), [live, offline, onCount]);

  const pages = live ? [live, ...later] : [];
  const cursor = pages.at(-1)?.next;
  // Only the first page is live, so a room may have moved there from a later one.
  const rooms = pages
    .flatMap((page) => page.rooms)
    .filter((room, index, all) => all.findIndex(({ code }) => code === room.code) === index);

  async function showMore(from: string) {
    const answer = await listRooms(from);
    if (answer.ok) setLater([...later, answer.body]);
    setOffline(!answer.ok);
  }

  if (!hasPublicRooms) return null; // Its socket still brings the operator's notice.
  return (
    <section class="public-rooms" aria-labelledby="public-rooms">
      <h2 id="public-rooms">{t.home.rooms}</h2>
      <p role="status">
        {offline ? t.home.offline : !live ? t.home.loading : !rooms.length && t.home.noRooms}
      </p>
      <ul>
        {rooms.map((room) => (
          <li key={room.code}>
            <RoomLink
              code={room.code}
              title={room.name || t.home.unnamed(room.code)}
              detail={describeRoom(room, t)}
              open={hasPlace(room)}
            />
          </li>
        ))}
      </ul>
      {cursor && (
        <button type="button" onClick={() => showMore(cursor)}>
          {t.home.more}
        </button>
      )}
    </section>
  );
}
