import { useLayoutEffect, useState } from "preact/hooks";
import { useRoom } from "../context";
import { visitTo } from "../device/visits";
import { inRound } from "../game/queries";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";
import { NameField, takeName } from "../widgets/fields";

export function Rename({ onClose }: { onClose(): void }) {
  const t = useText();
  const { state, send } = useRoom();
  // The state's name may carry the number that tells it from another.
  const [present] = useState(visitTo(state.room.code).name);
  const [nameless, setNameless] = useState(false);
  // Names do not change during a round.
  useLayoutEffect(() => void (inRound(state.room) && onClose()));

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const name = takeName(event.currentTarget as HTMLFormElement);
    setNameless(!name);
    if (!name) return;
    onClose();
    send({ type: "rename", name });
  }

  return (
    <Dialog title={t.rename.title} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <NameField name={present} invalid={nameless} />
        <button type="submit" class="primary large">
          {t.rename.submit}
        </button>
      </form>
    </Dialog>
  );
}
