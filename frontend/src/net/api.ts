import { BASE } from "../base";
import type {
  CreatedRoom,
  MatchResult,
  NewRoom,
  Notice,
  Problem,
  RoomList,
  Summary,
} from "../protocol";

export type Failure = Problem["code"] | "offline";
export type Answer<T> =
  { ok: true; body: T } | ({ ok: false; code: Failure } & Pick<Problem, "resumable" | "finished">);

/** A record of the hard bot's rounds of a challenge, with its points in each. */
export interface HardRounds {
  points: number[];
  pending: boolean;
}

export const isGone = (code: Failure) =>
  code === "no_room" || code === "room_expired" || code === "room_closed";

async function ask<T>(path: string, body?: object): Promise<Answer<T>> {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  try {
    const response = await fetch(BASE + path, { ...post, signal: AbortSignal.timeout(30_000) });
    const json = await response.json();
    if (response.ok) return { ok: true, body: json };
    return { ...json, ok: false, code: json.code ?? "unavailable" };
  } catch {
    return { ok: false, code: "offline" };
  }
}

export const createRoom = (options: NewRoom) => ask<CreatedRoom>("/api/rooms", options);
export const quickJoin = (avoid: string[]) => ask<CreatedRoom>("/api/quick-join", { avoid });
export const findRoom = (code: string) => ask<Summary>(`/api/rooms/${code}`);
export const listRooms = (cursor: string) =>
  ask<RoomList>(`/api/rooms?cursor=${encodeURIComponent(cursor)}`);
export const fetchNotice = () => ask<Notice>("/api/notice");
export const fetchResult = (code: string) => ask<MatchResult>(`/api/rooms/${code}/result`);
export const fetchHardRounds = (code: string) => ask<HardRounds>(`/api/rooms/${code}/challenge`);
export const fetchRecord = (code: string) =>
  ask<{ rounds: { players?: unknown }[] }>(`/api/rooms/${code}/record`);
