// The system's notification that it is one's turn, for a tab that is hidden.
import { useEffect } from "preact/hooks";
import { preferences } from "./preferences";

/** Phones show notifications only through a service worker, which this page does without. */
export const canNotify = "Notification" in globalThis && !matchMedia("(pointer: coarse)").matches;

/** Call it from a tap. Gives whether the person, and their browser, agreed. */
export async function askToNotify(): Promise<boolean> {
  const notify = (await Notification.requestPermission()) === "granted";
  preferences.update({ notify });
  return notify;
}

/** Shows the text once for each `occasion`, and takes it away when that is over. */
export function useNotification(occasion: string | null, text: string, body: string): void {
  // biome-ignore lint/correctness/useExhaustiveDependencies: once an occasion.
  useEffect(() => {
    const allowed = canNotify && preferences.value.notify && Notification.permission === "granted";
    if (!occasion || !document.hidden || !allowed) return;
    try {
      const shown = new Notification(text, { body, tag: "turn" });
      shown.onclick = () => {
        focus();
        shown.close();
      };
      return () => shown.close();
    } catch {
      // Android with a mouse passes for a desktop, and only refuses here.
    }
  }, [occasion]);
}
