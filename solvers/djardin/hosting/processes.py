"""Choosing where a bot runs."""

import io
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from numbers import Real
from queue import Empty, SimpleQueue
from threading import Event
from typing import IO, Any, NamedTuple

from numba import cloudpickle  # It carries classes defined in a notebook or a script.

from pioche.engine.djardin.game import Game
from pioche.engine.djardin.notation import parse_answer, question
from pioche.engine.errors import IllegalMoveError, PiocheError, Stopped
from pioche.engine.machine import STOP_SIGNALS, start_thread
from pioche.solvers.djardin.bots.base import BuiltIn
from pioche.solvers.djardin.hosting.naming import Entrant, GivenBot, ProgramBot, UsersBot
from pioche.solvers.djardin.hosting.seats import BotFault, BuiltInPlayer, LocalPlayer, Player
from pioche.solvers.djardin.hosting.sources import Sources, Watch

# A user's bot in a process of its own, so that a hang or a crash costs only the game.
#
# This guards against accidents, not malice: the process has all of the user's rights.

SECONDS_TO_LOAD = 120.0  # Applies only where turns have a limit.
_POLL_SECONDS = 0.05
_SECONDS_UNTIL_NOTICE = 10.0
_HOST = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_STILL_WAITING = "Still waiting for {}; --turn-seconds makes a bot that hangs forfeit."
GONE = object()


class _Opened(NamedTuple):
    """A message that the bot's process sends at once, whenever the bot opens a file."""

    path: str
    is_written: bool


class HostedPlayer(Player):
    def __init__(self, bot: UsersBot, turn_seconds: float | None, sources: Sources | None) -> None:
        self._bot, self._limit, self.sources = bot, turn_seconds, sources
        self._process: subprocess.Popen[bytes] | None = None
        self._seed: int | None = None
        self._has_warned = False
        self._opened: list[_Opened] = []

    def start(self, stop: Event) -> None:
        """Start the process and load the bot. PiocheError if that fails."""
        try:
            pickled = cloudpickle.dumps(self._bot)
        except Exception as error:
            raise PiocheError(f"cannot send {self._bot} to a process of its own: {error}") from None
        self._process = subprocess.Popen(
            [sys.executable, "-c", _HOST, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PYTHONHASHSEED": "0", **os.environ},  # Sets of strings iterate alike every run.
        )
        try:
            self._replies = _listen(self._process.stdout, lambda: None, self._opened.append)
            order = str(self._bot), pickled, self.sources is not None
            self._request(order, self._limit and SECONDS_TO_LOAD, stop)
        except BaseException as error:
            self.close()
            if isinstance(error, BotFault):
                raise PiocheError(f"cannot load {self._bot}: {error}") from None
            raise

    def close(self) -> None:
        if process := self._process:
            self._process = None
            self._kill(process)
            process.wait()
            with suppress(OSError):
                process.stdin.close()  # type: ignore[union-attr]

    def _kill(self, process: subprocess.Popen[bytes]) -> None:
        process.kill()

    def sit(self, seed: int) -> None:
        self._seed = seed

    def _ask(self, game: Game, stop: Event) -> Any:
        if self._process is None:
            self.start(stop)
        seed, self._seed = self._seed, None
        left = self._limit and max(self._limit - self.seconds, 1e-9)
        return self._request((seed, game.view(), game.drawn), left, stop)

    def _request(self, message: object, limit: float | None, stop: Event) -> Any:
        try:
            return self._await_reply(message, limit, stop)
        finally:  # After a crash too: the file that caused it is the one that will be mended.
            while self.sources and self._opened:
                self.sources.add_file(*self._opened.pop())

    def _post(self, pipe: IO[bytes], message: object) -> None:
        _send(pipe, message)

    def _await_reply(self, message: object, limit: float | None, stop: Event) -> Any:
        process, began = self._process, time.monotonic()
        if process is None or process.stdin is None:
            raise Stopped
        with suppress(OSError, ValueError):  # If it has died, the listener says so.
            self._post(process.stdin, message)
        while True:
            waited = time.monotonic() - began
            with suppress(Empty):
                left = _POLL_SECONDS if limit is None else max(limit - waited, 0)
                reply = self._replies.get(timeout=min(left, _POLL_SECONDS))
                break
            if limit is None and waited > _SECONDS_UNTIL_NOTICE and not self._has_warned:
                self._has_warned = True
                logging.getLogger("pioche").info(_STILL_WAITING.format(self._bot))
            if stop.is_set() or (limit is not None and waited >= limit):
                self.close()
                self.seconds += waited
                allowed = self._limit if limit != SECONDS_TO_LOAD else limit
                raise Stopped if stop.is_set() else BotFault(f"no answer within {allowed:g} s")
        if reply is GONE:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=1)
            self.close()
            if -process.returncode in STOP_SIGNALS:  # The match may have been sent one as well.
                stop.wait(1)
            raise Stopped if stop.is_set() else BotFault(_how_it_ended(process.returncode))
        answer, seconds = reply
        self.seconds += seconds
        if isinstance(answer, Exception):
            raise answer
        return answer


def _how_it_ended(code: int) -> str:
    if code < 0:
        return f"its process was ended by signal {-code} ({signal.strsignal(-code)})"
    return f"its process exited with code {code}"


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _listen(pipe: Any, at_end: Callable[[], None], on_opened: Any = None) -> SimpleQueue[Any]:
    """A queue that a thread fills with what comes down a pipe, and then with `GONE`."""
    messages: SimpleQueue[Any] = SimpleQueue()

    def relay() -> None:
        with suppress(Exception), pipe:
            while True:
                message = pickle.load(pipe)
                (on_opened if isinstance(message, _Opened) else messages.put)(message)
        messages.put(GONE)
        at_end()

    start_thread(relay)
    return messages


def serve() -> None:
    """The other end: load one bot, then answer for it until the match goes away."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The match handles Ctrl-C.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What the bot prints goes to standard error, and what it reads is empty.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = sys.stderr
    requests = _listen(inbox, lambda: os._exit(0))
    name, pickled, is_watched = _next(requests)
    if is_watched:
        Watch.everywhere = Watch(lambda *file: _send(outbox, _Opened(*file)))
    try:
        player = LocalPlayer(name, lambda: pickle.loads(pickled).load())
    except PiocheError as error:
        return _send(outbox, (error, 0.0))
    _send(outbox, (None, 0.0))
    while True:
        seed, view, drawn = _next(requests)
        if seed is not None:
            player.sit(seed)
        player.seconds = 0.0
        try:
            answer = player.answer(view, drawn)
        except IllegalMoveError as error:
            answer = IllegalMoveError(str(error))
        except BotFault as fault:
            answer = fault
        _send(outbox, (answer, player.seconds))


def _next(requests: SimpleQueue[Any]) -> Any:
    if (request := requests.get()) is GONE:
        os._exit(0)
    return request


# A bot in any language: a program that answers a line of JSON with a line of JSON.

SECONDS_TO_START = 5.0  # On top of the limit, for a process's first answer.
_MAX_LINE_BYTES = 2**20


class ProgramPlayer(HostedPlayer):
    """Any fault ends the process, whose state is then unknown; the next game starts another."""

    def __init__(
        self, bot: ProgramBot, turn_seconds: float | None, sources: Sources | None
    ) -> None:
        super().__init__(bot, turn_seconds, sources)
        self._words, self._game_seed = bot.words, 0
        self._has_answered = False
        self._grace = SECONDS_TO_START
        self.start(Event())

    def start(self, stop: Event) -> None:
        try:  # In a session of its own, so that all it starts can be ended with it.
            self._process = process = subprocess.Popen(
                self._words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise PiocheError(f"cannot start {self._bot}: {cause.lower()}") from None
        self._questions: SimpleQueue[bytes] = SimpleQueue()
        self._replies = SimpleQueue()
        pipes = process.stdin, process.stdout, self._questions, self._replies
        try:
            start_thread(lambda: _relay(*pipes))
        except BaseException:
            self.close()
            raise

    def take_turn(self, game: Game, stop: Event) -> Game:
        try:
            return super().take_turn(game, stop)
        except (BotFault, IllegalMoveError):
            self.close()
            raise

    def _ask(self, game: Game, stop: Event) -> Any:
        if self._process is None:
            self.start(stop)
            self._grace = SECONDS_TO_START * self._has_answered  # One that never starts gets none.
        is_new = self._seed is not None
        if self._seed is not None:
            self._game_seed, self._seed = self._seed % 2**31, None
        asked = question(game.view(), game.drawn, self._game_seed, is_new, self._limit)
        grace, self._grace = self._grace, 0.0
        left = self._limit and max(self._limit - self.seconds, 1e-9) + grace
        line = self._request(json.dumps(asked).encode() + b"\n", left, stop)
        if self._limit and grace:  # Its start must not leave it without time for a cover.
            self.seconds = min(self.seconds, self._limit / 2)
        try:
            answer = parse_answer(line, is_cover=game.drawn is not None)
        except PiocheError as error:
            raise BotFault(str(error)) from None
        self._has_answered = True
        return answer

    def _post(self, pipe: IO[bytes], message: Any) -> None:
        self._questions.put(message)

    def _kill(self, process: subprocess.Popen[bytes]) -> None:
        self._questions.put(b"")
        with suppress(AttributeError, OSError):  # Windows has no groups.
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def _relay(
    stdin: Any, stdout: Any, questions: SimpleQueue[bytes], replies: SimpleQueue[Any]
) -> None:
    """Reads only the line that it asked for, so a program that floods or never reads just waits."""
    with suppress(OSError, ValueError), io.BufferedReader(stdout) as lines:
        while unsent := questions.get():
            began = time.perf_counter()
            with suppress(BrokenPipeError):  # What it printed before it ended may still be read.
                while unsent:
                    unsent = unsent[stdin.write(unsent) :]
            if not (line := lines.readline(_MAX_LINE_BYTES)):
                break
            replies.put((line, time.perf_counter() - began))
    replies.put(GONE)


MAX_TURN_SECONDS = 86_400


def checked_turn_seconds(seconds: float | None) -> float | None:
    if seconds is not None and not (isinstance(seconds, Real) and 0 < seconds <= MAX_TURN_SECONDS):
        raise PiocheError(
            f"the time for a turn must be above 0 and at most {MAX_TURN_SECONDS:,} seconds, "
            f"not {seconds!r:.40}"
        )
    return seconds and float(seconds)


def is_local(bot: Entrant, turn_seconds: float | None) -> bool:
    """Whether a user's bot runs in this process: a class given in Python, with no time limit."""
    return isinstance(bot, GivenBot) and turn_seconds is None


def player_for(
    bot: Entrant, turn_seconds: float | None, stop: Event, watched: bool = False
) -> Player:
    """The bot, loaded. The caller closes it. If `watched`, a user's bot has `sources`."""
    if isinstance(bot, BuiltIn):
        return BuiltInPlayer(bot)
    sources = Sources(bot) if watched else None
    if isinstance(bot, ProgramBot):
        return ProgramPlayer(bot, turn_seconds, sources)
    if is_local(bot, turn_seconds):
        return LocalPlayer(str(bot), bot.load, sources)
    hosted = HostedPlayer(bot, turn_seconds, sources)
    hosted.start(stop)
    return hosted
