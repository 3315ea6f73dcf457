import { count, points } from "./en-words";
import type { Text } from "./pt";

export const challengeEn: Text["challenge"] = {
  title: "Daily challenge",
  note: "the same for all",
  goOn: "go on with yours",
  again: "again, as practice",
  earlier: "Challenges of other days",
  of: (day) => `Challenge of ${day}`,
  what: "Four rounds with the same cards for everyone. Take fewer points than the hard bot.",
  day: "Day",
  noDay: "There are challenges from 01/01/2026 to today, by São Paulo's time.",
  play: "Play this challenge",
  bot: "Hard bot",
  practice: "practice",
  versus: (own, hard, practice) =>
    `${practice ? "Practice: you" : "You"} took ${points(own)}. The hard bot ${hard === undefined ? "is still playing" : `took ${hard}`}.`,
  compare: "Compare",
  how: "It played your seat, and saw no other hand. Press the points to replay a round.",
  pending: "The hard bot is still playing.",
  outcome: (lead) =>
    lead
      ? `You took ${points(Math.abs(lead))} ${lead > 0 ? "fewer" : "more"} than the hard bot.`
      : "You drew with the hard bot.",
  score: (own, hard) => `Me ${own} × ${hard} hard bot`,
  share: "To share",
  copy: "Copy",
  copied: "Copied!",
  firstTry: "First try",
  run: (days) => `${count(days, "day")} in a row`,
};
