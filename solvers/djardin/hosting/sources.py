"""The code and files that a user's bot has loaded, so that a store can tell when they change."""

import functools
import hashlib
import importlib.util
import io
import os
import pickle
import sys
import sysconfig
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy

import pioche
from pioche import engine
from pioche.solvers.djardin.hosting.naming import GivenBot, UsersBot, source_files

# Which files a user's bot opens, as Python's audit events tell it.

# The events that name a file, and the place of its name among their arguments.
_EVENTS = {"open": 0, "import": 1, "ctypes.dlopen": 0, "sqlite3.connect": 0, "subprocess.Popen": 1}
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_COMPILERS = ("numba.", "pioche.engine.jit.")  # What they open depends on their caches.


def _folders(*paths: Any) -> tuple[str, ...]:
    return tuple(os.path.join(os.path.realpath(path), "") for path in paths)


_PACKAGES = _folders(*map(sysconfig.get_path, ("purelib", "platlib")))
_PYTHON = _folders(*map(sysconfig.get_path, ("stdlib", "platstdlib")))
_OURS = _folders(
    *(package.__path__[0] for package in (pioche, numpy, numba, llvmlite)),
    *map(Path(engine.__path__[0]).with_name, ("engine", "solvers", "benchmarks")),
    *("/proc", "/sys", "/etc"),
)


def is_library(path: str) -> bool:
    """Whether a file belongs to Python, to Pioche or to an installed package."""
    return os.path.realpath(path).startswith((*_PYTHON, *_PACKAGES, *_OURS))


def _is_platform(path: str) -> bool:
    """Whether it is one that every bot runs on. An installed package may be the bot itself."""
    real = os.path.realpath(path)
    is_python = real.startswith(_PYTHON) and not real.startswith(_PACKAGES)
    return is_python or real.startswith(_OURS) or "-info" + os.sep in real


class Watch:
    """While it is entered, calls `report(path, is_written)` for each file opened in this thread."""

    everywhere: "Watch | None" = None  # In a bot's own process, for all threads at all times.
    _entered = threading.local()

    def __init__(self, report: Callable[[str, bool], None]) -> None:
        self._report = report
        self._settled: set[str] = set()
        _add_hook()

    def __enter__(self) -> None:
        self._entered.watch = self

    def __exit__(self, *exception: object) -> None:
        self._entered.watch = None

    def see(self, path: str, is_written: bool) -> None:
        if path.endswith(".pyc"):
            with suppress(ValueError):
                path = importlib.util.source_from_cache(path)
        if path in self._settled or "__pycache__" in path or _is_platform(path) or _is_compiling():
            return
        if is_written or os.path.exists(path):  # A missing file may yet be made by the bot.
            self._settled.add(path)
        self._report(path, is_written)


@functools.cache
def _add_hook() -> None:
    """Python has no way to remove it, so it is added only for a store or a record."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and (watch := Watch.everywhere or vars(Watch._entered).get("watch")):
            is_written = event == "open" and bool(arguments[2] & _WRITING)
            named = arguments[_EVENTS[event]]
            for name in named if isinstance(named, list | tuple) else [named]:
                is_name = isinstance(name, str | bytes | os.PathLike)
                if is_name and (event == "open" or os.path.isfile(name)):
                    with suppress(ValueError):  # The call itself will refuse such a name.
                        watch.see(os.path.abspath(os.fsdecode(name)), is_written)

    sys.addaudithook(hook)


def _is_compiling() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame and not str(frame.f_globals.get("__name__")).startswith(_COMPILERS):
        frame = frame.f_back
    return frame is not None


# What a class that is given in Python is made of, for it may have no file, or an outdated one.
#
# From the class we follow names to the user's functions, classes, modules and values. What it never
# names, such as the rest of a script, is left out.

Definition = type | FunctionType | ModuleType


def definitions(make: object) -> tuple[dict[str, str], set[str]]:
    """A digest for each name that `make` reaches, and the files of the modules on the way."""
    walk = _Walk(getattr(make, "func", make).__module__ or "")
    digests = defaultdict(set, {"the bot": {walk.digest(make)}})
    for definition in walk.reached:  # It grows as we go.
        for name, value in walk.parts(definition):
            digests[name].add(walk.digest(value))
    return {name: walk.digest(each) for name, each in digests.items()}, walk.files


class _Walk:
    def __init__(self, home: str) -> None:
        self._package = home.partition(".")[0]
        self.reached: list[Definition] = []
        self.files: set[str] = set()

    def digest(self, value: object) -> str:
        try:
            _Pickler(stream := io.BytesIO(), self).dump(value)
        except Exception:  # A lock, an open file, a structure that holds itself.
            return type(value).__name__
        return hashlib.sha256(stream.getbuffer()).hexdigest()[:12]

    def stand_in(self, value: Any) -> object:
        """For what pickle would refuse, merely name, or write in no fixed order."""
        if isinstance(value, Definition):
            if self._is_users(value) and value not in self.reached:
                self.reached.append(value)
            name = getattr(value, "__qualname__", value.__name__)
            return name, vars(value).get("__wrapped__")
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, set | frozenset):
            return sorted(map(self.digest, value))
        for kind, inner in (property, "fget"), (functools.cached_property, "func"):
            if isinstance(value, kind):
                return [getattr(value, inner)]
        if isinstance(value, classmethod) or (callable(value) and hasattr(value, "__wrapped__")):
            return [value.__wrapped__]  # Also a cached or a compiled function.
        return None

    def parts(self, definition: Definition) -> Iterator[tuple[str, object]]:
        is_module = isinstance(definition, ModuleType)
        self._add_file(definition if is_module else sys.modules.get(definition.__module__))
        if isinstance(definition, FunctionType):
            yield from self._function_parts(definition)
            return
        owner = getattr(definition, "__qualname__", definition.__name__)
        if isinstance(definition, type):
            yield owner, definition.__bases__
        for name, value in list(vars(definition).items()):
            if not name.startswith("__") or isinstance(value, FunctionType):
                yield f"{owner}.{name}", value

    def _function_parts(self, function: FunctionType) -> Iterator[tuple[str, object]]:
        code = function.__code__
        yield function.__qualname__, (code, function.__defaults__, function.__kwdefaults__)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # It has no value yet.
                yield name, cell.cell_contents
        for name in _names_in(code):
            if name in function.__globals__:
                yield name, function.__globals__[name]
            elif (module := sys.modules.get(name)) and self._is_users(module):
                self._add_file(module)  # The function imports it.

    def _add_file(self, module: Any) -> None:
        if (file := getattr(module, "__file__", None)) and module.__name__ != "__main__":
            self.files.add(file)

    def _is_users(self, definition: Definition) -> bool:
        is_module = isinstance(definition, ModuleType)
        name = str(definition.__name__ if is_module else definition.__module__)
        package, file = name.partition(".")[0], getattr(sys.modules.get(name), "__file__", None)
        if package == "pioche" or package in sys.stdlib_module_names:
            return False
        return package in (self._package, "__main__") or not (file and is_library(file))


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, walk: _Walk) -> None:
        super().__init__(stream, protocol=4)
        self.fast = True  # No memo: equal values then give equal bytes, however they are shared.
        self._walk = walk

    def persistent_id(self, value: object) -> object:
        return self._walk.stand_in(value)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


FILE, DEFINITION = "file", "definition"
# In place of a digest. What a bot writes itself, such as a log or a cache, is never compared.
MISSING, WRITTEN = "missing", "written"


class Source(NamedTuple):
    kind: str
    name: str
    digest: str


class Sources:
    """One player's. Make it before the bot is loaded."""

    def __init__(self, bot: UsersBot) -> None:
        self._make = bot.make if isinstance(bot, GivenBot) else None
        self._definitions, files = definitions(self._make) if self._make else ({}, set())
        self._found = {Source(DEFINITION, *named) for named in self._definitions.items()}
        self._taken: set[Source] = set()
        self._takings = 0
        for path in *files, *source_files([bot]):
            self.add_file(os.path.abspath(path), False)

    def add_file(self, path: str, is_written: bool) -> None:
        # Relative where it can be, so that a project may be moved with its store.
        name = os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else path
        source = Source(FILE, name, WRITTEN if is_written else _digest(path))
        if source not in self._taken:
            self._found.add(source)

    def take(self) -> list[Source]:
        """Those found since the last call."""
        self._takings += 1
        if self._make and self._takings.bit_count() == 1:  # Ever more rarely, as it is slow.
            now, _ = definitions(self._make)
            changed = {name for name, _ in now.items() ^ self._definitions.items()}
            self._found |= {Source(DEFINITION, name, WRITTEN) for name in changed}
        found, self._found = self._found, set()
        self._taken |= found
        return sorted(found)


def changes(stored: Collection[Source], loaded: Collection[Source]) -> list[str]:
    """The names in which a bot that has just `loaded` differs from the one that was `stored`."""
    before, now = ({_anywhere(source) for source in each} for each in (stored, loaded))
    defined = {source.name for source in stored if source.kind == DEFINITION}
    changed = set()
    for source in stored:  # Read again, since a file that the bot opens in play is not loaded yet.
        digest = _digest(source.name) if source.kind == FILE else source.digest
        has_moved = digest == MISSING and _anywhere(source) in now
        if digest != source.digest and not has_moved:
            changed.add(source.name)
    for source in loaded:
        is_comparable = source.name in defined or (source.kind == FILE and source.digest != MISSING)
        if is_comparable and _anywhere(source) not in before:
            changed.add(source.name)
    return sorted(changed - {s.name for s in (*stored, *loaded) if s.digest == WRITTEN})


def _anywhere(source: Source) -> Source:
    """The same from any working folder."""
    return source._replace(name=os.path.basename(source.name))


def _digest(path: str) -> str:
    try:
        if not os.path.isfile(path):
            return MISSING
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]
    except OSError:
        return MISSING
