// The layers of src/, from the top. Each may import those below it, and not those beside it.
const LAYERS = [
  ["main.tsx"],
  ["room"],
  ["home", "hand", "score"],
  ["dialogs", "review"],
  ["table"],
  ["company", "figures"],
  ["context"],
  ["widgets", "cards"],
  ["text"],
  ["net", "route.ts"],
  ["device"],
  ["game", "console"],
  ["protocol.ts", "observable.ts", "base.ts", "base.css"],
];
const TESTS = ["\\.test\\.ts$", "\\.d\\.ts$", "^src/testing/"];

const pattern = (parts) => `^src/(${parts.join("|")})(/|$)`;

export default {
  forbidden: [
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    {
      name: "in-no-layer",
      severity: "error",
      from: { pathNot: [pattern(LAYERS.flat()), ...TESTS] },
      to: {},
    },
    {
      name: "players-load-no-console",
      severity: "error",
      from: { pathNot: "^src/console/" },
      to: { path: "^src/console/" },
    },
    ...LAYERS.flatMap((layer, index) =>
      layer.map((part) => ({
        name: "layers",
        severity: "error",
        from: { path: pattern([part]), pathNot: TESTS },
        to: { path: "^src/", pathNot: pattern([part, ...LAYERS.slice(index + 1).flat()]) },
      })),
    ),
  ],
  // Imports of types count too.
  options: { includeOnly: "^src/", tsPreCompilationDeps: true },
};
