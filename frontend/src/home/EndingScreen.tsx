import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Pip } from "../cards/CardFace";
import { useTitle } from "../device/cues";
import type { Loss } from "../device/unfinished";
import { useAskingForNotices } from "../net/notice";
import type { Ending } from "../net/status";
import { go } from "../route";
import { useText } from "../text";
import { CreateRoom } from "./CreateRoom";
import { Layout } from "./Layout";

const FINAL: Ending[] = ["removed", "by_operator", "no_room", "room_expired", "room_closed"];
const LEFT: Ending[] = ["leaving", "left", "left_unheard", "left_device", "readmitted"];

interface Props {
  ending: Ending;
  /** Why the person's match is gone, which then takes the ending's place. */
  lost?: Loss | null;
  retry?(): void;
  home?(): void;
  /** Further ways on. */
  children?: ComponentChildren;
}

/** Says why there is no table here, and offers a way on. */
export function EndingScreen({
  ending: given,
  lost,
  retry,
  home = () => go("/"),
  children,
}: Props) {
  const t = useText();
  const [step, setStep] = useState<"read" | "create" | "full">("read");
  const ending = step === "full" ? "server_full" : given;
  const [title, detail] =
    lost && step !== "full" ? [t.saved.gone, t.saved.losses[lost]] : t.endings[ending];
  const waits = ending === "room_expired";
  const heading = useRef<HTMLHeadingElement>(null);
  useTitle(title);
  useAskingForNotices();
  useEffect(() => heading.current?.focus(), []);

  return (
    <Layout>
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      <p class="lede" role="status">
        {detail} {lost && waits && t.saved.awaitsHost}
      </p>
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
        <button type="button" class={ending === "leaving" ? "" : "primary large"} onClick={retry}>
          {LEFT.includes(ending)
            ? t.wayOn.again
            : ending === "bad_transfer"
              ? t.wayOn.anyway
              : t.wayOn.retry}
        </button>
      )}
      {children}
      <button type="button" onClick={home}>
        {t.wayOn.home}
      </button>
      {step === "create" && (
        <CreateRoom onClose={() => setStep("read")} onFull={() => setStep("full")} />
      )}
    </Layout>
  );
}
