"""Names that people type, made safe to show next to other text."""

import re
import unicodedata

# Joiners and tags are format characters too, but emoji and several scripts are spelt with them.
_SPELLING = {"\u200c", "\u200d", *map(chr, range(0xE0020, 0xE0080))}
# Letters and symbols that draw nothing.
_BLANKS = set("\u115f\u1160\u2800\u3164\uffa0")
# Accents, joiners and variation selectors.
_MARKS = re.compile("[\u0300-\u036f\u200b-\u200f\ufe00-\ufe0f]")


def clean_name(text: str, longest: int) -> str:
    """Drops control and direction characters, trims and normalises. May return an empty name."""
    kept = "".join(char for char in text if _is_kept(char))
    name = unicodedata.normalize("NFC", " ".join(kept.split()))
    if len(name) > longest:
        raise ValueError(f"a name has at most {longest} characters")
    return name if any(_is_visible(char) for char in name) else ""


def person_name(text: str) -> str:
    if name := clean_name(text, 24):
        return name
    raise ValueError("a name needs at least one visible character")


def folded(text: str) -> str:
    """For a search: without case or accents."""
    return _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())


def _is_kept(char: str) -> bool:
    if char in "\t\n\r" or char in _SPELLING:
        return True
    return char not in _BLANKS and unicodedata.category(char) not in ("Cc", "Cf", "Cs")


def _is_visible(char: str) -> bool:
    category = unicodedata.category(char)
    return category != "Cf" and category[0] not in "MZ"
