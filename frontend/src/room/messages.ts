import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SessionStatus } from "../net/status";
import type { State } from "../protocol";
import { useText } from "../text";
import { chosenFor, commentary, news } from "../text/wording";

const SHOWN_MS = 5_000;
/** Someone whose time ran out was probably not looking. */
const MISSED_MS = 15_000;
const LINES_KEPT = 16;

function useFleeting(ms = SHOWN_MS): [string, (text: string) => void] {
  const [shown, setShown] = useState({ text: "" });
  useEffect(() => {
    if (!shown.text) return;
    const timer = setTimeout(() => setShown({ text: "" }), ms);
    return () => clearTimeout(timer);
  }, [shown, ms]);
  return [shown.text, useCallback((text) => setShown({ text }), [])];
}

/** What the room says in passing: warnings, news, and a commentary for screen readers. */
export function useMessages(status: SessionStatus, state: State) {
  const t = useText();
  const [warning, warn] = useFleeting();
  const [headline, announce] = useFleeting();
  const [missed, tellMissed] = useFleeting(MISSED_MS);
  const [log, setLog] = useState<{ id: number; text: string }[]>([]);
  const last = useRef<SessionStatus | null>(null);

  const say = useCallback((text: string) => {
    setLog((lines) => [...lines, { id: (lines.at(-1)?.id ?? 0) + 1, text }].slice(-LINES_KEPT));
  }, []);

  useLayoutEffect(() => {
    const before = last.current;
    last.current = status;
    if (status.notice && status.notice !== before?.notice) {
      // Nothing was played between these two states, so the table is told afresh.
      const notice = t.said[status.notice.kind];
      announce(notice);
      for (const line of [notice, ...commentary(null, state, t)]) say(line);
      warn("");
      tellMissed("");
    } else if (before?.state !== state) {
      const happened = before?.state ? news(before.state, state, t) : [];
      // News of the round does not outlast it.
      if (happened.length || (state.room.result && !before?.state?.room.result))
        announce(happened.join(" "));
      for (const line of [...happened, ...commentary(before?.state ?? null, state, t)]) say(line);
      const chosen = before?.state && chosenFor(before.state, state, t);
      if (chosen) say(chosen);
      // The person's own next move shows that they have seen it.
      if (chosen || before?.unanswered.some((command) => "seq" in command))
        tellMissed(chosen ?? "");
      // "Wait for your turn" must not outlast the wait.
      if (
        before?.state?.you.must !== state.you.must ||
        before?.state?.room.paused !== state.room.paused
      )
        warn("");
    }
    if (!before) return;
    if (status.refusal && status.refusal !== before.refusal) {
      const { code, of } = status.refusal;
      if (of === "rename" && code === "rate_limited") warn(t.rename.tooSoon);
      else if ((of === "say" || of === "nudge") && code === "rate_limited") warn(t.company.tooSoon);
      else warn(t.refusals[code] ?? t.refusals.wrong_phase);
    }
    if (status.link === "up" && before.link !== "up") say(t.link.back);
  }, [status, state, t, say, warn, announce, tellMissed]);

  return { warning, warn, missed, headline, announce, log, say };
}
