import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Card } from "../game/cards";

/** A finger that wobbles less than this is tapping. */
const SLOP = 10;

export interface Drag {
  card: Card;
  /** The card's top left corner on the screen. */
  x: number;
  y: number;
  over: "hand" | "table" | null;
}

const within = (box: DOMRect, { clientX: x, clientY: y }: PointerEvent, slack = 0) =>
  x >= box.left - slack &&
  x <= box.right + slack &&
  y >= box.top - slack &&
  y <= box.bottom + slack;

function whatIsUnder(pointer: PointerEvent, hand: DOMRect): Drag["over"] {
  const felt = document.querySelector("[data-felt]")?.getBoundingClientRect();
  const centre = document.querySelector("[data-centre]")?.getBoundingClientRect();
  // With the table beside the hand, overshooting the first card must not count as a play.
  const target = felt && felt.bottom <= hand.top ? felt : centre;
  if (target && within(target, pointer)) return "table";
  return within(hand, pointer, 48) ? "hand" : null;
}

/** Drags by mouse, finger or pen. `dragged` tells a click that it only ended a drag. */
export function useDrag(onDrop: (drag: Drag) => void) {
  const [drag, setDrag] = useState<Drag | null>(null);
  const dragged = useRef(false);
  const listening = useRef<AbortController | null>(null);
  const drop = useRef(onDrop);
  drop.current = onDrop;
  useLayoutEffect(() => () => listening.current?.abort(), []);

  function press(down: PointerEvent, card: Card, hand: Element) {
    if (!down.isPrimary || down.button !== 0) return;
    const corner = (down.currentTarget as Element).getBoundingClientRect();
    listening.current?.abort();
    listening.current = new AbortController();
    const { signal } = listening.current;
    dragged.current = false;

    const at = (pointer: PointerEvent): Drag => ({
      card,
      x: corner.x + pointer.clientX - down.clientX,
      y: corner.y + pointer.clientY - down.clientY,
      over: whatIsUnder(pointer, hand.getBoundingClientRect()),
    });
    const move = (pointer: PointerEvent) => {
      if (pointer.pointerId !== down.pointerId) return;
      dragged.current ||=
        Math.hypot(pointer.clientX - down.clientX, pointer.clientY - down.clientY) > SLOP;
      if (dragged.current) setDrag(at(pointer));
    };
    const finish = (pointer: PointerEvent) => {
      if (pointer.pointerId !== down.pointerId) return;
      listening.current?.abort();
      setDrag(null);
      if (dragged.current && pointer.type === "pointerup") drop.current(at(pointer));
      // The click that a mouse sends after a drag comes before this timer.
      setTimeout(() => {
        if (listening.current?.signal === signal) dragged.current = false;
      });
    };
    addEventListener("pointermove", move, { signal });
    addEventListener("pointerup", finish, { signal });
    addEventListener("pointercancel", finish, { signal });
  }

  return { drag, dragged, press };
}
