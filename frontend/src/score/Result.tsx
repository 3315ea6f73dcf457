import { CardChip, Pip } from "../cards/CardFace";
import { Bubble } from "../company/Talk";
import { useRoom } from "../context";
import type { Suit } from "../game/cards";
import { mayTake } from "../game/queries";
import type { ResultView, SeatView } from "../protocol";
import { Avatar, SitButton, seatNotes } from "../table/Seat";
import { useText } from "../text";
import { nameAt } from "../text/players";
import { verdict } from "../text/wording";
import { Icon } from "../widgets/Icon";
import { Name } from "../widgets/Name";
import { rowNotes, stillThere } from "./rows";
import "./score.css";

/** Takes the table's place between rounds, so its rows are also where seats are taken. */
export function Result({ result }: { result: ResultView }) {
  const t = useText();
  const { state, bubbles } = useRoom();
  const { room, you } = state;
  const [title, ...notes] = verdict(state, t);
  const lowest = Math.min(...room.seats.map((seat) => seat.total));
  const seats = room.winner ? [...room.seats].sort((a, b) => a.total - b.total) : room.seats;
  const occasion = room.winner ? "win" : result.moon ? "moon" : "round";

  return (
    <section class="result" aria-labelledby="result-title" data-result={occasion}>
      {occasion !== "round" && <Sparks />}
      <div class="verdict">
        {occasion === "moon" && <span class="full-moon" />}
        {occasion === "win" && (
          <span class="trophy">
            <Icon name="trophy" />
          </span>
        )}
        <div>
          <h2 id="result-title">{title}</h2>
          {notes.length > 0 && <p>{notes.join(" ")}</p>}
        </div>
      </div>
      <table>
        <thead>
          <tr>
            <th scope="col">{t.result.player}</th>
            <th scope="col">{t.result.round}</th>
            <th scope="col">{t.seat.total}</th>
          </tr>
        </thead>
        <tbody>
          {seats.map((seat) => {
            const points = result.points[seat.seat - 1];
            const cards = result.cards[seat.seat - 1] ?? [];
            const player = result.players[seat.seat - 1];
            const phrase = seat.person && bubbles[seat.person];
            // The row is named after who played it, who may not be who spoke.
            const said =
              phrase && (seat.name === player?.name ? phrase : `${seat.name}: ${phrase}`);
            const face: SeatView =
              player?.name && !stillThere(seat, player)
                ? { ...seat, ...player, kind: player.person ? "human" : "bot", connected: true }
                : seat;
            return (
              <tr
                key={seat.seat}
                class={player?.person === you.person ? "mine" : ""}
                data-row={seat.seat}
              >
                <th scope="row">
                  <div class="entrant">
                    <Avatar seat={face} />
                    <div>
                      <Name>{nameAt(seat.seat, room, t)}</Name>{" "}
                      <small>
                        {[...rowNotes(seat, state, t), ...seatNotes(seat, t)].join(" · ")}
                      </small>
                      {said && <Bubble>{said}</Bubble>}
                      <span class="chips">
                        {cards.map((card) => (
                          <CardChip key={card} card={card} />
                        ))}
                        {!cards.length && <span class="unseen">{t.result.noCards}</span>}
                      </span>
                    </div>
                    {(seat.kind === "free" || !you.seat) && mayTake(seat, state) && (
                      <SitButton seat={seat} />
                    )}
                  </div>
                </th>
                <td class={points ? "gained" : ""}>
                  {result.moon === seat.seat && <Mark icon="moon" label={t.result.moonMark} />}
                  {points ? `+${points}` : 0}
                </td>
                <td class="total">
                  {seat.total === lowest && <Mark icon="crown" label={t.result.lowest} />}
                  {seat.total}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </section>
  );
}

export function Mark({ icon, label }: { icon: "moon" | "crown"; label: string }) {
  return (
    <span class="score-mark" role="img" aria-label={label}>
      <Icon name={icon} />
    </span>
  );
}

/** Confetti for a win and stars for a moon, scattered the same way every time. */
function Sparks() {
  return (
    <div class="sparks" aria-hidden="true">
      {Array.from({ length: 36 }, (_, n) => (
        <span key={n} style={{ "--x": (n * 0.618) % 1, "--y": (n * n * 0.137) % 1 }}>
          <Pip suit={"HSDC".charAt(n % 4) as Suit} />
        </span>
      ))}
    </div>
  );
}
