"""What a user's bot is made of, so that a store never mixes the games of two versions.

The rule: all that the bot reads must keep its digest, unless the bot itself writes it. A bot reads
files. A class given in Python, which may have no file, also reads the definitions that it names.
A program is taken to read the files that it mentions.
"""

import dis
import functools
import hashlib
import importlib.util
import io
import os
import pickle
import sys
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from pioche import engine
from pioche.solvers.djardin.hosting.mentions import is_code, mentioned_files
from pioche.solvers.djardin.hosting.naming import GivenBot, ProgramBot, UsersBot, source_files

FILE, MENTIONED, DEFINITION = "file", "mentioned", "definition"
MISSING, WRITTEN = "missing", "written"  # In place of a digest.


class Source(NamedTuple):
    kind: str
    name: str
    digest: str


class Sources:
    """Those of one player. Make it before the bot is loaded."""

    def __init__(self, bot: UsersBot) -> None:
        self._make = bot.make if isinstance(bot, GivenBot) else None
        self._definitions, modules = _definitions(self._make) if self._make else (set(), set())
        self._found, self._taken, self._takings = list(self._definitions), set[Source](), 0
        self.add = self._found.append
        self.watcher = Watcher(self.add)
        for path in *modules, *source_files([bot]):
            Watcher(self.add).note(os.path.abspath(path))  # The bot's own first use is to come.
        self._command = bot.words if isinstance(bot, ProgramBot) else ()
        self._mentioned = _mentioned(self._command)
        self._found += self._mentioned

    def take(self) -> list[Source]:
        """Those found since the last call."""
        self._takings += 1
        if self._takings.bit_count() == 1:  # Ever more rarely, as it is slow.
            written = _definitions(self._make)[0] ^ self._definitions if self._make else set()
            files = _mentioned(self._command) ^ self._mentioned
            for source in *written, *(file for file in files if not is_code(file.name)):
                self.add(source._replace(digest=WRITTEN))
        new = {self._found.pop() for _ in range(len(self._found))} - self._taken
        self._taken |= new
        return sorted(new)


def _mentioned(command: tuple[str, ...]) -> set[Source]:
    paths = mentioned_files(command) if command else ()
    return {Source(MENTIONED, _name_from(Path.cwd(), path), _file_digest(path)) for path in paths}


def changes(stored: Collection[Source], loaded: Collection[Source]) -> list[str]:
    """The names in which a bot that has just `loaded` differs from the one that was `stored`."""

    def anywhere(source: Source) -> tuple[str, str]:  # The working folder may have changed.
        return os.path.basename(source.name), source.digest

    before, now = set(map(anywhere, stored)), set(map(anywhere, loaded))
    defined = {source.name for source in stored if source.kind == DEFINITION}
    changed = set()
    for source in stored:  # Read again, since a file that the bot opens in play is not loaded yet.
        digest = source.digest if source.kind == DEFINITION else _file_digest(source.name)
        if digest != source.digest and not (digest == MISSING and anywhere(source) in now):
            changed.add(source.name)
    for source in loaded:
        is_comparable = source.name in defined or (source.kind == FILE and source.digest != MISSING)
        if is_comparable and anywhere(source) not in before:
            changed.add(source.name)
    return sorted(changed - {each.name for each in (*stored, *loaded) if each.digest == WRITTEN})


# Files, as Python's audit events report them.

# The events that name a file, and the place of its name among their arguments.
_EVENTS = {"open": 0, "import": 1, "ctypes.dlopen": 0, "sqlite3.connect": 0, "subprocess.Popen": 1}
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_COMPILERS = ("numba.", "pioche.engine.jit.")  # What they open depends on their caches.


def _folders(paths: Iterable[str | Path]) -> tuple[str, ...]:
    return tuple(os.path.join(os.path.realpath(path), "") for path in paths)


_PYTHON = _folders(map(sysconfig.get_path, ("stdlib", "platstdlib")))
_SHARED = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
_PACKAGES = _folders([*map(sysconfig.get_path, ("purelib", "platlib")), *_SHARED])
_LAYERS = map(Path(engine.__path__[0]).with_name, ("engine", "solvers", "benchmarks"))
_REQUIRED = map(importlib.util.find_spec, ("pioche", "numpy", "numba", "llvmlite"))
_PLATFORM = _folders(
    [*_LAYERS, *(Path(spec.origin).parent for spec in _REQUIRED if spec and spec.origin)]
) + _folders(["/proc", "/sys", "/etc"])

watching: ContextVar["Watcher | None"] = ContextVar("watching", default=None)


def is_library(path: str) -> bool:
    """Whether a file belongs to Python, to Pioche or to an installed package."""
    return os.path.realpath(path).startswith((*_PYTHON, *_PACKAGES, *_PLATFORM))


class Watcher:
    """Reports the first use of each file, while it is the value of `watching`."""

    everywhere: "Watcher | None" = None  # In a bot's own process: all threads, at all times.

    def __init__(self, report: Callable[[Source], None]) -> None:
        self._report, self._folder, self.noted = report, Path.cwd(), set[str]()
        _add_audit_hook()

    def note(self, path: str, is_written: bool = False) -> None:
        if is_written or os.path.exists(path):  # A missing file may yet be made by the bot.
            self.noted.add(path)
        name = _name_from(self._folder, path)
        self._report(Source(FILE, name, WRITTEN if is_written else _file_digest(path)))


def _name_from(folder: Path, path: str) -> str:
    """Relative where it can be, so that a project may be moved with its store."""
    return os.path.relpath(path, folder) if Path(path).is_relative_to(folder) else path


@functools.cache
def _add_audit_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and (watcher := Watcher.everywhere or watching.get()):
            named = arguments[_EVENTS[event]]
            for name in named if isinstance(named, list | tuple) else [named]:
                with suppress(TypeError, ValueError):  # Not a name, or one that will be refused.
                    path = os.path.abspath(os.fsdecode(name))
                    if path.endswith(".pyc") and "__pycache__" in path:
                        path = importlib.util.source_from_cache(path)
                    is_file = event == "open" or os.path.isfile(path)
                    if is_file and path not in watcher.noted and _is_the_bots(path):
                        watcher.note(path, event == "open" and bool(arguments[2] & _WRITING))

    sys.addaudithook(hook)


def _is_the_bots(path: str) -> bool:
    """Whether a file that is being opened is neither the platform's nor a compiler's."""
    real = os.path.realpath(path)
    is_python = real.startswith(_PYTHON) and not real.startswith(_PACKAGES)
    if is_python or real.startswith(_PLATFORM) or "__pycache__" in real or f"-info{os.sep}" in real:
        return False
    stack = traceback.walk_stack(sys._getframe())
    return not any(f"{at.f_globals.get('__name__')}.".startswith(_COMPILERS) for at, _ in stack)


def _file_digest(path: str) -> str:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:12]
    return MISSING


# Definitions: the user's functions, classes, modules and values that a class names, and so on.

_Definition = type | FunctionType | ModuleType


def _definitions(make: object) -> tuple[set[Source], set[str]]:
    """The definitions that `make` reaches, and the files of the modules on the way."""
    own_packages = "__main__", (getattr(make, "func", make).__module__ or "").partition(".")[0]
    reached: list[_Definition] = []
    files = set()

    def reach(module: str) -> bool:
        """Whether a module is the user's. If so, its file counts, unless it is the script."""
        package, file = module.partition(".")[0], getattr(sys.modules.get(module), "__file__", None)
        if package == "pioche" or package in sys.stdlib_module_names:
            return False
        is_users = package in own_packages or not (file and is_library(file))
        if is_users and file and module != "__main__":
            files.add(file)
        return is_users

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> object:
            """A stand-in for what pickle would refuse, merely name, or write in no fixed order."""
            if isinstance(value, _Definition):
                module = value.__name__ if isinstance(value, ModuleType) else value.__module__
                if value not in reached and reach(str(module)):
                    reached.append(value)
                return _name_of(value), vars(value).get("__wrapped__")
            if isinstance(value, CodeType):
                return value.co_code, value.co_consts, value.co_names
            if isinstance(value, set | frozenset):
                return sorted(map(digest, value))
            if isinstance(value, property | functools.cached_property):
                return [value.fget if isinstance(value, property) else value.func]
            is_wrapper = callable(value) or isinstance(value, classmethod)
            return [value.__wrapped__] if is_wrapper and hasattr(value, "__wrapped__") else None

    def digest(value: object) -> str:
        pickler = Pickler(stream := io.BytesIO(), protocol=4)
        pickler.fast = True  # No memo: equal values then give equal bytes, however they are shared.
        try:
            pickler.dump(value)
        except Exception:  # A lock, an open file, a structure that holds itself.
            return type(value).__name__
        return hashlib.sha256(stream.getbuffer()).hexdigest()[:12]

    digests = defaultdict(set, {"the bot": {digest(make)}})
    for definition in reached:  # It grows as we go.
        for name, value in _parts(definition, imports=reach):
            digests[name].add(digest(value))
    return {Source(DEFINITION, name, digest(each)) for name, each in digests.items()}, files


def _parts(definition: _Definition, imports: Callable[[str], object]) -> Iterator[tuple[str, Any]]:
    """What a definition holds or names. `imports` is told the other names that it uses."""
    owner = _name_of(definition)
    if isinstance(definition, FunctionType):
        code = definition.__code__
        yield owner, (code, definition.__defaults__, definition.__kwdefaults__)
        for name, cell in zip(code.co_freevars, definition.__closure__ or (), strict=True):
            with suppress(ValueError):  # It has no value yet.
                yield name, cell.cell_contents
        for name in _names_in(code):
            if name in definition.__globals__:
                yield name, definition.__globals__[name]
            else:
                imports(name)
        return
    if isinstance(definition, type):
        yield owner, definition.__bases__
    for name, value in list(vars(definition).items()):
        if not name.startswith("__") or isinstance(value, FunctionType):
            yield f"{owner}.{name}", value


def _name_of(definition: _Definition) -> str:
    return getattr(definition, "__qualname__", definition.__name__)


def _names_in(code: CodeType) -> Iterator[str]:
    """The globals that it reads and the modules that it imports."""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "IMPORT_NAME"):
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _names_in(step.argval)
