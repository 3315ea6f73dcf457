// What to do about a room that is not live: resume its match, reopen it, ask, wait or give up.
import { type Loss, mayHavePlayed, whyLost } from "../device/unfinished";
import { remember, tookSeatLink, usableSeatLink, visitTo } from "../device/visits";
import { createRoom, type Failure, findRoom, isGone } from "./api";

/** What the person has asked for. With none, only a room that had nothing to lose is reopened. */
export type Wish = "resume" | "afresh" | null;

export interface Expired {
  /** The server keeps a match, which starting afresh would drop. */
  saved: boolean;
  /** It keeps the result of one that is over. */
  finished: boolean;
  mayResume: boolean;
  mayReopen: boolean;
  /** Why the person's own match is gone. */
  lost: Loss | null;
  /** Why the last try to open the room failed. */
  failure: Failure | null;
}

export type Finding =
  | { kind: "live" | "resumed" | "reopened" | "unreachable" }
  | ({ kind: "expired" } & Expired)
  | { kind: "ended"; ending: "no_room" | "room_closed" | "bad_transfer"; lost?: Loss | null };

export async function findWayIn(code: string, wish: Wish): Promise<Finding> {
  const found = await findRoom(code);
  if (found.ok) return { kind: "live" };
  if (!isGone(found.code)) return { kind: "unreachable" };

  const visit = visitTo(code);
  const { token, creator, match } = visit;
  const transfer = usableSeatLink(visit);
  const saved = found.resumable === true;
  const finished = found.finished === true;
  const lost = match && !(saved || finished) ? whyLost(match) : null;
  if (found.code === "room_closed") return { kind: "ended", ending: "room_closed" };
  if (found.code === "no_room") return { kind: "ended", ending: "no_room", lost };
  if (transfer && !saved) return { kind: "ended", ending: "bad_transfer" };

  const expired = {
    kind: "expired" as const,
    saved,
    finished,
    mayResume: saved && (mayHavePlayed(visit) || Boolean(transfer)),
    mayReopen: Boolean(creator),
    lost,
    failure: null,
  };
  if (transfer || (expired.mayResume && wish === "resume")) {
    const proof = transfer ? { transfer: transfer.secret } : { token };
    const answer = await createRoom({ reopen: { code, resume: true, ...proof } });
    if (answer.ok) {
      // Unless the link's own hello got in first, and was given a token.
      if (transfer) tookSeatLink(code, transfer, answer.body.token);
      return { kind: "resumed" };
    }
    if (answer.code !== "forbidden") return failed(answer.code, expired);
    if (transfer) return { kind: "ended", ending: "bad_transfer" };
    remember(code, { match: null, outsider: true });
    return { ...expired, mayResume: false, lost: "not_yours" };
  }
  if (creator && (wish === "afresh" || !(saved || finished || lost))) {
    const answer = await createRoom({ reopen: { code, token: creator } });
    if (answer.ok) {
      // Nothing of the old game carries over, and a table of "play now" is set again.
      const quick = visit.quick && { quick: "asked" as const };
      remember(code, { token: creator, hand: null, playing: null, match: null, ...quick });
      return { kind: "reopened" };
    }
    if (answer.code !== "forbidden") return failed(answer.code, expired);
    return { ...expired, mayReopen: false };
  }
  return expired;
}

function failed(failure: Failure, expired: { kind: "expired" } & Expired): Finding {
  const refused = ["server_full", "maintenance", "too_many_rooms", "rate_limited"].includes(
    failure,
  );
  // Anything else is an outage, or the room changed between the two requests: look again.
  return refused ? { ...expired, failure } : { kind: "unreachable" };
}
