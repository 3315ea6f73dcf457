// A button that gives the server an order, after a dialog that asks, or takes what the order needs.
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

type Fields = Record<string, string>;

interface Props {
  label: string;
  /** The question, and what follows from a yes. */
  ask: [string, string];
  destructive?: boolean;
  run(fields: Fields): Promise<unknown>;
  /** The dialog's fields. */
  children?: ComponentChildren;
}

export function Order(props: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        class={props.destructive ? "danger" : ""}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        {props.label}
      </button>
      {open && <Question {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function Question({ onClose, ...given }: Props & { onClose(): void }) {
  // The page goes on changing, and the order must stay the one that was asked about.
  const [{ label, ask, destructive, run, children }] = useState(given);
  const dialog = useRef<HTMLDialogElement>(null);
  const [error, setError] = useState("");
  const [busy, setBusy] = useState(false);
  const title = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    setBusy(true);
    await run(Object.fromEntries(form) as Fields).then(
      () => dialog.current?.close(),
      (failure: Error) => setError(failure.message),
    );
    setBusy(false);
  }

  return (
    <dialog ref={dialog} aria-labelledby={title} onClose={onClose}>
      <form onSubmit={submit}>
        <h2 id={title}>{ask[0]}</h2>
        <p>{ask[1]}</p>
        {children}
        <p class="bad" role="alert">
          {error}
        </p>
        <div class="actions">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" class={destructive ? "danger" : "primary"} disabled={busy}>
            {label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

interface FieldProps {
  label: string;
  name: string;
  value?: string;
  most: number;
  optional?: boolean;
}

export function Field({ label, name, value, most, optional }: FieldProps) {
  return (
    <label>
      {label}
      <input
        name={name}
        defaultValue={value}
        maxLength={most}
        required={!optional}
        autocomplete="off"
      />
    </label>
  );
}

/** Gives the field `seconds`. The first choice is the default. */
export function Duration({ choices }: { choices: [string, number | ""][] }) {
  return (
    <label>
      For how long
      <select name="seconds">
        {choices.map(([words, seconds]) => (
          <option key={words} value={seconds}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );
}
