"""Recorded matches: their format, and how to publish, read and score one.

This is the one module of the engine that needs Pydantic. Room actors must start fast, so nothing
else in the engine imports it.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypeAlias

from msgspec.structs import replace
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from engine.cards import DECK, RANKS, SEATS, SUITS, Card, by_suit
from engine.match import Match, Target
from engine.refusal import Refusal
from engine.room.names import clean_name
from engine.room.state import FinishedRound
from engine.round import Round

RecordErrorCode: TypeAlias = Literal["bad_record", "illegal_pass", "illegal_play", "match_over"]

# U+FE0F is what a phone's keyboard puts after a suit symbol.
_SUIT_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", SUITS * 2, "\ufe0f")
_LARGEST_NUMBER = 1_000_000
_LONGEST_NAME = 60


@dataclass
class RecordError(Exception):
    code: RecordErrorCode
    message: str
    round: int | None = None
    """The round's number in the match."""
    play: int | None = None
    """Counts from 1."""

    def __str__(self) -> str:
        return self.message


def _card(text: str) -> Card:
    card = "".join(text.split()).upper().translate(_SUIT_SYMBOLS).replace("10", "T")
    if card not in DECK:
        raise ValueError(
            f"{_quoted(text)} is not a card: write a rank from {RANKS} and a suit from {SUITS}"
        )
    return card


RecordedCard: TypeAlias = Annotated[
    str,
    AfterValidator(_card),
    WithJsonSchema({"type": "string", "pattern": f"^[{RANKS}][{SUITS}]$"}),
]
_ONE_A_SEAT = Field(min_length=4, max_length=4)
# Only the first error is reported, and a list of any length could hold millions.
_UP_TO_AN_ERROR = Field(fail_fast=True)
_Total: TypeAlias = Annotated[int, Field(ge=0, le=_LARGEST_NUMBER)]


class RecordedRound(BaseModel):
    model_config = ConfigDict(strict=True, use_attribute_docstrings=True)

    hands: Annotated[
        list[Annotated[list[RecordedCard], Field(min_length=13, max_length=13)]], _ONE_A_SEAT
    ]
    """As dealt, or, where `passes` is null, as held when play began."""
    passes: Annotated[list[Annotated[list[RecordedCard], _UP_TO_AN_ERROR]], _ONE_A_SEAT] | None = (
        None
    )
    """The three cards that each seat gave away."""
    plays: Annotated[list[RecordedCard], _UP_TO_AN_ERROR]
    """In the order played."""
    players: Annotated[list[str], _ONE_A_SEAT, _UP_TO_AN_ERROR] | None = None
    """The names of those who were dealt the cards."""

    @field_validator("players", mode="wrap")
    @classmethod
    def _names_are_optional(cls, value: object, check: ValidatorFunctionWrapHandler) -> object:
        """Unknown fields are ignored, so an older file may use this one for something else."""
        try:
            return check(value)
        except ValidationError:
            return None

    @model_validator(mode="after")
    def _hands_make_a_deck(self) -> Self:
        held = Counter(card for hand in self.hands for card in hand)
        if missing := [card for card in DECK if card not in held]:
            repeated = by_suit(card for card, times in held.items() if times > 1)
            raise ValueError(f"the hands repeat {' '.join(repeated)} and lack {' '.join(missing)}")
        return self


class Record(BaseModel):
    """A match, or a part of one. Only the last round may be unfinished."""

    model_config = ConfigDict(strict=True, use_attribute_docstrings=True)

    format: Annotated[int, Field(ge=1, le=1)]
    first_round: Annotated[int, Field(ge=1, le=_LARGEST_NUMBER)] = 1
    """The number of the first recorded round, which sets the direction of its pass."""
    start_totals: Annotated[list[_Total], _ONE_A_SEAT] = [0, 0, 0, 0]
    rounds: Annotated[list[RecordedRound], _UP_TO_AN_ERROR]
    target: Target = Field(default=100, exclude_if=lambda target: target == 100)
    """The total that ends the match. Written only for a short one."""

    @field_validator("target", mode="before")
    @classmethod
    def _only_a_number_is_a_target(cls, value: object) -> object:
        """Unknown fields are ignored, so an older file may use this one for something else."""
        meant = type(value) in (int, float) or (isinstance(value, str) and value.strip().isdigit())
        return value if meant else 100


_FIELDS = frozenset(Record.model_fields | RecordedRound.model_fields) - {"players"}


def public_record(
    rounds: Sequence[FinishedRound],
    start_totals: Sequence[int] = (0, 0, 0, 0),
    target: Target = 100,
) -> Record:
    """A run of a match's finished rounds, with only what the whole table saw."""
    return Record(
        format=1,
        first_round=rounds[0].number if any(start_totals) else 1,
        start_totals=list(start_totals),
        rounds=[_as_seen(finished) for finished in rounds],
        target=target,
    )


def last_round_record(match: Match, players: Sequence[str] | None = None) -> Record:
    """The match's latest round, finished or not, with its hands as dealt and all of its passes."""
    round_ = match.current()
    if round_.phase == "passing":
        raise Refusal("wrong_phase", "A round has no record until its pass is over.")
    log, scored = round_.log(), (0, 0, 0, 0) if match.in_round else round_.score().points
    recorded = RecordedRound(
        hands=log.hands,
        passes=log.passes if round_.passes else None,
        plays=log.plays,
        players=list(players) if players else None,
    )
    before = [total - points for total, points in zip(match.totals, scored, strict=True)]
    fields = {"first_round": match.round_number, "start_totals": before, "target": match.target}
    return Record.model_validate(fields | {"format": 1, "rounds": [recorded]})


def _as_seen(finished: FinishedRound) -> RecordedRound:
    """Once the pass is delivered, each hand is just the cards that its seat was seen to play."""
    hands = Round.replay(replace(finished.log, plays=[])).hands
    names = [player.name or "" for player in finished.players]
    return RecordedRound(
        hands=[by_suit(hands[seat]) for seat in SEATS],
        passes=None,
        plays=finished.log.plays,
        players=names if any(names) else None,
    )


def read_record(data: bytes) -> Record:
    """Reads JSON in UTF-8, UTF-16 or UTF-32. Raises `RecordError`, and nothing else."""
    return _as_record(_read_json(data))


def replay(record: Record) -> Match:
    """Plays the record by the rules. Raises `RecordError` at the first thing that breaks them."""
    return _replay_rounds(record, record.rounds)


def read_and_replay(data: bytes) -> tuple[Match, list[list[str]]]:
    """Like `replay(read_record(data))`, but each round is played before the next is checked.

    So the work ends at the first round that is wrong, however much comes after it. It also gives
    each round's four names, which are empty where the record has none.
    """
    match _read_json(data):
        case {"rounds": list(rounds)} as document:
            start = _as_record(document | {"rounds": []})
            match = _replay_rounds(start, _as_rounds(rounds, start.first_round))
            # Earlier pages saved one list of names for the whole match.
            return match, [_names(each.get("players") or document.get("names")) for each in rounds]
        case document:
            return replay(_as_record(document)), []


def _names(given: object) -> list[str]:
    names = given if isinstance(given, list) and len(given) == len(SEATS) else [""] * len(SEATS)
    return [
        clean_name(name[:_LONGEST_NAME], 4 * _LONGEST_NAME) if isinstance(name, str) else ""
        for name in names
    ]


def _read_json(data: bytes) -> Any:
    # All that counts is ASCII, so a stray byte, say in a note saved as Windows-1252, is harmless.
    text = data.decode(json.detect_encoding(data), errors="replace").lstrip("\ufeff")
    if not text.strip():
        raise RecordError("bad_record", "The file is empty.")
    try:
        return json.loads(text, object_pairs_hook=_without_repeats, parse_float=_whole)
    except json.JSONDecodeError as error:
        raise RecordError("bad_record", _syntax_problem(error)) from None
    except (RecursionError, ValueError):
        raise RecordError("bad_record", "The JSON has too many levels or digits.") from None


def _as_record(document: Any) -> Record:
    try:
        return Record.model_validate(document)
    except ValidationError as error:
        raise _shape_problem(error.errors()[0], document) from None


def _as_rounds(rounds: list[Any], first_round: int) -> Iterator[RecordedRound]:
    for index, fields in enumerate(rounds):
        try:
            yield RecordedRound.model_validate(_cut_short(fields))
        except ValidationError as error:
            first = error.errors()[0]
            first["loc"] = ("rounds", index, *first["loc"])
            raise _shape_problem(first, {"first_round": first_round}) from None


def _cut_short(fields: Any) -> Any:
    """One card more than a deck is enough for the rules to refuse the plays, or a pass."""
    if not isinstance(fields, dict):
        return fields
    passes = fields.get("passes")
    for cards in [fields.get("plays"), *(passes if isinstance(passes, list) else [])]:
        if isinstance(cards, list):
            del cards[len(DECK) + 1 :]
    return fields


def _replay_rounds(start: Record, rounds: Iterable[RecordedRound]) -> Match:
    match = Match(start.first_round, start.start_totals, start.target)
    for number, recorded in enumerate(rounds, start.first_round):
        if match.in_round:
            message = (
                f"Round {number - 1} stops after {len(match.current().plays)} of its 52 plays, "
                "and only the last round may be unfinished."
            )
            raise RecordError("bad_record", message, number - 1)
        if match.winner:
            message = f"Round {number} comes after seat {match.winner} won the match."
            raise RecordError("match_over", message, number)
        match.deal(recorded.hands, already_passed=recorded.passes is None)
        _replay_passes(match, recorded.passes or [])
        _replay_plays(match, recorded.plays)
    return match


def _replay_passes(match: Match, passes: list[list[Card]]) -> None:
    round_, number = match.current(), match.round_number
    if round_.pass_to == "none":
        if any(passes):
            message = f'Round {number} has no pass, so its "passes" must be null.'
            raise RecordError("illegal_pass", message, number)
        return
    for seat, cards in zip(SEATS, passes, strict=True):
        try:
            round_.pass_cards(seat, cards)
        except Refusal as refusal:
            shown = " ".join(cards[:13]) or "nothing"
            message = f"Round {number}: seat {seat} cannot pass {shown}. {refusal}"
            raise RecordError("illegal_pass", message, number) from None


def _replay_plays(match: Match, plays: list[Card]) -> None:
    round_, number = match.current(), match.round_number
    for count, card in enumerate(plays, 1):
        where, seat = f"Round {number}, play {count}", round_.turn
        if seat is None:
            raise RecordError("illegal_play", f"{where}: a round has 52 plays.", number, count)
        try:
            round_.play(seat, card)
        except Refusal as refusal:
            legal = " ".join(round_.legal(seat))
            message = f"{where}: seat {seat} cannot play {card}. {refusal} Legal: {legal}."
            raise RecordError("illegal_play", message, number, count) from None
        if round_.phase == "collecting":
            match.collect()


def _whole(digits: str) -> float | int:
    """Some writers spell every number with a point."""
    number = float(digits)
    return int(number) if number.is_integer() else number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers keep the last of two equal keys, which would silently drop rounds or plays."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields and key in _FIELDS and fields[key] != value:
            raise RecordError("bad_record", f'"{key}" is given twice, with different values.')
        fields[key] = value
    return fields


# Saying what is wrong with a file


def _syntax_problem(error: json.JSONDecodeError) -> str:
    before, found = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if error.msg == "Extra data" and found.startswith("{"):
        cause = "a second record starts here, and a file holds one"
    elif found.startswith(("'", "‘", "’", "“", "”")):
        cause = 'text goes between straight double quotes (")'
    elif found.startswith("```"):
        cause = "remove the Markdown fence (```) from around the record"
    elif found.startswith(("//", "/*", "#")):
        cause = "JSON has no comments"
    elif "trailing comma" in error.msg or (before.endswith(",") and found.startswith(("]", "}"))):
        cause = "a comma cannot follow the last item"
    elif not found.strip() or error.msg.startswith("Unterminated"):
        cause = "the file ends before the record does"
    else:
        cause = f"{error.msg.removesuffix(' at').lower()}, found {_quoted(found)}"
    return f"Not valid JSON at line {error.lineno}, column {error.colno}: {cause}."


def _shape_problem(error: ErrorDetails, document: Any) -> RecordError:
    number = play = None
    match error["loc"]:
        case ("rounds", int(index), *inside):
            # Fields are checked in order, so `first_round` has already passed.
            number = document.get("first_round", 1) + index
            match inside:
                case ["plays", int(index)]:
                    play = index + 1
                    where = f"Round {number}, play {play}"
                case [field, int(index), *_]:
                    where = f'Round {number}, "{field}" of seat {index + 1}'
                case [field]:
                    where = f'Round {number}, "{field}"'
                case _:
                    where = f"Round {number}"
        case (field, *_):
            where = f'"{field}"'
        case _:
            where = "The record"
    return RecordError("bad_record", f"{where}: {_cause(error)}.", number, play)


def _cause(error: ErrorDetails) -> str:
    context, found = error.get("ctx", {}), error["input"]
    match error["type"]:
        case "missing":
            return "this field is missing"
        case "value_error":
            return str(context["error"])
        case "too_short" | "too_long":
            wanted = context.get("min_length") or context["max_length"]
            return f"expected {wanted} entries, found {len(found)}"
        case "int_type" | "literal_error" if isinstance(found, str):
            return f"expected a number without quotes, found {_quoted(found)}"
        case _ if error["loc"] == ("format",):
            return f"this version of Copas reads format 1, found {_quoted(found)}"
        case "model_type":
            return f"expected a JSON object, found {_quoted(found)}"
        case _:
            return f"{error['msg'].lower()}, found {_quoted(found)}"


def _quoted(value: object) -> str:
    """A short piece of the file that is safe to print on a terminal."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    text = json.dumps(value)
    return text if len(text) <= 24 else f"{text[:21]}..."
