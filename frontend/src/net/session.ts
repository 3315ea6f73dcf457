// One person's stay in a room: the hello, the latest state, and commands until they are answered.
import { randomText } from "../device/storage";
import { noteMatch } from "../device/unfinished";
import {
  remember,
  rememberIfNew,
  tookSeatLink,
  unlist,
  usableSeatLink,
  type Visit,
  visitTo,
} from "../device/visits";
import { tellApart } from "../game/names";
import { Observable } from "../observable";
import { PROTOCOL, type Protocol, type Error as Refusal, type State } from "../protocol";
import { findWayIn, type Wish } from "./expiry";
import { callOffLeave, PendingLeave } from "./leave";
import { Link } from "./link";
import { notice as operatorNotice } from "./notice";
import { wentBack } from "./rollback";
import { cameBackFrom, entrantSteps, quickSteps } from "./seating";
import type {
  Command,
  Ending,
  Question,
  Refused,
  Reply,
  Request,
  SessionStatus,
  WithoutId,
} from "./status";

const ENDINGS: Record<number, Ending> = {
  1000: "left",
  4401: "bad_transfer",
  4403: "removed",
  4409: "room_full",
  4410: "room_closed",
};
/** These share another ending's code. */
const REASONS = ["room_locked", "by_operator", "blocked"] as const;
const NO_SUCH_ROOM = 4404;
const BAD_HELLO = 1008;
const BUSY = [1013, 4429];
/** How often someone who awaits the host asks whether there is still a point in it. */
const ASK_AGAIN_MS = 60_000;
/** Someone else may take the seat first. */
const SEATING_TRIES = 3;

export class Session extends Observable<SessionStatus> {
  private readonly link: Link<Protocol["server_message"]>;
  private readonly questions = new Map<string | null, (reply: Reply | Refused) => void>();
  private helloRefused = false;
  private token: string | null = null;
  /** The seat link in the latest hello. */
  private transfer?: Visit["transfer"];
  private lookAgainAt = 0;
  private looksUnderWay = 0;
  private readonly matchesSeen = new Set<string>();
  /** The person had a place before this entry. */
  private hadPlace = false;
  private seatingTries = 0;
  /** The link is a pending leave's now, and no longer this session's to close. */
  private handedOver = false;

  constructor(
    private readonly code: string,
    private name: string,
    private wish: Wish,
  ) {
    super({
      state: null,
      receivedAt: 0,
      rollbacks: 0,
      link: "connecting",
      stalled: false,
      unanswered: [],
      refusal: null,
      settingTable: visitTo(code).quick === "asked",
      keptSeconds: 0,
      expired: null,
      notice: null,
      ending: null,
      lost: null,
    });
    callOffLeave(code);
    const { key = randomText(24), transfer, stranger = false } = visitTo(code);
    this.hadPlace = stranger;
    remember(code, transfer ? { key } : { key, name });
    this.link = new Link(`/ws/rooms/${code}`, {
      opened: () => this.hello(),
      received: (message) => this.receive(message),
      dropped: (closeCode, reason) => this.dropped(closeCode, reason),
    });
  }

  send(request: Request): void {
    const up = this.value.link === "up";
    // A move may wait for the link, since its `seq` keeps it from landing on a later decision.
    if (up || "seq" in request) {
      const command = { ...request, id: randomText(9) };
      this.update({ unanswered: [...this.value.unanswered, command] });
      if (up) this.link.send(command);
    } else {
      this.update({ refusal: { code: "offline" } });
    }
  }

  /** Unlike a command, a question changes nothing, so it is not sent again after a drop. */
  ask<Q extends WithoutId<Question>>(question: Q) {
    return new Promise<Reply | Refused>((resolve) => {
      if (this.value.link !== "up") return resolve({ type: "error", code: "offline" });
      const id = randomText(9);
      this.questions.set(id, resolve);
      this.link.send({ ...question, id });
    }) as Promise<Extract<Reply, { type: Q["type"] }> | Refused>;
  }

  retry(): void {
    this.link.wake();
  }

  /** Opens the expired room as the person has chosen. */
  reopen(wish: Wish): Promise<void> {
    // Only resuming is tried again: an old answer must not drop a match that was played on since.
    this.wish = wish === "resume" ? wish : null;
    return this.lookForRoom(wish);
  }

  /** Leaves the room, on every device. The ending says how far the leave has got. */
  leave(): void {
    const devices = this.value.state?.you.devices ?? 1;
    // Whoever stays gets the room.
    if ((this.value.state?.room.people.length ?? 0) > 1)
      remember(this.code, { creator: undefined });
    this.handedOver = this.value.link === "up";
    this.end("leaving");
    const entered = this.handedOver ? this.link : undefined;
    new PendingLeave(this.code, { name: this.name, devices }, entered).subscribe((ending) =>
      this.update({ ending }),
    );
  }

  /** Disconnects, and leaves the seat to the person's other devices. */
  leaveDevice(): void {
    this.end("left_device");
  }

  /** Gives up any reservation, and forgets the token. Call it just before the page goes. */
  disown(): void {
    if (this.value.state?.you.reserved) this.send({ type: "stand" });
    remember(this.code, { token: undefined });
  }

  close(): void {
    if (!this.handedOver) this.link.close();
    if (this.value.link === "up" && visitTo(this.code).enteredAt)
      remember(this.code, { enteredAt: Date.now() });
  }

  private hello(): void {
    const { token, key, transfer, name, outsider } = visitTo(this.code);
    // Another tab left while this one was cut off, and a hello would undo that.
    if (this.value.state && name === null && !transfer) {
      this.end(outsider ? "left" : "left_device");
      return;
    }
    this.transfer = usableSeatLink(visitTo(this.code));
    // A seat link works once, and is being used to resume the room.
    if (this.transfer && this.looksUnderWay) {
      this.link.drop(NO_SUCH_ROOM);
      return;
    }
    const proof = this.transfer
      ? { transfer: this.transfer.secret, key: this.transfer.key }
      : { token, key };
    this.helloRefused = false;
    this.link.send({ type: "hello", name: this.name, ...proof });
  }

  private receive(message: Protocol["server_message"]): void {
    if ("id" in message && this.questions.has(message.id)) {
      this.questions.get(message.id)?.(message);
      this.questions.delete(message.id);
      return;
    }
    switch (message.type) {
      case "welcome":
        this.welcomed(message.token);
        operatorNotice.set("");
        this.update({ stalled: false, keptSeconds: message.saved_match_seconds });
        if (message.protocol !== PROTOCOL) this.outdated();
        break;
      case "state":
        this.show(message);
        break;
      case "error":
        this.helloRefused = this.value.link !== "up" && message.code === "bad_message";
        this.refused(message);
        break;
      case "review_progress":
        this.update({ reviewed: message });
        break;
      case "notice":
        operatorNotice.set(message.text);
        break;
      case "status":
        this.update({ stalled: message.stalled });
        break;
    }
  }

  private welcomed(token: string): void {
    this.token = token;
    if (this.transfer) tookSeatLink(this.code, this.transfer, token);
    remember(this.code, { token, enteredAt: Date.now() });
    this.lookAgainAt = 0;
  }

  private refused({ id, code }: Refusal): void {
    const of = this.value.unanswered.find((command) => command.id === id)?.type;
    this.update({ unanswered: this.without([id]), refusal: { code, of } });
    if (of) this.takeSeats();
  }

  private show(sent: State): void {
    // Another tab has made this browser someone else, whose visit is not this session's to write.
    if ((visitTo(this.code).token ?? this.token) !== this.token) {
      this.link.close();
      location.reload();
      return;
    }
    const state = tellApart(sent);
    const arriving = this.value.link !== "up";
    // The person left on another device while this one was cut off, and its hello undid that.
    const undidLeave = arriving && this.value.state !== null && cameBackFrom(state) === "left";
    const notice = this.breakIn(state, arriving);
    // A move that was chosen in a game that is no more is neither drawn nor sent again.
    const unanswered = this.without(state.acks).filter((command) => !(notice && "seq" in command));
    // The room knows these ids, so one that had arrived before the drop is not applied twice.
    if (arriving) for (const command of unanswered) this.link.send(command);
    if (arriving) this.arrived(state);
    this.notePerson(sent);
    noteMatch(state, this.value.keptSeconds);
    this.matchesSeen.add(state.room.match_id);
    this.update({
      state,
      receivedAt: performance.now(),
      rollbacks: this.value.rollbacks + Number(notice !== null),
      link: "up",
      unanswered,
      expired: null,
      notice: notice ?? this.value.notice,
    });
    if (undidLeave) this.leave();
    else this.takeSeats();
  }

  /** Whether this state does not follow from the game that the person last saw. */
  private breakIn(state: State, arriving: boolean): SessionStatus["notice"] {
    const before = this.value.state;
    const { match_id } = state.room;
    // A room that was reopened while the page was away also counts from the start again.
    const related = !arriving || this.matchesSeen.has(match_id);
    if (before && related && wentBack(before, state)) return { kind: "wentBack" };
    const known = arriving && visitTo(this.code).match;
    return known && known.id !== match_id ? { kind: "replaced" } : null;
  }

  private arrived(state: State): void {
    const { placed, token, key, ownLink, enteredAt, others = [] } = visitTo(this.code);
    // A page that has shown the table goes back to it by itself.
    this.wish = "resume";
    this.seatingTries = 0;
    if (cameBackFrom(state) && placed === state.room.match_id) {
      this.hadPlace = true;
      remember(this.code, { seeking: true });
    }
    // The link was the person's own, so there is nobody to go back to.
    const same = others.find(({ person }) => person === state.you.person);
    if (same)
      remember(this.code, {
        ...same,
        token,
        key,
        ownLink,
        enteredAt,
        others: others.filter((one) => one !== same),
      });
  }

  /** The name may have been given on another device, or changed. */
  private notePerson({ room, you }: State): void {
    const name = room.people.find(({ id }) => id === you.person)?.name ?? this.name;
    if (name !== this.name || !this.value.state) remember(this.code, { name });
    this.name = name;
    rememberIfNew(this.code, {
      person: you.person,
      placed: (you.seat ?? you.reserved) ? room.match_id : null,
      creator: you.owner ? visitTo(this.code).token : undefined,
    });
  }

  /** Each step is worked out from the table as it stands, so any of them may be interrupted. */
  private takeSeats(): void {
    const { state, unanswered, settingTable } = this.value;
    if (!state || unanswered.length) return;
    const { quick, seeking } = visitTo(this.code);
    const steps =
      quick === "asked" ? quickSteps(state) : seeking ? entrantSteps(state, this.hadPlace) : [];
    if (steps.length && this.seatingTries++ < SEATING_TRIES) {
      for (const request of steps) this.send(request);
      return;
    }
    rememberIfNew(this.code, { seeking: false, ...(quick && { quick: "dealt" }) });
    if (settingTable) this.update({ settingTable: false });
  }

  private without(ids: (string | null)[]): Command[] {
    return this.value.unanswered.filter((command) => !ids.includes(command.id));
  }

  private dropped(closeCode: number | null, reason?: string): void {
    for (const answer of this.questions.values()) answer({ type: "error", code: "offline" });
    this.questions.clear();
    const ending = REASONS.find((each) => each === reason) ?? ENDINGS[closeCode ?? 0];
    if (ending) {
      this.end(ending);
    } else if (closeCode === NO_SUCH_ROOM) {
      this.update({ link: "connecting" });
      // Resuming for a page that nobody is looking at would only start the clocks.
      if (document.hidden && !this.value.expired) this.link.rest();
      else if (performance.now() >= this.lookAgainAt) void this.lookForRoom();
    } else if (closeCode === BAD_HELLO && this.helloRefused && !visitTo(this.code).token) {
      this.end("bad_name");
    } else {
      this.update({ link: BUSY.includes(closeCode ?? 0) ? "busy" : "down" });
    }
  }

  /** The link goes on retrying meanwhile, so whatever fails here is tried again. */
  private async lookForRoom(wish = document.hidden ? null : this.wish): Promise<void> {
    this.lookAgainAt = performance.now() + ASK_AGAIN_MS;
    this.looksUnderWay++;
    const found = await findWayIn(this.code, wish).finally(() => this.looksUnderWay--);
    if (found.kind === "reopened") this.update({ notice: { kind: "reopened" } });
    if (this.value.link === "up" || this.value.ending) return;

    if (found.kind === "ended") {
      this.update({ lost: found.lost ?? null });
      this.end(found.ending);
    } else if (found.kind === "expired") {
      const lost = found.lost ?? this.value.expired?.lost ?? null;
      this.update({ state: null, unanswered: [], expired: { ...found, lost } });
    } else {
      this.lookAgainAt = 0;
      this.update({ expired: null });
      if (found.kind === "reopened") {
        const settingTable = visitTo(this.code).quick === "asked";
        this.update({ state: null, unanswered: [], settingTable });
      }
      if (found.kind === "unreachable") this.update({ link: "down" });
      else if (found.kind !== "live") this.link.wake();
    }
  }

  /** The server was upgraded under this page. One reload fetches the page that goes with it. */
  private outdated(): void {
    this.link.close();
    if (history.state?.reloadedFrom === PROTOCOL) {
      this.update({ ending: "outdated" });
    } else {
      history.replaceState({ reloadedFrom: PROTOCOL }, "");
      location.reload();
    }
  }

  private end(ending: Ending): void {
    this.close();
    const left = ending === "leaving" || ending === "left";
    if (left || ending === "left_device" || ending === "bad_name")
      remember(this.code, { name: null });
    if (left || ending === "removed" || ending === "by_operator")
      remember(this.code, { outsider: true });
    if (ending === "bad_transfer") remember(this.code, { transfer: null });
    else if (ending !== "blocked") unlist(this.code);
    this.update({ ending });
  }
}
