import { useEffect, useState } from "preact/hooks";
import { preferences } from "./preferences";

let audio: AudioContext | undefined;

/** Browsers let sound start only from a tap or a key, so each of those readies it. */
export function readySound(): void {
  if (!preferences.value.sound && !preferences.value.nudgeCues) return;
  audio ??= new AudioContext();
  if (audio.state !== "running") audio.resume().catch(() => {});
}

export function chime(wanted = preferences.value.sound): void {
  if (!audio || !wanted) return;
  for (const [index, pitch] of [659, 880].entries()) {
    const start = audio.currentTime + index * 0.12;
    const tone = new OscillatorNode(audio, { frequency: pitch });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setTargetAtTime(0.25, start, 0.005);
    volume.gain.setTargetAtTime(0, start + 0.04, 0.12);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.8);
  }
}

export const canVibrate = "vibrate" in navigator;

export function buzz(wanted = preferences.value.vibration): void {
  // Before the first tap, the browser refuses and logs an error.
  const allowed = canVibrate && navigator.userActivation?.hasBeenActive !== false;
  if (allowed && wanted) navigator.vibrate([60, 60, 60]);
}

/**
 * Keeps the screen on. The browser drops the lock whenever the tab is hidden, and an iPhone grants
 * one only just after a tap.
 */
export function useWakeLock(wanted: boolean): void {
  useEffect(() => {
    if (!wanted || !("wakeLock" in navigator)) return;
    const listening = new AbortController();
    const { signal } = listening;
    let lock = Promise.resolve<WakeLockSentinel | null>(null);
    const take = () => {
      lock = lock.then((held) =>
        (held && !held.released) || document.hidden || signal.aborted
          ? held
          : navigator.wakeLock.request("screen").catch(() => null),
      );
    };
    take();
    for (const cue of ["visibilitychange", "pointerup", "keyup"])
      document.addEventListener(cue, take, { signal });
    return () => {
      listening.abort();
      void lock.then((held) => held?.release());
    };
  }, [wanted]);
}

export function useHidden(): boolean {
  const [, redraw] = useState({});
  useEffect(() => {
    const changed = () => redraw({});
    document.addEventListener("visibilitychange", changed);
    return () => document.removeEventListener("visibilitychange", changed);
  }, []);
  return document.hidden;
}

export function useTitle(...parts: (string | false | null | undefined)[]): void {
  const title = [...parts.filter(Boolean), "Copas"].join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);
}
