"""Log lines as text or JSON. Pass `extra={"room": code}` for a line that is about one room."""

import json
import logging
from datetime import UTC, datetime
from typing import Literal, TypeAlias

LogFormat: TypeAlias = Literal["text", "json"]
ROOMS_LOGGER = "cluster.rooms"
"""The one logger that also tells of what is no trouble."""


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
        }
        if room := getattr(record, "room", None):
            line["room"] = room
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # A path may hold bytes that are not text, and Ray's standard error would raise on them.
        return super().format(record).encode(errors="backslashreplace").decode()


def configure_logs(log_format: LogFormat) -> None:
    handler = logging.StreamHandler()
    text = _Text("%(asctime)s %(levelname)s %(name)s: %(message)s")
    handler.setFormatter(_JsonLines() if log_format == "json" else text)
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger(ROOMS_LOGGER).setLevel(logging.INFO)
