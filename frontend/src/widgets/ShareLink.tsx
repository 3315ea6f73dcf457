import { useEffect, useRef, useState } from "preact/hooks";
import { useText } from "../text";
import { Icon } from "./Icon";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** A link to copy, below any `lines`. With those or a `message`, it can also be shared. */
export function ShareLink({
  url,
  label,
  lines = [],
  message = lines.join("\n") || undefined,
}: {
  url: string;
  label: string;
  lines?: string[];
  message?: string;
}) {
  const t = useText();
  const shares = message !== undefined && "share" in navigator;
  const field = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  const whole = [...lines, url].join("\n");
  const shown = {
    ref: field,
    value: whole,
    readOnly: true,
    onFocus: () => field.current?.select(),
  };
  const [outcome, setOutcome] = useState<"copied" | "copyByHand" | null>(null);

  async function copy() {
    try {
      await navigator.clipboard.writeText(whole);
      setOutcome("copied");
    } catch {
      // Plain HTTP on a home network has no clipboard API.
      field.current?.select();
      setOutcome(document.execCommand("copy") ? "copied" : "copyByHand");
    }
  }

  // Closing the share sheet without choosing anything is a rejection.
  const share = () => navigator.share({ title: "Copas", text: message, url }).catch(() => {});

  return (
    <>
      {/* biome-ignore lint/a11y/noLabelWithoutControl: it has one of the two. */}
      <label class="field">
        {label}
        {lines.length ? <textarea {...shown} /> : <input type="text" {...shown} />}
      </label>
      <div class="buttons">
        {shares && (
          <button type="button" class="primary" onClick={share}>
            <Icon name="share" />
            {t.invite.share}
          </button>
        )}
        <button type="button" class={shares ? "" : "primary"} onClick={copy}>
          <Icon name={outcome === "copied" ? "check" : "copy"} />
          {lines.length ? t.challenge.copy : t.invite.copy}
        </button>
      </div>
      <p class="success" role="status">
        {outcome && (lines.length && outcome === "copied" ? t.challenge.copied : t.invite[outcome])}
      </p>
      {LOOPBACK.test(location.hostname) && <p class="hint">{t.invite.local}</p>}
    </>
  );
}

export function QrCode({ text, label }: { text: string; label: string }) {
  const [modules, setModules] = useState<boolean[][]>([]);
  // Most visits draw none, so the first load does without it. The link is there in any case.
  useEffect(() => {
    import("uqr").then(
      ({ encode }) => setModules(encode(text, { border: 4, ecc: "M" }).data),
      () => setModules([]),
    );
  }, [text]);
  const size = modules.length || 1;
  const squares = modules
    .flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")))
    .join("");
  return (
    <svg
      class={size > 41 ? "qr dense" : "qr"}
      viewBox={`0 0 ${size} ${size}`}
      role="img"
      aria-label={label}
    >
      <path d={squares} />
    </svg>
  );
}
