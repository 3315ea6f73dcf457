import { useRoom } from "../context";
import { preferences } from "../device/preferences";
import type { Phrase } from "../net/status";
import { useObserved } from "../observable";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";
import { Toggle } from "../widgets/fields";
import { Icon } from "../widgets/Icon";
import "./company.css";

export function TalkButton() {
  const t = useText();
  const { state, open } = useRoom();
  if (state.room.people.length < 2) return null;
  return (
    <button
      type="button"
      class="round talk"
      aria-label={t.company.talk}
      title={t.company.talk}
      aria-haspopup="dialog"
      onClick={() => open("talk")}
    >
      <Icon name="talk" />
    </button>
  );
}

export function Talk({ onClose }: { onClose(): void }) {
  const t = useText();
  const { send } = useRoom();
  const { phrases: heeded } = useObserved(preferences);
  const phrases = Object.entries(t.company.phrases) as [Phrase, string][];

  function speak(phrase: Phrase) {
    onClose();
    send({ type: "say", phrase });
  }

  return (
    <Dialog title={t.company.talk} onClose={onClose}>
      <div class="buttons">
        {phrases.map(([phrase, text]) => (
          <button key={phrase} type="button" onClick={() => speak(phrase)}>
            {text}
          </button>
        ))}
      </div>
      <Toggle
        label={t.company.mute[0]}
        hint={t.company.mute[1]}
        checked={!heeded}
        onChange={(muted) => preferences.update({ phrases: !muted })}
      />
    </Dialog>
  );
}

/** The commentary reads it out. */
export function Bubble({ children }: { children: string }) {
  return (
    <span key={children} class="bubble" aria-hidden="true" data-bubble>
      {children}
    </span>
  );
}
