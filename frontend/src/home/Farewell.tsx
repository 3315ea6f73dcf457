import { useEffect, useRef, useState } from "preact/hooks";
import { Pip } from "../cards/CardFace";
import { useTitle } from "../device/cues";
import type { Ending } from "../net/session";
import { go } from "../route";
import { useText } from "../text";
import { CreateRoom } from "./CreateRoom";
import { Porch } from "./Porch";

const FINAL: Ending[] = ["removed", "no_room", "room_expired", "room_closed"];

interface Props {
  ending: Ending;
  retry(): void;
  home?(): void;
}

/** Says why there is no table here, and offers a way on. */
export function Farewell({ ending: given, retry, home = () => go("/") }: Props) {
  const t = useText();
  const [step, setStep] = useState<"read" | "create" | "full">("read");
  const ending = step === "full" ? "server_full" : given;
  const [title, detail] = t.endings[ending];
  const waits = ending === "room_expired";
  const heading = useRef<HTMLHeadingElement>(null);
  useTitle(title);
  useEffect(() => heading.current?.focus(), []);

  return (
    <Porch>
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      <p class="lede">{detail}</p>
      {waits && (
        <p class="waiting" aria-hidden="true">
          <Pip suit="H" />
          <Pip suit="H" />
          <Pip suit="H" />
        </p>
      )}
      {FINAL.includes(given) ? (
        <button
          type="button"
          class={waits ? "" : "primary large"}
          onClick={() => setStep("create")}
        >
          {t.home.create}
        </button>
      ) : (
        <button type="button" class="primary large" onClick={retry}>
          {ending === "left"
            ? t.wayOn.again
            : ending === "bad_transfer"
              ? t.wayOn.anyway
              : t.wayOn.retry}
        </button>
      )}
      <button type="button" onClick={home}>
        {t.wayOn.home}
      </button>
      {step === "create" && (
        <CreateRoom onClose={() => setStep("read")} onFull={() => setStep("full")} />
      )}
    </Porch>
  );
}
