// A websocket that notices when it has died, and comes back by itself.
import { BASE, HOME } from "../base";

/** After this much silence the link pings, and then waits this long for any message. */
const QUIET_MS = 5_000;
const ANSWER_MS = 6_000;
const ANSWER_ON_WAKING_MS = 3_000;
const CONNECT_MS = 10_000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 8_000;
const SLOW_RETRY_MS = 20_000;
const TOO_MANY_SOCKETS = 4429;
/** Close codes from here up are the server's own, so it is there. */
const OWN_CODES = 4000;

export interface LinkEvents<Incoming> {
  opened?(): void;
  received(message: Incoming): void;
  /** The link will retry unless this calls `close` or `rest`. A silent link has no code. */
  dropped(code: number | null, reason?: string): void;
}

export class Link<Incoming extends { type: string }> {
  private socket: WebSocket | null = null;
  /** One timer does for all: the link is connecting, listening, waiting for a pong, or resting. */
  private timer: ReturnType<typeof setTimeout> | undefined;
  private failures = 0;
  private closed = false;
  private resting = false;
  /** Nothing says that the server can be reached. */
  private doubtful = false;
  private healthCheck: AbortController | null = null;

  constructor(
    private readonly path: string,
    public events: LinkEvents<Incoming>,
  ) {
    document.addEventListener("visibilitychange", this.wake);
    addEventListener("online", this.wake);
    addEventListener("offline", this.wake);
    this.connect();
  }

  send(message: object): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  /** Tries again now, or checks that the socket outlived a spell in the background. */
  readonly wake = (): void => {
    if (document.hidden || this.closed) return;
    if (!this.socket) void this.retry();
    else if (this.socket.readyState === WebSocket.OPEN) this.probe(ANSWER_ON_WAKING_MS);
  };

  /** After a drop: tries again only when woken. */
  rest(): void {
    this.resting = true;
  }

  close(): void {
    this.closed = true;
    document.removeEventListener("visibilitychange", this.wake);
    removeEventListener("online", this.wake);
    removeEventListener("offline", this.wake);
    this.abandon();
  }

  /** Firefox holds a websocket back for up to a minute after several fail. A fetch fails for free. */
  private async retry(): Promise<void> {
    this.abandon();
    this.resting = false;
    if (!this.doubtful) return this.connect();
    this.healthCheck = new AbortController();
    const { signal } = this.healthCheck;
    this.after(CONNECT_MS, () => this.drop(null));
    // The page itself, since an ingress keeps the health checks to the inside.
    const answer = await fetch(HOME, { method: "HEAD", cache: "no-store", signal }).catch(
      () => null,
    );
    if (signal.aborted) return;
    // A proxy with no gateway behind it answers 502 or 503.
    if (answer && answer.status < 500) this.connect();
    else this.drop(null);
  }

  private connect(): void {
    const socket = new WebSocket(location.origin.replace(/^http/, "ws") + BASE + this.path);
    this.socket = socket;
    this.after(CONNECT_MS, () => this.drop(null));
    socket.onopen = () => {
      this.listen();
      this.events.opened?.();
    };
    socket.onmessage = (event) => {
      const message: Incoming = JSON.parse(event.data);
      // A server that only greets or refuses us and hangs up must not be retried at full speed.
      if (message.type !== "error" && message.type !== "welcome") this.failures = 0;
      this.listen();
      this.events.received(message);
    };
    socket.onclose = (event) => this.drop(event.code, event.reason);
  }

  private listen(): void {
    this.after(QUIET_MS, () => this.probe(ANSWER_MS));
  }

  private probe(patience: number): void {
    this.send({ type: "ping" });
    this.after(patience, () => this.drop(null));
  }

  /** Gives the socket up. */
  drop(code: number | null, reason?: string): void {
    this.abandon();
    this.doubtful = (code ?? 0) < OWN_CODES;
    this.events.dropped(code, reason);
    if (this.closed || this.resting) return;
    const usual = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.failures++);
    const wait = code === TOO_MANY_SOCKETS ? SLOW_RETRY_MS : usual;
    // Jitter keeps a restarted server from getting everyone back in the same instant.
    this.after(wait * (0.5 + Math.random() / 2), () => this.retry());
  }

  /** Does not wait for the closing handshake, which a dead link never finishes. */
  private abandon(): void {
    clearTimeout(this.timer);
    this.healthCheck?.abort();
    const socket = this.socket;
    this.socket = null;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  private after(ms: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, ms);
  }
}
