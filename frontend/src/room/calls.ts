// The ways in which the room calls for someone who is not looking.
import { useEffect } from "preact/hooks";
import { useNudged } from "../company/nudges";
import { buzz, chime, useTitle } from "../device/cues";
import { useNotification } from "../device/notify";
import { preferences } from "../device/preferences";
import type { State } from "../protocol";
import { useText } from "../text";

/** `due` names the pending decision, and `call` asks for it. Gives the words of a nudge, if any. */
export function useCalls(state: State, due: string | null, call: string | null): string | null {
  const t = useText();
  const nudge = useNudged(state);
  const nudged = nudge && t.company.nudged(nudge.by);
  const place = state.room.name || t.home.unnamed(state.room.code);
  const words = nudged ?? call;

  useTitle(words && `● ${words}`, place);
  useNotification(nudge ? `${nudge.seq}` : due, words ?? "", place);
  useEffect(() => {
    if (!due) return;
    chime();
    buzz();
  }, [due]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: once a nudge.
  useEffect(() => {
    if (!nudged) return;
    chime(preferences.value.nudgeCues);
    buzz(preferences.value.nudgeCues);
  }, [nudge?.seq]);
  return nudged;
}
