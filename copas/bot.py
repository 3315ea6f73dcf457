"""Seats a bot in a live room, until the room closes. Ctrl-C gives up the seat.

A bot is named as in the arena: random, easy, medium, hard, FILE.py:FUNCTION, or exec:COMMAND.
"""

import argparse
import asyncio
import re
import sys
from contextlib import suppress

import httpx

from cluster.descendants import kill_descendants
from copas.admin.server import is_url
from copas.arena import arguments
from copas.arena.contestants import BUILT_IN, BotError, Contestant, enter, legal_choice
from copas.client import Client, Closed, CommandError, CopasError, Player, State
from copas.signals import stop_as_on_ctrl_c, stop_signals
from engine.bots.knowledge import seed_of
from engine.cards import SEATS, Card, rank
from engine.room.names import person_name

_RECONNECT_SECONDS = 120
_LEAVE_SECONDS = 5
_INVITE = re.compile(r"(?P<server>https?://[^?#\s]+)/r/(?P<code>\w+)/?([?#].*)?", re.IGNORECASE)


class NoSeat(Exception):
    """Its text says why."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("invite", type=_invite, metavar="URL", help="the room's invite link")
    add("bot", type=arguments.bot, metavar="BOT")
    add("--seat", type=int, choices=SEATS, help="(default: a free one, else a bot's)")
    add("--name", type=_name, help="at the table (default: the bot's)")
    arguments.add_move_seconds(parser)


def run(args: argparse.Namespace) -> int:
    stop_as_on_ctrl_c()
    try:
        if args.bot == "hard":
            from engine.bots.hard.player import warm_up

            print("Preparing the hard bot", flush=True)
            warm_up()
        asyncio.run(_visit(args, enter(args.bot, args.move_seconds)))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    except httpx.TransportError as error:
        return _failed(f"the server does not answer: {str(error) or repr(error)}")
    except Closed as closed:
        return _failed(f"the room's socket was {closed}")
    except (CopasError, BotError, NoSeat, OSError) as error:
        return _failed(str(error))
    print("The room has closed.")
    return 0


async def _visit(args: argparse.Namespace, bot: Contestant) -> None:
    visit = asyncio.current_task()
    assert visit
    for number in stop_signals():
        asyncio.get_running_loop().add_signal_handler(number, visit.cancel)
    server, code = args.invite
    name = args.name or (f"Robô {bot.name}" if bot.name in BUILT_IN else "Robô")
    try:
        async with Client(server) as client:
            await client.summary(code)  # So that a wrong link fails now, and says why.
            me = await client.connect(code, name, watch=True, reconnect_seconds=_RECONNECT_SECONDS)
            try:
                await _sit(me, args.seat)
                await _play(me, bot)
            finally:
                with suppress(CopasError, TimeoutError):
                    await asyncio.wait_for(me.leave(), _LEAVE_SECONDS)
    finally:
        kill_descendants()  # Here, since a thread may be waiting for an outside program.


async def _sit(me: Player, wanted: int | None) -> None:
    """During a round, this reserves the seat for the next."""
    while True:
        seats = [s for s in me.state.room["seats"] if not (s["person"] or s["reserved_by"])]
        if not (seats := [seat for seat in seats if wanted in (None, seat["seat"])]):
            raise NoSeat(f"someone has {f'seat {wanted}' if wanted else 'every seat'}.")
        number = min(seats, key=lambda seat: (seat["kind"] != "free", not seat["leaving"]))["seat"]
        try:
            state = await me.sit(number)
        except CommandError:
            seat = me.state.room["seats"][number - 1]
            if not (seat["person"] or seat["reserved_by"]):
                raise
        else:
            when = "" if state.you["seat"] else ", from the next round"
            print(f"Playing in seat {number}{when}.", flush=True)
            return


async def _play(me: Player, bot: Contestant) -> None:
    async for state in me.turns():
        if known := me.knowledge():
            cards = await asyncio.to_thread(legal_choice, bot, known, seed_of(known))
        else:
            cards = _blind_choice(state)
        try:
            if state.you["must"] == "pass":
                await me.pass_cards(cards, state.seq)
            else:
                await me.play(cards[0], state.seq)
        except CommandError as error:  # The host paused, or the time ran out.
            print(f"That move was not taken: {error}", file=sys.stderr)
        except Closed:
            pass  # `turns` knows whether that is an error.


def _blind_choice(state: State) -> list[Card]:
    print("A trick was missed, so the lowest card is played.", file=sys.stderr)
    return [min(state.you["legal"], key=rank)]


def _failed(why: str) -> int:
    print(f"copas bot: {why}", file=sys.stderr)
    return 1


def _invite(text: str) -> tuple[str, str]:
    if (link := _INVITE.fullmatch(text.strip())) and is_url(link["server"]):
        return link["server"], link["code"]
    raise argparse.ArgumentTypeError("expected an invite link, such as https://HOST/r/ABC234")


def _name(text: str) -> str:
    try:
        return person_name(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
