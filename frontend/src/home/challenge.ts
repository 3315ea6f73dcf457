import { preferences } from "../device/preferences";
import { visitTo } from "../device/visits";
import { firstTry } from "../figures/challenges";
import { CHALLENGE_ROUNDS } from "../game/day";
import type { Failure } from "../net/api";
import { goResume } from "../route";
import type { Text } from "../text";
import { openRoom } from "./CreateRoom";

/** The room of that day's first try, if it was left part of the way. */
function unfinished(day: string): string | undefined {
  const first = firstTry(day);
  const kept = first && visitTo(first.code).match?.id === first.id;
  return kept && first.points.length < CHALLENGE_ROUNDS ? first.code : undefined;
}

/** What playing that day now would be. */
export const aboutDay = (day: string, t: Text) =>
  unfinished(day) ? t.challenge.goOn : firstTry(day) ? t.challenge.again : t.challenge.note;

export async function playChallenge(day: string, t: Text): Promise<Failure | null> {
  const code = unfinished(day);
  const name = preferences.value.name || t.home.guest;
  if (!code) return openRoom({ challenge: day }, { name, quick: "asked" });
  goResume(code);
  return null;
}
