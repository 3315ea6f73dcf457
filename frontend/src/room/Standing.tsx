import { useRoom } from "../context";
import { useText } from "../text";
import { Name } from "../widgets/Name";

const MOST_NAMED = 2;

/** Between rounds, the others who are in the room with no seat, so that nobody deals past them. */
export function Standing() {
  const t = useText();
  const { room, you } = useRoom().state;
  const standing = room.people.filter((one) => one.connected && !one.seat && one.id !== you.person);
  if (!standing.length) return null;
  return (
    <p class="standing" data-standing>
      <span>{t.room.standing}</span>{" "}
      {standing.slice(-MOST_NAMED).map(({ id, name }) => (
        <span key={id} class="stander">
          <Name>{name}</Name>{" "}
        </span>
      ))}
      {standing.length > MOST_NAMED && <span>+{standing.length - MOST_NAMED}</span>}
    </p>
  );
}
