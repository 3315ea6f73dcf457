# All that the Ingress and the HTTPRoute pass, by path type and under the base path.
# /metrics, the probes and /api/operator stay inside.
Prefix: [/api/rooms, /api/quick-join, /api/notice, /assets, /r, /R, /ws]
Exact:
  - /
  - /icon-192.png
  - /icon-512.png
  - /icon-maskable.png
  - /icon.svg
  - /manifest.webmanifest
  - /openapi.json
  - /preview.jpg
  - /touch-icon.png
