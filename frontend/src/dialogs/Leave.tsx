// Leaving asks first when there is something to lose, or a gentler way out.
import { useState } from "preact/hooks";
import { useRoom } from "../context";
import { inRound, matchUnderWay } from "../game/queries";
import { go } from "../route";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";

export function LeaveButton() {
  const t = useText();
  const { state, status, send, exits } = useRoom();
  const { room, you } = state;
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);

  const others = room.people.filter(({ id }) => id !== you.person);
  const playing = you.seat !== null && matchUnderWay(room);
  const mayKeep = status.keptSeconds > 0 && you.may_resume;
  const alone = !others.some(({ seat }) => seat);
  const watched = others.some(({ connected }) => connected);
  const elsewhere = you.devices > 1;
  const title = playing ? t.leave.midMatch : t.leave.title;
  const consequences = [
    elsewhere && t.leave.everywhere,
    you.may_resume && t.leave.forGood,
    playing && !(mayKeep && alone) && (inRound(room) ? t.leave.midRound : t.leave.seat),
    you.owner && others.length ? t.leave.owning : you.host && !mayKeep && t.leave.hosting,
  ].filter(Boolean);

  function keep() {
    // A room with someone in it does not pause by itself.
    if (alone && watched && you.host && !room.paused) send({ type: "pause" });
    go("/");
  }

  const mustAsk = consequences.length > 0;
  return (
    <>
      <button type="button" onClick={() => (mustAsk ? setAsking(true) : exits.leave())}>
        {t.room.leave}
      </button>
      {asking && (
        <Dialog title={title} onClose={close}>
          {mayKeep && (
            <div class="way-out">
              <button type="button" class="primary large" onClick={keep}>
                {t.leave.keep}
              </button>
              <p>
                {(alone ? t.leave.keepNote : t.leave.friends)(status.keptSeconds)}{" "}
                {alone && watched && t.leave.watched}
              </p>
            </div>
          )}
          {elsewhere && (
            <div class="way-out">
              <button
                type="button"
                class={mayKeep ? "" : "primary large"}
                onClick={() => exits.leaveDevice()}
              >
                {t.leave.device}
              </button>
              <p>{t.leave.deviceNote}</p>
            </div>
          )}
          <div class="way-out">
            <button type="button" class="danger" onClick={() => exits.leave()}>
              {t.room.leave}
            </button>
            <p>{consequences.join(" ")}</p>
          </div>
          <button type="button" data-first-focus onClick={close}>
            {t.cancel}
          </button>
        </Dialog>
      )}
    </>
  );
}
