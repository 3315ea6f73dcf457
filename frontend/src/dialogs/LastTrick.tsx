import { useLayoutEffect } from "preact/hooks";
import { CardChip, CardFace } from "../cards/CardFace";
import { useRoom } from "../context";
import { useText } from "../text";
import { whoAt } from "../text/players";
import { Dialog } from "../widgets/Dialog";
import { Name } from "../widgets/Name";

export function LastTrickButton() {
  const t = useText();
  const { state, open } = useRoom();
  const trick = state.room.last_trick;
  return (
    <button
      type="button"
      class="quiet last-trick"
      aria-haspopup="dialog"
      disabled={!trick}
      onClick={() => open("lastTrick")}
      data-last-trick
    >
      <span>{t.hand.lastTrick}</span>
      {trick && (
        <span class="chips">
          {trick.cards.map(({ card }) => (
            <CardChip key={card} card={card} />
          ))}
        </span>
      )}
    </button>
  );
}

export function LastTrick({ onClose }: { onClose(): void }) {
  const t = useText();
  const { state } = useRoom();
  const trick = state.room.last_trick;
  useLayoutEffect(() => void (trick || onClose()));
  return (
    <Dialog title={t.hand.lastTrick} onClose={onClose}>
      <ol class="trick-review">
        {trick?.cards.map(({ seat, card }, index) => (
          <li key={card} data-takes={seat === trick.winner}>
            <span role="img" aria-label={t.card(card)}>
              <CardFace card={card} />
            </span>
            <Name>{whoAt(seat, state, t)}</Name>
            {index === 0 && <small>{t.hand.led}</small>}
            {seat === trick.winner && <strong>{t.hand.took}</strong>}
          </li>
        ))}
      </ol>
    </Dialog>
  );
}
