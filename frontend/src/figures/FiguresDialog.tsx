import { useState } from "preact/hooks";
import { useText } from "../text";
import { Confirm, Dialog } from "../widgets/Dialog";
import { Icon, type IconName } from "../widgets/Icon";
import { Days } from "./Days";
import { eraseFigures, figures } from "./tally";
import "./figures.css";

export function FiguresDialog({ onClose }: { onClose(): void }) {
  const t = useText();
  const [erasing, setErasing] = useState(false);
  const { matches, wins, rounds, points, moons } = figures();
  const tiles: [IconName, string, string | number][] = [
    ["score", t.figures.matches, matches],
    ["trophy", t.figures.wins, wins],
    ["figures", t.figures.average, rounds ? t.decimal(points / rounds) : "–"],
    ["moon", t.figures.moons, moons],
  ];
  return (
    <>
      <Dialog title={t.figures.title} onClose={onClose}>
        <dl class="figures">
          {tiles.map(([icon, label, value]) => (
            <div key={icon}>
              <dt>
                <Icon name={icon} />
                {label}
              </dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        <p class="hint">
          {rounds ? t.figures.basis(rounds) : t.figures.none} {t.figures.private}
        </p>
        <Days />
        {rounds > 0 && (
          <button type="button" onClick={() => setErasing(true)}>
            {t.figures.erase}
          </button>
        )}
      </Dialog>
      {erasing && (
        <Confirm
          ask={t.confirm.erase}
          label={t.figures.erase}
          onYes={eraseFigures}
          onClose={() => setErasing(false)}
        />
      )}
    </>
  );
}
