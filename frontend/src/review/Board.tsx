// One step of a replayed round: the trick on a table, and one seat's hand below it.
import { CardFace } from "../cards/CardFace";
import { bySuit, type Card } from "../game/cards";
import { sideFrom } from "../game/queries";
import type { Step } from "../game/replay";
import { Taken } from "../table/Taken";
import { Pile } from "../table/Trick";
import { useText } from "../text";
import { Icon } from "../widgets/Icon";
import { Name } from "../widgets/Name";

interface BoardProps {
  step: Step;
  names: string[];
  /** The seat at the bottom. */
  home: number;
  /** The seat whose hand is shown. */
  shown: number;
  show(seat: number): void;
}

export function Board({ step, names, home, shown, show }: BoardProps) {
  const t = useText();
  return (
    <div class="stage">
      <div class="felt">
        {names.map((name, index) => {
          const seat = index + 1;
          const points = step.points[index] ?? 0;
          return (
            <div key={seat} class={`seat ${sideFrom(home, seat)}`}>
              <button
                type="button"
                class="plate"
                aria-pressed={seat === shown}
                aria-describedby="board-seats"
                onClick={() => show(seat)}
              >
                <Name>{name}</Name>
                <Taken points={points} queen={step.queen === seat} />
              </button>
            </div>
          );
        })}
        <p class="corner round-note" id="board-seats">
          {t.review.seats}
        </p>
        <div class="centre">
          {step.trick === 0 &&
            [1, 2, 3, 4].map((seat) => (
              <span key={seat} class={`spot pile ${sideFrom(home, seat)}`}>
                <Pile />
              </span>
            ))}
          <ol aria-label={t.table.trick}>
            {step.plays.map(({ seat, card }, order) => (
              <li
                key={card}
                class={`spot ${sideFrom(home, seat)}`}
                style={{ "--order": order }}
                data-replayed={card}
                data-takes={seat === step.winner}
              >
                <span role="img" aria-label={`${names[seat - 1]}: ${t.card(card)}`}>
                  <CardFace card={card} />
                </span>
              </li>
            ))}
          </ol>
        </div>
      </div>
    </div>
  );
}

interface HandProps {
  name: string;
  cards: Card[];
  given: Card[];
  better: Card[];
}

export function OpenHand({ name, cards, given, better }: HandProps) {
  const t = useText();
  return (
    <ul class="open-hand" aria-label={t.review.handOf(name)}>
      {bySuit(cards).map((card) => {
        const mark = given.includes(card) ? "check" : better.includes(card) && "bulb";
        const note = mark && (mark === "check" ? t.review.chosen : t.review.suggested);
        return (
          <li key={card} data-held={card} data-mark={mark || undefined}>
            <span role="img" aria-label={[t.card(card), note].filter(Boolean).join(", ")}>
              <CardFace card={card} />
              {mark && (
                <span class={`mark ${mark}`}>
                  <Icon name={mark} />
                </span>
              )}
            </span>
          </li>
        );
      })}
    </ul>
  );
}
