import { motionAllowed } from "../device/preferences";

/** Slides an element, which is already in its place, in from somewhere else on the screen. */
export function flyFrom(element: Element | null, from: DOMRect | undefined, delay = 0): void {
  if (!element || !from || !motionAllowed()) return;
  const to = element.getBoundingClientRect();
  const x = from.x + from.width / 2 - (to.x + to.width / 2);
  const y = from.y + from.height / 2 - (to.y + to.height / 2);
  element.animate(
    [
      { transform: `translate(${x}px, ${y}px) scale(0.8)`, opacity: 0 },
      { opacity: 1, offset: 0.2 },
      { transform: "none", opacity: 1 },
    ],
    { duration: 340, delay, easing: "cubic-bezier(0.2, 0.7, 0.3, 1)", fill: "backwards" },
  );
}
