import { span } from "./en-words";
import type { Text } from "./pt";

export const savedEn: Text["saved"] = {
  resume: "Resume match",
  drop: "Forget",
  afresh: "Start afresh",
  replay: "Replay",
  reopen: "Reopen the room",
  yours: ["Your match is saved", "It goes on from where it stopped."],
  theirs: [
    "A match is saved here",
    "Only its players can resume it. Keep this page open, and you join as soon as one is back.",
  ],
  expired: "The room expired",
  gone: "The match cannot be resumed",
  losses: {
    closed: "The room was closed.",
    unkept: "The room was left empty, and this server keeps no matches.",
    lapsed: "The time for which it was kept has run out.",
    dropped: "It ended without you, or the server needed the space.",
    not_yours: "You did not play in it, left, or were removed.",
  },
  awaitsHost: "Keep this page open, and you join as soon as the room reopens.",
};

export const leaveEn: Text["leave"] = {
  title: "Leave the room?",
  midMatch: "Leave in mid-match?",
  keep: "Keep it for later",
  keepNote: (seconds) => `The match waits for up to ${span(seconds)}, on the first page.`,
  watched: "If someone stays in the room, a bot may take your seat.",
  friends: (seconds) =>
    `Stop for today and stay in the match. If the others go on, a bot plays for you. If they stop, the match waits for up to ${span(seconds)}.`,
  device: "Leave on this device only",
  deviceNote: "You stay in the room on your other device.",
  everywhere: "You leave on all your devices.",
  forGood: "You give the match up, and cannot resume it.",
  midRound: "A bot finishes the round for you, and your points stay with the seat.",
  seat: "Your points stay with the seat.",
  hosting: "You stop being the host, and the room expires if it is left empty.",
  owning: "The room becomes someone else's.",
};

export const otherSeatEn: Text["otherSeat"] = {
  title: "Use this seat link?",
  asks: (name) =>
    `You are already in this room as ${name}. With the link, this device becomes whoever made it: it shows their cards and plays as them.`,
  stay: (name) => `Stay as ${name}`,
  use: "Use the link",
  undo: "You can undo that later, in Room.",
  back: (name) => `Be ${name} again`,
};

export const lostSeatEn: Text["lostSeat"] = {
  ask: "Were you playing here?",
  title: "Back to your seat",
  how: "Your seat is kept by the browser that you played in, which may be a messaging app's. Open the room there, press Room and then Use another device, and paste the link here.",
  submit: "Use this link",
  notALink:
    "That is not a seat's link. The invite will not do: copy the one from Use another device.",
  otherwise:
    "Without that browser, or if it has cleared its data, enter with your name. Once a bot takes your seat, you can have it back, with its points.",
};
