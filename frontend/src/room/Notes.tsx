import { useNudgeNote } from "../company/nudgeNote";
import { useRoom } from "../context";
import { namesakeSeated } from "../game/names";
import { useText } from "../text";
import { whoHinted, whyHinted } from "../text/wording";
import { Icon } from "../widgets/Icon";
import { useTip } from "./tips";
import "./notes.css";

interface Props {
  /** What is wrong with the connection. */
  trouble: string | null;
  retry: (() => void) | null;
  warning: string;
  nudged: string | null;
  /** The cards that the server chose when the person's time ran out. */
  missed: string;
  headline: string;
  /** A dialog hides the notes. */
  covered: boolean;
}

/** What the room says beside the prompt. It has a place of its own, and so covers nothing. */
export function Notes({ trouble, retry, warning, nudged, missed, headline, covered }: Props) {
  const t = useText();
  const { state, choice, open } = useRoom();
  const advice = state.room.hints && choice.hint;
  // Otherwise the prompt says it.
  const warming = state.room.warming_up && state.you.must && !state.room.paused;
  const nudge = useNudgeNote(nudged);
  const urgent = trouble || warning;
  const heeded = !(
    urgent ||
    nudge ||
    advice ||
    warming ||
    missed ||
    headline ||
    covered ||
    document.hidden
  );
  const { tip, stopTips } = useTip(state, choice.cards, heeded);

  /** One at a time, since a small screen has room for no more. */
  function note() {
    if (nudge && (nudge.own || !(advice || missed || (headline && !nudge.action))))
      return (
        <p class="note">
          <span>
            {missed} {nudge.text}
          </span>
          {nudge.action && (
            <button type="button" onClick={nudge.action.run}>
              {nudge.action.label}
            </button>
          )}
        </p>
      );
    if (advice)
      return (
        <p class="note advice" data-hint>
          <Icon name="bulb" />
          <span>
            <small>{whoHinted(advice, t)}</small>
            {whyHinted(advice, t)}
          </span>
        </p>
      );
    if (warming) return <p class="note">{t.prompt.warmingUp}</p>;
    if (missed || headline)
      return (
        <p class="note headline" aria-hidden="true" data-missed={missed ? "" : undefined}>
          {missed || headline}
        </p>
      );
    return (
      namesakeSeated(state) && (
        <button type="button" class="quiet" aria-haspopup="dialog" onClick={() => open("lostSeat")}>
          <Icon name="device" />
          {t.lostSeat.ask}
        </button>
      )
    );
  }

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
      {!urgent && note()}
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
    </>
  );
}
