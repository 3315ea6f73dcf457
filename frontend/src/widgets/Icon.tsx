const STROKES = {
  arrow: "M4 12h16M14 6l6 6-6 6",
  away: "M3 3l18 18M2 9a15 15 0 0 1 4-2.8M11 5a15 15 0 0 1 11 4M5.5 12.5A10 10 0 0 1 10 10M16 11a10 10 0 0 1 2.5 1.5M9 16a5 5 0 0 1 6 0M12 20h.01",
  bot: "M7 8h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3v-6a3 3 0 0 1 3-3zM12 8V4h2M9 13v2M15 13v2M1 14h3M20 14h3",
  bulb: "M9 18h6M10 22h4M9 15c0-2-4-3-4-7a7 6.5 0 0 1 14 0c0 4-4 5-4 7z",
  check: "M5 13l5 5L19 7",
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v12H9zM5 15H4V3h11v2",
  crown: "M5 19h14M5 15 3 6l5 4 4-6 4 6 5-4-2 9z",
  device: "M7 2h10v20H7zM11 18h2",
  download: "M12 3v12M8 11l4 4 4-4M5 20h14",
  figures: "M4 20h16M6 16v-5M12 16V4M18 16V8",
  folder: "M3 5h6l2 3h10v11H3z",
  forward: "M4 5l8 7-8 7zM13 5l8 7-8 7z",
  globe: "M12 2a10 10 0 1 0 0 20 10 10 0 0 0 0-20c-6 6-6 14 0 20 6-6 6-14 0-20M2 12h20",
  help: "M12 2a10 10 0 1 0 0 20 10 10 0 0 0 0-20zM9 9.5a3 3 0 1 1 4.5 2.5c-1 .6-1.5 1-1.5 2M12 17.5h.01",
  invite: "M9 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM2 21a7 6 0 0 1 14 0M19 7v6M16 10h6",
  left: "M15 5l-7 7 7 7",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  moon: "M20 14A8.5 8.5 0 1 1 10 4a7 7 0 0 0 10 10z",
  pause: "M8 5v14M16 5v14",
  pencil: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  plus: "M12 5v14M5 12h14",
  replay: "M4 4v5h5M4.5 9A8.5 8.5 0 1 1 4 14",
  right: "M9 5l7 7-7 7",
  room: "M4 6h16M4 12h16M4 18h16",
  score: "M5 3h14v18H5zM9 8h6M9 12h6M9 16h3",
  settings:
    "M3 7h10M19 7h2M3 17h2M11 17h10M16 4a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM8 14a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  share: "M12 15V3M8 7l4-4 4 4M5 12v9h14v-9",
  sort: "M5 19v-4M10 19v-7M15 19V9M20 19V5",
  swap: "M3 12h18M7 8l-4 4 4 4M17 8l4 4-4 4",
  talk: "M4 4h16v12H11l-5 4v-4H4zM8 10h.1M12 10h.1M16 10h.1",
  trophy: "M7 3h10v7a5 5 0 0 1-10 0zM7 5H3c0 4 1 6 4 6M17 5h4c0 4-1 6-4 6M12 15v5M8 21h8",
  wait: "M6 3h12M6 21h12M7 3c0 9 10 9 10 18M17 3c0 9-10 9-10 18",
};

export type IconName = keyof typeof STROKES;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={STROKES[name]} />
    </svg>
  );
}
