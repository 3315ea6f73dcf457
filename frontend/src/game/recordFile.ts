// The JSON of a file that a person opens. Few do, so the first load does without it.
import { parse } from "lossless-json";
import { BadRecord } from "./record";

const FIELDS = [
  "format",
  "first_round",
  "start_totals",
  "target",
  "rounds",
  "hands",
  "passes",
  "plays",
];

export function parseFile(text: string): unknown {
  const json = text.trim();
  if (!json) throw new BadRecord({ kind: "empty" });
  try {
    // `JSON.parse` keeps the last of two equal keys, which would silently drop rounds or plays.
    return parse(json, null, {
      parseNumber: Number,
      onDuplicateKey({ key, newValue }) {
        if (FIELDS.includes(key)) throw new BadRecord({ kind: "repeated", field: key });
        return newValue;
      },
    });
  } catch (error) {
    if (error instanceof BadRecord) throw error;
    // No text holds a zero. UTF-32, or UTF-16 with no byte-order mark, is read as full of them.
    throw new BadRecord({ kind: json.includes("\0") ? "encoding" : "notJson" });
  }
}
