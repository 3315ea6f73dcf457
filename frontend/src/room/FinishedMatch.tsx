// An expired room's link, while the server keeps the result of its match.
import { useEffect, useRef, useState } from "preact/hooks";
import { useTitle } from "../device/cues";
import { tellApart } from "../game/names";
import { explain } from "../home/CreateRoom";
import { Layout } from "../home/Layout";
import type { Expired } from "../net/expiry";
import { useAskingForNotices } from "../net/notice";
import type { State } from "../protocol";
import { catchUp } from "../review/catchUp";
import { download, fetchOwnRecord, roundsOf, type StoredRecord } from "../review/stored";
import { type Place, startOf, Viewer } from "../review/Viewer";
import { ScoreSheet } from "../score/ScoreSheet";
import { useText } from "../text";
import { verdict } from "../text/wording";
import { Icon } from "../widgets/Icon";

interface Props {
  code: string;
  expired?: Expired;
  reopen?(): Promise<void>;
  onClose(): void;
}

export function FinishedMatch({ code, expired, reopen, onClose }: Props) {
  const t = useText();
  const [got, setGot] = useState<{ state: State; stored: StoredRecord | null } | "failed">();
  const [place, setPlace] = useState<Place | null>(null);
  const [busy, setBusy] = useState(false);
  const heading = useRef<HTMLHeadingElement>(null);
  const { state, stored } = typeof got === "object" ? got : {};
  const [title, ...notes] = state ? verdict(state, t) : [t.entrance.over];
  const rounds = roundsOf(stored?.record);
  useTitle(title);
  useAskingForNotices();

  async function fetchAll() {
    const last = await catchUp(code);
    setGot(last ? { state: tellApart(last), stored: await fetchOwnRecord(last.room) } : "failed");
    heading.current?.focus();
  }
  // biome-ignore lint/correctness/useExhaustiveDependencies: once, on opening.
  useEffect(() => void fetchAll(), []);

  async function another() {
    if (busy) return;
    setBusy(true);
    await reopen?.();
    setBusy(false);
  }

  return (
    <Layout bare>
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      <p class="lede" role="status">
        {got === "failed" ? t.create.failed : notes.join(" ")}
      </p>
      {got === "failed" && (
        <button type="button" onClick={fetchAll}>
          {t.wayOn.retry}
        </button>
      )}
      <div class="buttons">
        {stored && (
          <button
            type="button"
            aria-haspopup="dialog"
            onClick={() => setPlace(startOf(0, rounds, stored.seats))}
          >
            <Icon name="replay" />
            {t.saved.replay}
          </button>
        )}
        {expired?.mayReopen && (
          <button type="button" class="primary" aria-disabled={busy} onClick={another}>
            {t.room.newMatch}
          </button>
        )}
      </div>
      <p class="error" role="alert">
        {expired?.failure && !busy && explain(expired.failure, t)}
      </p>
      {state && <ScoreSheet room={state.room} />}
      <button type="button" onClick={onClose}>
        {t.wayOn.home}
      </button>
      {place && stored && (
        <Viewer
          title={t.saved.replay}
          rounds={rounds}
          seats={stored.seats}
          place={place}
          go={setPlace}
          onClose={() => setPlace(null)}
        >
          <button type="button" onClick={() => download(stored)}>
            <Icon name="download" />
            {t.review.download}
          </button>
        </Viewer>
      )}
    </Layout>
  );
}
