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
export const codeInPath = (text: string) => /\/r\/([^/?#]+)/.exec(text)?.[1]?.toUpperCase();

/** The code in what someone typed or pasted: any case, spaced or not, or a whole invite link. */
export function readCode(typed: string): string | null {
  const code = codeInPath(typed.trim()) ?? typed.toUpperCase().replace(/[\s.-]/g, "");
  return CODE.test(code) ? code : null;
}
