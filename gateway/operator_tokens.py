"""The operators' tokens in a file, which is how one is changed while the server runs."""

from contextlib import suppress
from pathlib import Path

from gateway.variables import read_variable


class BadTokenFile(Exception):
    """Its text tells the operator what is wrong."""


class TokenFile:
    """One token a line. Blank lines and those that start with # are skipped."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._tokens = _read(path)
        if not self._tokens:
            raise BadTokenFile(f"{path} holds no token. Write one a line.")

    def tokens(self) -> list[str]:
        """As the file has them now. One that cannot be read does not lock the operators out."""
        with suppress(BadTokenFile):
            self._tokens = _read(self.path)
        return self._tokens


def first_token_in(file: str) -> str:
    return TokenFile(Path(file).expanduser()).tokens()[0]


def token_from_variables() -> str:
    """For the commands that call a server. Empty if there is none."""
    if file := read_variable("COPAS_OPERATOR_TOKEN_FILE"):
        return first_token_in(file)
    return read_variable("COPAS_OPERATOR_TOKEN")


def _read(path: Path) -> list[str]:
    try:
        lines = map(str.strip, path.read_text(encoding="utf-8-sig").splitlines())
    except OSError as error:
        raise BadTokenFile(f"cannot read the operator token in {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadTokenFile(f"{path} is not UTF-8 text. Save it as that.") from None
    return [line for line in lines if line and not line.startswith("#")]
