import { useContext } from "preact/hooks";
import { CardFace } from "../cards/CardFace";
import { InRoom } from "../context";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";
import "./dialogs.css";

export function Help({ onClose }: { onClose(): void }) {
  const t = useText();
  const target = useContext(InRoom)?.state.room.target_score ?? 100;
  return (
    <Dialog title={t.help.title} onClose={onClose}>
      <div class="worth">
        <CardFace card="7H" />
        <p>
          <b>{t.points(1)}</b> {t.help.each}
        </p>
        <CardFace card="QS" />
        <p>
          <b>{t.points(13)}</b> {t.help.queen}
        </p>
      </div>
      {t.help.sections(target).map(([title, text]) => (
        <div key={title}>
          <h3>{title}</h3>
          <p>{text}</p>
        </div>
      ))}
      <p class="hint">{t.help.credits}</p>
    </Dialog>
  );
}
