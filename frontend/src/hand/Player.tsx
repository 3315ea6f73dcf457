// What a seated person does during a round: choose, pass, play and arrange cards.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useRoom } from "../context";
import { remember, visitTo } from "../device/visits";
import { LastTrickButton } from "../dialogs/LastTrick";
import { type Card, PASS_SIZE } from "../game/cards";
import { dealOf, decisionOf, offersAutoplay } from "../game/queries";
import { cardInFlight, launchPads } from "../table/playing";
import { useText } from "../text";
import { whyNot } from "../text/wording";
import { Icon } from "../widgets/Icon";
import { useForcedPlay } from "./forced";
import { cardElement, Hand } from "./Hand";
import { arrange, moveTo, sameDeal } from "./order";
import "./hand.css";

function useOrder(code: string, deal: string, hand: Card[]): [Card[], (order: Card[]) => void] {
  const [order, setOrder] = useState(() => {
    const saved = visitTo(code).hand;
    return saved?.deal === deal && sameDeal(hand, saved.order) ? saved.order : [];
  });
  return [
    order,
    (changed) => {
      setOrder(changed);
      remember(code, { hand: { deal, order: changed } });
    },
  ];
}

export function Player() {
  const t = useText();
  const { state, status, send, choice, warn, say } = useRoom();
  const { room, you } = state;
  const [order, setOrder] = useOrder(room.code, dealOf(room), you.hand);
  const decision = decisionOf(state);
  /** Reordering without a drag: one tap picks a card, and the next gives its place. */
  const [moving, setMoving] = useState<{ card?: Card } | null>(null);
  const action = useRef<HTMLButtonElement>(null);

  const sent = cardInFlight(status);
  const sending = status.unanswered.some((command) => "seq" in command);
  const cards = arrange(you.hand, order).filter((card) => card !== sent);
  const chosen = choice.cards;
  const passing = room.phase === "passing";
  const ready =
    !room.paused && !sending && !you.autoplay && chosen.length === (passing ? PASS_SIZE : 1);
  const mayResume = room.paused && you.host;
  const playable = room.paused || sending || you.autoplay ? [] : you.legal;

  const limit = room.seats.find(({ seat }) => seat === you.seat)?.deadline_ms ?? null;
  const noteChoice = useForcedPlay(playable, limit, play);

  function refuse(card?: Card): boolean {
    const reason = whyNot(card, state, t);
    warn(reason ?? "");
    return sending || reason !== null;
  }

  function toggle(card: Card) {
    if (refuse(card)) return;
    if (chosen.includes(card)) choice.choose(chosen.filter((other) => other !== card));
    else if (!passing) choice.choose([card]);
    else if (chosen.length < PASS_SIZE) choice.choose([...chosen, card]);
    else warn(t.why.onlyThree);
  }

  function play(card: Card, from = cardElement(card)?.firstElementChild?.getBoundingClientRect()) {
    if (refuse(card)) return;
    noteChoice();
    if (from) launchPads.set(card, from);
    send({ type: "play", card, seq: state.seq });
  }

  function enter(card: Card) {
    if (!passing && chosen.includes(card)) play(card);
    else toggle(card);
  }

  function confirm() {
    const [first] = chosen;
    if (sending) return;
    if (mayResume) send({ type: "resume" });
    else if (room.paused) warn(t.refusals.paused);
    else if (you.autoplay) warn(t.prompt.autoplay);
    else if (!you.must) warn(passing ? t.why.passDone : t.why.notYourTurn);
    else if (!ready || !first)
      warn(passing ? t.why.chooseMore(PASS_SIZE - chosen.length) : t.why.chooseOne);
    else if (passing) send({ type: "pass", cards: chosen, seq: state.seq });
    else play(first);
  }

  function move(tapped: Card) {
    if (!moving?.card || !cards.includes(moving.card)) return setMoving({ card: tapped });
    const place = cards.indexOf(tapped);
    setOrder(moveTo(cards, moving.card, place));
    say(t.hand.moved(moving.card, place + 1, cards.length));
    setMoving(null);
  }

  function sort() {
    setOrder([]);
    say(t.hand.sorted);
  }

  function helper() {
    if (offersAutoplay(state)) {
      const on = !you.autoplay;
      return (
        <button type="button" class="helper" onClick={() => send({ type: "autoplay", on })}>
          <Icon name={on ? "forward" : "pause"} />
          {on ? t.hand.autoplay : t.hand.stopAutoplay}
        </button>
      );
    }
    return (
      room.hints && (
        <button
          type="button"
          class="helper"
          aria-disabled={!you.must || room.paused}
          aria-busy={choice.asking}
          onClick={() => refuse() || choice.askHint()}
        >
          <Icon name={choice.asking ? "wait" : "bulb"} />
          {t.coach.hint}
        </button>
      )
    );
  }

  // Each new decision brings the focus to a card that will do, unless it is busy somewhere else.
  // biome-ignore lint/correctness/useExhaustiveDependencies: once a decision, not once a state.
  useLayoutEffect(() => {
    const focused = document.activeElement;
    const held = focused instanceof HTMLElement ? focused.dataset.card : undefined;
    const options = cards.filter((card) => passing || you.legal.includes(card));
    if (!you.must || you.autoplay || !options[0] || (held && options.includes(held))) return;
    // On a touch screen, a focus ring that nobody asked for would look like a selection.
    const adrift = focused === document.body && !matchMedia("(pointer: coarse)").matches;
    if (held || adrift || focused === action.current) {
      cardElement(options[0])?.focus({ preventScroll: true });
    }
  }, [decision]);

  return (
    <div class="player">
      <Hand
        cards={cards}
        chosen={moving ? cards.filter((card) => card === moving.card) : chosen}
        playable={playable}
        hinted={chosen.filter((card) => choice.hint?.cards.includes(card))}
        onTap={moving ? move : toggle}
        onEnter={moving ? move : enter}
        onThrow={(card, from) =>
          passing ? chosen.includes(card) || toggle(card) : play(card, from)
        }
        onReorder={setOrder}
      >
        <p class="move-hint" role="status">
          {moving && (moving.card ? t.hand.moveWhere : t.hand.moveWhich)}
        </p>
        <button
          type="button"
          class="primary large action"
          hidden={moving !== null}
          ref={action}
          aria-disabled={!ready && !mayResume}
          onClick={confirm}
        >
          {mayResume ? t.room.resume : passing ? t.hand.pass : t.hand.play}
          {you.must === "pass" && !mayResume && (
            <small aria-hidden="true">
              {chosen.length}/{PASS_SIZE}
            </small>
          )}
        </button>
        {!moving && helper()}
      </Hand>
      <div class="tools">
        <LastTrickButton />
        <div>
          <button
            type="button"
            class="quiet move"
            aria-label={t.hand.move}
            title={t.hand.move}
            aria-pressed={moving !== null}
            onClick={() => setMoving(moving ? null : {})}
          >
            <Icon name="swap" />
          </button>
          <button type="button" class="quiet" onClick={sort}>
            <Icon name="sort" />
            {t.hand.sort}
          </button>
        </div>
      </div>
    </div>
  );
}
