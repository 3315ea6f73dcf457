// One person's stay in a room: the hello, the latest state, and commands until they are answered.
import { remember, visitTo } from "../device/visits";
import { Observable } from "../observable";
import { PROTOCOL, type Protocol, type Error as Refusal, type State } from "../protocol";
import { type Failure, findRoom } from "./api";
import { Link } from "./link";

type Command = Extract<Protocol["client_message"], { id: string }>;
type WithoutId<T> = T extends unknown ? Omit<T, "id"> : never;
export type Request = WithoutId<Command>;

export type Ending =
  | "left"
  | "removed"
  | "room_full"
  | "no_room"
  | "room_expired"
  | "room_closed"
  | "server_full"
  | "outdated"
  | "bad_name";

export interface Stay {
  state: State | null;
  /** When the state came, on `performance.now()`. Its deadlines count from then. */
  receivedAt: number;
  link: "connecting" | "up" | "down" | "busy";
  stalled: boolean;
  unanswered: Command[];
  /** The latest one. Each is a new object, so that a repeat is shown again. */
  refusal: { code: Refusal["code"] | "offline" } | null;
  ending: Ending | null;
}

const ENDINGS: Record<number, Ending> = {
  1000: "left",
  4403: "removed",
  4409: "room_full",
  4410: "room_closed",
};
const NO_SUCH_ROOM = 4404;
const BAD_HELLO = 1008;
const BUSY = [1013, 4429];

export const isGone = (code: Failure) =>
  code === "no_room" || code === "room_expired" || code === "room_closed";

// Not `crypto.randomUUID`, which plain HTTP on a home network lacks.
function randomText(bytes: number): string {
  return btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(bytes))));
}

export class Session extends Observable<Stay> {
  private readonly link: Link<Protocol["server_message"]>;
  private helloRefused = false;

  constructor(
    private readonly code: string,
    private readonly name: string,
  ) {
    super({
      state: null,
      receivedAt: 0,
      link: "connecting",
      stalled: false,
      unanswered: [],
      refusal: null,
      ending: null,
    });
    remember(code, { name, key: visitTo(code).key ?? randomText(24) });
    this.link = new Link(`/ws/rooms/${code}`, {
      opened: () => this.hello(),
      received: (message) => this.receive(message),
      dropped: (closeCode) => this.dropped(closeCode),
    });
  }

  send(request: Request): void {
    const up = this.value.link === "up";
    // A move may wait for the link, since its `seq` keeps it from landing on a later decision.
    if (up || "seq" in request) {
      const command = { ...request, id: randomText(9) };
      this.update({ unanswered: [...this.value.unanswered, command] });
      if (up) this.link.send(command);
    } else if (request.type === "leave") {
      this.end("left");
    } else {
      this.update({ refusal: { code: "offline" } });
    }
  }

  retry(): void {
    this.link.wake();
  }

  close(): void {
    this.link.close();
  }

  private hello(): void {
    const { token, key } = visitTo(this.code);
    this.helloRefused = false;
    this.link.send({ type: "hello", name: this.name, token, key });
  }

  private receive(message: Protocol["server_message"]): void {
    switch (message.type) {
      case "welcome":
        remember(this.code, { token: message.token });
        this.update({ stalled: false });
        if (message.protocol !== PROTOCOL) this.outdated();
        break;
      case "state":
        this.show(message);
        break;
      case "error":
        this.helloRefused = this.value.link !== "up" && message.code === "bad_message";
        this.update({ unanswered: this.without([message.id]), refusal: { code: message.code } });
        break;
      case "status":
        this.update({ stalled: message.stalled });
        break;
    }
  }

  private show(state: State): void {
    const unanswered = this.without(state.acks);
    // The room knows these ids, so one that had arrived before the drop is not applied twice.
    if (this.value.link !== "up") for (const command of unanswered) this.link.send(command);
    this.update({ state, receivedAt: performance.now(), link: "up", unanswered });
  }

  private without(ids: (string | null)[]): Command[] {
    return this.value.unanswered.filter((command) => !ids.includes(command.id));
  }

  private dropped(closeCode: number | null): void {
    const ending = ENDINGS[closeCode ?? 0];
    if (ending) {
      this.end(ending);
    } else if (closeCode === NO_SUCH_ROOM) {
      void this.askWhyGone(this.value.state ? "room_expired" : "no_room");
    } else if (closeCode === BAD_HELLO && this.helloRefused && !visitTo(this.code).token) {
      this.end("bad_name");
    } else {
      this.update({ link: BUSY.includes(closeCode ?? 0) ? "busy" : "down" });
    }
  }

  private async askWhyGone(guess: Ending): Promise<void> {
    this.link.close();
    const answer = await findRoom(this.code);
    this.end(!answer.ok && isGone(answer.code) ? answer.code : guess);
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
    this.link.close();
    if (ending === "left" || ending === "bad_name") remember(this.code, { name: null });
    this.update({ ending });
  }
}
