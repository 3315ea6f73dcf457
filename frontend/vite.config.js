import { defineConfig } from "vite";
import { courtArt } from "./build/court-art.js";
import { precompress } from "./build/precompress.js";

export default defineConfig({
  plugins: [courtArt(), precompress()],
  build: {
    outDir: "../gateway/static",
    emptyOutDir: true,
    // The Content-Security-Policy allows no data: addresses.
    assetsInlineLimit: 0,
    modulePreload: false,
  },
});
