// The game put into words: what to do now, why a card will not do, and what just happened.
import { type Card, pointsOf, suitOf } from "../game/cards";
import { dealOf, freeSeats, inRound, mayTake, passTarget, waitsAlone } from "../game/queries";
import type { Hint, PlayView, State } from "../protocol";
import { nameAt, whoAt } from "./players";
import type { Text } from "./pt";

export const trickPoints = (plays: PlayView[]) =>
  plays.reduce((sum, { card }) => sum + pointsOf(card), 0);

export function prompt(state: State, t: Text): string {
  const { room, you } = state;
  if (room.paused) return promptInPause(state, t);
  if (!inRound(room)) return promptBetweenRounds(state, t);
  if (!you.seat) return you.reserved ? t.prompt.reserved(you.reserved) : t.prompt.watching;
  if (you.autoplay) return t.prompt.autoplay;
  if (you.must === "pass") return t.prompt.pass(nameAt(passTarget(you.seat, room), room, t));
  if (you.must === "play") {
    const led = room.trick[0] && suitOf(room.trick[0].card);
    if (!led) return room.tricks_collected ? t.prompt.lead : t.prompt.open;
    return you.hand.some((card) => suitOf(card) === led)
      ? t.prompt.follow(led)
      : t.prompt.discard(led);
  }
  if (room.turn) return t.prompt.turnOf(nameAt(room.turn, room, t));
  if (room.trick_winner)
    return t.prompt.takes(whoAt(room.trick_winner, state, t), trickPoints(room.trick));
  const awaited = room.seats.filter((seat) => !seat.passed);
  return t.prompt.waitPass(awaited.map(({ seat }) => nameAt(seat, room, t)));
}

/** Empty for a reason that comes from playouts: its figures say it. */
export function plainReason(reason: Hint["reason"], t: Text): string {
  const plain: Partial<Record<Hint["reason"], string>> = t.coach.reasons;
  return plain[reason] ?? "";
}

/** No bot had a say in a forced card. */
export const whoHinted = ({ reason, level }: Hint, t: Text) =>
  reason === "only_card" ? "" : `${t.coach.by(t.levels[level])} `;

export const whyHinted = ({ reason, odds, moon }: Hint, t: Text) =>
  odds
    ? t.coach.odds(odds)
    : plainReason(reason, t) + (typeof moon === "number" ? ` ${t.coach.chance(moon)}` : "");

const hostOf = ({ room }: State, t: Text) =>
  room.people.find((person) => person.host)?.name ?? t.seat.host;

/** A match that was resumed comes back paused, though no host chose that. */
function promptInPause(state: State, t: Text): string {
  const { room, you } = state;
  const away = room.people.filter((person) => person.seat && !person.connected);
  if (away.length) return t.prompt.gathering(away.map(({ name }) => name));
  return you.host ? t.prompt.mayResume : t.prompt.waitResume(hostOf(state, t));
}

function promptBetweenRounds(state: State, t: Text): string {
  const { room, you } = state;
  const host = hostOf(state, t);
  if (room.bot_only) return t.prompt.watching;
  if (!you.seat && room.seats.some((seat) => mayTake(seat, state))) return t.prompt.chooseSeat;
  if (room.phase === "match_over") return you.host ? t.prompt.again : t.prompt.waitNewMatch(host);
  const outcome = outcomeFor(state, t);
  if (!you.host) return [outcome, t.prompt.waitHost(host)].join(" ").trim();
  if (waitsAlone(state)) return t.company.alone;
  const missing = freeSeats(room).length;
  return missing ? t.prompt.fill(missing) : outcome || t.prompt.ready;
}

/** How the round went for the viewer, or who leads if they were not dealt into it. */
function outcomeFor({ room, you }: State, t: Text): string {
  if (!room.result) return "";
  const totals = room.seats.map(({ total }) => total);
  const own = room.result.players.findIndex(({ person }) => person === you.person);
  const total = totals[own];
  if (total !== undefined) {
    const place = 1 + totals.filter((other) => other < total).length;
    if (room.result.moon === own + 1) return t.prompt.afterMoon(place);
    return t.prompt.outcome(room.result.points[own] ?? 0, place);
  }
  const leaders = room.seats.filter((seat) => seat.total === Math.min(...totals));
  return t.prompt.leaders(leaders.map(({ seat }) => nameAt(seat, room, t)));
}

/** The server says which cards are legal. This only names the rule that keeps one out. */
export function whyNot(card: Card | undefined, { room, you }: State, t: Text): string | null {
  if (room.paused) return t.refusals.paused;
  if (you.autoplay) return t.prompt.autoplay;
  if (!you.must) return room.phase === "passing" ? t.why.passDone : t.why.notYourTurn;
  if (!card || you.must === "pass" || you.legal.includes(card)) return null;
  const led = room.trick[0] && suitOf(room.trick[0].card);
  if (!led) return room.tricks_collected ? t.why.heartsWhole : t.why.open;
  return you.hand.some((held) => suitOf(held) === led) ? t.why.follow(led) : t.why.firstTrick;
}

/** The result's headline, and the lines under it. */
export function verdict(state: State, t: Text): [string, ...string[]] {
  const { room } = state;
  const totals = room.seats.map((seat) => seat.total);
  const moon = room.result?.moon ? t.result.moon(whoAt(room.result.moon, state, t)) : null;
  if (room.winner) {
    const note = t.result.winnerNote(Math.min(...totals), room.round);
    const helped = room.result?.players[room.winner - 1]?.finished_by_bot && t.result.botFinished;
    const notes = [moon, note, helped].filter((line) => typeof line === "string");
    return [t.result.winner(whoAt(room.winner, state, t)), ...notes];
  }
  const tie = Math.max(...totals) >= room.target_score ? [t.result.tie] : [];
  return moon ? [moon, t.result.moonNote, ...tie] : [t.result.title(room.round), ...tie];
}

/** What a sighted player sees change on the table. The two states need not be consecutive. */
export function commentary(before: State | null, after: State, t: Text): string[] {
  if (!before) return [prompt(after, t)];
  const { room, you } = after;
  const sameDeal = dealOf(before.room) === dealOf(room);
  const lines = seatChanges(before, after, t);
  if (before.room.paused && !room.paused) lines.push(t.said.resumed);
  if (!sameDeal && inRound(room))
    lines.push(`${t.round(room.round)}. ${t.table.passes[room.pass_to]}.`);

  lines.push(...playChanges(sameDeal ? before : null, after, t));
  if (room.hearts_broken && !before.room.hearts_broken) lines.push(`${t.table.heartsBroken}.`);
  if (room.result && !(sameDeal && before.room.result)) {
    const points = room.result.points;
    const scores = room.seats.map(({ seat, total }) =>
      t.said.score(whoAt(seat, after, t), points[seat - 1] ?? 0, total),
    );
    lines.push(...verdict(after, t), ...scores);
  }
  const forViewer = (you.must && !you.autoplay) || room.paused || !inRound(room);
  const newTrick = before.room.tricks_collected !== room.tricks_collected;
  if (forViewer && (newTrick || prompt(before, t) !== prompt(after, t)))
    lines.push(prompt(after, t));
  return lines;
}

function seatChanges(before: State, after: State, t: Text): string[] {
  return after.room.seats.flatMap(({ seat, name, person, connected }) => {
    const was = before.room.seats[seat - 1];
    if (!name || !was) return [];
    if (!was.name || was.person !== person) {
      // After the first deal, a person's change of seat is news.
      if (person && after.room.round) return [];
      return [t.said.seated(person === after.you.person ? t.you : name, seat)];
    }
    if (was.connected === connected) return [];
    return [connected ? t.said.back(name) : t.said.away(name)];
  });
}

function playChanges(before: State | null, after: State, t: Text): string[] {
  const { trick, trick_winner, last_trick } = after.room;
  const seen = [...(before?.room.last_trick?.cards ?? []), ...(before?.room.trick ?? [])];
  const tell = (plays: PlayView[], winner: number | null) => {
    const fresh = plays.filter(({ card }) => !seen.some((play) => play.card === card));
    const lines = fresh.map(({ seat, card }) => t.said.played(whoAt(seat, after, t), card));
    if (fresh.length && winner)
      lines.push(t.prompt.takes(whoAt(winner, after, t), trickPoints(plays)));
    return lines;
  };
  return [
    ...(last_trick ? tell(last_trick.cards, last_trick.winner) : []),
    ...tell(trick, trick_winner),
  ];
}
