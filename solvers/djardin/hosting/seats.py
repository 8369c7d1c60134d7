"""A bot in its seat: asking it for a turn, and naming what went wrong."""

import time
import traceback
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from pioche.engine.djardin.game import Game, View
from pioche.engine.djardin.rules import Exchange, Placement, Play, Replace, as_place
from pioche.engine.errors import IllegalMoveError, PiocheError, Stopped
from pioche.engine.text import printable
from pioche.solvers.djardin.bots.base import BuiltIn
from pioche.solvers.djardin.hosting.sources import Sources, is_library, watching


class BotFault(Exception):
    """What forfeits a game: an illegal action, an exception, a late answer or a crash."""


class Player:
    """One of a match's bots, from game to game. `seconds` is what its last turn took."""

    seconds = 0.0
    sources: Sources | None = None  # Of a user's bot, if they are wanted.

    def sit(self, seed: int) -> None:
        """Begin a new game."""
        self._rng = np.random.default_rng(seed)

    def close(self) -> None:
        """Release whatever the player holds."""

    def take_turn(self, game: Game, stop: Event) -> Game:
        """The game after this player's turn. A BotFault gives its cause in one printable line."""
        if stop.is_set():
            raise Stopped
        self.seconds = 0.0
        try:
            game = game.apply(self._ask(game, stop))
            return game if game.drawn is None else game.cover(self._ask(game, stop))
        except (BotFault, IllegalMoveError) as fault:
            kind = "illegal action: " * isinstance(fault, IllegalMoveError)
            raise BotFault(printable(f"{kind}{fault}")) from None

    def _ask(self, game: Game, stop: Event) -> Any:
        """An action or, if a card has been drawn, a place."""
        raise NotImplementedError


class BuiltInPlayer(Player):
    def __init__(self, bot: BuiltIn) -> None:
        self._bot = bot

    def _ask(self, game: Game, stop: Event) -> Any:
        began = time.thread_time()
        hands = game.hands if self._bot.cheats else None
        answer = self._bot.answer(game.view(), self._rng, game.drawn, hands, stop)
        self.seconds += time.thread_time() - began
        if stop.is_set():
            raise Stopped
        return answer


class LocalPlayer(Player):
    """A user's bot in this process. It is made anew for each game, and so remembers no shuffle."""

    def __init__(
        self, name: str, load: Callable[[], Callable[[], Any]], sources: Sources | None = None
    ) -> None:
        self.sources, self._watcher = sources, sources.watcher if sources else None
        watched = watching.set(self._watcher)
        try:
            self._make = load()
            if not callable(getattr(self._make(), "act", None)):
                raise PiocheError("it has no method act(view, rng)")
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, PiocheError) else _describe(error)
            raise PiocheError(f"cannot load {name}: {cause}") from error
        finally:
            watching.reset(watched)

    def sit(self, seed: int) -> None:
        super().sit(seed)
        self._bot: Any = None

    def _ask(self, game: Game, stop: Event) -> Any:
        return self.answer(game.view(), game.drawn)

    def answer(self, view: View, drawn: int | None) -> Any:
        """The bot's answer, in objects of our own types only."""
        if drawn is not None and not hasattr(self._bot, "cover"):
            raise IllegalMoveError("Replace() needs a method cover(view, card, rng)")
        watched, began = watching.set(self._watcher), time.perf_counter()
        try:
            if self._bot is None:
                self._bot, began = self._make(), time.perf_counter()
            bot, rng = self._bot, self._rng
            answer = bot.act(view, rng) if drawn is None else bot.cover(view, drawn, rng)
        except (Exception, SystemExit) as error:  # Its own IllegalMoveError too is a crash.
            raise BotFault(_describe(error)) from None
        finally:
            self.seconds += time.perf_counter() - began
            watching.reset(watched)
        try:
            plain = _plain_action(answer) if drawn is None else as_place(answer)
            str(plain)  # The referee must be able to quote it.
        except IllegalMoveError as error:
            raise IllegalMoveError(str(error)) from None  # Its values may be the user's objects.
        except Exception as error:
            raise IllegalMoveError(f"the answer is unusable: {_describe(error)}") from None
        return plain


def _plain_action(action: object) -> Play | Exchange | Replace:
    if isinstance(action, Play):
        return Play(action.placements)
    if isinstance(action, Exchange):
        return Exchange(action.cards)
    if isinstance(action, Replace):
        return Replace()
    hint = "; put placements in Play([...])" if isinstance(action, Placement | list) else ""
    shown = repr(action) if action is None else f"a value of type {type(action).__name__}"
    raise IllegalMoveError(f"act must return a Play, Exchange or Replace, not {shown}{hint}")


def _describe(error: BaseException) -> str:
    """The exception, and the last line of the user's own code on its way."""
    message = traceback.format_exception_only(error)[-1].strip()[:300]
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not str(frame.f_globals.get("__name__")).startswith(("pioche.", "importlib"))
    ]
    # A bot that is itself installed as a package has only its first frame to go by.
    own = [at for at in frames if not (is_library(at[0]) or at[0].startswith("<frozen"))]
    places = own or frames[:1]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    return f"{message} ({Path(places[-1][0]).name}, line {places[-1][1]})" if places else message
