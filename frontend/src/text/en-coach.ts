import type { Card } from "../game/cards";
import type { Flaw } from "../game/record";
import { card, count, decimal, list, points } from "./en-words";
import type { Text } from "./pt";
import { percent } from "./pt-words";

const DIFFERS = {
  less_queen: "Chance of taking the queen",
  less_moon: "Chance of another's moon",
  more_moon: "Chance of shooting the moon",
  fewer_hearts: "Hearts you can expect",
  less_lead: "Chance of being left on lead",
  more_lead: "Chance of winning the lead",
};
const named = ([first, second]: Card[]) =>
  first && !second ? `the ${card(first)}` : "another pass";

export const coachEn: Text["coach"] = {
  hint: "Hint",
  allow: "Hints for everyone",
  allowNote: "Alone with bots, you always have them.",
  suggests: (cards) => `Hint: the ${list(cards.map(card))}.`,
  reasons: {
    pass_queen: "Pass the queen of spades before you are stuck with her.",
    pass_high_spades: "The ace and king of spades can end up catching the queen.",
    pass_void: "With a suit emptied, you can discard when it is led.",
    pass_high_cards: "High cards take tricks, so pass them on.",
    only_card: "It is the only card that may be played.",
    drop_queen: "Drop the queen: someone else takes this trick.",
    stop_moon: "One player has every point so far: spoil the moon.",
    try_moon: "Go for the moon: try to take every point.",
    risk_moon: "It may feed the one with every point: mind the moon.",
    draw_queen: "Lead spades to force the queen out.",
    lead_low: "Lead low: someone else should take the trick.",
    duck: "It stays under the highest card, so the trick is not yours.",
    win_clean: "You play last, and the trick has no points.",
    first_trick: "The first trick rarely has points: spend a high card.",
    win_high: "You cannot get under, so spend your highest now.",
    stay_low: "Play low: someone after you may still take it.",
    shed_high_spade: "Discard the high spade before it catches the queen.",
    shed_heart: "Discard a heart: its point goes to someone else.",
    shed_high: "Discard the high card before it takes a trick.",
    shed_top: "Discard the highest of the suit, and keep the lower ones.",
    void_suit: "It is the last of its suit, so you can discard later.",
    best_odds: "This choice should cost the fewest points.",
    all_alike: "It makes no difference: your cards here all come to the same.",
  },
  chance: (moon) => `Chance: ${percent(moon)}.`,
  fellBack: "Busy server: the medium bot moved for the hard one.",
  by: (level) => `${level} bot ·`,
  odds({ of, suggested, other, other_cards }, instead = named(other_cards)) {
    const figure = of === "fewer_hearts" ? decimal : percent;
    return `${DIFFERS[of]}: ${figure(suggested)}, against ${figure(other)} with ${instead}.`;
  },
};

function flaw(found: Flaw): string {
  switch (found.kind) {
    case "unreadable":
      return "The browser could not read the file.";
    case "tooLarge":
      return "The file is over 16 MB, too large to be a match.";
    case "empty":
      return "The file holds no rounds.";
    case "encoding":
      return "The file is not valid JSON in UTF-8: it has another encoding, or is not text. If it is a match, open it in a text editor and save it as UTF-8.";
    case "notJson":
      return "The file is not valid JSON. It may be cut short, or of another kind.";
    case "notRecord":
      return "The file is not a Copas match.";
    case "format":
      return "The match is in a format that this version does not read.";
    case "field":
      return `The field "${found.field}"${found.round ? ` of round ${found.round}` : ""} is missing or wrong.`;
    case "repeated":
      return `The field "${found.field}" is given twice, with different values.`;
    case "card":
      return `Round ${found.round}: "${found.text}" is not a card.`;
    case "deck":
      return `Round ${found.round}: the hands are not one deck, with 13 cards each.`;
    case "unfinished":
      return `Round ${found.round} is unfinished, and only the last may be.`;
    case "over":
      return `Round ${found.round} comes after the end of the match.`;
    case "pass":
      return `Round ${found.round}: the pass of seat ${found.seat} breaks the rules.`;
    case "play":
      return `Round ${found.round}, play ${found.play}: the rules do not allow the ${card(found.card)}.`;
  }
}

export const reviewEn: Text["review"] = {
  title: "Review round",
  saved: "Saved match",
  open: "Records",
  openFile: "Open a file",
  noneKept: "Finish a round, and its match appears here.",
  keptNote: "Your last ten matches stay in this browser.",
  rounds: (n) => count(n, "round"),
  erase: "Erase",
  loading: "Fetching the rounds…",
  failed: "The rounds could not be fetched.",
  download: "Download",
  refused: "That did not open",
  another: "Choose another file",
  flaw,

  roundBefore: "Earlier round",
  roundAfter: "Later round",
  trickBefore: "Previous trick",
  trickAfter: "Next trick",
  trickOf: (n) => `Trick ${n} of 13`,
  pass: "The pass",
  passed: "The marked cards were passed.",
  ownPass: (name, cards, to) => `${name} passed the ${list(cards.map(card))} to ${to}.`,
  trick: (leader, winner, n) =>
    `${leader} led and ${leader === winner ? "" : `${winner} `}took ${n ? points(n) : "it, with no points"}.`,
  totals: (each) => `Totals: ${each.join(", ")}.`,
  stops: "The record stops here.",
  seats: "Tap a name to see that hand",
  handOf: (name) => `Hand of ${name}`,
  chosen: "chosen",
  suggested: "suggested",

  mine: "My decisions",
  thinking: "The hard bot is going over your moves…",
  progress: (judged, total) => `${judged} of ${total}`,
  flawless: "None of your decisions in this round was clearly costly. Well played!",
  noChoices: "You made no choice in this round, so there is nothing to judge.",
  method:
    "The hard bot judges knowing only what you knew at the time, and gets its chances from simulated rounds. A difference is shown only when it exceeds the margin of error.",
  notYours: "You did not play this round.",
  tooSoon: "Too many reviews in a row. Wait a little and try again.",
  yours: "Your choice",
  instead: "your choice",
  bots: "The hard bot",
  wouldPlay: (cards) => `The hard bot would play the ${list(cards.map(card))}.`,
  cost: (n, noise) => `about ${decimal(n)} more points (±\u00a0${decimal(noise)})`,
  show: "See it on the table",
};
