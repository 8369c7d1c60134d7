"""What this machine has to give."""

import functools
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread

from pioche.engine.errors import Message, PiocheError, Setting

_SHARE_OF_MACHINE = 0.8
_BROWSER_MEMORY = 256 * 2**20  # A phone ends a page that takes much more.
# What `kill`, a batch system or a closed terminal sends. Commands take them as Ctrl-C.
STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


@functools.cache
def machine_memory() -> int:
    """The most that a search may take here, whatever its budget: past this the system kills it."""
    if sys.platform == "emscripten":
        return _BROWSER_MEMORY
    sizes = [2**62]
    with suppress(AttributeError, OSError, ValueError):  # Windows refuses memory that it lacks.
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):  # A container's limit.
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return int(_SHARE_OF_MACHINE * min(sizes))


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_thread(target: Callable[[], None]) -> Thread:
    """A daemon, unlike an executor's threads: a bot that hangs must not outlive Ctrl-C."""
    thread = Thread(target=target, daemon=True)
    try:
        thread.start()
    except RuntimeError as error:
        raise PiocheError(Message("no_more_threads", jobs=Setting("jobs"))) from error
    return thread
