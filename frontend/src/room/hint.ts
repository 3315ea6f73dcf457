import { useRef, useState } from "preact/hooks";
import type { Session } from "../net/session";
import type { Hint } from "../protocol";
import { useText } from "../text";

type Tell = (text: string) => void;

/** A hint belongs to the decision that it was asked in, however late it comes. */
export function useHint(session: Session, decision: string | null, warn: Tell, say: Tell) {
  const t = useText();
  const [given, setGiven] = useState<{ decision: string; hint: Hint } | null>(null);
  const pending = useRef(decision);
  pending.current = decision;

  async function askHint() {
    const reply = await session.ask({ type: "hint" });
    if (!decision || pending.current !== decision) return;
    if (reply.type === "error") return warn(t.refusals[reply.code]);
    setGiven({ decision, hint: reply });
    say(`${t.coach.suggests(reply.cards)} ${t.coach.reasons[reply.reason]}`);
  }

  return { hint: given?.decision === decision ? given.hint : null, askHint };
}
