import { defineConfig } from "vite";

// The operator's console shares no file with the game. gateway/http/console.py makes it one page.
export default defineConfig({
  publicDir: false,
  build: {
    outDir: "../gateway/static/console",
    emptyOutDir: true,
    rollupOptions: {
      input: "src/console/main.tsx",
      output: { entryFileNames: "console.js", assetFileNames: "console[extname]" },
    },
  },
});
