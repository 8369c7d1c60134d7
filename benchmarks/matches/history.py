"""A store's games count only for the very bots that played them."""

import dataclasses
import json
import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from threading import Event

import numpy as np

from pioche.benchmarks.matches.games import Games
from pioche.benchmarks.runner import Runner, blocks
from pioche.benchmarks.store import Part, Store
from pioche.benchmarks.work import Numbers, Rows
from pioche.engine.errors import Message, PiocheError, Setting
from pioche.engine.text import printable
from pioche.solvers.djardin.bots.base import BuiltIn
from pioche.solvers.djardin.hosting.mentions import is_code
from pioche.solvers.djardin.hosting.naming import Entrant, ProgramBot, UsersBot
from pioche.solvers.djardin.hosting.processes import player_for
from pioche.solvers.djardin.hosting.sources import FILE, MENTIONED, WRITTEN, Source, changes
from pioche.solvers.inputs import note_input

# The defaults of earlier releases. A store spells out every option, given or not.
_FORMER_DEFAULTS = {
    "Expectimax": ("depth=3", "samples=64", "width=8", "beam=32"),
    "Ismcts": ("iterations=200", "width=8", "rollout=4"),
    "Champion": ("depth=0", "samples=1200", "width=32", "beam=32"),
    "Champion1": ("beam=4",),  # Those of `champion:depth=N`.
    "Cheater": ("depth=0", "samples=192", "width=48", "beam=32"),
}


def stored_identity(bot: Entrant, stored: Collection[str]) -> str:
    """The bot's identity or, if a store knows only an older version of a built-in bot, that one."""
    if bot.identity() in stored or not isinstance(bot, BuiltIn):
        return bot.identity()
    return next((old for old in stored if _is_version_of(bot, old)), bot.identity())


def _is_version_of(bot: BuiltIn, old: str) -> bool:
    """Whether the same words on the command line named `old` in another release."""
    kind = type(bot).__name__
    if re.match(r"(Champion|Exploiter)\(.*\bdepth=[1-9]", old):  # It searched as champion1.
        old = re.sub(r"^\w+", "Champion1", old)
    if not (parts := re.fullmatch(rf"{kind}\((.*)\)(.*)", old)):
        return False
    options = {option.partition("=")[0]: option for option in re.split(r", (?=\w+=)", parts[1])}
    for field in dataclasses.fields(bot):
        value, then = getattr(bot, field.name), options.get(field.name)
        unnamed = value == field.default and then in (None, *_FORMER_DEFAULTS.get(kind, ()))
        if then != f"{field.name}={value!r}" and not unnamed:
            return False
    # A file of the user's own must still hold the same weights.
    digest = set(parts[2].split()[:1])
    return not getattr(bot, "weights", "") or digest <= set(bot.identity().split())


def check_bots(
    runner: Runner, bots: Iterable[Entrant], work: Games, stored: Collection[str]
) -> None:
    """Refuse a user's bot that has changed since it played. Tell what else should be known."""
    store, notify = runner.store, logging.getLogger("pioche").info
    if store is None or not store.has_rows():
        return
    for bot in {bot.identity(): bot for bot in bots}.values():
        if isinstance(bot, BuiltIn):
            if stored_identity(bot, stored) != bot.identity():
                notify(f"The games in {store.path} were played by an older version of {bot}.")
            continue
        noted = _noted(store)[bot.identity()]
        if noted and (changed := runner.call(_changes_of, bot, work.turn_seconds, noted)):
            raise PiocheError(
                f"The store {store.path} was made with another version of {bot}: "
                f"{printable(', '.join(changed[:5]))} changed since. Use another store."
            )
        is_program = isinstance(bot, ProgramBot)
        is_known = any(source.kind == MENTIONED or not is_program for source in noted)
        if not is_known and bot.identity() in stored:
            notify(
                f"{store.path} is too old to tell whether the files that {bot} loads are the same."
            )


def _noted(store: Store) -> dict[str, set[Source]]:
    noted = defaultdict(set)
    try:
        for text in store.distinct("sources"):
            for bot, *source in json.loads(text):
                noted[bot].add(Source(*map(str, source)))
    except (ValueError, TypeError) as error:
        raise PiocheError(f"The store {store.path} is damaged: {error}.") from error
    return noted


def _changes_of(bot: UsersBot, turn_seconds: float | None, stored: set[Source]) -> list[str]:
    with closing(player_for(bot, turn_seconds, Event(), watched=True)) as player:
        return changes(stored, player.sources.take() if player.sources else ())


def games_of(
    runner: Runner, work: Games, shuffles: int, identities: list[str], part: str = ""
) -> Iterator[tuple[Numbers, Rows]]:
    """The first shuffles' rows, between bots that the store knows by these `identities`."""
    older = [bot for bot, old in zip(work.bots, identities, strict=True) if bot.identity() != old]
    if runner.store and older:
        yield from _stored_only(runner.store, work, shuffles, part, older[0])
        return
    for numbers, rows in runner.run(work, blocks(range(shuffles)), total=shuffles, part=part):
        for text in filter(None, rows["sources"]):
            for _, kind, name, digest in json.loads(text):
                if digest != WRITTEN and (kind == FILE or (kind == MENTIONED and is_code(name))):
                    note_input(name)
        yield numbers, rows


def _stored_only(
    store: Store, work: Games, shuffles: int, name: str, older: Entrant
) -> Iterator[tuple[Numbers, Rows]]:
    part = Part(store, name, work)
    for block in blocks(range(shuffles)):
        places, rows = part.load(block)
        usable = (places == np.arange(len(places))) & ~work.worth_retrying(rows)
        if count := int(usable.cumprod().sum()):
            yield block[:count], rows[:count]
        if count < len(block):
            games = int(block[count]) * len(work.bots)
            values = {"store": str(store.path), "bot": str(older), "games": Setting("games", games)}
            code = "older_bot_has_games" if games else "older_bot_has_no_games"
            raise PiocheError(Message(code, **values))
