import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SessionStatus } from "../net/status";
import type { State } from "../protocol";
import { useText } from "../text";
import { type News, news } from "../text/news";
import { commentary } from "../text/wording";
import { enqueue, SHOWN_MS } from "./newsQueue";

const LINES_KEPT = 16;

function useWarning(): [string, (text: string) => void] {
  const [shown, setShown] = useState({ text: "" });
  useEffect(() => {
    if (!shown.text) return;
    const timer = setTimeout(() => setShown({ text: "" }), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return [shown.text, useCallback((text) => setShown({ text }), [])];
}

/** What the room says in passing: warnings, news, and a commentary for screen readers. */
export function useMessages(status: SessionStatus, state: State) {
  const t = useText();
  const [warning, warn] = useWarning();
  const [queue, setQueue] = useState<News[]>([]);
  const [log, setLog] = useState<{ id: number; text: string }[]>([]);
  const last = useRef<SessionStatus | null>(null);

  const say = useCallback((text: string) => {
    setLog((lines) => [...lines, { id: (lines.at(-1)?.id ?? 0) + 1, text }].slice(-LINES_KEPT));
  }, []);
  const announce = useCallback(
    (...fresh: News[]) => {
      setQueue((waiting) => enqueue(waiting, fresh));
      for (const { text } of fresh) say(text);
    },
    [say],
  );
  const retire = useCallback((done: (one: News) => boolean) => {
    setQueue((waiting) => (waiting.some(done) ? waiting.filter((one) => !done(one)) : waiting));
  }, []);

  useLayoutEffect(() => {
    const before = last.current;
    last.current = status;
    const was = before?.state ?? null;
    if (status.notice && status.notice !== before?.notice) {
      // Nothing was played between these two states, so the table is told afresh.
      retire(() => true);
      announce({ text: t.said[status.notice.kind] });
      for (const line of commentary(null, state, t)) say(line);
      warn("");
    } else if (was !== state) {
      const happened = was ? news(was, state, t) : [];
      if (state.room.result && !was?.room.result) retire(({ kind }) => kind === "round");
      const moved = before?.unanswered.some((command) => "seq" in command);
      if (moved || happened.some(({ kind }) => kind === "missed"))
        retire(({ kind }) => kind === "missed");
      if (happened.length) announce(...happened);
      for (const line of commentary(was, state, t)) say(line);
      // "Wait for your turn" must not outlast the wait.
      if (was?.you.must !== state.you.must || was?.room.paused !== state.room.paused) warn("");
    }
    if (!before) return;
    if (status.refusal && status.refusal !== before.refusal) {
      const { code, of } = status.refusal;
      if (of === "rename" && code === "rate_limited") warn(t.rename.tooSoon);
      else if (of === "rename" && code === "not_allowed") warn(t.rename.imposed);
      else if ((of === "say" || of === "nudge") && code === "rate_limited") warn(t.company.tooSoon);
      else warn(t.refusals[code] ?? t.refusals.wrong_phase);
    }
    if (status.link === "up" && before.link !== "up") say(t.link.back);
  }, [status, state, t, say, warn, announce, retire]);

  return { warning, warn, queue, announce, retire, log, say };
}
