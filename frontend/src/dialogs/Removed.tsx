import { useRoom } from "../context";
import { useText } from "../text";
import { Name } from "../widgets/Name";

/** Those whom the host has removed, each with a way to undo that. */
export function Removed() {
  const t = useText();
  const { state, send } = useRoom();
  if (!state.you.removed?.length) return null;
  return (
    <div>
      <h3>{t.company.removed}</h3>
      <ul class="roster">
        {state.you.removed.map(({ id, name, seat }, n) => (
          <li key={id}>
            <p id={`removed-${id}`}>
              <Name>{name}</Name>{" "}
              <small>
                {seat ? t.chair(seat) : t.room.watchers} · {t.company.removal(n + 1)}
              </small>
            </p>
            <button
              type="button"
              aria-describedby={`removed-${id}`}
              onClick={() => send({ type: "readmit", person: id })}
            >
              {t.company.readmit}
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
