"""The FastAPI gateway: HTTP, websockets, the public room list, limits, metrics and the page."""
