// Writes src/protocol.ts from the server's JSON Schema. With --check, only compares the two.
import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const source = new URL("../../docs/protocol.schema.json", import.meta.url);
const target = new URL("../src/protocol.ts", import.meta.url);

const schema = JSON.parse(readFileSync(source, "utf8"));
const types = await compile(schema, "Protocol", {
  additionalProperties: false,
  ignoreMinAndMaxItems: true,
  bannerComment: "// Generated from docs/protocol.schema.json by `make schema`. Do not edit.",
});
const version = schema.$defs.Welcome.properties.protocol.default;
const text = `${types}\nexport const PROTOCOL = ${version};\n`;

if (!process.argv.includes("--check")) {
  writeFileSync(target, text);
} else if (readFileSync(target, "utf8") !== text) {
  console.error("frontend/src/protocol.ts is out of date. Run `make schema`.");
  process.exit(1);
}
