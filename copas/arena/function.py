"""Runs a bot that is a Python function as an outside program, given its file and its name.

So it has the same limit on time, and nothing that it prints or breaks reaches the arena. Besides
the usual answers, it writes a line when the file has loaded, and `error` for what went wrong.
"""

import importlib.util
import json
import os
import random
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from engine.bots.knowledge import Knowledge


def _load(file: Path, name: str) -> Callable[[Knowledge], object] | str:
    """Or why it cannot be."""
    spec = importlib.util.spec_from_file_location("__bot__", file)
    if not (spec and spec.loader and file.is_file()):
        return f"cannot be loaded: there is no file {file}."
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(file.parent))
    sys.argv[:], sys.dont_write_bytecode = [str(file)], True
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        advice = " Save it as UTF-8." * any(word in str(error) for word in ("null bytes", "utf-8"))
        return f"cannot be loaded.{advice}\n{_trace(error)}"
    function: object = getattr(module, name, None)
    if callable(function):
        return function
    own = [n for n, each in vars(module).items() if getattr(each, "__module__", "") == spec.name]
    return f"cannot be loaded: its file has no function {name}. It has: {', '.join(own) or 'none'}."


def _answer(function: Callable[[Knowledge], object], asked: dict[str, Any]) -> dict[str, object]:
    plays = [(play["seat"], play["card"]) for play in asked["plays"]]
    known = msgspec.convert(asked | {"plays": plays}, Knowledge)
    random.seed(asked["seed"])  # So that one that draws lots can be repeated.
    try:
        cards = function(known)
    except (Exception, SystemExit) as error:
        return {"error": f"failed.\n{_trace(error)}"}
    if isinstance(cards, list | tuple) and all(isinstance(card, str) for card in cards):
        return {"cards": cards}
    return {"error": f'returned {cards!r:.80}, and not a list of cards such as ["QS"].'}


def _trace(error: BaseException) -> str:
    """Without the frames that are ours."""
    trace = traceback.TracebackException.from_exception(error)
    trace.stack[:] = [f for f in trace.stack if f.filename != __file__ and f.filename[0] != "<"]
    return "".join(trace.format(chain=False)).rstrip()[-4000:]


def main(file: str, name: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    tell = partial(print, file=answers, flush=True)
    function = _load(Path(file).expanduser().absolute(), name)
    if isinstance(function, str):
        tell(json.dumps({"error": function}))
        return
    tell("{}")
    for line in sys.stdin:
        tell(json.dumps(_answer(function, json.loads(line))))


if __name__ == "__main__":
    main(*sys.argv[1:])
