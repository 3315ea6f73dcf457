// The court cards' figures, from @letele/playing-cards (CC0, drawn by Adrian Kennard).
// That package holds React components of whole cards. This plugin renders them at build time and
// keeps only the figure, since the page draws its own larger indices and can recolour the suits.
import { createRequire } from "node:module";
import { build } from "vite";

const MODULE = "virtual:court-art";
const COURTS = [..."JQK"].flatMap((rank) => [..."CDHS"].map((suit) => rank + suit));
const STAND_INS = {
  react: "export const createElement = (tag, props, ...children) => ({ tag, props, children });",
  "@babel/runtime/helpers/extends": "export default Object.assign;",
};

async function loadDeck() {
  const entry = createRequire(import.meta.url).resolve("@letele/playing-cards/dist/index.esm.js");
  const [bundle] = await build({
    configFile: false,
    logLevel: "error",
    build: { write: false, minify: false, lib: { entry, formats: ["es"] } },
    plugins: [
      {
        name: "react-stand-in",
        enforce: "pre",
        resolveId: (id) => (id in STAND_INS ? `\0${id}` : null),
        load: (id) => STAND_INS[id.slice(1)],
      },
    ],
  });
  return import(`data:text/javascript,${encodeURIComponent(bundle.output[0].code)}`);
}

const INKS = { "#44F": "#27408b", red: "#c41e30", "#FC4": "#f2c04c" };
const FIGURE_WIDTH = 164.8;

function markup({ tag, props, children }) {
  const attributes = Object.entries(props ?? {}).map(([name, value]) => {
    const plain = name === "xlinkHref" ? "href" : name.replace(/^stroke(?=[A-Z])/, "stroke-");
    return ` ${plain.startsWith("stroke") ? plain.toLowerCase() : plain}="${INKS[value] ?? value}"`;
  });
  return `<${tag}${attributes.join("")}>${children.filter(Boolean).map(markup).join("")}</${tag}>`;
}

function figure(card) {
  const parts = card.children.filter(
    (part) => part?.tag === "defs" || part?.props.width === FIGURE_WIDTH,
  );
  // Cropped at the sides, to the panel that the wide index leaves free.
  const props = { xmlns: "http://www.w3.org/2000/svg", viewBox: "-64 -130.4 128 260.8" };
  return markup({ tag: "svg", props, children: parts });
}

/** `virtual:court-art` maps a card, such as QS, to the address of its figure. */
export function courtArt() {
  return {
    name: "court-art",
    resolveId: (id) => (id === MODULE ? `\0${MODULE}` : null),
    async load(id) {
      if (id !== `\0${MODULE}`) return null;
      const deck = await loadDeck();
      const entries = COURTS.map((card) => {
        const source = figure(deck[card[1] + card[0].toLowerCase()]({}));
        const file = this.emitFile({ type: "asset", name: `court-${card}.svg`, source });
        return `${card}: import.meta.ROLLUP_FILE_URL_${file}`;
      });
      return `export default { ${entries.join(", ")} };`;
    },
  };
}
