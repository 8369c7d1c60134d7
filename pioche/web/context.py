"""All that a route may reach beyond its arguments: the saved games, the page's language, and the
signal to stop. Nothing here needs a server.

A game is saved once, and each change takes the place of the last. A page names a game by an id
that includes the number of changes, so a request that comes twice, or late, can do no harm.
"""

import hashlib
import json
import logging
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Protocol

from pioche.engine.errors import Message, PiocheError
from pioche.pages import page_words

if TYPE_CHECKING:
    from threading import Event

Json = Mapping[str, Any]
Id = Annotated[str, r"[\w.-]{1,64}"]  # Of a game as it stood; or a key that a page made up.

_notices: ContextVar[list[str]] = ContextVar("notices")


class NoSuchGame(PiocheError):
    pass


class MovedOn(PiocheError):
    """The game has changed since the page saw it."""


class DamagedGame(PiocheError):
    pass


@contextmanager
def reading_a_game() -> Iterator[None]:
    """Whatever is wrong with a saved game, a player can only delete it, or upgrade."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise DamagedGame(Message("damaged_game")) from error


class Save(NamedTuple):
    kind: str
    game: str
    step: int  # The changes so far.
    time: float
    summary: Json  # For the list of games.
    state: Json

    @staticmethod
    def of_row(kind: str, game: str, step: int, time: float, summary: str, state: str) -> "Save":
        with reading_a_game():
            return Save(kind, game, step, time, dict(json.loads(summary)), json.loads(state))

    @property
    def id(self) -> str:
        return f"{self.game}.{self.step}"


class Store(Protocol):
    def read(self, kind: str, game: str) -> Save | None: ...

    def write(self, save: Save) -> bool:
        """Keep a new game's step 0, or the step after the one that is kept; else say False."""

    def delete(self, kind: str, game: str) -> None: ...

    def games(self, kind: str) -> list[Save]:
        """The latest first. Their states may be left empty."""


@dataclass(frozen=True)
class Context:
    store: Store
    kind: str  # Of the games that this route serves.
    language: str
    stop: "Event"  # Searches ask `is_set` between their slices.

    def latest(self, id: str) -> Save:
        """The game as it now stands, whichever of its ids is given."""
        if save := self.store.read(self.kind, id.partition(".")[0]):
            return save
        raise NoSuchGame(Message("no_such_saved_game"))

    def load(self, id: str) -> Save:
        """The game, if it still stands as the page saw it."""
        if (save := self.latest(id)).id != id:
            raise MovedOn(Message("game_moved_on"))
        return save

    def add(self, state: Json, summary: Json, key: str | None = None) -> Save:
        """Keep a new game. If one was added with this key, return that one as it now stands."""
        game = game_named(key or secrets.token_hex())
        self.store.write(Save(self.kind, game, 0, time.time(), summary, state))
        return self.latest(game)

    def change(self, save: Save, state: Json, summary: Json) -> Save:
        changed = save._replace(step=save.step + 1, time=time.time(), summary=summary, state=state)
        if not self.store.write(changed):
            raise MovedOn(Message("game_moved_on"))
        return changed

    def words(self, message: str) -> str:
        words = page_words(message, self.language)
        return words[:1].upper() + words[1:]

    @contextmanager
    def notices(self) -> Iterator[list[str]]:
        """Take what the readers had to infer, which would otherwise go to the terminal."""
        taken: list[str] = []
        token = _notices.set(taken)
        try:
            yield taken
        finally:
            _notices.reset(token)
        taken[:] = map(self.words, taken)


def game_named(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:20]


def _take_notice(record: logging.LogRecord) -> bool:
    if (taken := _notices.get(None)) is not None:
        taken.append(record.msg)
    return taken is None


logging.getLogger("pioche").addFilter(_take_notice)
