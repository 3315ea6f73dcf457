import { useRef, useState } from "preact/hooks";
import type { Card } from "../game/cards";
import type { Session } from "../net/session";
import type { Hint } from "../protocol";
import { useText } from "../text";
import { whoHinted, whyHinted } from "../text/wording";

type Tell = (text: string) => void;

/** The cards that are chosen and not yet confirmed. */
export interface Choice {
  cards: Card[];
  /** The one that chose them, if any did. */
  hint: Hint | null;
  choose(cards: Card[]): void;
  /** A hint only chooses. Playing it is still the person's own act. */
  askHint(): void;
}

const NOTHING: Pick<Choice, "cards" | "hint"> = { cards: [], hint: null };

/** A choice belongs to its decision, and so does a hint, however late it comes. */
export function useChoice(session: Session, decision: string, warn: Tell, say: Tell): Choice {
  const t = useText();
  const [made, setMade] = useState({ decision, ...NOTHING });
  const pending = useRef(decision);
  pending.current = decision;

  async function askHint() {
    const reply = await session.ask({ type: "hint" });
    if (pending.current !== decision) return;
    if (reply.type === "error") return warn(t.refusals[reply.code]);
    setMade({ decision, cards: reply.cards, hint: reply });
    say(`${t.coach.suggests(reply.cards)} ${whoHinted(reply, t)}${whyHinted(reply, t)}`);
  }

  const { cards, hint } = made.decision === decision ? made : NOTHING;
  return { cards, hint, askHint, choose: (cards) => setMade({ decision, cards, hint: null }) };
}
