import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.room.names import clean_name

DIRECTION_MARKS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
FAMILY = "👨\u200d👩\u200d👧"
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


@pytest.mark.parametrize(
    "name",
    [
        "João",
        "D'Ávila <b>",
        "李明",
        "مريم",
        "अनु",
        "علی\u200cرضا",
        "❤\ufe0f",
        "🇧🇷",
        FAMILY,
        SCOTLAND,
    ],
)
def test_accents_other_scripts_and_emoji_are_kept(name):
    assert clean_name(name, 24) == name


@pytest.mark.parametrize("typed", ["  Ana Lu ", "Ana\t\r\nLu", "Ana\u00a0 Lu\u3000", "Ana\u2028Lu"])
def test_spaces_are_trimmed_and_become_single_plain_ones(typed):
    assert clean_name(typed, 24) == "Ana Lu"


@pytest.mark.parametrize(
    "char", "\x00\x07\x1b\x7f\x9b\u200b\ufeff\ud800" + DIRECTION_MARKS, ids=ord
)
def test_control_and_direction_characters_are_dropped(char):
    assert clean_name(f"{char}A{char}na {char}", 24) == "Ana"


@pytest.mark.parametrize("name", ["", "  ", "\u202e", "\u200d", "\u3164", "\u2800", "\u0301\ufe0f"])
def test_a_name_that_draws_nothing_is_empty(name):
    assert clean_name(name, 24) == ""


def test_the_length_is_measured_after_trimming_and_composing():
    assert clean_name(" " + "a\u0303" * 24 + " ", 24) == "ã" * 24
    with pytest.raises(ValueError, match="at most 24"):
        clean_name("a" * 25, 24)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.characters() | st.sampled_from(" \n\u0301\u200d" + DIRECTION_MARKS), max_size=30))
def test_any_text_becomes_a_trimmed_composed_name_that_stays_as_it_is(text):
    name = clean_name(text, 1_000)
    assert name == name.strip() == unicodedata.normalize("NFC", name) == clean_name(name, 1_000)
    assert not any(unicodedata.category(char) == "Cc" or char in DIRECTION_MARKS for char in name)
