"""Times whole processes. It imports little: a child's peak memory starts at its parent's."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import click

# fc-solve's complete search, with its safe moves home.
PEER_DFS = ("--method", "dfs", "-to", "01ABCDE", "-sp", "r:tf")


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str
    notices: str

    def __str__(self) -> str:
        return f"{self.seconds:8.2f} s {self.cpu_seconds:8.2f} CPU s {self.megabytes:6.0f} MB"


def case_command(cases: Mapping[str, Callable[..., None]]) -> Callable[..., click.Command]:
    """Make a function a command that takes `cases`, some of these names, and `size`."""
    listing = "\b\n" + "\n".join(f"{name:<13} {case.__doc__}" for name, case in cases.items())
    names = click.argument("cases", nargs=-1, type=click.Choice(list(cases)), metavar="[CASE]...")
    size = click.option(
        "--size", type=click.FloatRange(0, 100, min_open=True), default=1.0, show_default=True,
        help="Multiply each amount of work by this.",
    )  # fmt: skip

    def decorate(function: Any) -> click.Command:
        return click.command(epilog=listing)(names(size(function)))

    return decorate


def program(name: str) -> str:
    """The path of one of Pioche's commands, or of fc-solve's."""
    if found := shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name):
        return found
    hint = "" if name == "pioche" else " It comes with Debian's freecell-solver-bin."
    raise click.ClickException(f"{name} is not on the PATH.{hint}")


def measure(
    command: Sequence[object], *, text: str = "", environment: Mapping[str, str] | None = None
) -> Measurement:
    """Run `command` with `text` as its input. Exit codes 0 and 1 are both verdicts."""
    variables = {**os.environ, "FREECELL_SOLVER_QUIET": "1", **(environment or {})}
    # Installed code has its bytecode; without it, importing numba takes three times as long.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    words = list(map(str, command))
    with (
        tempfile.TemporaryFile("w+") as given,
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as notices,
    ):
        given.write(text)
        given.seek(0)
        began = time.perf_counter()
        child = subprocess.Popen(words, stdin=given, stdout=output, stderr=notices, env=variables)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        notices.seek(0)
        if child.returncode not in (0, 1):
            raise click.ClickException(f"{' '.join(words)} failed: {notices.read()}")
        cpu_seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
        return Measurement(seconds, cpu_seconds, megabytes, output.read(), notices.read())


def side_by_side(commands: Sequence[Sequence[object]], runs: int) -> list[Measurement]:
    """Each command's median run. They take turns, so that a busy spell slows them alike."""
    rounds = [[_measure_warm(command) for command in commands] for _ in range(runs)]
    return [
        sorted(measurements, key=lambda measurement: measurement.seconds)[runs // 2]
        for measurements in zip(*rounds, strict=True)
    ]


def _measure_warm(command: Sequence[object]) -> Measurement:
    first = measure(command)
    return measure(command) if "Compiling" in first.notices else first
