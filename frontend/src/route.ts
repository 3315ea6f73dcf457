import { randomText } from "./device/storage";
import { remember } from "./device/visits";
import { Observable } from "./observable";

const CODE = /^[A-HJKMNP-Z2-9]{6}$/;

export const path = new Observable(location.pathname);
addEventListener("popstate", () => path.set(location.pathname));

export function go(to: string): void {
  history.pushState(null, "", to);
  path.set(to);
  scrollTo(0, 0);
}

export const roomPath = (code: string) => `/r/${code}`;
export const seatPath = (code: string, secret: string) =>
  `${roomPath(code)}#seat=${encodeURIComponent(secret)}`;
export const codeInPath = (text: string) => /\/r\/([^/?#]+)/.exec(text)?.[1]?.toUpperCase();

/** The code in what someone typed or pasted: any case, spaced or not, or a whole invite link. */
export function readCode(typed: string): string | null {
  const code = codeInPath(typed.trim()) ?? typed.toUpperCase().replace(/[\s.-]/g, "");
  return CODE.test(code) ? code : null;
}

/** Moves the secret of a link that carries a seat out of the address bar and the history. */
export function takeSeatLink(): boolean {
  const secret = new URLSearchParams(location.hash.slice(1)).get("seat");
  if (secret === null) return false;
  history.replaceState(history.state, "", location.pathname);
  const code = readCode(location.pathname);
  // A key of its own: the usual one may already stand for someone else in that room.
  if (code) remember(code, { transfer: { secret: secret.slice(0, 200), key: randomText(24) } });
  return true;
}
