// The way to a table of strangers.
import { allVisits, remember, type Visit } from "../device/visits";
import { findRoom, quickJoin } from "../net/api";
import { go, roomPath } from "../route";
import { hasPlace } from "./PublicRooms";

/** Somewhat longer than the server, by default, keeps the seat of someone who is away. */
const STILL_SEATED_MS = 180_000;

/** The table at which this browser still has a seat, or can have it back. */
async function ownTable(): Promise<string | undefined> {
  const seated = ({ stranger, placed, name, enteredAt }: Partial<Visit>) =>
    stranger && placed && name && enteredAt;
  const [code, visit] = allVisits().find(([, each]) => seated(each)) ?? [];
  if (!code || !visit) return;
  const found = await findRoom(code);
  const lately = Math.max(visit.enteredAt ?? 0, visit.match?.seenAt ?? 0);
  if (found.ok && (Date.now() - lately < STILL_SEATED_MS || hasPlace(found.body))) return code;
}

export async function joinStrangers(name: string, { replace = false } = {}) {
  let code = await ownTable();
  if (!code) {
    // In any other room that this browser knows, it has left, was removed, or is someone already.
    const answer = await quickJoin(allVisits().map(([known]) => known));
    if (!answer.ok) return answer.code;
    code = answer.body.code;
    remember(code, { name, token: answer.body.token, stranger: true, seeking: true });
  }
  go(roomPath(code), null, replace);
  return null;
}
