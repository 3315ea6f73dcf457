import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTitle } from "../device/cues";
import { visitTo } from "../device/visits";
import { tally } from "../figures/tally";
import { Farewell } from "../home/Farewell";
import { Porch } from "../home/Porch";
import { describeRoom } from "../home/PublicRooms";
import { type Answer, findRoom } from "../net/api";
import { isGone, Session } from "../net/session";
import { useObserved } from "../observable";
import type { Summary } from "../protocol";
import { go, readCode } from "../route";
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
  if (readCode(code) !== code) return <Farewell ending="no_room" retry={askName} />;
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
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => void findRoom(code).then(setFound), [code]);
  useLayoutEffect(() => form.current?.querySelector("input")?.focus(), []);
  useTitle(t.home.unnamed(code));

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const name = takeName(event.currentTarget as HTMLFormElement);
    setNameless(!name);
    if (name) enter(name);
  }

  const expired = found && !found.ok && found.code === "room_expired";
  if (found && !found.ok && isGone(found.code) && !expired) {
    return <Farewell ending={found.code} retry={() => location.reload()} />;
  }
  const room = found?.ok ? found.body : null;
  return (
    <Porch>
      <h1>{t.entrance.title}</h1>
      <p class="lede">
        <b>{room?.name || t.home.unnamed(code)}</b>
        <small role="status">
          {room && describeRoom(room, t)}
          {expired && (visitTo(code).creator ? t.entrance.reopens : t.entrance.early)}
        </small>
      </p>
      <form class="stack" ref={form} onSubmit={submit}>
        <NameField invalid={nameless} />
        <button type="submit" class="primary large">
          {t.entrance.enter}
        </button>
      </form>
      {room && room.phase !== "lobby" && <p class="lede">{t.entrance.underWay}</p>}
    </Porch>
  );
}

function Inside({ code, name, again }: { code: string; name: string; again(): void }) {
  const t = useText();
  const [session] = useState(() => new Session(code, name));
  const stay = useObserved(session);
  useLayoutEffect(() => () => session.close(), [session]);
  useLayoutEffect(() => session.subscribe(({ state }) => state && tally(state)), [session]);

  if (stay.ending) {
    return (
      <Farewell
        ending={stay.ending}
        retry={stay.ending === "outdated" ? () => location.reload() : again}
      />
    );
  }
  const { state } = stay;
  // The empty seats would only flash by.
  const setting = stay.settingTable && (!state || stay.unanswered.length > 0);
  if (state && !setting) return <Room session={session} stay={stay} state={state} />;
  if (stay.expiry === "waiting") return <Farewell ending="room_expired" retry={again} />;
  return (
    <Porch>
      <h1>{setting ? t.create.busy : t.entrance.entering}</h1>
      <p class="lede" role="status">
        {stay.link === "down" || stay.link === "busy"
          ? t.link[stay.link]
          : stay.stalled && t.link.stalled}
      </p>
      <button type="button" onClick={() => go("/")}>
        {t.wayOn.home}
      </button>
    </Porch>
  );
}
