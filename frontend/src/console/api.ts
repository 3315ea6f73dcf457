// The operator routes, as far as the console reads them. /openapi.json has them whole.
import { useEffect, useState } from "preact/hooks";
import { Observable, useObserved } from "../observable";
import type { PersonView, RoomView, Summary } from "../protocol";

export interface Status {
  version: string;
  commit: string | null;
  cluster: string;
  active_cluster: string;
  store: string;
  rooms: number;
  people: number;
  saved_matches: number;
  warnings: string[];
  notice: string;
  notice_until: number | null;
  maintenance: boolean;
  now: number;
  last_backup: number | null;
  nodes: { id: string; address: string; hostname: string; draining: boolean; rooms: number }[];
  gateways: {
    hostname: string;
    pid: number;
    version: string;
    commit: string | null;
    started_at: number;
  }[];
  directory: { max_rooms: number; actors: number; spares: number; refusal: string };
}

export interface Sample {
  at: number;
  people: number;
  rooms: number;
  moves_per_s: number;
  p50_ms: number | null;
  p99_ms: number | null;
}

export interface ListedRoom extends Summary {
  age_seconds: number | null;
  wait_seconds: number | null;
  waiting: string;
  persons: PersonView[];
}

export interface Watched {
  room: RoomView;
  age_seconds: number;
  waiting: string;
  people: { id: string; name: string; address: string | null; blockable: boolean }[];
  gone: Record<string, string>;
}

export type SetAside = { rooms: { code: string; since: string; until: string }[] };
export type Blocks = { blocks: { address: string; until: string }[] };

/** It is kept nowhere else, so a reload asks for it again. */
export const access = new Observable({ token: "", refused: false });
/** Counts the orders that were carried out, after each of which all is read again. */
const orders = new Observable(0);

/** Throws an error whose message is for the operator. */
export async function ask<T>(path: string, body?: object): Promise<T> {
  const { token } = access.value;
  // Relative, so that it works under any base path.
  const response = await fetch(`api/operator/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(35_000),
  }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.status === 401 && access.value.token === token)
    access.set({ token: "", refused: true });
  const answer = await response.json().catch(() => null);
  if (!response.ok || !answer)
    throw new Error(answer?.message ?? `The server answered with status ${response.status}.`);
  if (body) orders.set(orders.value + 1);
  return answer;
}

/** Reads a route again and again while the tab is in view. After an error, the last answer stays. */
export function usePolled<T>(path: string, seconds: number): { data?: T; error?: string } {
  const [read, setRead] = useState<{ data?: T; error?: string }>({});
  const ordered = useObserved(orders);
  // biome-ignore lint/correctness/useExhaustiveDependencies: an order makes it start again.
  useEffect(() => {
    let wanted = true;
    let timer: ReturnType<typeof setTimeout>;
    async function poll() {
      if (document.hidden) {
        timer = setTimeout(poll, 500);
        return;
      }
      const news = await ask<T>(path).then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ error: error.message }),
      );
      if (!wanted) return;
      setRead((before) => ({ ...before, ...news }));
      timer = setTimeout(poll, seconds * 1000);
    }
    void poll();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [path, seconds, ordered]);
  return read;
}
