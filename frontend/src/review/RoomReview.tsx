// The viewer inside a room: the match's finished rounds, one's own decisions, and the download.
import { useEffect, useState } from "preact/hooks";
import { useRoom } from "../context";
import type { Replayed } from "../game/replay";
import type { Review } from "../protocol";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";
import { Icon } from "../widgets/Icon";
import { Decisions } from "./Decisions";
import { download, fetchOwnRecord, roundsOf, type StoredRecord } from "./stored";
import { startOf, stepOf, Viewer } from "./Viewer";

/** A challenge's rounds are looked back on beside the hard bot's. */
export function ReviewButton({ challenge = false }) {
  const t = useText();
  const { state, open } = useRoom();
  if (!state.room.sheet.length) return null;
  return (
    <button
      type="button"
      aria-haspopup="dialog"
      onClick={() => open(challenge ? "challenge" : "review")}
    >
      <Icon name="replay" />
      {challenge ? t.challenge.compare : t.review.title}
    </button>
  );
}

export function RoomReview({ onClose, round }: { onClose(): void; round?: number }) {
  const t = useText();
  const { state } = useRoom();
  // The game goes on behind the viewer, which keeps to the match that it was opened in.
  const [{ room, you }] = useState(state);
  const [got, setGot] = useState<
    { stored: StoredRecord; seats: StoredRecord["seats"]; rounds: Replayed[] } | "failed" | null
  >(null);
  const [place, setPlace] = useState({ round: 0, step: 0, seat: 1 });
  const [reviews, setReviews] = useState<Record<number, Review>>({});
  const [deciding, setDeciding] = useState(false);

  async function fetchRounds() {
    setGot(null);
    const stored = await fetchOwnRecord(room);
    if (!stored) return setGot("failed");
    const rounds = roundsOf(stored.record);
    const seen = rounds.some(({ number }) => stored.seats[number]);
    const seats = seen ? stored.seats : { [room.sheet.length]: you.seat ?? 1 };
    setGot({ stored, seats, rounds });
    const at = rounds.findLastIndex(({ number }) => number <= (round ?? number));
    setPlace({ ...startOf(at, rounds, seats), step: stepOf(1, rounds[at]) });
  }
  // biome-ignore lint/correctness/useExhaustiveDependencies: once, on opening.
  useEffect(() => void fetchRounds(), []);

  if (!got || got === "failed") {
    return (
      <Dialog title={t.review.title} onClose={onClose}>
        <p role="status">{got ? t.review.failed : t.review.loading}</p>
        {got && (
          <button type="button" class="primary" onClick={fetchRounds}>
            {t.wayOn.retry}
          </button>
        )}
      </Dialog>
    );
  }

  const number = got.rounds[place.round]?.number ?? 0;
  const review = reviews[number];
  const sameMatch = state.room.match_id === room.match_id;
  const played = you.seat || you.may_resume || Object.keys(got.stored.seats).length > 0;
  return (
    <>
      <Viewer
        title={t.review.title}
        rounds={got.rounds}
        seats={got.seats}
        place={place}
        go={setPlace}
        decisions={review?.decisions}
        onClose={onClose}
      >
        <div class="buttons">
          {played && sameMatch && (
            <button type="button" aria-haspopup="dialog" onClick={() => setDeciding(true)}>
              <Icon name="bulb" />
              {t.review.mine}
            </button>
          )}
          <button type="button" onClick={() => download(got.stored)}>
            <Icon name="download" />
            {t.review.download}
          </button>
        </div>
      </Viewer>
      {deciding && sameMatch && (
        <Decisions
          round={number}
          review={review}
          onReview={(answer) => setReviews((known) => ({ ...known, [answer.round]: answer }))}
          show={(trick, seat) => {
            setPlace({ ...place, step: stepOf(trick, got.rounds[place.round]), seat });
            setDeciding(false);
          }}
          onClose={() => setDeciding(false)}
        />
      )}
    </>
  );
}
