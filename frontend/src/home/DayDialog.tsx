// The way to any day's challenge, where a shared link leads too.
import { useState } from "preact/hooks";
import { firstTry } from "../figures/challenges";
import { FIRST_DAY, hasChallenge, today } from "../game/day";
import type { Failure } from "../net/api";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";
import { explain } from "./CreateRoom";
import { aboutDay, playChallenge } from "./challenge";

export function DayDialog({ day: given, onClose }: { day: string; onClose(): void }) {
  const t = useText();
  const [day, setDay] = useState(given);
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<Failure | null>(null);
  const exists = hasChallenge(day);

  async function play() {
    if (busy || !exists) return;
    setBusy(true);
    setFailure(await playChallenge(day, t));
    setBusy(false);
  }

  return (
    <Dialog title={exists ? t.challenge.of(t.day(day)) : t.challenge.title} onClose={onClose}>
      <p>{t.challenge.what}</p>
      <label class="field">
        {t.challenge.day}
        <input
          type="date"
          min={FIRST_DAY}
          max={today()}
          defaultValue={given}
          onInput={(event) => setDay(event.currentTarget.value)}
        />
      </label>
      <p class="error" role="alert">
        {!exists || failure === "bad_request" ? t.challenge.noDay : failure && explain(failure, t)}
      </p>
      <button
        type="button"
        class="primary large"
        aria-describedby="day-note"
        aria-disabled={busy || !exists}
        data-first-focus
        onClick={play}
      >
        {busy ? t.create.busy : t.challenge.play}
      </button>
      <small id="day-note">{firstTry(day) && aboutDay(day, t)}</small>
    </Dialog>
  );
}
