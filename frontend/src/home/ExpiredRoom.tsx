import { useEffect, useRef, useState } from "preact/hooks";
import { useTitle } from "../device/cues";
import { visitTo } from "../device/visits";
import type { Expired, Wish } from "../net/expiry";
import { useAskingForNotices } from "../net/notice";
import { go } from "../route";
import { useText } from "../text";
import { Confirm } from "../widgets/Dialog";
import { explain } from "./CreateRoom";
import { EndingScreen } from "./EndingScreen";
import { Layout } from "./Layout";
import { MatchCard } from "./MatchCard";

interface Props {
  code: string;
  expired: Expired;
  open(wish: Wish): Promise<void>;
}

export function ExpiredRoom(props: Props) {
  const { mayResume, mayReopen, lost } = props.expired;
  return mayResume || mayReopen ? (
    <Offer {...props} />
  ) : (
    <EndingScreen ending="room_expired" lost={lost} />
  );
}

/** For someone who can open the room: with its match, or afresh. */
function Offer({ code, expired, open }: Props) {
  const t = useText();
  const { saved, mayResume, mayReopen, lost, failure } = expired;
  useAskingForNotices();
  const [asking, setAsking] = useState(false);
  const [busy, setBusy] = useState(false);
  const heading = useRef<HTMLHeadingElement>(null);
  const [title, detail] = mayResume
    ? t.saved.yours
    : saved
      ? t.saved.theirs
      : lost
        ? [t.saved.gone, t.saved.losses[lost]]
        : [t.saved.expired, t.entrance.reopens];
  useTitle(title);
  useEffect(() => heading.current?.focus(), []);

  async function choose(wish: Wish) {
    if (busy) return;
    setBusy(true);
    await open(wish);
    setBusy(false);
  }

  return (
    <Layout>
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      <p class="lede" role="status">
        {busy ? t.create.busy : detail}
      </p>
      {mayResume && (
        <MatchCard code={code} match={visitTo(code).match}>
          <button
            type="button"
            class="primary large"
            aria-disabled={busy}
            onClick={() => choose("resume")}
          >
            {t.saved.resume}
          </button>
        </MatchCard>
      )}
      <p class="error" role="alert">
        {failure && !busy && explain(failure, t)}
      </p>
      {mayReopen && (
        <button
          type="button"
          class={saved ? "" : "primary large"}
          aria-disabled={busy}
          onClick={() => (saved ? setAsking(true) : choose("afresh"))}
        >
          {saved ? t.saved.afresh : t.saved.reopen}
        </button>
      )}
      <button type="button" onClick={() => go("/")}>
        {t.wayOn.home}
      </button>
      {asking && (
        <Confirm
          ask={t.confirm.afresh}
          label={t.saved.afresh}
          onYes={() => choose("afresh")}
          onClose={() => setAsking(false)}
        />
      )}
    </Layout>
  );
}
