"""What a server leaves in its data folder, so that `copas admin` can find it."""

import json
from pathlib import Path

import msgspec

from gateway.small_files import KIB, read_small

_NAME = "server.json"
_LARGEST_FILE = 64 * KIB


class ServerFile(msgspec.Struct):
    url: str
    token_file: str | None
    """None if the server was given its token in another way."""


def write_server_file(data_dir: Path, server_file: ServerFile) -> None:
    (data_dir / _NAME).unlink(missing_ok=True)  # Writing would follow a link, or wait on a pipe.
    # Not msgspec's JSON, which refuses a path that the locale could not decode.
    (data_dir / _NAME).write_text(json.dumps(msgspec.structs.asdict(server_file)))


def read_server_file(data_dir: Path) -> ServerFile | None:
    """Raises OSError for a file that may not be read, or is too large."""
    try:
        data = read_small(data_dir / _NAME, _LARGEST_FILE, pipes=False)
        return msgspec.convert(json.loads(data), ServerFile)
    except (FileNotFoundError, ValueError, RecursionError, msgspec.ValidationError):
        return None
