import { useState } from "preact/hooks";
import { useTitle } from "../device/cues";
import { preferences } from "../device/preferences";
import { FiguresDialog } from "../figures/FiguresDialog";
import type { Failure } from "../net/api";
import { OpenRecord } from "../review/OpenRecord";
import { go, readCode, roomPath } from "../route";
import { useText } from "../text";
import { MenuButton } from "../widgets/MenuButton";
import { CreateRoom, explain, openRoom } from "./CreateRoom";
import { Farewell } from "./Farewell";
import { Porch } from "./Porch";
import { PublicRooms } from "./PublicRooms";
import { WayBack } from "./WayBack";

export function Home() {
  const t = useText();
  const [dialog, setDialog] = useState<"create" | "figures" | null>(null);
  const [full, setFull] = useState(false);
  const close = () => setDialog(null);
  useTitle(full && t.endings.server_full[0]);
  if (full) {
    const home = () => {
      close();
      setFull(false);
    };
    return <Farewell ending="server_full" retry={() => setFull(false)} home={home} />;
  }
  return (
    <Porch
      menu={
        <>
          <MenuButton name="figures" open={setDialog} />
          <OpenRecord />
        </>
      }
    >
      <h1 class="wordmark">Copas</h1>
      <p class="lede">{t.home.tagline}</p>
      <div class="ways-in">
        <PlayNow onFull={() => setFull(true)} />
        <div>
          <button
            type="button"
            class="large"
            aria-haspopup="dialog"
            aria-describedby="create-note"
            onClick={() => setDialog("create")}
          >
            {t.home.create}
          </button>
          <small id="create-note">{t.home.createNote}</small>
        </div>
      </div>
      {/* Below the buttons: it comes late, and must not move them from under a finger. */}
      <WayBack />
      <Join />
      <PublicRooms />
      {dialog === "create" && <CreateRoom onClose={close} onFull={() => setFull(true)} />}
      {dialog === "figures" && <FiguresDialog onClose={close} />}
    </Porch>
  );
}

function PlayNow({ onFull }: { onFull(): void }) {
  const t = useText();
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<Failure | null>(null);

  async function play() {
    if (busy) return;
    setBusy(true);
    setFailure(null);
    const name = preferences.value.name || t.home.guest;
    const failed = await openRoom({}, { name, quick: "asked" });
    setBusy(false);
    if (failed === "server_full") onFull();
    else setFailure(failed);
  }

  return (
    <>
      <div>
        <button
          type="button"
          class="primary large"
          aria-describedby="play-note"
          aria-disabled={busy}
          onClick={play}
        >
          {t.home.playNow}
        </button>
        <small id="play-note">{busy ? t.create.busy : t.home.playNote}</small>
      </div>
      <p class="error" role="alert">
        {failure && explain(failure, t)}
      </p>
    </>
  );
}

function Join() {
  const t = useText();
  const [typed, setTyped] = useState("");
  const [invalid, setInvalid] = useState(false);

  function join(event: Event) {
    event.preventDefault();
    const code = readCode(typed);
    if (code) go(roomPath(code));
    else setInvalid(true);
  }

  return (
    <form class="join" onSubmit={join}>
      <label class="field">
        {t.home.code}
        <input
          name="code"
          type="text"
          value={typed}
          onInput={(event) => {
            setTyped(event.currentTarget.value);
            setInvalid(false);
          }}
          autocomplete="off"
          autocapitalize="characters"
          spellcheck={false}
          enterkeyhint="go"
          aria-invalid={invalid}
          aria-describedby="code-error"
        />
      </label>
      <button type="submit">{t.home.join}</button>
      <p class="error" id="code-error" role="alert">
        {invalid && t.home.badCode}
      </p>
    </form>
  );
}
