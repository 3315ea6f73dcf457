import courtArt from "virtual:court-art";
import { type Card, indexOf, type Suit, suitOf } from "../game/cards";
import { useText } from "../text";
import "./cards.css";

/** Each fills a square of 100. */
const PIPS: Record<Suit, string> = {
  C: "M50 2a22 22 0 0 1 18 35 22 22 0 1 1-13 35c1 13 5 20 13 26H32c8-6 12-13 13-26a22 22 0 1 1-13-35A22 22 0 0 1 50 2z",
  D: "M50 0Q68 28 90 50 68 72 50 100 32 72 10 50 32 28 50 0z",
  H: "M50 97C38 76 3 57 3 30 3 15 14 5 27 5c11 0 20 7 23 18C53 12 62 5 73 5c13 0 24 10 24 25 0 27-35 46-47 67z",
  S: "M50 0c12 21 44 38 44 61 0 12-9 20-20 20-8 0-15-4-19-10 1 13 5 21 13 27H32c8-6 12-14 13-27-4 6-11 10-19 10C15 81 6 73 6 61 6 38 38 21 50 0z",
};

export function Pip({ suit }: { suit: Suit }) {
  return (
    <svg class="pip" viewBox="0 0 100 100" aria-hidden="true">
      <path d={PIPS[suit]} />
    </svg>
  );
}

/** The index fills the left two fifths, which is all that shows of a card in a full hand. */
export function CardFace({ card }: { card: Card }) {
  const suit = suitOf(card);
  const index = indexOf(card);
  const figure = courtArt[card];
  return (
    <svg class={`face suit-${suit}`} viewBox="0 0 100 140" aria-hidden="true">
      <text
        x="20"
        y="38"
        textLength={index === "10" ? 35 : undefined}
        lengthAdjust="spacingAndGlyphs"
      >
        {index}
      </text>
      <path d={PIPS[suit]} transform="translate(5 45) scale(.3)" />
      {figure ? (
        <>
          <image href={figure} x="39" y="13" width="56" height="114" />
          <rect class="frame" x="39" y="13" width="56" height="114" rx="2" />
        </>
      ) : (
        <path d={PIPS[suit]} transform="translate(39 77) scale(.55)" />
      )}
    </svg>
  );
}

/** A card in a line of text. */
export function CardChip({ card }: { card: Card }) {
  const t = useText();
  return (
    <span class={`chip suit-${suitOf(card)}`} role="img" aria-label={t.card(card)}>
      {indexOf(card)}
      <Pip suit={suitOf(card)} />
    </span>
  );
}

/** Fetches the figures while people take their seats, so that the first deal has them. */
export function preloadCourts(): void {
  for (const address of Object.values(courtArt)) if (address) new Image().src = address;
}
