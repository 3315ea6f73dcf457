import { useRef, useState } from "preact/hooks";
import type { Card } from "../game/cards";
import type { Session } from "../net/session";
import type { Hint } from "../protocol";
import { useText } from "../text";

/** The cards that are chosen and not yet confirmed. */
export interface Choice {
  cards: Card[];
  hint: Hint | null;
  /** A hint is on its way. */
  asking: boolean;
  choose(cards: Card[]): void;
  /** A hint chooses its cards, unless the person has chosen since asking. It plays nothing. */
  askHint(): void;
}

const NOTHING: Pick<Choice, "cards" | "hint"> = { cards: [], hint: null };

/** A choice belongs to its decision, and so does a hint, however late it comes. */
export function useChoice(
  session: Session,
  decision: string,
  warn: (text: string) => void,
): Choice {
  const t = useText();
  const [made, setMade] = useState({ decision, ...NOTHING });
  const [askedFor, setAskedFor] = useState<string | null>(null);
  const pending = useRef(decision);
  pending.current = decision;
  const asking = askedFor === decision;

  async function askHint() {
    if (asking) return;
    setAskedFor(decision);
    const reply = await session.ask({ type: "hint" });
    setAskedFor((asked) => (asked === decision ? null : asked));
    if (pending.current !== decision) return;
    if (reply.type === "error") return warn(t.refusals[reply.code]);
    setMade((now) => ({ decision, cards: now === made ? reply.cards : now.cards, hint: reply }));
  }

  const { cards, hint } = made.decision === decision ? made : NOTHING;
  const choose = (cards: Card[]) => setMade({ decision, cards, hint: null });
  return { cards, hint, asking, askHint, choose };
}
