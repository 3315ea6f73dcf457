// Generated from docs/protocol.schema.json by `make schema`. Do not edit.

/**
 * The messages and bodies of Copas.
 */
export interface Protocol {
  client_message:
    | Hello
    | Ping
    | Sit
    | Stand
    | Leave
    | Rename
    | Say
    | Nudge
    | RemovePerson
    | Readmit
    | HandOver
    | Lock
    | AddBot
    | SetBot
    | RemoveBot
    | Unseat
    | AllowHints
    | Control
    | Pass
    | Play
    | Autoplay
    | AskHint
    | AskReview
    | AskTransfer;
  server_message: Welcome | State | Error | Hint | Review | ReviewProgress | Transfer | Status | Notice | Pong;
  new_room: NewRoom;
  quick_join: QuickJoin;
  created_room: CreatedRoom;
  room_list: RoomList;
  match_result: MatchResult;
  problem: Problem;
}
/**
 * The first message on a room's socket. Frames are text.
 *
 * In a full room, a newcomer takes the place of a watcher who is not connected. The owner always
 * gets in, and so does anyone who has a seat or a reservation, or lost one by absence in this
 * match. A locked room also admits the match's other players, and those who were readmitted.
 */
export interface Hello {
  type: "hello";
  /**
   * 1 to 24 characters after trimming, NFC, and dropping control and direction characters.
   */
  name: string;
  /**
   * Makes you that person again. With none that the room knows, you are a new person.
   */
  token?: string | null;
  /**
   * A random secret of the client's. A repeated first hello with it finds the same person.
   */
  key?: string | null;
  /**
   * Enter without reserving a seat.
   */
  watch?: boolean;
  /**
   * The secret from a `transfer`: be that person, with a token of one's own. Send `key` too, so
   * that the same hello works again if the welcome is lost.
   */
  transfer?: string | null;
}
/**
 * Answered by a pong, so that a browser can notice a dead link.
 *
 * The server itself sends a websocket ping after 7 silent seconds, and waits 7 more.
 */
export interface Ping {
  type: "ping";
}
/**
 * Take a seat, or during a round reserve it for the next.
 */
export interface Sit {
  id: string;
  type: "sit";
  /**
   * Without it the room chooses: the seat that was last yours in this match, then one that was
   * nobody's, and then another's. If you have a seat or a reservation, nothing changes.
   */
  seat?: number | null;
}
/**
 * Give up the seat or reservation, and stay to watch.
 */
export interface Stand {
  id: string;
  type: "stand";
}
export interface Leave {
  id: string;
  type: "leave";
}
/**
 * Between rounds, and at most once a minute.
 */
export interface Rename {
  id: string;
  type: "rename";
  /**
   * 1 to 24 characters once trimmed and normalised.
   */
  name: string;
}
/**
 * At most one every three seconds.
 */
export interface Say {
  id: string;
  type: "say";
  phrase: "hello" | "good_luck" | "well_played" | "oops" | "thanks" | "one_moment" | "good_game" | "back";
}
/**
 * Call someone on whom the table is waiting. A host who does not answer loses the hosting.
 *
 * The waits of 15 s to nudge, 60 s for the host's answer, and 75 s until a slow move makes the
 * host awaited too, are 0.5, 2 and 2.5 times the server's `grace-seconds`.
 */
export interface Nudge {
  id: string;
  type: "nudge";
  person: string;
}
/**
 * Shut someone out, on all their devices.
 *
 * A room remembers the last 64 removed devices, or twice `people-per-room` if that is more, and
 * as many again for operators.
 */
export interface RemovePerson {
  id: string;
  type: "remove_person";
  person: string;
}
/**
 * Undo a removal.
 */
export interface Readmit {
  id: string;
  type: "readmit";
  person: string;
}
/**
 * Make someone who is connected the room's owner, and its host.
 */
export interface HandOver {
  id: string;
  type: "hand_over";
  person: string;
}
/**
 * A locked room is not listed, and takes no newcomers, not even from a quick join.
 */
export interface Lock {
  id: string;
  type: "lock";
  locked: boolean;
}
export interface AddBot {
  id: string;
  type: "add_bot";
  seat: number;
  level?: ("easy" | "medium" | "hard") | null;
}
/**
 * Change a seated bot's level, at any time.
 */
export interface SetBot {
  id: string;
  type: "set_bot";
  seat: number;
  level: "easy" | "medium" | "hard";
}
export interface RemoveBot {
  id: string;
  type: "remove_bot";
  seat: number;
}
/**
 * Take someone's seat or reservation. They stay in the room, and may sit again.
 */
export interface Unseat {
  id: string;
  type: "unseat";
  person: string;
}
/**
 * The host's choice. Someone who is the only person seated has hints whatever it is.
 */
export interface AllowHints {
  id: string;
  type: "allow_hints";
  allowed: boolean;
}
/**
 * The host's controls over the match and the room.
 */
export interface Control {
  id: string;
  type: "start" | "pause" | "resume" | "new_match" | "close";
}
export interface Pass {
  id: string;
  type: "pass";
  /**
   * @maxItems 52
   */
  cards: string[];
  /**
   * The state in which the cards were chosen.
   */
  seq?: number | null;
}
export interface Play {
  id: string;
  type: "play";
  card: string;
  /**
   * The state in which the card was chosen.
   */
  seq?: number | null;
}
/**
 * Once all 26 points are taken, have one's remaining cards played, until the round ends.
 */
export interface Autoplay {
  id: string;
  type: "autoplay";
  on: boolean;
}
/**
 * Answered by a `hint` for one's pending pass or play.
 */
export interface AskHint {
  id: string;
  type: "hint";
}
/**
 * Answered by a `review` of one's own decisions in a finished round of the current match.
 *
 * One that is refused with `not_seated` counts among the six a minute, and one that gets `busy`
 * does not. After 10 of those in 20 s, the answer is `busy` without the thinkers being asked.
 */
export interface AskReview {
  id: string;
  type: "review";
  round: number;
}
/**
 * Answered by a `transfer`, whose secret lets another device be this person.
 */
export interface AskTransfer {
  id: string;
  type: "transfer";
}
export interface Welcome {
  type: "welcome";
  protocol: number;
  /**
   * Say hello with this to be the same person again.
   */
  token: string;
  /**
   * How long this server keeps the unfinished match of a room that expires.
   */
  saved_match_seconds: number;
}
/**
 * The whole room as one person sees it.
 *
 * When 16 are waiting for a client that does not read, only the latest is kept, with all their
 * `acks`. No other message is skipped.
 */
export interface State {
  type: "state";
  /**
   * It never falls, and repeats only to acknowledge a repeated command. A move that names a
   * number which was skipped in a recovery is refused as `stale`.
   */
  seq: number;
  acks: string[];
  room: RoomView;
  you: YouView;
}
/**
 * What everyone in the room may see.
 */
export interface RoomView {
  code: string;
  name: string;
  public: boolean;
  locked: boolean;
  bot_only: boolean;
  /**
   * The day whose four deals open this match, such as 2027-01-31.
   */
  challenge: string | null;
  target_score: number;
  turn_seconds: number | null;
  bot_seconds: number;
  collect_seconds: number;
  /**
   * The host's choice.
   */
  hints_allowed: boolean;
  /**
   * Whether hints work now: the host allows them, or only one person is seated.
   */
  hints: boolean;
  /**
   * There only once the medium bot has had to move for a hard one in this round. After a
   * play, that is told with the result.
   */
  hard_fallback?: boolean;
  phase: "lobby" | "passing" | "playing" | "collecting" | "round_over" | "match_over";
  paused: boolean;
  pause_reason: ("host" | "empty") | null;
  /**
   * Counts the room's matches from 1.
   */
  match: number;
  /**
   * Unlike `match`, it never repeats when the room is reopened.
   */
  match_id: string;
  round: number;
  pass_to: "left" | "right" | "across" | "none";
  turn: number | null;
  hearts_broken: boolean;
  /**
   * The seat that has collected the queen of spades in this round.
   */
  queen_taken_by: number | null;
  seats: SeatView[];
  /**
   * In order of entry.
   */
  people: PersonView[];
  /**
   * The people on whom the table is waiting.
   */
  awaited: AwaitedView[];
  /**
   * Who has nudged the host, and gets the hosting unless the host sends a command.
   */
  nudger: string | null;
  /**
   * The owner, while someone else hosts for them.
   */
  due_to_host: string | null;
  trick: PlayView[];
  /**
   * Who takes the full trick on the table, while collecting.
   */
  trick_winner: number | null;
  tricks_collected: number;
  last_trick: TrickView | null;
  result: ResultView | null;
  /**
   * The match's finished rounds.
   */
  sheet: ScoreView[];
  winner: number | null;
  /**
   * The latest few, oldest first.
   */
  events: EventView[];
  /**
   * The latest few, oldest first.
   */
  signals: SignalView[];
}
export interface SeatView {
  seat: number;
  kind: "free" | "human" | "bot";
  name: string | null;
  /**
   * The public id of the person in this seat.
   */
  person: string | null;
  level: ("easy" | "medium" | "hard") | null;
  /**
   * True for a bot, false for a free seat.
   */
  connected: boolean;
  /**
   * The name of whoever takes this seat at the result.
   */
  reserved_by: string | null;
  /**
   * There only while a quick join has sent a stranger who would get this seat.
   */
  promised?: boolean;
  /**
   * A bot that goes at the result: the host removed it, or it is a stand-in.
   */
  leaving: boolean;
  /**
   * A bot that finishes the round for someone. It does not count toward the three.
   */
  stand_in: boolean;
  /**
   * Whether this seat has confirmed its pass in this round.
   */
  passed: boolean;
  /**
   * How many cards the seat holds.
   */
  cards: number;
  /**
   * Points collected so far in this round.
   */
  points: number;
  total: number;
  /**
   * Time left for a person's pass or play when the state was made. Frozen during a pause.
   */
  deadline_ms: number | null;
}
export interface PersonView {
  id: string;
  name: string;
  seat: number | null;
  reserved: number | null;
  connected: boolean;
  host: boolean;
}
export interface AwaitedView {
  person: string;
  /**
   * Time left, when the room last changed, until they may be nudged.
   */
  nudge_ms: number;
}
export interface PlayView {
  seat: number;
  card: string;
}
export interface TrickView {
  cards: PlayView[];
  winner: number;
}
export interface ResultView {
  points: number[];
  moon: number | null;
  /**
   * The point cards that each seat collected.
   */
  cards: string[][];
  /**
   * The match's winner is the player of the `winner` seat here, whoever sits there now.
   */
  players: PlayerView[];
}
/**
 * Whoever was dealt a seat's cards. They may since have moved or left.
 */
export interface PlayerView {
  /**
   * As it was at the deal. Null if an earlier release finished the round.
   */
  name: string | null;
  /**
   * Null for a bot.
   */
  person: string | null;
  finished_by_bot: boolean;
}
export interface ScoreView {
  /**
   * One entry a seat, after any moon.
   */
  points: number[];
  moon: number | null;
}
/**
 * Something that happened and cannot be read off the table.
 */
export interface EventView {
  /**
   * The state in which it happened. Events of one state share it.
   */
  seq: number;
  kind: "entered" | "left" | "removed" | "absent" | "timed_out" | "host_changed" | "new_match";
  /**
   * The person whom it concerns.
   */
  name: string;
  person?: string;
  /**
   * With `removed`: it was the server's operator, and not the host.
   */
  by_operator?: boolean;
}
/**
 * Like an event, but there will be more kinds. Ignore those that you do not know.
 */
export interface SignalView {
  seq: number;
  kind:
    | "sat"
    | "stood"
    | "renamed"
    | "resumed"
    | "unseated"
    | "said"
    | "nudged"
    | "locked"
    | "unlocked"
    | "readmitted"
    | "owner_changed";
  name: string;
  person: string;
  /**
   * The one that they took or gave up.
   */
  seat?: number;
  from_seat?: number;
  old_name?: string;
  phrase?: "hello" | "good_luck" | "well_played" | "oops" | "thanks" | "one_moment" | "good_game" | "back";
  /**
   * Who nudged this person.
   */
  by?: string;
}
/**
 * What only this person may see.
 */
export interface YouView {
  person: string;
  seat: number | null;
  host: boolean;
  reserved: number | null;
  must: ("pass" | "play") | null;
  /**
   * All 13 until the pass is delivered. A watcher's lists are empty.
   */
  hand: string[];
  legal: string[];
  /**
   * One's own confirmed pass in this round.
   */
  passed: string[];
  received: string[];
  /**
   * Seated in a round whose 26 points have all been collected.
   */
  may_autoplay: boolean;
  /**
   * The server is playing this person's remaining cards.
   */
  autoplay: boolean;
  creator: boolean;
  /**
   * Alone may close, lock or hand over the room, remove or readmit, and abandon a match.
   */
  owner: boolean;
  /**
   * Hosts in the owner's place.
   */
  caretaker: boolean;
  may_nudge: boolean;
  /**
   * For the host alone: those who were removed last, and can be readmitted.
   */
  removed?: RemovedView[];
  /**
   * Was dealt cards in the match under way.
   */
  may_resume: boolean;
  /**
   * How many tokens this person has: one, and one more for each transfer.
   */
  devices: number;
  /**
   * There only while the secret of this person's `transfer` can still be used.
   */
  offering?: boolean;
  /**
   * Those of this match in which the server made seven or more of their moves, if any.
   */
  missed_rounds?: number[];
}
export interface RemovedView {
  id: string;
  name: string;
  /**
   * The one that they last had.
   */
  seat: number | null;
}
/**
 * A command was refused, and nothing changed.
 */
export interface Error {
  type: "error";
  id: string | null;
  code:
    | (
        | "not_host"
        | "not_allowed"
        | "not_seated"
        | "stale"
        | "paused"
        | "wrong_phase"
        | "not_your_turn"
        | "illegal_pass"
        | "illegal_play"
        | "seat_taken"
        | "too_many_bots"
        | "no_bot"
        | "table_not_full"
        | "no_person"
        | "bot_only"
        | "hints_off"
        | "points_remain"
        | "rate_limited"
        | "busy"
        | "removed"
        | "room_full"
        | "room_locked"
        | "too_soon"
      )
    | ("bad_message" | "internal_error");
  message: string;
}
/**
 * A suggested pass or play, from what the asker's seat knows.
 *
 * It is the same however often one asks.
 */
export interface Hint {
  type: "hint";
  id: string;
  cards: string[];
  reason:
    | (
        | "pass_queen"
        | "pass_high_spades"
        | "pass_void"
        | "pass_high_cards"
        | "only_card"
        | "drop_queen"
        | "stop_moon"
        | "try_moon"
        | "risk_moon"
        | "draw_queen"
        | "lead_low"
        | "duck"
        | "win_clean"
        | "first_trick"
        | "win_high"
        | "stay_low"
        | "shed_high_spade"
        | "shed_heart"
        | "shed_high"
        | "shed_top"
        | "void_suit"
        | "best_odds"
      )
    | ("less_queen" | "less_moon" | "more_moon" | "fewer_hearts" | "less_lead" | "more_lead")
    | "all_alike";
  /**
   * The bot that chose the cards.
   */
  level: "easy" | "medium" | "hard";
  /**
   * The figures behind a reason that is a difference between two choices.
   */
  odds?: Odds | null;
  /**
   * The chance of one's own moon with `try_moon`, or of another's with `risk_moon`.
   */
  moon?: number | null;
}
/**
 * One thing that differs between two choices, played out in the same imagined deals.
 */
export interface Odds {
  of: "less_queen" | "less_moon" | "more_moon" | "fewer_hearts" | "less_lead" | "more_lead";
  /**
   * Its chance with the suggested cards, from 0 to 1, or for hearts their mean number.
   */
  suggested: number;
  /**
   * The same with `other_cards`.
   */
  other: number;
  other_cards: string[];
}
/**
 * The asker's costliest decisions in a finished round.
 *
 * Moves that the server made for the asker are left out. A move that was a hint counts as judged,
 * but is never faulted.
 */
export interface Review {
  type: "review";
  id: string;
  round: number;
  seat: number;
  /**
   * Costliest first. At most three, and maybe none.
   */
  decisions: Decision[];
  /**
   * How many decisions were the asker's own, and could have gone another way.
   */
  judged: number;
}
/**
 * A pass or play that cost more than another would have, judged by what its seat knew.
 */
export interface Decision {
  /**
   * The card's place among the round's 52, from 1, or null for the pass.
   */
  play: number | null;
  chosen: string[];
  better: string[];
  /**
   * How many more points `chosen` is expected to cost than `better`.
   */
  points: number;
  /**
   * The 95% half-width of `points`, and always less than it.
   */
  noise: number;
  /**
   * Why `better`.
   */
  reason:
    | (
        | "pass_queen"
        | "pass_high_spades"
        | "pass_void"
        | "pass_high_cards"
        | "only_card"
        | "drop_queen"
        | "stop_moon"
        | "try_moon"
        | "risk_moon"
        | "draw_queen"
        | "lead_low"
        | "duck"
        | "win_clean"
        | "first_trick"
        | "win_high"
        | "stay_low"
        | "shed_high_spade"
        | "shed_heart"
        | "shed_high"
        | "shed_top"
        | "void_suit"
        | "best_odds"
      )
    | ("less_queen" | "less_moon" | "more_moon" | "fewer_hearts" | "less_lead" | "more_lead")
    | "all_alike";
  odds?: Odds;
}
/**
 * So many of the decisions in a review that was asked for have been judged.
 */
export interface ReviewProgress {
  type: "review_progress";
  round: number;
  judged: number;
  total: number;
}
/**
 * A secret for one hello from another device. It replaces any earlier one.
 *
 * Leaving cancels it. If it is used to resume a match, the first hello with the answer's token
 * uses it up.
 */
export interface Transfer {
  type: "transfer";
  id: string;
  secret: string;
  /**
   * How long it lasts.
   */
  seconds: number;
}
/**
 * The room is holding still because it cannot be saved or reached, or is going on again.
 */
export interface Status {
  type: "status";
  stalled: boolean;
}
/**
 * A line from the server's operator, for every open page.
 */
export interface Notice {
  type: "notice";
  /**
   * Empty when there is none any more.
   */
  text: string;
}
export interface Pong {
  type: "pong";
}
export interface NewRoom {
  /**
   * Up to 40 characters.
   */
  name?: string | null;
  public?: boolean;
  turn_seconds?: number | null;
  bot_seconds?: number | null;
  /**
   * With 0, the fourth card's state has the trick as `last_trick`, unless the room is paused.
   */
  collect_seconds?: number | null;
  /**
   * Allow hints even when several people are seated.
   */
  hints?: boolean;
  /**
   * 50 for a short match. The default is 100.
   */
  target_score?: (50 | 100) | null;
  /**
   * Needs the operator token and `lifetime_seconds`.
   */
  bot_only?: boolean;
  lifetime_seconds?: number | null;
  /**
   * A day from 2026-01-01 to today in São Paulo, such as 2027-01-31. The creator has seat 1,
   * against three medium bots, and the first four deals are that day's.
   */
  challenge?: string | null;
  /**
   * Opens an expired room's code again, with its options. Goes with no other field.
   */
  reopen?: Reopen | null;
}
/**
 * Counts against the same limits as a new room, and keeps out whoever had been removed.
 *
 * Lobbies, bot-only rooms and closed rooms keep no match. Resuming a room with no match under
 * way gives `no_saved_match`.
 */
export interface Reopen {
  code: string;
  /**
   * The owner's, or with `resume`, that of anyone who was dealt cards in the match.
   */
  token?: string | null;
  /**
   * Go on with the saved match. Without this the room opens empty, and the match is dropped.
   */
  resume?: boolean;
  /**
   * With `resume`, a transfer's secret may stand in for `token`.
   */
  transfer?: string | null;
}
/**
 * Asks for a place, which nobody else can take for 10 seconds.
 *
 * A match is offered while its highest total is under 74, or 24 in a short match. Before the
 * first deal, a seat is left for an owner who has not sat down. A new table has 30 s a move.
 */
export interface QuickJoin {
  /**
   * The codes of rooms not to be sent to.
   *
   * @maxItems 200
   */
  avoid?: string[];
}
export interface CreatedRoom {
  code: string;
  /**
   * Say hello with this. In a new room, it makes you the host, and after a quick join it
   * takes up your place.
   */
  token: string;
}
/**
 * A page of public rooms, those with a free seat first. `/ws/lobby` pushes the first page.
 *
 * Next come those with a bot's seat to take. The socket sends about 2,400 bytes a second at most.
 */
export interface RoomList {
  type: "rooms";
  rooms: Summary[];
  next: string | null;
  /**
   * How many are connected to listed rooms, on all pages. With several, it is up to 5 s old.
   */
  people: number;
}
/**
 * A room as the public list shows it. Asking for it does not keep the room alive.
 */
export interface Summary {
  code: string;
  name: string;
  phase: "lobby" | "passing" | "playing" | "collecting" | "round_over" | "match_over";
  /**
   * People connected, watchers included.
   */
  people: number;
  /**
   * Seats that nobody holds, has reserved or was promised, counting those that a bot leaves at
   * the result.
   */
  free_seats: number;
  /**
   * Further seats that a newcomer could take from a bot.
   */
  bot_seats?: number;
  turn_seconds: number | null;
  target_score?: number;
  locked?: boolean;
  /**
   * By the host, or since the match was resumed.
   */
  paused?: boolean;
  /**
   * The ids of those who were let back in and have yet to come. There only if there are any.
   */
  readmitted?: string[];
  /**
   * How many strangers a quick join would send here now.
   */
  places?: number;
}
/**
 * A finished match, as anyone in its room saw it end.
 */
export interface MatchResult {
  room: RoomView;
  /**
   * By person: what `you.missed_rounds` told them.
   */
  missed_rounds: {
    [k: string]: number[];
  };
}
/**
 * The body of every HTTP error.
 */
export interface Problem {
  code:
    | "bad_request"
    | "unauthorized"
    | "forbidden"
    | "blocked"
    | "no_public_rooms"
    | "not_found"
    | "no_room"
    | "room_expired"
    | "room_closed"
    | "cannot_restore"
    | "no_saved_match"
    | "too_large"
    | "rate_limited"
    | "too_many_rooms"
    | "server_full"
    | "maintenance"
    | "unavailable";
  message: string;
  /**
   * With `room_expired` only: whether its match is saved. Asking counts as no guess.
   */
  resumable?: boolean | null;
  /**
   * With `room_expired` only, and only if true: its match is over, and the result is kept.
   */
  finished?: boolean | null;
}

export const PROTOCOL = 1;
