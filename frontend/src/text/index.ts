import { preferences } from "../device/preferences";
import { useObserved } from "../observable";
import { en } from "./en";
import { pt, type Text } from "./pt";

export type { Text };

export function useText(): Text {
  return useObserved(preferences).language === "en" ? en : pt;
}
