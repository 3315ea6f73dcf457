import type { Text } from "./pt";

export const companyEn: Text["company"] = {
  play: "Play with people",
  playNote: "at a public table",
  playing: (n) => `${n} ${n === 1 ? "person" : "people"} in public rooms`,
  alone: "Only you so far. Whoever comes later takes a bot's seat.",
  startWithBots: "Start with bots",

  talk: "Say something",
  phrases: {
    hello: "Hello!",
    good_luck: "Good luck!",
    well_played: "Well played!",
    oops: "Oops!",
    thanks: "Thanks!",
    one_moment: "Just a minute",
    back: "I'm back!",
    good_game: "Good game!",
  },
  mute: ["Mute phrases", "You no longer see or hear what people say."],
  tooSoon: "Wait a little before doing that again.",

  slow: (name) => `The table is waiting for ${name}.`,
  hostMay: "Nudge or unseat them.",
  askHost: (host) => `Nudge ${host}, who can unseat them.`,
  nudge: "Nudge",
  nudgedOther: (by, name) => `${by} nudged ${name}.`,
  takingOver: (host, by) => `If ${host} does not answer, ${by} will host.`,
  nudged: (by) => `${by} nudged you!`,
  hostNudged: (by) => `${by} nudged you, and will host unless you answer.`,
  here: "I'm here",
  lostHosting: "Someone else hosts until you are back.",
  notifyMe: "Notify me on my turn",
  notifyRefused: "The browser blocks this site's notifications. Allow them in its settings.",

  unseat: "Unseat",
  unseated: (name) => `The host unseated ${name}.`,
  askUnseat: (name) => [
    `Unseat ${name}?`,
    "A bot finishes the round. They stay in the room, and may sit again.",
  ],
  removed: "Removed people",
  expelled: (name) => `The server's operator removed ${name}.`,
  removal: (n) => `removal ${n}`,
  readmit: "Let back in",
  lock: [
    "Lock the room",
    "Nobody new enters, and it leaves the list. Those with a seat can return.",
  ],
  locked: "locked",
  lockedInvite: "The room is locked: this invite works only for those who were already in it.",
  handOver: "Hand over",
  askHandOver: (name) => [
    `Hand the room over to ${name}?`,
    "Only they will be able to lock or close the room, remove anyone, and abandon the match.",
  ],
  caretaker: (owner) =>
    `You host in place of ${owner}, and cannot lock or close the room, remove anyone, or abandon the match.`,
  theOwner: "the room's owner",
};
