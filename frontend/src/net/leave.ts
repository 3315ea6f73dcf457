// Delivers a leave. It outlives the room's page, and a reload, until the room has answered.
import { randomText } from "../device/storage";
import { allVisits, type Leaver, remember, visitTo } from "../device/visits";
import { Observable } from "../observable";
import type { Protocol } from "../protocol";
import { Link, type LinkEvents } from "./link";

type Incoming = Protocol["server_message"];
export type Leave = "leaving" | "left" | "left_unheard" | "left_device";

/** Left, removed, no longer counted in a full room, or the room has ended. */
const OUT = [1000, 4403, 4409, 4410];
const NO_SUCH_ROOM = 4404;

const underWay = new Map<string, PendingLeave>();

export class PendingLeave extends Observable<Leave> implements LinkEvents<Incoming> {
  private readonly link: Link<Incoming>;
  /** On the present socket. */
  private sent = false;

  /** `entered` is a link whose hello has been answered, which this takes over. */
  constructor(
    private readonly code: string,
    private readonly leaver: Leaver,
    entered?: Link<Incoming>,
  ) {
    super("leaving");
    underWay.set(code, this);
    remember(code, { leaving: leaver });
    this.link = entered ?? new Link(`/ws/rooms/${code}`, this);
    this.link.events = this;
    if (entered) this.send();
  }

  opened(): void {
    const { token, key, leaving } = visitTo(this.code);
    this.sent = false;
    // If the leave did arrive and only its answer was lost, this enters again, to leave again.
    if (leaving) this.link.send({ type: "hello", name: this.leaver.name, token, key, watch: true });
    // Another tab has delivered it, or called it off.
    else this.finish("left");
  }

  received(message: Incoming): void {
    // Refused, so a new socket tries again after a while.
    if (message.type === "error" && this.sent) this.link.drop(null);
    if (message.type !== "state" || this.sent) return;
    // Meanwhile another tab entered, or the seat went to a device that nobody chose to throw out.
    if (visitTo(this.code).name || message.you.devices > this.leaver.devices)
      this.finish("left_device");
    else this.send();
  }

  dropped(closeCode: number | null): void {
    if (OUT.includes(closeCode ?? 0)) this.finish("left");
    else if (closeCode === NO_SUCH_ROOM) this.finish("left_unheard");
  }

  finish(how: Leave): void {
    this.link.close();
    underWay.delete(this.code);
    remember(this.code, { leaving: null });
    this.set(how);
  }

  private send(): void {
    this.sent = true;
    // A fresh id: the room would only acknowledge one that it has seen.
    this.link.send({ type: "leave", id: randomText(9) });
  }
}

export function deliverLeaves(): void {
  for (const [code, { leaving }] of allVisits()) if (leaving) new PendingLeave(code, leaving);
}

/** The person is entering again. */
export function callOffLeave(code: string): void {
  underWay.get(code)?.finish("left");
  remember(code, { leaving: null });
}
