"""The operators' tokens in a file, which is how one is changed while the server runs."""

import logging
from pathlib import Path

from gateway.small_files import KIB, read_small
from gateway.variables import read_variable

log = logging.getLogger(__name__)

_LARGEST_FILE = 64 * KIB


class BadTokenFile(Exception):
    """Its text tells the operator what is wrong."""


class TokenFile:
    """One token a line. Blank lines and those that start with # are skipped."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._fault = ""
        _read(path)

    def tokens(self) -> list[str]:
        """As the file has them now. None if it will not do: it was perhaps meant to revoke one."""
        try:
            tokens, fault = _read(self.path), ""
        except BadTokenFile as error:
            tokens, fault = [], str(error)
        if fault != self._fault:
            self._fault = fault
            if fault:
                log.error("No operator token works: %s", fault)
            else:
                log.warning("The operator tokens in %s work again.", self.path)
        return tokens


def token_from_variables() -> str:
    """For the commands that call a server. Empty if there is none."""
    if file := read_variable("COPAS_OPERATOR_TOKEN_FILE"):
        return first_token_in(file)
    return read_variable("COPAS_OPERATOR_TOKEN")


def first_token_in(file: str) -> str:
    """A command reads it only once, so it may be a pipe."""
    return _read(Path(file).expanduser(), pipes=True)[0]


def _read(path: Path, *, pipes: bool = False) -> list[str]:
    try:
        text = read_small(path, _LARGEST_FILE, pipes=pipes).decode("utf-8-sig")
        if "\0" in text:  # UTF-16 with no byte order mark.
            raise UnicodeError
    except OSError as error:
        raise BadTokenFile(f"cannot read the token in {path}: {error.strerror}") from None
    except UnicodeError:
        raise BadTokenFile(f"{path} is not UTF-8 text. Save it as that.") from None
    lines = map(str.strip, text.splitlines())
    if tokens := [line for line in lines if line and not line.startswith("#")]:
        return tokens
    raise BadTokenFile(f"{path} holds no token. Write one a line.")
