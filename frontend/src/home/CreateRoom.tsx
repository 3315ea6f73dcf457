import { useState } from "preact/hooks";
import { remember, type Visit } from "../device/visits";
import { createRoom, type Failure } from "../net/api";
import type { NewRoom } from "../protocol";
import { go, roomPath } from "../route";
import { type Text, useText } from "../text";
import { Dialog } from "../widgets/Dialog";
import { Choice, NameField, Toggle, takeName } from "../widgets/fields";
import { hasPublicRooms } from "./server";

const TARGETS = [100, 50] as const;
const LIMITS = [null, 15, 30, 60];
const PUBLIC_LIMIT = 30;
/** The normal pace is the server's own. */
const PACES = {
  slow: { bot_seconds: 1.6, collect_seconds: 2.6 },
  normal: {},
  fast: { bot_seconds: 0.35, collect_seconds: 0.7 },
};
type Pace = keyof typeof PACES;

/** Makes a room and goes into it, or gives the reason why not. */
export async function openRoom(options: NewRoom, visit: Partial<Visit>): Promise<Failure | null> {
  const answer = await createRoom(options);
  // "Play now" has had its answer, so coming back to this page must not ask again.
  if (history.state?.playNow) history.replaceState(null, "");
  if (!answer.ok) return answer.code;
  const { code, token } = answer.body;
  remember(code, { ...visit, token, creator: token });
  go(roomPath(code));
  return null;
}

export function explain(failure: Failure, t: Text): string {
  if (failure === "server_full") return t.create.full;
  if (failure === "maintenance") return t.create.maintenance;
  if (failure === "blocked") return t.endings.blocked[1];
  if (failure === "no_public_rooms") return t.create.onlyPrivate;
  if (failure === "too_many_rooms" || failure === "rate_limited") return t.create.tooMany;
  return failure === "bad_request" ? t.create.badName : t.create.failed;
}

export function CreateRoom({ onClose, onFull }: { onClose(): void; onFull(): void }) {
  const t = useText();
  const [roomName, setRoomName] = useState("");
  const [chosenLimit, setLimit] = useState<number | null>();
  const [pace, setPace] = useState<Pace>("normal");
  const [target, setTarget] = useState<50 | 100>(100);
  const [listed, setListed] = useState(false);
  // Strangers are sent only where nobody can keep them waiting.
  const limit = chosenLimit === undefined ? (listed ? PUBLIC_LIMIT : null) : chosenLimit;
  const [hints, setHints] = useState(false);
  const [nameless, setNameless] = useState(false);
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<Failure | null>(null);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const name = takeName(event.currentTarget as HTMLFormElement);
    setNameless(!name);
    if (!name || busy) return;
    setBusy(true);
    setFailure(null);
    const options = { name: roomName, public: listed, turn_seconds: limit, hints, ...PACES[pace] };
    const failed = await openRoom(
      { ...options, ...(target === 50 && { target_score: target }) },
      { name },
    );
    setBusy(false);
    if (failed === "server_full") onFull();
    else setFailure(failed);
  }

  return (
    <Dialog title={t.home.create} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <NameField invalid={nameless} />
        <Choice
          legend={t.create.limit}
          options={LIMITS.map((seconds) => [seconds, seconds ? `${seconds} s` : t.create.noLimit])}
          value={limit}
          onChange={setLimit}
        />
        <Choice
          legend={t.create.pace}
          options={(Object.keys(PACES) as Pace[]).map((name) => [name, t.create.paces[name]])}
          value={pace}
          onChange={setPace}
        />
        <Choice
          legend={t.create.target}
          options={TARGETS.map((score) => [score, t.points(score)])}
          value={target}
          onChange={setTarget}
        />
        <Toggle
          label={t.coach.allow}
          hint={t.coach.allowNote}
          checked={hints}
          onChange={setHints}
        />
        {hasPublicRooms && (
          <Toggle
            label={t.create.public}
            hint={
              listed
                ? limit
                  ? t.create.strangers(limit)
                  : t.create.noStrangers
                : t.create.publicHint
            }
            checked={listed}
            onChange={setListed}
          />
        )}
        {listed && (
          <label class="field">
            {t.create.roomName}
            <input
              type="text"
              value={roomName}
              maxLength={40}
              autocomplete="off"
              onInput={(event) => setRoomName(event.currentTarget.value)}
            />
          </label>
        )}
        <div class="submit">
          <p class="error" role="alert">
            {failure && explain(failure, t)}
          </p>
          <button type="submit" class="primary large" aria-disabled={busy}>
            {busy ? t.create.busy : t.create.submit}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
