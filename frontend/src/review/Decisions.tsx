import { useEffect, useState } from "preact/hooks";
import { CardFace } from "../cards/CardFace";
import { useRoom } from "../context";
import type { Card } from "../game/cards";
import type { Review } from "../protocol";
import { useText } from "../text";
import { plainReason } from "../text/wording";
import { Dialog } from "../widgets/Dialog";

/** A busy server is starting its thinkers, or has too many reviews waiting. */
const BUSY_TRIES = 20;
const BUSY_WAIT_MS = 3_000;

interface Props {
  round: number;
  /** Asked for here, unless it is already known. */
  review: Review | undefined;
  onReview(review: Review): void;
  show(trick: number, seat: number): void;
  onClose(): void;
}

export function Decisions({ round, review, onReview, show, onClose }: Props) {
  const t = useText();
  const { ask, status } = useRoom();
  // Progress from before this dialog opened may be another match's.
  const [outdated] = useState(status.reviewed);
  const progress =
    status.reviewed !== outdated && status.reviewed?.round === round && status.reviewed;
  const [tries, setTries] = useState(0);
  // A review that is getting somewhere is worth waiting for.
  const moreTries = progress ? progress.judged * BUSY_TRIES : 0;
  const [failure, setFailure] = useState<keyof typeof t.refusals | null>(null);

  // biome-ignore lint/correctness/useExhaustiveDependencies: once a try, since reviews are rationed.
  useEffect(() => {
    if (review) return;
    setFailure(null);
    void ask({ type: "review", round }).then((reply) => {
      if (reply.type === "review") onReview(reply);
      else if (reply.code !== "busy" || tries >= BUSY_TRIES + moreTries) setFailure(reply.code);
      else setTimeout(() => setTries(tries + 1), BUSY_WAIT_MS);
    });
  }, [tries]);

  function message(): string | false {
    if (review?.judged === 0) return t.review.noChoices;
    if (review) return !review.decisions.length && t.review.flawless;
    if (failure === "not_seated") return t.review.notYours;
    if (failure === "rate_limited") return t.review.tooSoon;
    return failure ? t.refusals[failure] : t.review.thinking;
  }

  return (
    <Dialog title={t.review.mine} onClose={onClose}>
      <p role="status">{message()}</p>
      {!review && progress && (
        <label class="judged">
          <progress value={progress.judged} max={progress.total} />
          {t.review.progress(progress.judged, progress.total)}
        </label>
      )}
      {failure && failure !== "not_seated" && (
        <button type="button" class="primary" onClick={() => setTries(tries + 1)}>
          {t.wayOn.retry}
        </button>
      )}
      {review?.decisions.map(({ play, chosen, better, points, noise, reason, odds }) => {
        const trick = Math.ceil((play ?? 0) / 4);
        return (
          <div key={trick} class="decision" data-decision={trick}>
            <h3 id={`decision-${trick}`}>
              {trick ? t.review.trickOf(trick) : t.review.pass}{" "}
              <small>{t.review.cost(points, noise)}</small>
            </h3>
            <Option label={t.review.yours} cards={chosen} />
            <Option label={t.review.bots} cards={better} />
            <p>
              {plainReason(reason, t)} {odds && t.coach.odds(odds, t.review.instead)}
            </p>
            {trick > 0 && (
              <button
                type="button"
                aria-describedby={`decision-${trick}`}
                onClick={() => show(trick, review.seat)}
              >
                {t.review.show}
              </button>
            )}
          </div>
        );
      })}
      <p class="hint">{t.review.method}</p>
    </Dialog>
  );
}

function Option({ label, cards }: { label: string; cards: Card[] }) {
  const t = useText();
  return (
    <div class="option">
      <small class="option-label">{label}</small>
      {cards.map((card) => (
        <span key={card} class="option-card" role="img" aria-label={t.card(card)}>
          <CardFace card={card} />
        </span>
      ))}
    </div>
  );
}
