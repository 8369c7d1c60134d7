"""A bot in its seat: asking it for a turn, and naming what went wrong."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from pioche.engine.djardin.game import Game, View
from pioche.engine.djardin.rules import Exchange, Placement, Play, Replace, as_place
from pioche.engine.errors import IllegalMoveError, PiocheError, Stopped
from pioche.solvers.djardin.hosting.sources import Sources, Watch, is_library

_NO_COVER = object()


class BotFault(Exception):
    """A bot raised an exception, ran out of time or ended its process."""


class Player:
    """One of a match's bots, from game to game. `seconds` is what its last turn took."""

    seconds = 0.0
    sources: Sources | None = None  # Of a user's bot, if they are wanted.

    def sit(self, seed: int) -> None:
        """Begin a new game."""
        raise NotImplementedError

    def close(self) -> None:
        """Release whatever the player holds."""

    def take_turn(self, game: Game, stop: Event) -> Game:
        """The game after this player's turn. Raises BotFault or IllegalMoveError to forfeit."""
        if stop.is_set():
            raise Stopped
        self.seconds = 0.0
        game = game.apply(self._ask(game, stop))
        return game if game.drawn is None else game.cover(self._ask(game, stop))

    def _ask(self, game: Game, stop: Event) -> Any:
        """An action or, if a card has been drawn, a place."""
        raise NotImplementedError


class BuiltInPlayer(Player):
    def __init__(self, bot: Any) -> None:
        self._bot = bot

    def sit(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def _ask(self, game: Game, stop: Event) -> Any:
        began = time.thread_time()
        hands = game.hands if self._bot.cheats else None
        answer = self._bot._answer(game.view(), self._rng, game.drawn, hands, stop)
        self.seconds += time.thread_time() - began
        if stop.is_set():
            raise Stopped
        return answer


class LocalPlayer(Player):
    """A user's bot in this process. It is made anew for each game, and so remembers no shuffle."""

    def __init__(
        self, name: str, load: Callable[[], Callable[[], Any]], sources: Sources | None = None
    ) -> None:
        self.sources = sources
        self._opened: list[tuple[str, bool]] = []
        self._watch = Watch(lambda *file: self._opened.append(file)) if sources else nullcontext()
        try:
            with self._watched():
                self._make = load()
                has_act = callable(getattr(self._make(), "act", None))
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, PiocheError) else describe_exception(error)
            raise PiocheError(f"cannot load {name}: {cause}") from error
        if not has_act:
            raise PiocheError(f"cannot load {name}: it has no method act(view, rng)")

    def sit(self, seed: int) -> None:
        self._bot: Any = None
        self._rng = np.random.default_rng(seed)

    def _ask(self, game: Game, stop: Event) -> Any:
        with self._watched():
            return self.answer(game.view(), game.drawn)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            with self._watch:
                yield
        finally:
            while self.sources and self._opened:
                self.sources.add_file(*self._opened.pop())

    def answer(self, view: View, drawn: int | None) -> Any:
        """The bot's answer, in objects of our own types only."""
        began = time.perf_counter()
        try:
            if self._bot is None:
                self._bot = self._make()
                began = time.perf_counter()
            if drawn is None:
                answer = self._bot.act(view, self._rng)
            elif hasattr(self._bot, "cover"):
                answer = self._bot.cover(view, drawn, self._rng)
            else:
                answer = _NO_COVER
        except (Exception, SystemExit) as error:  # Its own IllegalMoveError too is a crash.
            raise BotFault(describe_exception(error)) from None
        finally:
            self.seconds += time.perf_counter() - began
        if answer is _NO_COVER:
            raise IllegalMoveError("Replace() needs a method cover(view, card, rng)")
        try:
            plain = _plain_action(answer) if drawn is None else as_place(answer)
            str(plain)  # The referee must be able to quote it.
        except IllegalMoveError:
            raise
        except Exception as error:
            raise IllegalMoveError(f"the answer is unusable: {describe_exception(error)}") from None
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


def describe_exception(error: BaseException) -> str:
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
