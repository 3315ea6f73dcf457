# All that the Ingress routes, by path type. /metrics, the probes and /api/operator stay inside.
Prefix: [/api/rooms, /assets, /r, /ws]
Exact: [/, /icon.svg, /openapi.json, /preview.jpg, /touch-icon.png]
