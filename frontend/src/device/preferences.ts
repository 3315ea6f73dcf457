import { Observable } from "../observable";
import { load, save } from "./storage";

export interface Preferences {
  name: string;
  language: "pt" | "en";
  fourColours: boolean;
  largeCards: boolean;
  lessMotion: boolean;
  sound: boolean;
  vibration: boolean;
  nudgeCues: boolean;
  notify: boolean;
  phrases: boolean;
  shortMatch: boolean;
  playForced: boolean;
}

export const preferences = new Observable<Preferences>({
  name: "",
  language: "pt",
  fourColours: false,
  largeCards: false,
  lessMotion: false,
  sound: false,
  vibration: false,
  nudgeCues: true,
  notify: false,
  phrases: true,
  shortMatch: false,
  playForced: false,
  ...load<Preferences>("preferences"),
});
preferences.subscribe((value) => save("preferences", value));

export const motionAllowed = () =>
  !preferences.value.lessMotion &&
  !document.hidden &&
  !matchMedia("(prefers-reduced-motion: reduce)").matches;
