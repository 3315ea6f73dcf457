import { type Preferences, preferences } from "../device/preferences";
import { Observable, useObserved } from "../observable";
import { pt, type Text } from "./pt";

export type { Text };

const text = new Observable(pt);

export const useText = (): Text => useObserved(text);

/** Only Portuguese comes with the page. It stays if another language cannot be fetched. */
export async function loadLanguage({ language }: Preferences): Promise<void> {
  const fetched = language === "en" ? await import("./en").catch(() => null) : null;
  if (language !== preferences.value.language) return;
  document.documentElement.lang = fetched ? "en" : "pt-BR";
  text.set(fetched?.en ?? pt);
}
