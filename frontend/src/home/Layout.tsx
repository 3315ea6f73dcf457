import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { CardFace } from "../cards/CardFace";
import { preferences } from "../device/preferences";
import { Help } from "../dialogs/Help";
import { Settings } from "../dialogs/Settings";
import { useObserved } from "../observable";
import { useText } from "../text";
import { Icon } from "../widgets/Icon";
import { MenuButton } from "../widgets/MenuButton";
import "./home.css";

const FAN = ["AH", "KH", "JH", "TH", "QS"];
const readsPortuguese = navigator.languages.some((tag) => /^pt\b/i.test(tag));

/** The frame of every screen outside a room. */
export function Layout({
  menu,
  bare,
  children,
}: {
  menu?: ComponentChildren;
  /** Without the fan of cards, for a screen that needs the space. */
  bare?: boolean;
  children: ComponentChildren;
}) {
  const t = useText();
  const [dialog, setDialog] = useState<"help" | "settings" | null>(null);
  const { language } = useObserved(preferences);
  const close = () => setDialog(null);
  return (
    <div class="layout">
      <main>
        <div class="layout-fan" hidden={bare}>
          {FAN.map((card, index) => (
            <span key={card} style={{ "--n": index - 2 }}>
              <CardFace card={card} />
            </span>
          ))}
        </div>
        {children}
      </main>
      <nav aria-label={t.bar.menu}>
        {language === "pt" && !readsPortuguese && (
          <button
            type="button"
            class="menu-button english"
            lang="en"
            translate={false}
            onClick={() => preferences.update({ language: "en" })}
          >
            <Icon name="globe" />
            English
          </button>
        )}
        {menu}
        <MenuButton name="help" open={setDialog} />
        <MenuButton name="settings" open={setDialog} />
      </nav>
      {dialog === "help" && <Help onClose={close} />}
      {dialog === "settings" && <Settings onClose={close} />}
    </div>
  );
}
