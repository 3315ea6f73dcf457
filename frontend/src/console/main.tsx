// The operator's console: the token, and then the whole server or one room.
import { render } from "preact";
import { useState } from "preact/hooks";
import { Observable, useObserved } from "../observable";
import { access, type Status, usePolled } from "./api";
import { Plots } from "./Plots";
import { Rooms } from "./Rooms";
import { Announcements, Blocked, Health } from "./Server";
import { Watch } from "./Watch";
import { release } from "./words";
import "./console.css";

const codeInAddress = () => /^#([A-Z0-9]{6})$/.exec(location.hash)?.[1];
const watched = new Observable(codeInAddress());
addEventListener("hashchange", () => watched.set(codeInAddress()));

function SignIn({ refused }: { refused: boolean }) {
  function submit(event: SubmitEvent) {
    event.preventDefault();
    const token = (event.currentTarget as HTMLFormElement).querySelector("input")?.value.trim();
    // A header can hold no other characters.
    const usable = token !== undefined && /^[ -~]+$/.test(token);
    access.set({ token: usable ? token : "", refused: !usable });
  }
  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <h1>Copas console</h1>
        <label>
          Operator token
          <input type="password" autocomplete="off" required ref={(field) => field?.focus()} />
        </label>
        <p class="bad" role="alert">
          {refused && "The server refused that token."}
        </p>
        <button type="submit" class="primary">
          Open
        </button>
        <small>It is kept only until this page is closed or reloaded.</small>
      </form>
    </main>
  );
}

function Console() {
  const code = useObserved(watched);
  const { data: status, error } = usePolled<Status>("status", 5);
  const [typed, setTyped] = useState("");
  if (!status && !error) return <main>Asking the server…</main>;
  return (
    <main>
      <header class="row">
        <h1>
          Copas console
          {status && (
            <small>
              cluster {status.cluster} · {release(status)}
            </small>
          )}
        </h1>
        <button type="button" onClick={() => access.set({ token: "", refused: false })}>
          Lock
        </button>
      </header>
      {error && (
        <p class="card troubles" role="alert">
          <b>{error}</b> {status && "What follows may be out of date."}
        </p>
      )}
      {code ? (
        <Watch key={code} code={code} />
      ) : (
        <>
          {status && <Health status={status} />}
          <Plots />
          <Rooms typed={typed} onType={setTyped} />
          <div class="columns">
            {status && <Announcements status={status} />}
            <Blocked />
          </div>
        </>
      )}
    </main>
  );
}

function App() {
  const { token, refused } = useObserved(access);
  return token ? <Console /> : <SignIn refused={refused} />;
}

render(<App />, document.body);
