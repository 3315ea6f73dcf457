import { useState } from "preact/hooks";
import { CardFace } from "../cards/CardFace";
import { buzz, canVibrate, chime, readySound } from "../device/cues";
import { askToNotify, canNotify } from "../device/notify";
import { type Preferences, preferences } from "../device/preferences";
import { useObserved } from "../observable";
import { useText } from "../text";
import { Dialog } from "../widgets/Dialog";
import { Choice, cleanName, Toggle } from "../widgets/fields";

const SWITCHES = [
  "largeCards",
  "fourColours",
  "sound",
  "vibration",
  "nudgeCues",
  "lessMotion",
  "playForced",
  "shortMatch",
] as const;
const LANGUAGES: [Preferences["language"], string][] = [
  ["pt", "Português"],
  ["en", "English"],
];

function change(name: (typeof SWITCHES)[number], on: boolean): void {
  preferences.update({ [name]: on });
  // A sample of what was just turned on.
  readySound();
  if (name === "sound") chime();
  if (name === "vibration") buzz();
}

export function Settings({ onClose }: { onClose(): void }) {
  const t = useText();
  const chosen = useObserved(preferences);
  const [firstName] = useState(chosen.name);
  const [refused, setRefused] = useState(false);
  async function setNotify(on: boolean) {
    preferences.update({ notify: on });
    setRefused(on && !(await askToNotify()));
  }
  return (
    <Dialog title={t.bar.settings} onClose={onClose}>
      <Choice
        legend={t.settings.language}
        options={LANGUAGES}
        value={chosen.language}
        onChange={(language) => preferences.update({ language })}
      />
      <div class="deck-sample">
        {["AC", "TD", "QS", "7H"].map((card) => (
          <CardFace key={card} card={card} />
        ))}
      </div>
      {SWITCHES.filter((name) => name !== "vibration" || canVibrate).map((name) => (
        <Toggle
          key={name}
          label={t.settings[name][0]}
          hint={t.settings[name][1]}
          checked={chosen[name]}
          onChange={(on) => change(name, on)}
        />
      ))}
      {canNotify && (
        <Toggle
          label={t.settings.notify[0]}
          hint={t.settings.notify[1]}
          checked={chosen.notify}
          onChange={setNotify}
        />
      )}
      <p class="error" role="alert">
        {refused && t.company.notifyRefused}
      </p>
      <label class="field">
        {t.settings.name}
        <input
          type="text"
          defaultValue={firstName}
          placeholder={t.home.guest}
          maxLength={24}
          autocomplete="nickname"
          onInput={(event) =>
            preferences.update({ name: cleanName(event.currentTarget.value) ?? "" })
          }
        />
      </label>
    </Dialog>
  );
}
