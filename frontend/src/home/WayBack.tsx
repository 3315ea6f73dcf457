import { useEffect, useState } from "preact/hooks";
import { allVisits, remember, type Visit } from "../device/visits";
import { findRoom } from "../net/api";
import { isGone } from "../net/session";
import type { Summary } from "../protocol";
import { useText } from "../text";
import { RoomLink } from "./PublicRooms";

const DAY_MS = 86_400_000;
const MOST_SHOWN = 3;

/** With no summary, the room has expired and this person can reopen it. */
type Door = { code: string; room: Summary | null };

async function knock([code, { creator, quick }]: [string, Partial<Visit>]): Promise<Door[]> {
  const answer = await findRoom(code);
  if (answer.ok) return [{ code, room: answer.body }];
  // Guests may be waiting at a table that its creator made for them.
  if (answer.code === "room_expired" && creator && !quick) return [{ code, room: null }];
  if (isGone(answer.code)) remember(code, { enteredAt: null });
  return [];
}

/** The rooms that this browser entered and never left. */
export function WayBack() {
  const t = useText();
  const [doors, setDoors] = useState<Door[]>([]);
  useEffect(() => {
    const recent = allVisits().filter(
      ([, { enteredAt }]) => (enteredAt ?? 0) > Date.now() - DAY_MS,
    );
    void Promise.all(recent.slice(0, MOST_SHOWN).map(knock)).then((all) => setDoors(all.flat()));
  }, []);

  if (!doors.length) return null;
  return (
    <ul class="way-back" aria-label={t.home.yours}>
      {doors.map(({ code, room }) => (
        <li key={code}>
          <RoomLink
            code={code}
            title={t.home.back(room?.name || t.home.unnamed(code))}
            detail={room ? t.home.stillIn(room.phase === "lobby") : t.home.expired}
            open
          />
        </li>
      ))}
    </ul>
  );
}
