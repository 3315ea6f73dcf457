import { useEffect, useState } from "preact/hooks";
import { Pip, preloadCourts } from "../cards/CardFace";
import { usePhrases } from "../company/phrases";
import { Talk } from "../company/Talk";
import { type DialogName, InRoom } from "../context";
import { useChoice } from "../context/choice";
import { useHurry } from "../context/clock";
import { useWakeLock } from "../device/cues";
import { keepStorage } from "../device/storage";
import { Help } from "../dialogs/Help";
import { Invite } from "../dialogs/Invite";
import { LastTrick } from "../dialogs/LastTrick";
import { LostSeat } from "../dialogs/LostSeat";
import { Rename } from "../dialogs/Rename";
import { RoomMenu } from "../dialogs/RoomMenu";
import { Settings } from "../dialogs/Settings";
import { TransferDialog } from "../dialogs/Transfer";
import { isPractice, ownPoints } from "../figures/challenges";
import { dayIsDone, dealOf, decisionOf, inRound, matchUnderWay } from "../game/queries";
import { Player } from "../hand/Player";
import type { Session } from "../net/session";
import type { Request, SessionStatus } from "../net/status";
import type { State } from "../protocol";
import { RoomReview } from "../review/RoomReview";
import { useRecorder } from "../review/recorder";
import { Result } from "../score/Result";
import { ScoreDialog, ScoreSheet } from "../score/ScoreSheet";
import { Table } from "../table/Table";
import { useText } from "../text";
import { prompt } from "../text/wording";
import { DialogNote } from "../widgets/Dialog";
import { Icon } from "../widgets/Icon";
import { later } from "../widgets/later";
import { MenuButton } from "../widgets/MenuButton";
import { useCalls } from "./calls";
import { useHardRounds } from "./hardRounds";
import { useMessages } from "./messages";
import { NextStep } from "./NextStep";
import { Notes } from "./Notes";
import { onShow } from "./newsQueue";
import { Standing } from "./Standing";
import "./room.css";

const MENU = ["score", "invite", "help", "settings", "room"] as const;
const DIALOGS = {
  score: ScoreDialog,
  invite: Invite,
  help: Help,
  settings: Settings,
  room: RoomMenu,
  lastTrick: LastTrick,
  review: RoomReview,
  transfer: TransferDialog,
  rename: Rename,
  lostSeat: LostSeat,
  talk: Talk,
  challenge: later(() => import("../review/Challenge").then((module) => module.Challenge)),
};

export function Room({
  session,
  status,
  state,
}: {
  session: Session;
  status: SessionStatus;
  state: State;
}) {
  const t = useText();
  const { room, you } = state;
  const { rollbacks } = status;
  const [opened, setOpened] = useState({ dialog: null as DialogName | null, rollbacks });
  // A rollback closes it: it may show rounds that were undone, and it would hide the news.
  const dialog = opened.rollbacks === rollbacks ? opened.dialog : null;
  const { warning, warn, queue, announce, retire, log, say } = useMessages(status, state);
  const bubbles = usePhrases(state, say, announce);
  const sending = status.unanswered.some((command) => "seq" in command);
  const decision = `${rollbacks}.${decisionOf(state)}`;
  const due = you.must && !room.paused && !you.autoplay ? decision : null;
  const choice = useChoice(session, decision, warn);
  const call = due && !sending && (you.must === "pass" ? t.prompt.yourPass : t.prompt.yourTurn);
  const nudged = useCalls(state, due, call || null);
  const ownSeat = room.seats.find(({ seat }) => seat === you.seat);
  const hurried = useHurry(call ? (ownSeat?.deadline_ms ?? null) : null, status);
  const hurry = hurried && (choice.cards.length ? t.missed.unconfirmed : t.missed.soon);
  const seatAtStake = ownSeat && matchUnderWay(room);
  const broken = status.link === "down" || status.link === "busy" ? t.link[status.link] : null;
  const trouble = broken ?? (status.stalled ? t.link.stalled : null);
  const overDialogs = [
    warning || trouble || hurry || nudged || call,
    ...onShow(queue).map(({ text }) => text),
  ];
  const OpenDialog = dialog && DIALOGS[dialog];
  const hardRounds = useHardRounds(room);
  const own = room.challenge && room.result && you.creator && ownPoints(room)[room.round - 1];
  const versus =
    typeof own === "number" && !room.paused && you.seat === 1
      ? t.challenge.versus(own, hardRounds?.points[room.round - 1], isPractice(room))
      : null;
  const [sawTheDay, setSawTheDay] = useState(false);
  const dayAwaits = typeof own === "number" && dayIsDone(room) && !sawTheDay;
  const onceRecorded = useRecorder(session);

  function send(request: Request) {
    // Both take the match's record off the server.
    if (request.type === "new_match" || request.type === "close")
      onceRecorded(() => session.send(request));
    else session.send(request);
  }

  function open(name: DialogName | null) {
    warn("");
    setOpened({ dialog: name, rollbacks });
  }

  useWakeLock(matchUnderWay(room) && !room.paused);
  useEffect(preloadCourts, []);
  useEffect(() => {
    if (dayAwaits && dialog === "challenge") setSawTheDay(true);
    else if (dayAwaits && !dialog) open("challenge");
  });
  useEffect(() => void (seatAtStake && keepStorage()), [seatAtStake]);

  return (
    <InRoom.Provider
      value={{
        state,
        status,
        send,
        exits: session,
        ask: (question) => session.ask(question),
        choice,
        bubbles,
        hardRounds,
        open,
        warn,
        say,
      }}
    >
      <div class="room" data-phase={room.phase} data-link={status.link}>
        <header class="bar">
          <Pip suit="H" />
          <h1>
            <span>{room.name || (room.challenge ? t.challenge.title : t.bar.room)}</span>{" "}
            <b translate={false}>{room.code}</b>
            {room.locked && (
              <i role="img" aria-label={t.company.locked} title={t.company.locked}>
                <Icon name="lock" />
              </i>
            )}
          </h1>
          <nav aria-label={t.bar.menu}>
            {MENU.map((name) => (
              <MenuButton key={name} name={name} open={open} />
            ))}
          </nav>
        </header>
        <main>
          <div class="stage">
            {room.result ? <Result result={room.result} /> : <Table key={rollbacks} />}
          </div>
          <div class="dock">
            {!inRound(room) && <Standing />}
            <div class="prompt">
              <Notes
                trouble={trouble}
                retry={broken ? () => session.retry() : null}
                warning={warning || hurry || ""}
                nudged={nudged}
                queue={queue}
                retire={retire}
                covered={dialog !== null}
              />
              <p class={call ? "due" : ""} data-prompt>
                {sending ? t.prompt.sending : (versus ?? prompt(state, t))}
              </p>
            </div>
            {you.seat && inRound(room) ? (
              <Player key={`${rollbacks}.${dealOf(room)}`} />
            ) : (
              <NextStep />
            )}
          </div>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long sheet must scroll by keyboard. */}
          <section class="side" aria-labelledby="side-title" tabIndex={0}>
            <h2 id="side-title">{t.bar.score}</h2>
            <ScoreSheet room={room} />
          </section>
          <div class="commentary" role="log" aria-label={t.said.log}>
            {log.map(({ id, text }) => (
              <p key={id}>{text}</p>
            ))}
          </div>
        </main>
        <DialogNote.Provider value={overDialogs.filter(Boolean).join(" · ")}>
          {OpenDialog && <OpenDialog onClose={() => open(null)} />}
        </DialogNote.Provider>
      </div>
    </InRoom.Provider>
  );
}
