"""Room codes and tokens. A person's token goes no further than the gateway: actors get its hash."""

import base64
import hashlib
import hmac
import secrets
from pathlib import Path

from filelock import FileLock

from gateway.operator_tokens import TokenFile

# No I, L, O, 0 or 1, which are mistaken for each other when a code is copied by eye.
CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
CODE_LENGTH = 6


def new_code() -> str:
    return "".join(secrets.choice(CODE_LETTERS) for _ in range(CODE_LENGTH))


def read_code(text: str) -> str | None:
    code = text.upper()
    return code if len(code) == CODE_LENGTH and set(code) <= set(CODE_LETTERS) else None


def new_token() -> str:
    return secrets.token_urlsafe(24)


def token_from_key(key: str, scope: str) -> str:
    """The same for a repeated hello, so a lost welcome can be sent again with nothing stored."""
    return _text(hmac.digest(key.encode(), scope.encode(), "sha256")[:24])


def credential(token: str) -> str:
    """Tokens are long and random, so a quick hash is enough."""
    return _text(hashlib.sha256(token.encode()).digest()[:18])


def holder(key: str, address: str) -> str:
    """Stands for an address in the store. The key is not there, or all could be tried."""
    return _text(hmac.digest(key.encode(), f"holder {address}".encode(), "sha256")[:6])


def is_among(token: str, credentials: list[str]) -> bool:
    return any(hmac.compare_digest(credential(token).encode(), c.encode()) for c in credentials)


def is_bearer_of(token: str | TokenFile, authorization: str) -> bool:
    scheme, _, offered = authorization.partition(" ")
    if scheme.lower() != "bearer":
        return False
    accepted = [token] if isinstance(token, str) else token.tokens()
    return any(hmac.compare_digest(offered.encode(), each.encode()) for each in accepted)


def generated_token_file(data_dir: Path) -> TokenFile:
    path = data_dir / "operator-token"
    with FileLock(path.with_suffix(".lock")):
        path.touch(mode=0o600)
        if path.is_file() and not path.read_bytes().strip():
            path.write_text(new_token() + "\n")
        return TokenFile(path)


def _text(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode()
