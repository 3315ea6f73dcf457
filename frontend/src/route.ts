import { BASE, HOME } from "./base";
import { randomText } from "./device/storage";
import { markOf, remember, visitTo } from "./device/visits";
import { Observable } from "./observable";

const CODE = /^[A-HJKMNP-Z2-9]{6}$/;

export const path = new Observable(location.pathname);
addEventListener("popstate", () => path.set(location.pathname));

/** To a `roomPath`, or with "/" to the first page. */
export function go(to: string, state: object | null = null, replace = false): void {
  const address = to === "/" ? HOME : to;
  // Back must not lead to a dialog that is no longer open.
  history[replace || history.state?.dialogs ? "replaceState" : "pushState"](state, "", address);
  path.set(address);
  scrollTo(0, 0);
}

export const roomPath = (code: string) => `${BASE}/r/${code}`;
export const dayPath = (day: string) => `${HOME}?dia=${day}`;

/** The day of a shared link. It holds once, so that the first page is its own again afterwards. */
export function takeDayLink(): string | undefined {
  const day = /[?&]dia=([\d-]{0,10})/.exec(location.search)?.[1];
  if (day !== undefined) history.replaceState(null, "", HOME);
  return day;
}

export const seatPath = (code: string, secret: string) =>
  `${roomPath(code)}#seat=${encodeURIComponent(secret)}`;

/** Goes to a room, and resumes its match with no further question if it has expired. */
export const goResume = (code: string) => go(roomPath(code), { resume: true });

/** Whether the person came by `goResume`. It holds once: a later reload asks again. */
export function cameToResume(): boolean {
  if (!history.state?.resume) return false;
  history.replaceState(null, "");
  return true;
}

/** Messengers take the punctuation around a link for part of it, and escape some of that. */
export function codeInPath(text: string): string | undefined {
  const segment = /\/r\/([^/?#\s]+)/i.exec(text)?.[1];
  const word = segment && /[a-z0-9]+/i.exec(segment.replace(/%[0-9a-f]{2}/gi, " "))?.[0];
  return (word ?? segment)?.toUpperCase();
}

/** The code in what someone typed or pasted: any case, spaced or not, or a whole invite link. */
export function readCode(typed: string): string | null {
  const code = codeInPath(typed) ?? typed.toUpperCase().replace(/[^\p{L}\p{N}]/gu, "");
  return CODE.test(code) ? code : null;
}

/** If the text holds a link that carries a seat, keeps its secret for the next hello there. */
export function keepSeatLink(text: string): boolean {
  const secret = /(?:#|%23)seat(?:=|%3D)([\w-]*)/i.exec(text)?.[1];
  if (secret === undefined) return false;
  const code = readCode(text);
  // A key of its own: the usual one may already stand for someone else in that room.
  const transfer = { secret: secret.slice(0, 200), key: randomText(24) };
  if (code && visitTo(code).ownLink !== markOf(secret)) remember(code, { transfer });
  return true;
}

/** Moves the secret of a link that carries a seat out of the address bar and the history. */
export function takeSeatLink(): boolean {
  if (!keepSeatLink(location.pathname + location.hash)) return false;
  history.replaceState(history.state, "", location.pathname.replace(/%23.*/, ""));
  return true;
}
