import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useRoom } from "../context";
import { markOf, remember } from "../device/visits";
import type { Transfer } from "../protocol";
import { seatPath } from "../route";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";
import { QrCode, ShareLink } from "../widgets/ShareLink";

export function TransferDialog({ onClose }: { onClose(): void }) {
  const t = useText();
  const { state, ask } = useRoom();
  /** The link, or why there is none. */
  const [made, setMade] = useState<Transfer | string | null>(null);

  async function make() {
    setMade(null);
    const reply = await ask({ type: "transfer" });
    setMade(reply.type === "error" ? t.refusals[reply.code] : reply);
    if (reply.type !== "error") remember(state.room.code, { ownLink: markOf(reply.secret) });
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: a second link would void the first.
  useLayoutEffect(() => void make(), []);
  const link = typeof made === "string" ? null : made;
  useLayoutEffect(() => {
    if (!link) return;
    const timer = setTimeout(() => setMade(t.transfer.lapsed), link.seconds * 1000);
    return () => clearTimeout(timer);
  }, [link, t]);

  const { offering, devices } = state.you;
  const before = useRef(state.you);
  useLayoutEffect(() => {
    if (before.current.offering && !offering && link)
      setMade(devices > before.current.devices ? t.transfer.used : t.transfer.lapsed);
    before.current = state.you;
  });

  const url = link && location.origin + seatPath(state.room.code, link.secret);
  return (
    <Dialog title={t.transfer.title} onClose={onClose}>
      <p role="status">{link ? t.transfer.how : (made ?? t.transfer.making)}</p>
      {link && url && (
        <>
          <div class="invite">
            <QrCode text={url} label={t.transfer.qr} />
          </div>
          <p class="private">{t.transfer.private(Math.max(1, Math.floor(link.seconds / 60)))}</p>
          <ShareLink url={url} label={t.transfer.link} />
        </>
      )}
      {typeof made === "string" && (
        <button type="button" class="primary" onClick={make}>
          {t.transfer.again}
        </button>
      )}
    </Dialog>
  );
}
