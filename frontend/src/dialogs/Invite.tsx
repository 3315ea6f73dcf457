import { useRoom } from "../context";
import { roomPath } from "../route";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";
import { QrCode, ShareLink } from "../widgets/ShareLink";

export function Invite({ onClose }: { onClose(): void }) {
  const t = useText();
  const { code, locked } = useRoom().state.room;
  const url = location.origin + roomPath(code);
  return (
    <Dialog title={t.invite.title} onClose={onClose}>
      {locked && <p class="private">{t.company.lockedInvite}</p>}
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
      <ShareLink url={url} label={t.invite.link} message={t.invite.message} />
    </Dialog>
  );
}
