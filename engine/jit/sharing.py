"""Compiling on every core. numba and llvmlite each hold a lock, so that takes processes."""

import gc
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from pioche.engine.machine import available_cores

_MOST_PROCESSES = 8  # Each takes a second to start, and 300 MB.
_OBJECTS_BETWEEN_COLLECTIONS = 1_500_000  # Compiling makes many objects, and little garbage.


def share(work: Callable[[Any], object], jobs: list[Any]) -> None:
    """Do each job. `work` must store its results, and be quick when it finds one stored.

    Other processes only fill that store, so one that fails costs nothing but time.
    """
    if (others := min(available_cores(), len(jobs), _MOST_PROCESSES) - 1) > 0:
        with suppress(OSError, pickle.PicklingError, AttributeError), ExitStack() as stack:
            folder = Path(
                stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            )
            stack.callback(gc.set_threshold, *gc.get_threshold())
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            (folder / "jobs").write_bytes(pickle.dumps((work, jobs)))
            processes = [stack.enter_context(_start(folder)) for _ in range(others)]
            for process in processes:
                stack.callback(process.kill)
            for index in _claimed(folder, len(jobs)):
                work(jobs[index])
            for process in processes:
                process.wait()
    for job in jobs:
        work(job)


def _start(folder: Path) -> subprocess.Popen[bytes]:
    # multiprocessing would run the user's script again.
    command = [sys.executable, "-P", "-m", __name__, str(folder)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)


def _claimed(folder: Path, count: int) -> Iterator[int]:
    """The jobs that this process is the first to reach."""
    for index in range(count):
        try:
            (folder / str(index)).mkdir()
        except FileExistsError:
            continue
        yield index


def _help(folder: Path) -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    work, jobs = pickle.loads((folder / "jobs").read_bytes())
    for index in _claimed(folder, len(jobs)):
        work(jobs[index])
    os._exit(0)  # Tidying up would keep the others waiting.


if __name__ == "__main__":
    _help(Path(sys.argv[1]))
