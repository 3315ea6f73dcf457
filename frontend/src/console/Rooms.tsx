import { useEffect, useState } from "preact/hooks";
import { type ListedRoom, usePolled } from "./api";
import { span } from "./words";

const SHOWN = 50;
const TYPING_MS = 150;
const LONG_WAIT_SECONDS = 60;

export function Rooms({ typed, onType }: { typed: string; onType(text: string): void }) {
  const [text, setText] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setText(typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const query = new URLSearchParams({ q: text, order: "wait", limit: `${SHOWN}` });
  const { data, error } = usePolled<{ rooms: ListedRoom[] }>(`rooms?${query}`, 10);
  return (
    <section class="card">
      <div class="row">
        <h2>Rooms, the longest wait first</h2>
        <input
          type="search"
          aria-label="Search rooms"
          placeholder="A code, a room or a person"
          maxLength={100}
          value={typed}
          onInput={(event) => onType(event.currentTarget.value)}
        />
      </div>
      <p class="bad" role="alert">
        {error}
      </p>
      <ul class="rooms">
        {data?.rooms.map((room) => (
          <li key={room.code}>
            <a href={`#${room.code}`}>
              <b class={(room.wait_seconds ?? Infinity) >= LONG_WAIT_SECONDS ? "bad" : ""}>
                {span(room.wait_seconds)}
              </b>
              <span>
                <code>{room.code}</code> <bdi>{room.name}</bdi>
                <small>
                  {room.persons.map(({ id, name }) => (
                    <bdi key={id}>{name}</bdi>
                  ))}
                </small>
              </span>
              <span>
                {room.waiting}
                {room.age_seconds !== null && <small>open for {span(room.age_seconds)}</small>}
              </span>
            </a>
          </li>
        ))}
      </ul>
      {data?.rooms.length === 0 && <p>{text ? "No room holds that text." : "No room is open."}</p>}
      {data?.rooms.length === SHOWN && (
        <small>These are the first {SHOWN}. Search for others.</small>
      )}
    </section>
  );
}
