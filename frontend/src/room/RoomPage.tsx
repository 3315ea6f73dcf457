import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { needsAsking, visitTo } from "../device/visits";
import { OtherPerson } from "../dialogs/OtherPerson";
import { tally } from "../figures/tally";
import { EndingScreen } from "../home/EndingScreen";
import { Entrance } from "../home/Entrance";
import { ExpiredRoom } from "../home/ExpiredRoom";
import { Layout } from "../home/Layout";
import { SeatLinkQuestion } from "../home/SeatLinkQuestion";
import { joinStrangers } from "../home/strangers";
import { Session } from "../net/session";
import type { Ending } from "../net/status";
import { useSummary } from "../net/summary";
import { useObserved } from "../observable";
import type { Summary } from "../protocol";
import { cameToResume, go, readCode } from "../route";
import { useText } from "../text";
import { later } from "../widgets/later";
import { Room } from "./Room";

const FinishedMatch = later(() => import("./FinishedMatch").then((module) => module.FinishedMatch));
const goHome = () => go("/");

/** The table that a quick join chose took nobody more by the time the person came. */
const TURNED_AWAY: Ending[] = ["room_locked", "room_full", "room_closed"];

/** An invite link: the name form, then the table, then the reason why it is over. */
export function RoomPage({ code }: { code: string }) {
  const t = useText();
  function start() {
    const visit = visitTo(code);
    // A seat that is carried here comes with its name, so any will do for the hello.
    const name = visit.name ?? (visit.transfer ? t.home.guest : null);
    return { name, asks: needsAsking(visit), at: performance.now() };
  }
  const [entry, setEntry] = useState(start);
  const again = () => setEntry(start());
  if (readCode(code) !== code) return <EndingScreen ending="no_room" />;
  if (entry.asks) return <SeatLinkQuestion code={code} onAnswer={again} />;
  return entry.name ? (
    <Inside key={entry.at} code={code} name={entry.name} again={again} />
  ) : (
    <Entrance
      code={code}
      enter={(name) => setEntry({ ...entry, name })}
      result={<FinishedMatch code={code} onClose={goHome} />}
    />
  );
}

interface InsideProps {
  code: string;
  name: string;
  again(): void;
}

function Inside({ code, name, again }: InsideProps) {
  const t = useText();
  const [session] = useState(() => new Session(code, name, cameToResume() ? "resume" : null));
  const [stranded, setStranded] = useState(false);
  const status = useObserved(session);
  const { state, ending } = status;
  const { stranger, person } = visitTo(code);
  const seeksAnother = !stranded && stranger && !person && TURNED_AWAY.includes(ending ?? "left");
  useLayoutEffect(() => () => session.close(), [session]);
  useLayoutEffect(() => session.subscribe(({ state }) => state && tally(state)), [session]);
  useEffect(() => {
    if (seeksAnother)
      void joinStrangers(name, { replace: true }).then((failure) => setStranded(failure !== null));
  }, [seeksAnother, name]);

  if (ending === "removed") return <Removed code={code} again={again} />;
  if (ending && !seeksAnother) {
    const retry = ending === "outdated" ? () => location.reload() : again;
    return (
      <EndingScreen ending={ending} lost={status.lost} retry={retry}>
        <OtherPerson code={code} />
      </EndingScreen>
    );
  }
  // The empty seats would only flash by.
  const setting = status.settingTable && (!state || status.unanswered.length > 0);
  if (state && !setting) return <Room session={session} status={status} state={state} />;
  if (status.expired?.finished) {
    const reopen = () => session.reopen("afresh");
    return <FinishedMatch code={code} expired={status.expired} reopen={reopen} onClose={goHome} />;
  }
  if (status.expired)
    return (
      <ExpiredRoom code={code} expired={status.expired} open={(wish) => session.reopen(wish)} />
    );
  return (
    <Layout>
      <h1>{setting ? t.create.busy : t.entrance.entering}</h1>
      <p class="lede" role="status">
        {seeksAnother && t.entrance.elsewhere}
        {status.link === "down" || status.link === "busy"
          ? t.link[status.link]
          : status.stalled && t.link.stalled}
      </p>
      <button type="button" onClick={goHome}>
        {t.wayOn.home}
      </button>
    </Layout>
  );
}

/** Waits for the owner to let the person back in. Going back is then their own choice. */
function Removed({ code, again }: Omit<InsideProps, "name">) {
  const welcome = ({ readmitted }: Summary) => readmitted?.includes(visitTo(code).person ?? "");
  const found = useSummary(code, (answer) =>
    answer.ok ? !welcome(answer.body) : answer.code === "room_expired",
  );
  const ending = found?.ok && welcome(found.body) ? "readmitted" : "removed";
  return (
    <EndingScreen key={ending} ending={ending} retry={again}>
      <OtherPerson code={code} />
    </EndingScreen>
  );
}
