import { useMemo, useRef, useState } from "preact/hooks";
import { encode } from "uqr";
import { useRoom } from "../room/context";
import { roomPath } from "../route";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";
import { Icon } from "../widgets/Icon";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

export function Invite({ onClose }: { onClose(): void }) {
  const t = useText();
  const { code } = useRoom().state.room;
  const url = location.origin + roomPath(code);
  const field = useRef<HTMLInputElement>(null);
  const [outcome, setOutcome] = useState<"copied" | "copyByHand" | null>(null);

  async function copy() {
    try {
      await navigator.clipboard.writeText(url);
      setOutcome("copied");
    } catch {
      // Plain HTTP on a home network has no clipboard API.
      field.current?.select();
      setOutcome(document.execCommand("copy") ? "copied" : "copyByHand");
    }
  }

  // Closing the share sheet without choosing anything is a rejection.
  const share = () =>
    navigator.share({ title: "Copas", text: t.invite.message, url }).catch(() => {});

  return (
    <Dialog title={t.invite.title} onClose={onClose}>
      <div class="invite">
        <QrCode text={url} label={t.invite.qr} />
        <p>
          <small>{t.invite.code}</small>
          <b translate={false} aria-hidden="true" data-code>
            {code}
          </b>
          <span class="unseen">{[...code].join(" ")}</span>
        </p>
      </div>
      <label class="field">
        {t.invite.link}
        <input
          type="text"
          ref={field}
          value={url}
          readOnly
          onFocus={(event) => event.currentTarget.select()}
        />
      </label>
      <div class="buttons">
        {"share" in navigator && (
          <button type="button" class="primary" onClick={share}>
            <Icon name="share" />
            {t.invite.share}
          </button>
        )}
        <button type="button" class={"share" in navigator ? "" : "primary"} onClick={copy}>
          <Icon name={outcome === "copied" ? "check" : "copy"} />
          {t.invite.copy}
        </button>
      </div>
      <p class="success" role="status">
        {outcome && t.invite[outcome]}
      </p>
      {LOOPBACK.test(location.hostname) && <p class="hint">{t.invite.local}</p>}
    </Dialog>
  );
}

function QrCode({ text, label }: { text: string; label: string }) {
  const { size, squares } = useMemo(() => {
    const { size, data } = encode(text, { border: 4, ecc: "M" });
    const rows = data.map((row, y) =>
      row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")).join(""),
    );
    return { size, squares: rows.join("") };
  }, [text]);
  return (
    <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={label}>
      <path d={squares} />
    </svg>
  );
}
