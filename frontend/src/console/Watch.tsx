// One room, live: its table as a watcher sees it, its people, and the orders that concern it.
import type { PlayView, RoomView, SeatView } from "../protocol";
import { ask, usePolled, type Watched } from "./api";
import { Field, Order } from "./Order";
import { Block } from "./Server";
import { span } from "./words";

const SUITS: Record<string, string> = { C: "♣", D: "♦", H: "♥", S: "♠" };

export function Watch({ code }: { code: string }) {
  const path = `rooms/${code}`;
  const { data, error } = usePolled<Watched>(`${path}/watch`, 1);

  async function close() {
    const { codes } = await ask<{ codes: string[] }>("rooms/close", { codes: [code] });
    if (!codes.length) throw new Error("The room has ended already, or its actor did not answer.");
    location.hash = "";
  }

  const room = data?.room;
  return (
    <>
      {/* biome-ignore lint/a11y/useValidAnchor: the list's address has an empty fragment. */}
      <a href="#">← All rooms</a>
      <section class="card">
        <div class="row">
          <h2>
            Room {code} <bdi>{room?.name}</bdi>
          </h2>
          <div class="actions">
            <Order
              label="Rename the room"
              ask={["Replace the room's name", "An empty name takes it away."]}
              run={({ name }) => ask(`${path}/rename`, { name })}
            >
              <Field label="New name" name="name" most={40} optional />
            </Order>
            {room?.public && (
              <Order
                label="Unlist"
                destructive
                ask={[`Unlist room ${code}?`, "It becomes private for good. Its game goes on."]}
                run={() => ask(`${path}/unlist`, {})}
              />
            )}
            <Order
              label="Close the room"
              destructive
              ask={[`Close room ${code}?`, "The game ends for everyone, and nothing is kept."]}
              run={close}
            />
          </div>
        </div>
        <p class="bad" role="alert">
          {error}
        </p>
        {data && (
          <p>
            <b data-waiting>{data.waiting}.</b>
            <small>
              {data.room.public ? "Public" : "Private"}
              {data.room.locked && ", locked"} · open for {span(data.age_seconds)} · match{" "}
              {data.room.match}, to {data.room.target_score}
            </small>
          </p>
        )}
      </section>
      {data && (
        <div class="columns">
          <Table room={data.room} />
          <People path={path} watched={data} />
        </div>
      )}
    </>
  );
}

function Card({ card }: Pick<PlayView, "card">) {
  return (
    <span class="face" data-played={card}>
      {card.charAt(0).replace("T", "10")}
      {SUITS[card.charAt(1)]}
    </span>
  );
}

function notesOn(seat: SeatView, room: RoomView): string {
  const notes = [
    seat.level && `${seat.level} bot`,
    seat.person && !seat.connected && "offline",
    room.phase === "passing" && seat.passed && "has passed",
    `${seat.points} in this round`,
    `${seat.total} in all`,
  ];
  return notes.filter(Boolean).join(" · ");
}

function Table({ room }: { room: RoomView }) {
  const due = (seat: SeatView) =>
    room.phase === "passing" ? !seat.passed : room.turn === seat.seat;
  const stage = room.round ? `Round ${room.round}` : "Before the first deal";
  return (
    <section class="card">
      <h2>
        {stage}
        {room.phase === "passing" && ", the pass"}
        {(room.turn || room.trick_winner) && `, trick ${room.tricks_collected + 1}`}
        {room.result && ", its result"}
      </h2>
      <ol class="felt">
        {room.seats.map((seat) => {
          const play = room.trick.find((each) => each.seat === seat.seat);
          return (
            <li key={seat.seat} data-due={due(seat)}>
              <span>
                <b>
                  {seat.seat}. <bdi>{seat.name ?? "Free"}</bdi>
                </b>
                {room.winner === seat.seat && " won the match"}
                <small>{notesOn(seat, room)}</small>
              </span>
              {play && <Card card={play.card} />}
            </li>
          );
        })}
      </ol>
      {room.last_trick && (
        <p class="last-trick">
          Last, to seat {room.last_trick.winner}:
          {room.last_trick.cards.map(({ card }) => (
            <Card key={card} card={card} />
          ))}
        </p>
      )}
      {room.sheet.map(({ points }, index) => (
        <small key={index}>
          Round {index + 1}: {points.join(", ")}
        </small>
      ))}
    </section>
  );
}

function People({ path, watched }: { path: string; watched: Watched }) {
  const rename = (person: string, name: string) => (
    <Order
      label="Rename"
      destructive
      ask={[`Replace the name ${name}`, "They cannot change it again in this room."]}
      run={(fields) => ask(`${path}/rename`, { person, name: fields.name })}
    >
      <Field label="New name" name="name" value="Visitante" most={24} />
    </Order>
  );
  return (
    <section class="card">
      <h2>People</h2>
      {!watched.people.length && <p>Nobody is here.</p>}
      {watched.people.map(({ id, name, address, blockable }) => {
        const person = watched.room.people.find((each) => each.id === id);
        const notes = [
          person?.seat ? `seat ${person.seat}` : "watching",
          person?.host && "hosts",
          !person?.connected && "offline",
          address,
        ];
        return (
          <div class="row" key={id} data-person={id}>
            <span>
              <b>
                <bdi>{name}</bdi>
              </b>
              <small>{notes.filter(Boolean).join(" · ")}</small>
            </span>
            <div class="actions">
              {rename(id, name)}
              {blockable && address && <Block label="Block" address={address} />}
              <Order
                label="Remove"
                destructive
                ask={[`Remove ${name}?`, "A bot finishes their round. No host can let them back."]}
                run={() => ask(`${path}/remove`, { person: id })}
              />
            </div>
          </div>
        );
      })}
      {Object.entries(watched.gone).map(([id, name]) => (
        <div class="row" key={id} data-person={id}>
          <span>
            <bdi>{name}</bdi>
            <small>has gone</small>
          </span>
          {rename(id, name)}
        </div>
      ))}
    </section>
  );
}
