"""A user's bot in a process of its own, so that a hang or a crash costs only the game.

This guards against accidents, not malice: the process has all of the user's rights.
"""

import json
import logging
import os
import pickle
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from numbers import Real
from queue import Empty, SimpleQueue
from threading import Event
from typing import IO, Any

import numpy as np

from pioche.engine.djardin.game import Game
from pioche.engine.djardin.notation import parse_answer, question
from pioche.engine.errors import IllegalMoveError, PiocheError, Stopped
from pioche.engine.machine import STOP_SIGNALS, start_thread
from pioche.solvers.djardin.bots.base import BuiltIn
from pioche.solvers.djardin.hosting.naming import Entrant, GivenBot, ProgramBot, UsersBot
from pioche.solvers.djardin.hosting.seats import BotFault, BuiltInPlayer, LocalPlayer, Player
from pioche.solvers.djardin.hosting.sources import Source, Sources, Watcher

MAX_TURN_SECONDS = 86_400
SECONDS_TO_LOAD = 120.0  # For a Python bot, where turns have a limit.
SECONDS_TO_START = 5.0  # On top of the limit, for a program's first answer.
_SECONDS_UNTIL_NOTICE = 10.0
_POLL_SECONDS = 0.05
_MAX_LINE_BYTES = 2**20
_HOST = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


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
    if isinstance(bot, GivenBot) and is_local(bot, turn_seconds):
        return LocalPlayer(str(bot), bot.load, sources)
    kind = _ProgramPlayer if isinstance(bot, ProgramBot) else _PythonPlayer
    return kind(bot, turn_seconds, sources, stop)


class _Ended(BotFault):
    """The bot's process ended by itself."""


class HostedPlayer(Player):
    """A process that has ended, or had to be killed, is started again when it is next needed."""

    def __init__(
        self, bot: UsersBot, turn_seconds: float | None, sources: Sources | None, stop: Event
    ) -> None:
        self._bot: Any = bot
        self._limit, self.sources = turn_seconds, sources
        self._process: Any = None
        self._seed, self._is_new_game, self._has_warned = 0, True, False
        try:
            self._start(stop)
        except BaseException:
            self.close()
            raise

    def sit(self, seed: int) -> None:
        self._seed, self._is_new_game = seed, True

    def close(self) -> None:
        if process := self._process:
            self._process = None
            _kill_tree(process, self._started)
            process.wait()
            with suppress(OSError):
                process.stdin.close()

    def _start(self, stop: Event) -> None:
        raise NotImplementedError

    def _spawn(self, command: Sequence[str], relay: Callable[[Any, SimpleQueue], None]) -> None:
        """A thread runs `relay(process, replies)`, which queues each (answer, seconds)."""
        self._started = time.time()
        self._replies = replies = SimpleQueue[Any]()
        try:
            self._process = process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # So that sets of strings iterate alike in every run. Dask sets a seed of its own.
                env={**os.environ, "PYTHONHASHSEED": "0"},
                start_new_session=True,  # So that all it starts can be ended with it.
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise PiocheError(f"cannot start {self._bot}: {cause.lower()}") from None

        def run(output: Any = process.stdout) -> None:
            with suppress(Exception), output:
                relay(process, replies)
            replies.put(None)

        start_thread(run)

    def _time_left(self, grace: float = 0.0) -> float | None:
        return self._limit and max(self._limit - self.seconds, 1e-9) + grace

    def _reply(self, limit: float | None, stop: Event) -> Any:
        process, began, waited = self._process, time.monotonic(), 0.0
        while True:
            with suppress(Empty):
                left = _POLL_SECONDS if limit is None else limit - waited
                reply = self._replies.get(timeout=min(left, _POLL_SECONDS))
                break
            waited = time.monotonic() - began
            if limit is None and waited > _SECONDS_UNTIL_NOTICE and not self._has_warned:
                self._has_warned = True
                logging.getLogger("pioche").info(
                    f"Still waiting for {self._bot}; --turn-seconds makes a bot that hangs forfeit."
                )
            if stop.is_set() or (limit is not None and waited >= limit):
                self.close()
                self.seconds += waited
                allowed = limit if limit == SECONDS_TO_LOAD else self._limit
                raise Stopped if stop.is_set() else BotFault(f"no answer within {allowed:g} s")
        if reply is not None:
            answer, seconds = reply
            self.seconds += seconds
            if isinstance(answer, Exception):
                raise answer
            return answer
        with suppress(subprocess.TimeoutExpired):
            process.wait(timeout=1)
        self.close()
        if (code := process.returncode) >= 0:
            raise _Ended(f"its process exited with code {code}")
        if stop.wait(1 if -code in STOP_SIGNALS else 0):  # The match may have been sent one too.
            raise Stopped
        raise _Ended(f"its process was ended by signal {-code} ({signal.strsignal(-code)})")


def _kill_tree(process: subprocess.Popen[bytes], started: float) -> None:
    """Kill a process and all that it started, even if it has ended before them."""
    if hasattr(os, "killpg"):
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    else:  # Windows has no groups, but an orphan there keeps its parent's number.
        import psutil

        for child in psutil.process_iter():
            with suppress(psutil.Error):
                # An older process is the orphan of another that had this number.
                if child.ppid() == process.pid and child.create_time() > started - 1:
                    for member in child, *child.children(recursive=True):
                        with suppress(psutil.Error):
                            member.kill()
    process.kill()


class _PythonPlayer(HostedPlayer):
    """A class, which `serve` plays. Views and answers travel as pickles."""

    def _start(self, stop: Event) -> None:
        import cloudpickle  # It carries classes defined in a notebook or a script.

        try:
            pickled = cloudpickle.dumps(self._bot)
        except Exception as error:
            raise PiocheError(f"cannot send {self._bot} to a process of its own: {error}") from None
        self._spawn([sys.executable, "-c", _HOST, *sys.path], self._relay)
        try:
            _send(self._process.stdin, (str(self._bot), pickled, self.sources is not None))
            self._reply(self._limit and SECONDS_TO_LOAD, stop)
        except BotFault as fault:
            raise PiocheError(f"cannot load {self._bot}: {fault}") from None

    def _relay(self, process: Any, replies: SimpleQueue) -> None:
        while True:  # A source comes at once, so the file that causes a crash is known.
            message = pickle.load(process.stdout)
            is_source = isinstance(message, Source)
            (self.sources.add if self.sources and is_source else replies.put)(message)

    def _ask(self, game: Game, stop: Event) -> Any:
        if self._process is None:
            self._start(stop)
        seed, self._is_new_game = self._seed if self._is_new_game else None, False
        _send(self._process.stdin, (seed, game.view(), game.drawn))
        return self._reply(self._time_left(), stop)


def _send(pipe: IO[bytes], message: object) -> None:
    with suppress(OSError, ValueError):  # If the other end has gone, the reading thread says so.
        pipe.write(pickle.dumps(message))
        pipe.flush()


def serve() -> None:
    """The other end of a `_PythonPlayer`: load one bot, and answer until the match goes away."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The match handles Ctrl-C.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What the bot prints goes to standard error, and what it reads is empty.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout, requests = sys.stderr, SimpleQueue[Any]()

    def listen() -> None:  # In a thread, so that a bot that hangs still ends with the match.
        with suppress(Exception):
            while True:
                requests.put(pickle.load(inbox))
        with suppress(AttributeError, OSError):
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)

    start_thread(listen)
    name, pickled, is_watched = requests.get()
    if is_watched:
        Watcher.everywhere = Watcher(lambda source: _send(outbox, source))
    try:
        player = LocalPlayer(name, lambda: pickle.loads(pickled).load())
    except PiocheError as error:
        return _send(outbox, (error, 0.0))
    _send(outbox, (None, 0.0))
    while True:
        seed, view, drawn = requests.get()
        if seed is not None:
            player.sit(seed)
            random.seed(seed)  # A bot that draws from the global generators repeats too.
            np.random.seed(seed % 2**32)
        player.seconds = 0.0
        try:
            answer = player.answer(view, drawn)
        except (BotFault, IllegalMoveError) as fault:
            answer = fault
        _send(outbox, (answer, player.seconds))


class _ProgramPlayer(HostedPlayer):
    """A program that answers a line of JSON with a line of JSON.

    Any fault ends its process, whose state is then unknown.
    """

    _is_first_process, _has_answered, _can_start = True, False, False

    def _start(self, stop: Event) -> None:
        # A program that has failed without ever answering is not waited for again.
        self._grace = SECONDS_TO_START if self._is_first_process or self._has_answered else 0.0
        self._is_first_process = False
        self._questions = questions = SimpleQueue[bytes]()

        def relay(process: Any, replies: SimpleQueue) -> None:
            """It reads only the line that it asked for, so a program that floods just waits."""
            while unsent := questions.get():
                began = time.perf_counter()
                with suppress(OSError):  # What it printed before it ended may still be read.
                    while unsent:
                        unsent = unsent[process.stdin.raw.write(unsent) :]
                if not (line := process.stdout.readline(_MAX_LINE_BYTES)):
                    return
                replies.put((line, time.perf_counter() - began))

        self._spawn(self._bot.words, relay)

    def close(self) -> None:
        self._questions.put(b"")
        super().close()

    def take_turn(self, game: Game, stop: Event) -> Game:
        try:
            return super().take_turn(game, stop)
        except BotFault:
            self.close()
            raise

    def _ask(self, game: Game, stop: Event) -> Any:
        if self._process is None:
            self._start(stop)
        asked = question(
            game.view(), game.drawn, self._seed % 2**31, self._is_new_game, self._limit
        )
        self._questions.put(json.dumps(asked).encode() + b"\n")
        grace, self._grace, self._is_new_game = self._grace, 0.0, False
        try:
            line = self._reply(self._time_left(grace), stop)
        except _Ended as ending:
            self._check_start(ending, stop)
            raise
        if self._limit and grace:  # Its start must not leave it without time for a cover.
            self.seconds = min(self.seconds, self._limit / 2)
        try:
            answer = parse_answer(line, is_cover=game.drawn is not None)
        except PiocheError as error:
            raise BotFault(str(error)) from None
        self._has_answered = self._can_start = True
        return answer

    def _check_start(self, ending: _Ended, stop: Event) -> None:
        """A program that ends even when it is asked nothing has not crashed: it cannot start."""
        if not self._can_start:
            self._start(stop)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(SECONDS_TO_START)
                self.close()
                raise PiocheError(f"cannot start {self._bot}: {ending} before its first answer")
            self._can_start = True
