// The one place that decides what the room says beside the prompt. Nothing here covers the table.
//
// An alert, the news and one standing note each have a line, and nothing hides the news. A standing
// note lasts as long as its cause, so it is the one to wait where notes.css finds no room for all.
import { useEffect, useMemo, useState } from "preact/hooks";
import { CardChip } from "../cards/CardFace";
import { type Note, type NoteAction, useWaitingNote } from "../company/waitingNote";
import { useRoom } from "../context";
import { useHidden } from "../device/cues";
import { namesakeSeated } from "../game/names";
import type { Hint } from "../protocol";
import { useText } from "../text";
import type { News } from "../text/news";
import { whoHinted, whyHinted } from "../text/wording";
import { Confirm } from "../widgets/Dialog";
import { Icon } from "../widgets/Icon";
import { MISSED_MS, onShow, SHOWN_MS } from "./newsQueue";
import { useTip } from "./tips";
import "./notes.css";

interface Props {
  /** What is wrong with the connection. */
  trouble: string | null;
  retry: (() => void) | null;
  warning: string;
  nudged: string | null;
  queue: News[];
  retire(done: (one: News) => boolean): void;
  /** A dialog hides the notes, and repeats the alerts and the news. */
  covered: boolean;
}

export function Notes({ trouble, retry, warning, nudged, queue, retire, covered }: Props) {
  const t = useText();
  const { state, choice, open, say } = useRoom();
  const [asking, setAsking] = useState<NoteAction | null>(null);
  const hidden = useHidden();
  const waiting = useWaitingNote(nudged);
  const hint = state.room.hints ? choice.hint : null;

  // The most pressing first. Of a call to the person and a hint that they asked for, the later.
  const call = waiting?.own ? waiting : null;
  // biome-ignore lint/correctness/useExhaustiveDependencies: as it was when the hint came.
  const callBeforeHint = useMemo(() => hint && call?.text, [hint]);
  const standing: Note | Hint | null = (call?.text !== callBeforeHint && call) || hint || waiting;
  const alert = trouble || warning;
  const crowded = Boolean(alert || standing) || queue.length > 1;
  const heeded = !(crowded || queue.length || covered || hidden);
  const { tip, stopTips } = useTip(state, choice.cards, heeded);

  const spoken =
    standing && "cards" in standing
      ? `${t.coach.suggests(standing.cards)} ${whoHinted(standing, t)}${whyHinted(standing, t)}`
      : standing?.text;
  useEffect(() => void (spoken && say(spoken)), [spoken, say]);

  return (
    <>
      <div role="alert">
        {trouble && (
          <p class="note trouble">
            <Icon name="away" />
            <span>{trouble}</span>
            {retry && (
              <button type="button" onClick={retry}>
                {t.link.retry}
              </button>
            )}
          </p>
        )}
      </div>
      <p class="note warning" role="alert">
        {warning}
      </p>
      {queue.length > 0 && (
        // The commentary reads it out.
        <p class="note headline" aria-hidden="true">
          {onShow(queue).map((one) => (
            <Line
              key={one.text}
              news={one}
              ms={hidden ? null : one.kind === "missed" && !crowded ? MISSED_MS : SHOWN_MS}
              retire={retire}
            />
          ))}
        </p>
      )}
      {standing &&
        ("cards" in standing ? (
          <Advice hint={standing} />
        ) : (
          <p class="note lasting">
            <span>{standing.text}</span>
            {standing.actions?.map((action) => (
              <button
                key={action.label}
                type="button"
                onClick={() => (action.ask ? setAsking(action) : action.run())}
              >
                {action.label}
              </button>
            ))}
          </p>
        ))}
      {!alert && namesakeSeated(state) && (
        <button type="button" class="quiet" aria-haspopup="dialog" onClick={() => open("lostSeat")}>
          <Icon name="device" />
          {t.lostSeat.ask}
        </button>
      )}
      <div aria-live="polite">
        {tip && (
          <p key={tip} class="note tip" data-tip={tip}>
            <span>{t.tips[tip]}</span>
            <button type="button" title={t.tips.stopNote} onClick={stopTips}>
              {t.tips.stop}
            </button>
          </p>
        )}
      </div>
      {asking?.ask && (
        <Confirm
          ask={asking.ask}
          label={asking.label}
          onYes={asking.run}
          onClose={() => setAsking(null)}
        />
      )}
    </>
  );
}

/** With no `ms`, it stays. */
function Line({ news, ms, retire }: { news: News; ms: number | null } & Pick<Props, "retire">) {
  useEffect(() => {
    if (ms === null) return;
    const timer = setTimeout(() => retire((one) => one === news), ms);
    return () => clearTimeout(timer);
  }, [news, ms, retire]);
  return <span data-missed={news.kind === "missed" ? "" : undefined}>{news.text} </span>;
}

function Advice({ hint }: { hint: Hint }) {
  const t = useText();
  return (
    <p class="note lasting advice" data-hint>
      {hint.cards.map((card) => (
        <CardChip key={card} card={card} />
      ))}
      <small> {whoHinted(hint, t)}</small>
      {whyHinted(hint, t)}
    </p>
  );
}
