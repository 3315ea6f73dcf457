import { useEffect, useState } from "preact/hooks";
import { unlist } from "../device/visits";
import { goResume } from "../route";
import { useText } from "../text";
import { Confirm } from "../widgets/Dialog";
import { MatchCard } from "./MatchCard";
import { RoomLink, stageOf } from "./PublicRooms";
import { findRecentRooms, knownRecentRooms, type RecentRoom } from "./recent";

/** This browser's unfinished matches, and then the other rooms that it never left. */
export function RecentRooms() {
  const t = useText();
  const [rooms, setRooms] = useState(knownRecentRooms);
  const [dropped, setDropped] = useState<string[]>([]);
  const [dropping, setDropping] = useState<string | null>(null);
  useEffect(() => void findRecentRooms().then(setRooms), []);

  function drop(code: string) {
    unlist(code);
    setDropped([...dropped, code]);
  }

  function entry(recent: RecentRoom) {
    const { code } = recent;
    if (recent.kind !== "match") {
      const room = recent.kind === "live" ? recent.room : null;
      const title = t.home.back(room?.name || t.home.unnamed(code));
      const detail = room
        ? t.home.stillIn[stageOf(room)]
        : t.home[recent.kind === "finished" ? "finished" : "expired"];
      return <RoomLink code={code} title={title} detail={detail} open />;
    }
    const about = { "aria-describedby": `match-${code}` };
    return (
      <MatchCard code={code} match={recent.match}>
        {recent.lost ? (
          <p role="status">
            {t.saved.gone}. {t.saved.losses[recent.lost]}
          </p>
        ) : (
          <div class="buttons">
            <button type="button" class="primary" {...about} onClick={() => goResume(code)}>
              {t.saved.resume}
            </button>
            <button type="button" class="quiet" {...about} onClick={() => setDropping(code)}>
              {t.saved.drop}
            </button>
          </div>
        )}
      </MatchCard>
    );
  }

  const shown = rooms.filter(({ code }) => !dropped.includes(code));
  if (!shown.length) return null;
  return (
    <>
      <ul class="recent-rooms" aria-label={t.home.yours}>
        {shown.map((recent) => (
          <li key={recent.code}>{entry(recent)}</li>
        ))}
      </ul>
      {dropping && (
        <Confirm
          ask={t.confirm.drop}
          label={t.saved.drop}
          onYes={() => drop(dropping)}
          onClose={() => setDropping(null)}
        />
      )}
    </>
  );
}
