// The ways to a table that ask nothing: against bots, with strangers, and the day's challenge.
import { useEffect, useState } from "preact/hooks";
import { preferences } from "../device/preferences";
import { today } from "../game/day";
import type { Failure } from "../net/api";
import { useText } from "../text";
import { explain, openRoom } from "./CreateRoom";
import { aboutDay, playChallenge } from "./challenge";
import { hasPublicRooms } from "./server";
import { joinStrangers } from "./strangers";

type Way = "bots" | "people" | "challenge";

async function playBots(name: string): Promise<Failure | null> {
  // A reload before the answer comes finds this, and asks again.
  history.replaceState({ playNow: true }, "");
  return openRoom(preferences.value.shortMatch ? { target_score: 50 } : {}, {
    name,
    quick: "asked",
  });
}

export function OneTap({ people, onFull }: { people: number; onFull(): void }) {
  const t = useText();
  const [busy, setBusy] = useState<Way | null>(null);
  const [failure, setFailure] = useState<Failure | null>(null);

  async function play(way: Way) {
    if (busy) return;
    setBusy(way);
    setFailure(null);
    const name = preferences.value.name || t.home.guest;
    const go = {
      bots: playBots,
      people: joinStrangers,
      challenge: () => playChallenge(today(), t),
    };
    const failed = await go[way](name);
    setBusy(null);
    if (failed === "server_full") onFull();
    else setFailure(failed);
  }
  // biome-ignore lint/correctness/useExhaustiveDependencies: once, on loading.
  useEffect(() => void (history.state?.playNow && play("bots")), []);

  const button = (way: Way, label: string, note: string) => (
    <div>
      <button
        type="button"
        class={way === "challenge" ? "large" : "primary large"}
        aria-describedby={`${way}-note`}
        aria-disabled={busy !== null}
        onClick={() => play(way)}
      >
        {label}
      </button>
      <small id={`${way}-note`}>{busy === way ? t.create.busy : note}</small>
    </div>
  );
  return (
    <>
      {button("bots", t.home.playNow, t.home.playNote)}
      {hasPublicRooms &&
        button("people", t.company.play, people ? t.company.playing(people) : t.company.playNote)}
      {button("challenge", t.challenge.title, aboutDay(today(), t))}
      <p class="error" role="alert">
        {failure && (failure === "bad_request" ? t.challenge.noDay : explain(failure, t))}
      </p>
    </>
  );
}
