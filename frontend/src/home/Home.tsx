import { useState } from "preact/hooks";
import { useTitle } from "../device/cues";
import { go, readCode, roomPath } from "../route";
import { useText } from "../text";
import { CreateRoom } from "./CreateRoom";
import { Farewell } from "./Farewell";
import { Porch } from "./Porch";
import { PublicRooms } from "./PublicRooms";

export function Home() {
  const [step, setStep] = useState<"home" | "create" | "full">("home");
  if (step === "full") {
    return (
      <Farewell ending="server_full" retry={() => setStep("create")} home={() => setStep("home")} />
    );
  }
  return (
    <Porch>
      <Welcome create={() => setStep("create")} />
      <PublicRooms />
      {step === "create" && (
        <CreateRoom onClose={() => setStep("home")} onFull={() => setStep("full")} />
      )}
    </Porch>
  );
}

function Welcome({ create }: { create(): void }) {
  const t = useText();
  const [typed, setTyped] = useState("");
  const [invalid, setInvalid] = useState(false);
  useTitle();

  function join(event: Event) {
    event.preventDefault();
    const code = readCode(typed);
    if (code) go(roomPath(code));
    else setInvalid(true);
  }

  return (
    <>
      <h1 class="wordmark">Copas</h1>
      <p class="lede">{t.home.tagline}</p>
      <button type="button" class="primary large" aria-haspopup="dialog" onClick={create}>
        {t.home.create}
      </button>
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
    </>
  );
}
