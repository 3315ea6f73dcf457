import { useEffect, useState } from "preact/hooks";
import { noteHardPoints, ownPoints } from "../figures/challenges";
import { fetchHardRounds, type HardRounds } from "../net/api";
import type { RoomView } from "../protocol";

const AGAIN_MS = 2_000;

/** In a challenge, what the hard bot made of the deals that are over. It comes when it is ready. */
export function useHardRounds(room: RoomView): HardRounds | undefined {
  const [hard, setHard] = useState<HardRounds>();
  const { code, challenge } = room;
  const finished = ownPoints(room).length;
  useEffect(() => {
    if (!challenge || !finished) return;
    let wanted = true;
    async function ask(day: string) {
      const answer = wanted && (await fetchHardRounds(code));
      if (!answer || !wanted) return;
      if (!answer.ok || answer.body.pending) return void setTimeout(ask, AGAIN_MS, day);
      noteHardPoints(day, answer.body.points);
      setHard(answer.body);
    }
    void ask(challenge);
    return () => {
      wanted = false;
    };
  }, [code, challenge, finished]);
  return hard;
}
