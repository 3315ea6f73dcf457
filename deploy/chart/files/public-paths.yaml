# All that the Ingress and the HTTPRoute pass, by path type and under the base path.
# /metrics, the probes, /operator and /api/operator stay inside.
# A prefix ends with a slash, because Traefik compares letters: /r would let in /readyz.
Prefix: [/api/rooms/, /assets/, /r/, /R/, /ws/]
Exact:
  - /
  - /api/notice
  - /api/quick-join
  - /api/rooms
  - /icon-192.png
  - /icon-512.png
  - /icon-maskable.png
  - /icon.svg
  - /manifest.webmanifest
  - /openapi.json
  - /preview.jpg
  - /touch-icon.png
