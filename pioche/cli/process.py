"""Running as a program: notices, signals, and how each failure becomes an exit code."""

import atexit
import codecs
import gc
import io
import logging
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn

import click

from pioche.cli.common import as_flag, notice
from pioche.engine.errors import PiocheError, worded
from pioche.engine.machine import STOP_SIGNALS
from pioche.files import is_closed_pipe
from pioche.solvers.inputs import one_command

EXIT_BAD_INPUT = 2
EXIT_FAULT = 70  # Python's own 1 would read as "proved impossible".
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141
_SECONDS_TO_CLEAN_UP = 5.0
_PLAIN_SIGNS = str.maketrans("−–—×÷♣♦♥♠", "---x/CDHS") | str.maketrans({"±": "+/-"})


def tune_process() -> None:
    """Start and end sooner. Only for a process that is ours, before numpy loads."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin.
    atexit.register(gc.freeze)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        is_whole = isinstance(record.msg, str) and not record.args  # A `Message` must stay one.
        notice(record.msg if is_whole else record.getMessage())


def abridge_foreign_logs() -> None:
    """Show libraries' warnings as a line each. Dask would log a lost connection's traceback."""
    handler = _Notices(logging.WARNING)
    handler.addFilter(lambda record: record.name != "pioche" and bool(record.getMessage()))
    logging.getLogger().addHandler(handler)  # Dask adds no handlers of its own after this.


@contextmanager
def as_a_program() -> Iterator[None]:
    """Show the library's notices, guard the input files, and end as `exit_codes` says."""
    _prepare_output()
    logger, handler = logging.getLogger("pioche"), _Notices()
    with ExitStack() as opened:
        opened.callback(logger.setLevel, logger.level)
        opened.callback(logger.removeHandler, handler)
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        if threading.current_thread() is threading.main_thread():
            interrupt = _Interrupt()
            for number in STOP_SIGNALS:
                if signal.getsignal(number) is signal.SIG_DFL:  # Under nohup it stays ignored.
                    opened.callback(signal.signal, number, signal.signal(number, interrupt))
        with one_command(), exit_codes():
            yield


class _Interrupt:
    """A signal handler that acts as Ctrl-C. `timeout` sends two: the second must spare clean-up."""

    _deaf_until = 0.0

    def __call__(self, *_: object) -> None:
        if time.monotonic() >= self._deaf_until:
            self._deaf_until = time.monotonic() + _SECONDS_TO_CLEAN_UP
            raise KeyboardInterrupt


def _prepare_output() -> None:
    # Unbuffered, a write that is cut short would be no error.
    if isinstance(out := sys.stdout, io.TextIOWrapper) and isinstance(out.buffer, io.FileIO):
        buffered = io.BufferedWriter(io.FileIO(out.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(buffered, out.encoding, line_buffering=True)
    codecs.register_error("pioche", _in_ascii)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="pioche")


def _in_ascii(error: Any) -> tuple[str, int]:
    """Spell what the output's encoding lacks, as Windows-1252 lacks the minus sign."""
    text = error.object[error.start : error.end].translate(_PLAIN_SIGNS)
    return text.encode("ascii", "backslashreplace").decode(), error.end


@contextmanager
def exit_codes() -> Iterator[None]:
    """Turn each kind of failure into its message and exit code."""
    try:
        try:
            yield
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except (click.ClickException, click.exceptions.Exit):
        raise
    except (KeyboardInterrupt, click.Abort):
        _fail(EXIT_INTERRUPTED, "Interrupted.")
    except (PiocheError, OSError, MemoryError) as error:
        if is_closed_pipe(error):
            _fail(EXIT_CLOSED_PIPE)
        _fail(EXIT_BAD_INPUT, f"Error: {_describe(error)}")
    except Exception:
        _fail(EXIT_FAULT, traceback.format_exc().rstrip())


def _fail(code: int, message: str = "") -> NoReturn:
    """Exit with this code, even if nothing more can be written."""
    if message:
        with suppress(OSError):
            notice(message)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python flushes again as it exits, and would then change the code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise SystemExit(code) from None


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "The machine ran out of memory; a lower --max-memory keeps a search within it."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return worded(error.message, as_flag) if isinstance(error, PiocheError) else str(error)
