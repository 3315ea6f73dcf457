import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTitle } from "../device/cues";
import { mayHavePlayed } from "../device/unfinished";
import { remember, visitTo } from "../device/visits";
import { LostSeat } from "../dialogs/LostSeat";
import { tally } from "../figures/tally";
import { matchUnderWay } from "../game/queries";
import { EndingScreen } from "../home/EndingScreen";
import { ExpiredRoom } from "../home/ExpiredRoom";
import { Layout } from "../home/Layout";
import { describeRoom, hasPlace } from "../home/PublicRooms";
import { type Answer, findRoom, isGone } from "../net/api";
import { useAskingForNotices } from "../net/notice";
import { Session } from "../net/session";
import { useObserved } from "../observable";
import type { Summary } from "../protocol";
import { cameToResume, go, readCode } from "../route";
import { useText } from "../text";
import { NameField, takeName } from "../widgets/fields";
import { Room } from "./Room";

/** An invite link: the name form, then the table, then the reason why it is over. */
export function RoomPage({ code }: { code: string }) {
  const t = useText();
  // A seat that is carried here comes with its name, so any will do for the hello.
  const known = () => visitTo(code).name ?? (visitTo(code).transfer ? t.home.guest : null);
  const [name, setName] = useState(known);
  const askName = () => setName(null);
  if (readCode(code) !== code) return <EndingScreen ending="no_room" retry={askName} />;
  return name ? (
    <Inside code={code} name={name} again={askName} />
  ) : (
    <Entrance code={code} enter={setName} />
  );
}

function Entrance({ code, enter }: { code: string; enter(name: string): void }) {
  const t = useText();
  const [found, setFound] = useState<Answer<Summary> | null>(null);
  const [nameless, setNameless] = useState(false);
  const [lost, setLost] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => void findRoom(code).then(setFound), [code]);
  useLayoutEffect(() => form.current?.querySelector("input")?.focus(), []);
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
  const room = found?.ok ? found.body : null;
  const visit = visitTo(code);
  const mayOpen = expired && (visit.creator || (found.resumable && mayHavePlayed(visit)));
  const underWay = expired ? found.resumable : room && matchUnderWay(room);
  return (
    <Layout>
      <h1>{t.entrance.title}</h1>
      <p class="lede">
        <b>{room?.name || t.home.unnamed(code)}</b>
        <small role="status">
          {room && describeRoom(room, t)}
          {expired && (mayOpen ? t.entrance.reopens : t.entrance.early)}
        </small>
      </p>
      <form class="stack" ref={form} onSubmit={submit}>
        <NameField invalid={nameless} />
        <button type="submit" class="primary large">
          {t.entrance.enter}
        </button>
      </form>
      {room && room.phase !== "lobby" && (
        <p class="lede">
          {room.phase === "match_over" ? t.entrance.over : t.entrance.underWay}{" "}
          {hasPlace(room) ? t.entrance.willPlay : t.entrance.willWatch}
        </p>
      )}
      {underWay && !visit.token && (
        <button type="button" aria-haspopup="dialog" onClick={() => setLost(true)}>
          {t.lostSeat.ask}
        </button>
      )}
      {lost && <LostSeat onClose={() => setLost(false)} />}
    </Layout>
  );
}

function Inside({ code, name, again }: { code: string; name: string; again(): void }) {
  const t = useText();
  const [session] = useState(() => new Session(code, name, cameToResume() ? "resume" : null));
  const status = useObserved(session);
  useLayoutEffect(() => () => session.close(), [session]);
  useLayoutEffect(() => session.subscribe(({ state }) => state && tally(state)), [session]);

  if (status.ending) {
    return (
      <EndingScreen
        ending={status.ending}
        lost={status.lost}
        retry={status.ending === "outdated" ? () => location.reload() : again}
      />
    );
  }
  const { state } = status;
  // The empty seats would only flash by.
  const setting = status.settingTable && (!state || status.unanswered.length > 0);
  if (state && !setting) return <Room session={session} status={status} state={state} />;
  if (status.expired)
    return (
      <ExpiredRoom code={code} expired={status.expired} open={(wish) => session.reopen(wish)} />
    );
  return (
    <Layout>
      <h1>{setting ? t.create.busy : t.entrance.entering}</h1>
      <p class="lede" role="status">
        {status.link === "down" || status.link === "busy"
          ? t.link[status.link]
          : status.stalled && t.link.stalled}
      </p>
      <button type="button" onClick={() => go("/")}>
        {t.wayOn.home}
      </button>
    </Layout>
  );
}
