// The fan of cards, and every way to handle it. What a gesture means is up to `Player`.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { CardFace } from "../cards/CardFace";
import { useRoom } from "../context";
import { motionAllowed } from "../device/preferences";
import type { Card } from "../game/cards";
import { useText } from "../text";
import { Icon } from "../widgets/Icon";
import { type Drag, useDrag } from "./drag";
import { fan } from "./fan";
import { moveTo } from "./order";

export const cardElement = (card: Card) =>
  document.querySelector<HTMLElement>(`[data-hand] [data-card="${card}"]`);

interface Props {
  cards: Card[];
  chosen: Card[];
  playable: Card[];
  hinted: Card[];
  onTap(card: Card): void;
  onEnter(card: Card): void;
  /** The card was dropped on the table. */
  onThrow(card: Card, from: DOMRect): void;
  onReorder(cards: Card[]): void;
  /** Goes between the two side buttons. */
  children: ComponentChildren;
}

/** The style sheet sizes the cards, by screen and by preference, through the ruler. */
function useMeasures() {
  const view = useRef<HTMLDivElement>(null);
  const ruler = useRef<HTMLSpanElement>(null);
  const [size, setSize] = useState({ room: 0, card: 0, leastStep: 0 });
  useLayoutEffect(() => {
    const [outer, inner] = [view.current, ruler.current];
    if (!outer || !inner) return;
    const measure = () => {
      const { width, height } = inner.getBoundingClientRect();
      setSize({ room: outer.clientWidth, card: width, leastStep: height });
    };
    const observer = new ResizeObserver(measure);
    observer.observe(outer);
    observer.observe(inner);
    measure();
    return () => observer.disconnect();
  }, []);
  return { view, ruler, size };
}

export function Hand({ cards, chosen, playable, hinted, children, ...on }: Props) {
  const t = useText();
  const { state, say } = useRoom();
  const { you } = state;
  const { view, ruler, size } = useMeasures();
  const layout = fan(cards.length, size.room, size.card, size.leastStep);
  const [scrolled, setScrolled] = useState(0);
  const [current, setCurrent] = useState<Card | null>(null);
  const tabStop = [current, ...playable, cards[0]].find((card) => card && cards.includes(card));

  function placeOf({ x }: Drag): number {
    const left = (view.current?.getBoundingClientRect().left ?? 0) - scrolled + layout.start;
    return Math.round((x - left) / layout.step);
  }

  const { drag, dragged, press } = useDrag((dropped) => {
    if (!cards.includes(dropped.card)) return;
    const place = Math.max(0, Math.min(cards.length - 1, placeOf(dropped)));
    if (dropped.over === "table") {
      on.onThrow(dropped.card, new DOMRect(dropped.x, dropped.y, size.card, size.card * 1.4));
    } else if (dropped.over === "hand" && cards[place] !== dropped.card) {
      on.onReorder(moveTo(cards, dropped.card, place));
    }
  });
  const lifted = drag && cards.includes(drag.card) ? drag : null;
  // While dragging, only the positions change: moving a node would end a touch that began on it.
  const shown = lifted?.over === "hand" ? moveTo(cards, lifted.card, placeOf(lifted)) : cards;

  // A card that is moved or played loses the focus. It goes back to it, or to its neighbour.
  const focused = (document.activeElement as HTMLElement | null)?.dataset;
  const hadFocus = focused?.card ? { card: focused.card, place: Number(focused.place) } : null;
  useLayoutEffect(() => {
    if (!hadFocus || document.activeElement !== document.body) return;
    const heir = cards.includes(hadFocus.card)
      ? hadFocus.card
      : (cards[hadFocus.place] ?? cards.at(-1));
    if (heir) cardElement(heir)?.focus({ preventScroll: true });
  });

  function scrollTo(left: number) {
    view.current?.scrollTo({ left, behavior: motionAllowed() ? "smooth" : "auto" });
  }

  function reveal(place: number) {
    const left = layout.start + place * layout.step;
    if (left < scrolled) scrollTo(left - layout.step);
    else if (left + size.card > scrolled + size.room) scrollTo(left + size.card * 1.5 - size.room);
  }

  const firstHinted = cards.findIndex((card) => hinted.includes(card));
  const firstPlayable = cards.findIndex((card) => playable.includes(card));
  // biome-ignore lint/correctness/useExhaustiveDependencies: once a turn, or it would fight the side buttons.
  useLayoutEffect(() => {
    if (firstHinted >= 0) reveal(firstHinted);
    else if (firstPlayable >= 0) reveal(firstPlayable);
  }, [firstHinted >= 0, firstPlayable >= 0, size.room]);

  // Anywhere on the page: a press that comes just after the focus moved must not leave the room.
  useLayoutEffect(() => {
    const keepPage = (event: KeyboardEvent) => {
      if (event.altKey && (event.key === "ArrowLeft" || event.key === "ArrowRight"))
        event.preventDefault();
    };
    addEventListener("keydown", keepPage);
    return () => removeEventListener("keydown", keepPage);
  }, []);

  function onKey(event: KeyboardEvent, card: Card) {
    const place = cards.indexOf(card);
    const last = cards.length - 1;
    const wanted = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: last }[event.key];
    if (event.key === "Enter") {
      event.preventDefault();
      if (!event.repeat) on.onEnter(card);
    } else if (wanted !== undefined && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      const to = Math.max(0, Math.min(last, wanted));
      if (event.altKey) {
        on.onReorder(moveTo(cards, card, to));
        say(t.hand.moved(card, to + 1, cards.length));
      } else {
        cardElement(cards[to] ?? card)?.focus({ preventScroll: true });
      }
      reveal(to);
    }
  }

  function sideButton(direction: -1 | 1) {
    const side = direction < 0 ? "left" : "right";
    const atEnd = direction < 0 ? scrolled < 1 : scrolled > layout.width - size.room - 1;
    return (
      <button
        type="button"
        class={`round scroll ${side}`}
        aria-label={t.hand[side]}
        aria-disabled={atEnd}
        onClick={() => scrollTo(scrolled + direction * size.room * 0.6)}
      >
        <Icon name={side} />
      </button>
    );
  }

  return (
    <>
      <div
        class="hand"
        ref={view}
        role="toolbar"
        aria-label={t.hand.label}
        aria-describedby="hand-keys"
        data-hand
        data-overflows={layout.overflows}
        onScroll={(event) => setScrolled(event.currentTarget.scrollLeft)}
      >
        <span class="ruler" ref={ruler} />
        <div class="fan" style={{ width: layout.width }}>
          {cards.map((card) => {
            const place = shown.indexOf(card);
            const barred = playable.length > 0 && !playable.includes(card);
            const leaving = state.room.phase === "passing" && you.passed.includes(card);
            const received = you.received.includes(card);
            const notes = [barred && "illegal", leaving && "passed", received && "received"];
            return (
              <button
                key={card}
                type="button"
                class="card"
                style={{
                  left: layout.start + place * layout.step,
                  width: place === cards.length - 1 ? size.card : layout.step,
                  zIndex: place,
                  "--tilt": (place - (cards.length - 1) / 2) / 6,
                }}
                tabIndex={card === tabStop ? 0 : -1}
                aria-pressed={chosen.includes(card)}
                aria-describedby={
                  notes.flatMap((note) => (note ? [`card-${note}`] : [])).join(" ") || undefined
                }
                data-card={card}
                data-place={place}
                data-legal={playable.includes(card)}
                data-barred={barred}
                data-passed={leaving}
                data-received={received}
                data-lifted={card === lifted?.card}
                onFocus={() => setCurrent(card)}
                onKeyDown={(event) => onKey(event, card)}
                onPointerDown={(event) => view.current && press(event, card, view.current)}
                onClick={() => dragged.current || on.onTap(card)}
              >
                <Held
                  card={card}
                  place={place}
                  mark={chosen.includes(card) || leaving ? "check" : received ? "plus" : null}
                />
                <span class="unseen">{t.card(card)}</span>
              </button>
            );
          })}
        </div>
      </div>
      <div class="actions">
        {children}
        {layout.overflows && sideButton(-1)}
        {layout.overflows && sideButton(1)}
      </div>
      {lifted && (
        <span
          class="in-the-air"
          data-over={lifted.over}
          style={{ translate: `${lifted.x}px ${lifted.y}px` }}
        >
          <CardFace card={lifted.card} />
        </span>
      )}
      <div hidden>
        <span id="hand-keys">{t.hand.keys}</span>
        <span id="card-illegal">{t.hand.illegal}</span>
        <span id="card-passed">{t.hand.passed}</span>
        <span id="card-received">{t.hand.received}</span>
      </div>
    </>
  );
}

function Held({ card, place, mark }: { card: Card; place: number; mark: "check" | "plus" | null }) {
  const element = useRef<HTMLSpanElement>(null);
  // Not a CSS animation, which would play again whenever the hand is reordered.
  // biome-ignore lint/correctness/useExhaustiveDependencies: only when the card arrives.
  useLayoutEffect(() => {
    if (!motionAllowed()) return;
    const arrival = { transform: "translateY(-45%)", opacity: 0, offset: 0 };
    const delay = mark === "plus" ? 350 : place * 35;
    element.current?.animate([arrival], {
      duration: 300,
      delay,
      easing: "ease-out",
      fill: "backwards",
    });
  }, []);
  return (
    <span class="held-card" ref={element}>
      <CardFace card={card} />
      {mark && (
        <span class={`mark ${mark}`}>
          <Icon name={mark} />
        </span>
      )}
    </span>
  );
}
