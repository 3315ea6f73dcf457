"""Reads `COPAS_` variables, which a file of variables may have left in quotes."""

import os

_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’"}


class QuotedValue(Exception):
    """Its text tells the user what to do."""


def refuse_quotes(name: str, value: str) -> str:
    """Gives the value back. The error leaves it out, since it may be a secret."""
    text = value.strip()
    if len(text) > 1 and _QUOTES.get(text[0]) == text[-1]:
        raise QuotedValue(
            f"{name} is wrapped in quotes ({text[0]}...{text[-1]}), which would be part of its"
            " value. Remove them: Docker's --env-file, unlike a shell, does not."
        )
    return value


def read_variable(name: str) -> str:
    """Empty if it is not set. Raises `QuotedValue`."""
    return refuse_quotes(name, os.environ.get(name, ""))
