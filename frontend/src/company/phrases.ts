import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Bubbles } from "../context";
import { preferences } from "../device/preferences";
import { useObserved } from "../observable";
import type { State } from "../protocol";
import { useText } from "../text";
import type { News } from "../text/news";

const SHOWN_MS = 4_000;

type Tell = (text: string) => void;

/** What people have just said. Someone with no seat has no bubble, so theirs is `announce`d. */
export function usePhrases(state: State, say: Tell, announce: (news: News) => void): Bubbles {
  const t = useText();
  const { phrases: heeded } = useObserved(preferences);
  const [shown, setShown] = useState<{ person: string; text: string }[]>([]);
  const heard = useRef(state.seq);

  useLayoutEffect(() => {
    const { room, you, seq } = state;
    for (const { person, phrase, seq: when } of room.signals) {
      const speaker = room.people.find(({ id }) => id === person);
      // A newer server may have phrases that this page has no words for.
      const text = phrase && t.company.phrases[phrase];
      if (when <= heard.current || !text || !speaker || !heeded) continue;
      const line = `${person === you.person ? t.you : speaker.name}: ${text}`;
      if (speaker.seat) say(line);
      else announce({ text: line, kind: "chatter" });
      const bubble = { person, text };
      setShown((all) => [...all, bubble]);
      setTimeout(() => setShown((all) => all.filter((each) => each !== bubble)), SHOWN_MS);
    }
    heard.current = seq;
  }, [state, t, heeded, say, announce]);

  return Object.fromEntries(heeded ? shown.map(({ person, text }) => [person, text]) : []);
}
