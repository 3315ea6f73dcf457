import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTitle } from "../device/cues";
import { mayHavePlayed } from "../device/unfinished";
import { remember, visitTo } from "../device/visits";
import { LostSeat } from "../dialogs/LostSeat";
import { OtherPerson } from "../dialogs/OtherPerson";
import { matchUnderWay } from "../game/queries";
import { isGone } from "../net/api";
import { useAskingForNotices } from "../net/notice";
import { useSummary } from "../net/summary";
import { go } from "../route";
import { useText } from "../text";
import { NameField, takeName } from "../widgets/fields";
import { EndingScreen } from "./EndingScreen";
import { Layout } from "./Layout";
import { describeRoom, hasPlace } from "./PublicRooms";

interface Props {
  code: string;
  enter(name: string): void;
  /** Takes its place while the room has expired, and its finished match is kept. */
  result: ComponentChildren;
}

/** Where an invite leads: it says what awaits, and asks for a name. */
export function Entrance({ code, enter, result }: Props) {
  const t = useText();
  const found = useSummary(code, (answer) =>
    Boolean(answer.ok ? answer.body.locked : answer.finished),
  );
  const room = found?.ok ? found.body : null;
  const visit = visitTo(code);
  // The room has the last word on someone whom it may know.
  const shut = room?.locked && !visit.token;
  const [nameless, setNameless] = useState(false);
  const [lost, setLost] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => void (shut || form.current?.querySelector("input")?.focus()), [shut]);
  useTitle(t.home.unnamed(code));
  useAskingForNotices();

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const name = takeName(event.currentTarget as HTMLFormElement);
    setNameless(!name);
    if (!name) return;
    remember(code, { seeking: true });
    enter(name);
  }

  const expired = found && !found.ok && found.code === "room_expired";
  if (found && !found.ok && (isGone(found.code) || found.code === "blocked") && !expired) {
    return <EndingScreen ending={found.code} retry={() => location.reload()} />;
  }
  if (expired && found.finished && !visit.creator) return <>{result}</>;
  const mayOpen = expired && (visit.creator || (found.resumable && mayHavePlayed(visit)));
  const underWay = expired ? found.resumable : room && matchUnderWay(room);
  return (
    <Layout>
      <h1>{shut ? t.endings.room_locked[0] : t.entrance.title}</h1>
      <p class="lede">
        <b>{room?.name || t.home.unnamed(code)}</b>
        <small role="status">
          {room && describeRoom(room, t)}
          {expired && (mayOpen ? t.entrance.reopens : t.entrance.early)}
        </small>
      </p>
      {room?.locked && <p class="lede">{t.entrance.locked}</p>}
      {shut ? (
        <button type="button" onClick={() => go("/")}>
          {t.wayOn.home}
        </button>
      ) : (
        <form class="stack" ref={form} onSubmit={submit}>
          <NameField invalid={nameless} />
          <button type="submit" class="primary large">
            {t.entrance.enter}
          </button>
        </form>
      )}
      {room && !room.locked && room.phase !== "lobby" && (
        <p class="lede">
          {room.phase === "match_over" ? t.entrance.over : t.entrance.underWay}{" "}
          {hasPlace(room) ? t.entrance.willPlay : t.entrance.willWatch}
        </p>
      )}
      {(underWay || shut) && !visit.token && (
        <button type="button" aria-haspopup="dialog" onClick={() => setLost(true)}>
          {t.lostSeat.ask}
        </button>
      )}
      <OtherPerson code={code} />
      {lost && <LostSeat onClose={() => setLost(false)} />}
    </Layout>
  );
}
