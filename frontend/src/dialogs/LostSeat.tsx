// Safari forgets a site after a week unused, and a messaging app's browser shares no storage.
import { useContext, useState } from "preact/hooks";
import { InRoom } from "../context";
import { keepSeatLink, readCode, roomPath } from "../route";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";

/** For someone who has a seat that this browser knows nothing of. */
export function LostSeat({ onClose }: { onClose(): void }) {
  const t = useText();
  const entered = useContext(InRoom);
  const [typed, setTyped] = useState("");
  const [refused, setRefused] = useState(false);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const code = readCode(typed);
    if (!code || !keepSeatLink(typed)) return setRefused(true);
    // The stranger that the room took them for holds no second seat, and is not worth going back to.
    const you = entered?.state.you;
    if (you && !(you.owner || you.may_resume) && code === entered.state.room.code)
      entered.exits.disown();
    location.replace(roomPath(code));
  }

  return (
    <Dialog title={t.lostSeat.title} onClose={onClose}>
      <p>{t.lostSeat.how}</p>
      <form class="stack" onSubmit={submit}>
        <label class="field">
          {t.transfer.link}
          <input
            type="text"
            inputMode="url"
            autocomplete="off"
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
            aria-invalid={refused}
          />
        </label>
        <p class="error" role="alert">
          {refused && t.lostSeat.notALink}
        </p>
        <button type="submit" class="primary large">
          {t.lostSeat.submit}
        </button>
      </form>
      <p class="hint">{t.lostSeat.otherwise}</p>
    </Dialog>
  );
}
