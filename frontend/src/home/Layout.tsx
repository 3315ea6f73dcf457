import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { CardFace } from "../cards/CardFace";
import { Help } from "../dialogs/Help";
import { Settings } from "../dialogs/Settings";
import { useText } from "../text";
import { MenuButton } from "../widgets/MenuButton";
import "./home.css";

const FAN = ["AH", "KH", "JH", "TH", "QS"];

/** The frame of every screen outside a room. */
export function Layout({
  menu,
  children,
}: {
  menu?: ComponentChildren;
  children: ComponentChildren;
}) {
  const t = useText();
  const [dialog, setDialog] = useState<"help" | "settings" | null>(null);
  const close = () => setDialog(null);
  return (
    <div class="layout">
      <main>
        <div class="layout-fan">
          {FAN.map((card, index) => (
            <span key={card} style={{ "--n": index - 2 }}>
              <CardFace card={card} />
            </span>
          ))}
        </div>
        {children}
      </main>
      <nav aria-label={t.bar.menu}>
        {menu}
        <MenuButton name="help" open={setDialog} />
        <MenuButton name="settings" open={setDialog} />
      </nav>
      {dialog === "help" && <Help onClose={close} />}
      {dialog === "settings" && <Settings onClose={close} />}
    </div>
  );
}
