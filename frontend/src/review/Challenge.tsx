// A challenge's rounds beside the hard bot's, and after the fourth, the day's result to share.
import { useMemo, useState } from "preact/hooks";
import { useRoom } from "../context";
import { isPractice, ownPoints, runOfDays, sum } from "../figures/challenges";
import { CHALLENGE_ROUNDS } from "../game/day";
import { dayPath } from "../route";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";
import { Icon } from "../widgets/Icon";
import { ShareLink } from "../widgets/ShareLink";
import { RoomReview } from "./RoomReview";
import { roundsOf } from "./stored";
import { type Place, Viewer } from "./Viewer";
import "../figures/versus.css";

/** Fewer points than the hard bot, as many, and more. They say nothing of the cards. */
const SQUARES = ["🟩", "🟨", "🟥"];

export function Challenge({ onClose }: { onClose(): void }) {
  const t = useText();
  const { state, hardRounds } = useRoom();
  const { room, you } = state;
  const [own, setOwn] = useState<number | null>(null);
  const [place, setPlace] = useState<Place | null>(null);
  const rounds = useMemo(() => roundsOf(hardRounds), [hardRounds]);
  const day = room.challenge;
  if (!day) return null;

  const points = ownPoints(room);
  const hard = hardRounds?.points.slice(0, points.length) ?? [];
  const ready = hard.length === points.length;
  const over = ready && points.length === CHALLENGE_ROUNDS && you.creator;
  const practice = you.creator && isPractice(room);
  const title = t.challenge.of(t.day(day)) + (practice ? ` (${t.challenge.practice})` : "");
  const squares = points.map((mine, n) => SQUARES[1 + Math.sign(mine - (hard[n] ?? 0))]).join("");
  const lines = [`Copas · ${title}`, `${squares} ${t.challenge.score(sum(points), sum(hard))}`];
  const look = (label: string, taken: number, open: () => void) => (
    <button type="button" aria-haspopup="dialog" aria-label={`${label}: ${taken}`} onClick={open}>
      {taken}
      <Icon name="replay" />
    </button>
  );
  return (
    <>
      <Dialog title={title} onClose={onClose}>
        {over && (
          <p data-day-result>
            <b>{t.challenge.outcome(sum(hard) - sum(points))}</b>{" "}
            {!practice && runOfDays() > 1 && `${t.challenge.run(runOfDays())}.`}
          </p>
        )}
        <table class="versus">
          <thead>
            <tr>
              <th scope="col">{t.result.round}</th>
              <th scope="col">{you.creator ? t.you : t.chair(1)}</th>
              <th scope="col">{t.challenge.bot}</th>
            </tr>
          </thead>
          <tbody>
            {points.map((mine, round) => (
              <tr key={round}>
                <th scope="row">{round + 1}</th>
                <td>{look(t.round(round + 1), mine, () => setOwn(round + 1))}</td>
                <td>
                  {hard[round] === undefined
                    ? "…"
                    : look(`${t.challenge.bot}, ${t.round(round + 1)}`, hard[round], () =>
                        setPlace({ round, step: 0, seat: 1 }),
                      )}
                </td>
              </tr>
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th scope="row">{t.seat.total}</th>
              <td>{sum(points)}</td>
              <td>{ready ? sum(hard) : "…"}</td>
            </tr>
          </tfoot>
        </table>
        {over ? (
          <ShareLink url={location.origin + dayPath(day)} label={t.challenge.share} lines={lines} />
        ) : (
          <p class="hint" role="status">
            {ready ? t.challenge.how : t.challenge.pending}
          </p>
        )}
      </Dialog>
      {own && <RoomReview round={own} onClose={() => setOwn(null)} />}
      {place && (
        <Viewer
          title={t.challenge.bot}
          rounds={rounds}
          seats={{}}
          place={place}
          go={setPlace}
          onClose={() => setPlace(null)}
        />
      )}
    </>
  );
}
