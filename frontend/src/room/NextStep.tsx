import { useLayoutEffect, useRef } from "preact/hooks";
import { TalkButton } from "../company/Talk";
import { useRoom } from "../context";
import { askToNotify, canNotify } from "../device/notify";
import { preferences } from "../device/preferences";
import { LastTrickButton } from "../dialogs/LastTrick";
import { CHALLENGE_ROUNDS } from "../game/day";
import { botCount, freeSeats, inRound, MAX_BOTS, waitsAlone } from "../game/queries";
import { useObserved } from "../observable";
import { ReviewButton } from "../review/RoomReview";
import { useText } from "../text";
import { Icon } from "../widgets/Icon";

/** The buttons under the table for someone who holds no cards. */
export function NextStep() {
  const t = useText();
  const { state, status, send, open, warn } = useRoom();
  const { room, you } = state;
  const steps = useRef<HTMLDivElement>(null);
  const free = freeSeats(room);
  const { notify } = useObserved(preferences);
  const challenge = Boolean(room.challenge) && room.round <= CHALLENGE_ROUNDS;
  const busy = status.unanswered.length > 0;

  function hostStep(): { label: string; run(): void } | null {
    if (!you.host || room.bot_only) return null;
    if (room.paused) return { label: t.room.resume, run: () => send({ type: "resume" }) };
    if (inRound(room)) return null;
    if (room.phase === "match_over")
      return { label: t.room.newMatch, run: () => send({ type: "new_match" }) };
    if (!free.length)
      return { label: room.round ? t.room.next : t.room.start, run: () => send({ type: "start" }) };
    if (!you.seat || botCount(room) + free.length > MAX_BOTS) return null;
    const fill = () => {
      for (const { seat } of free) send({ type: "add_bot", seat });
    };
    if (!waitsAlone(state)) return { label: t.room.fill, run: fill };
    const start = () => {
      fill();
      send({ type: "start" });
    };
    return { label: t.company.startWithBots, run: start };
  }
  const step = hostStep();

  // The seat or card that had the focus may be gone. Tab should go on from here, not from the top.
  useLayoutEffect(() => {
    if (you.seat && document.activeElement === document.body)
      steps.current?.focus({ preventScroll: true });
  }, [you.seat]);

  return (
    <div class="steps" ref={steps} tabIndex={-1}>
      {step && (
        <button
          type="button"
          class="primary large"
          aria-disabled={busy}
          onClick={() => busy || step.run()}
        >
          {step.label}
        </button>
      )}
      {free.length > 0 && (
        <button type="button" aria-haspopup="dialog" onClick={() => open("invite")}>
          <Icon name="invite" />
          {t.room.call}
        </button>
      )}
      {canNotify && room.public && room.phase === "lobby" && !notify && (
        <button
          type="button"
          onClick={async () => (await askToNotify()) || warn(t.company.notifyRefused)}
        >
          {t.company.notifyMe}
        </button>
      )}
      {room.phase !== "lobby" && (
        <div class="looking-back">
          {!free.length && <LastTrickButton />}
          {!free.length && room.result && <ReviewButton challenge={challenge} />}
          {room.result && <TalkButton />}
        </div>
      )}
    </div>
  );
}
