import { useRoom } from "../context";
import type { RoomView } from "../protocol";
import { ReviewButton } from "../review/RoomReview";
import { useText } from "../text";
import { nameAt } from "../text/players";
import { Dialog } from "../widgets/Dialog";
import { Name } from "../widgets/Name";
import { Mark } from "./Result";

export function ScoreSheet({ room }: { room: RoomView }) {
  const t = useText();
  const lowest = Math.min(...room.seats.map((seat) => seat.total));
  const rounds = room.sheet.map((score, index) => ({ ...score, number: index + 1 }));
  return (
    <>
      <table class="sheet">
        <thead>
          <tr>
            <th scope="col">
              <span class="unseen">{t.result.round}</span>
            </th>
            {room.seats.map(({ seat, name }) => (
              <th key={seat} scope="col">
                <Name>{room.winner ? nameAt(seat, room, t) : (name ?? t.seat.free)}</Name>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rounds.map(({ number, points, moon }) => (
            <tr key={number}>
              <th scope="row">{number}</th>
              {room.seats.map(({ seat }) => (
                <td key={seat}>
                  {moon === seat && <Mark icon="moon" label={t.result.moonMark} />}
                  {points[seat - 1]}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">{t.seat.total}</th>
            {room.seats.map(({ seat, total }) => (
              <td key={seat}>
                {rounds.length > 0 && total === lowest && (
                  <Mark icon="crown" label={t.result.lowest} />
                )}
                {total}
              </td>
            ))}
          </tr>
        </tfoot>
      </table>
      <p class="hint">{rounds.length ? t.result.goal(room.target_score) : t.result.empty}</p>
    </>
  );
}

export function ScoreDialog({ onClose }: { onClose(): void }) {
  const { room } = useRoom().state;
  return (
    <Dialog title={useText().bar.score} onClose={onClose}>
      <ScoreSheet room={room} />
      <ReviewButton />
      {room.challenge && <ReviewButton challenge />}
    </Dialog>
  );
}
