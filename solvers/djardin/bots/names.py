"""From `expectimax:depth=2` to a built-in bot."""

import ast
import dataclasses
import difflib
import re
from typing import Any

from pioche.engine.errors import PiocheError
from pioche.engine.text import quoted
from pioche.solvers.djardin.bots import ismcts, searching, simple
from pioche.solvers.djardin.bots.base import BuiltIn

BOTS: dict[str, type[BuiltIn]] = {
    kind.name: kind
    for kind in (
        simple.Casual,
        searching.Champion,
        searching.Champion1,
        searching.Cheater,
        searching.Expectimax,
        searching.Exploiter,
        simple.Greedy,
        ismcts.Ismcts,
        simple.Patient,
        simple.Random,
    )
}
_OPTIONS = re.compile(r",(?=\s*\w+\s*=)")


def built_in(text: str) -> BuiltIn:
    """A built-in bot, named as on the command line: "expectimax:depth=2,samples=32"."""
    name, _, options = str(text).partition(":")
    if name not in BOTS:
        close = difflib.get_close_matches(name.lower(), BOTS, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise PiocheError(
            f"unknown bot {quoted(name)}.{hint} The built-in bots are "
            f"{', '.join(BOTS)}; your own is named as mybot.py:MyBot."
        )
    kind = BOTS[name]
    defaults = {field.name: field.default for field in dataclasses.fields(kind)}
    chosen: dict[str, Any] = {}
    for key, value in parse_options(name, options).items():
        if key not in defaults:
            known = f"its options are {', '.join(defaults)}" if defaults else "it has none"
            raise PiocheError(f"{name} has no option {quoted(key)}: {known}")
        chosen[key] = value if isinstance(defaults[key], str) else literal(value)
    return kind(**chosen)


def current_name(stored: str) -> str:
    """Today's name for a bot in a saved game. Given a depth, `champion` once was `champion1`."""
    name, _, text = stored.partition(":")
    options = parse_options(name, text) if name in ("champion", "exploiter") else {}
    if "depth" not in options:
        return stored
    options.pop("target", None)
    return "champion1:" + ",".join(map("=".join, options.items()))


def parse_options(name: str, text: str | None) -> dict[str, str]:
    options: dict[str, str] = {}
    for item in _OPTIONS.split(text) if text else ():
        key, equals, value = map(str.strip, item.partition("="))
        if not equals:
            raise PiocheError(f"an option of {name} is written as name=value, not {quoted(item)}")
        if key in options:
            raise PiocheError(f"the option {quoted(key)} of {name} is given twice")
        options[key] = value
    return options


def literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text
