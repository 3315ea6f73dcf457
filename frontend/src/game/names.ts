// Tells apart people whose names are the same, or alike at a glance.
import type { State } from "../protocol";

/** Names that are longer than this are taken in by their beginning. */
const LETTERS_SEEN = 6;

interface Bearer {
  /** A person's id, or anything else that is the bearer's alone. */
  id: string;
  name: string;
  seat: number | null;
}

function plainly(name: string): string {
  return name
    .replace(/(\s*\(\d+\))+$/, "")
    .normalize("NFKD")
    .replace(/[\p{M}\p{Default_Ignorable_Code_Point}]/gu, "")
    .replace(/\s+/g, " ")
    .toLowerCase();
}

function looksOf(name: string): string {
  const plain = plainly(name);
  const letters = [...plain];
  return letters.length > LETTERS_SEEN ? `${letters.slice(0, LETTERS_SEEN - 1).join("")}…` : plain;
}

/** Look-alikes get their seat's number after the name, or with no seat the first unused one. */
function labeller(bearers: Bearer[]): (id: string, name: string) => string {
  const groups = new Map<string, Map<string, number>>();
  for (const { id, name, seat } of [...bearers].sort((a, b) => Number(!a.seat) - Number(!b.seat))) {
    const group = groups.get(looksOf(name)) ?? new Map<string, number>();
    groups.set(looksOf(name), group);
    let number = seat ?? 1;
    while ([...group.values()].includes(number)) number++;
    if (!group.has(id)) group.set(id, number);
  }
  return (id, name) => {
    const group = groups.get(looksOf(name));
    return group && group.size > 1 ? `${name} (${group.get(id)})` : name;
  };
}

/** For four names in seat order. */
export function tellSeatsApart(names: string[]): string[] {
  const label = labeller(names.map((name, n) => ({ id: `${n}`, name, seat: n + 1 })));
  return names.map((name, n) => label(`${n}`, name));
}

/** The state with every name as the page shows it. */
export function tellApart(state: State): State {
  const { people, seats, result } = state.room;
  const players = result?.players ?? [];
  type Holder = { name: string | null; person: string | null };
  const idOf = ({ person }: Holder, n: number) => person ?? `bot ${n}`;
  const bearers = (holders: Holder[]) =>
    holders.flatMap((each, n) =>
      each.name ? [{ id: idOf(each, n), name: each.name, seat: n + 1 }] : [],
    );
  const label = labeller([...bearers(seats), ...bearers(players), ...people]);
  const named = <T extends Holder>(each: T, n: number): T => ({
    ...each,
    name: each.name && label(idOf(each, n), each.name),
  });
  const everyone = people.map((person) => ({ ...person, name: label(person.id, person.name) }));
  const room = {
    ...state.room,
    people: everyone,
    seats: seats.map(named).map((seat) => ({
      ...seat,
      reserved_by: everyone.find((person) => person.reserved === seat.seat)?.name ?? null,
    })),
    result: result && { ...result, players: players.map(named) },
  };
  return { ...state, room };
}

/** The viewer has no seat and someone of their name has, who may be themselves in another browser. */
export function namesakeSeated({ room, you }: State): boolean {
  const own = plainly(room.people.find(({ id }) => id === you.person)?.name ?? "");
  // Strangers who never chose a name share one.
  if (["visitante", "guest"].includes(own)) return false;
  return !you.seat && room.people.some(({ seat, name }) => seat && plainly(name) === own);
}
