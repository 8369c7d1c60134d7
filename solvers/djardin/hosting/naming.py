"""From `expectimax:depth=2`, `mybot.py:MyBot`, `exec=COMMAND` or a class to a match's entrant.

An entrant's `identity()` is the name by which a store knows it.
"""

import functools
import hashlib
import importlib
import inspect
import os
import re
import shlex
import shutil
import sys
import types
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pioche.engine.errors import PiocheError
from pioche.engine.text import quoted
from pioche.solvers.djardin.bots.base import BuiltIn
from pioche.solvers.djardin.bots.names import BOTS, built_in, literal, parse_options
from pioche.solvers.inputs import read_text

MAX_SOURCE_BYTES = 4 * 2**20
_USERS_BOT = re.compile(r"(.+?):([^\W\d]\w*)(?::(\w+=.*))?", re.DOTALL)


@dataclass(frozen=True)
class NamedBot:
    """A class in a file or a module. Only the process that plays it runs its code."""

    label: str
    origin: str  # The file's absolute path, or the module's name.
    source: bytes | None  # The file's content, so that a cluster's workers need no copy.
    class_name: str
    options: tuple[tuple[str, Any], ...]

    def __str__(self) -> str:
        return self.label

    def load(self) -> Callable[[], Any]:
        """Run the user's module, and return what makes a bot."""
        if self.source is None:
            sys.path.insert(0, os.getcwd())
            module = importlib.import_module(self.origin)
        else:
            path = Path(self.origin)
            sys.path.insert(0, str(path.parent))
            taken = path.stem in sys.modules or path.stem in sys.stdlib_module_names
            module = types.ModuleType(f"_bot_{path.stem}" if taken else path.stem)
            module.__file__ = self.origin
            sys.modules[module.__name__] = module
            exec(compile(self.source, self.origin, "exec"), vars(module))
        if not hasattr(module, self.class_name):
            raise PiocheError(f"there is no class {self.class_name} in it")
        return lambda: getattr(module, self.class_name)(**dict(self.options))

    def identity(self) -> str:
        return self.label if self.source is None else f"{self.label} {_digest(self.source)}"


@dataclass(frozen=True)
class GivenBot:
    """A class, or any other callable that makes a bot, handed over in Python."""

    make: Callable[[], Any]

    def __str__(self) -> str:
        if named := getattr(self.make, "__name__", None):
            return named
        if isinstance(self.make, functools.partial):
            options = (f"{key}={value}" for key, value in self.make.keywords.items())
            return f"{GivenBot(self.make.func)}:{','.join(options)}".rstrip(":")
        return type(self.make).__name__

    def load(self) -> Callable[[], Any]:
        return self.make

    def identity(self) -> str:
        try:
            source = inspect.getsource(getattr(self.make, "func", self.make))
            return f"{self} {_digest(source.encode(errors='replace'))}"
        except (OSError, TypeError):
            return str(self)


@dataclass(frozen=True)
class ProgramBot:
    """`exec=COMMAND`: a program in any language, which speaks JSON."""

    label: str
    words: tuple[str, ...]

    def __str__(self) -> str:
        return self.label

    def identity(self) -> str:
        return self.label


UsersBot = NamedBot | GivenBot | ProgramBot
Entrant = BuiltIn | UsersBot


def _digest(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()[:12]


def source_files(bots: Iterable[Entrant]) -> list[str]:
    """The files that are known without loading the bots: their own, and those in their options."""
    names: list[object] = []
    for bot in bots:
        if isinstance(bot, NamedBot):
            names += [bot.source is not None and bot.origin, *dict(bot.options).values()]
        elif isinstance(bot, ProgramBot):  # An interpreter on the PATH is not the bot's own.
            alone = shutil.which(bot.words[0]) if len(bot.words) == 1 else None
            names += [alone, *bot.words, *(word.partition("=")[2] for word in bot.words)]
        elif isinstance(bot, GivenBot):
            names += [*getattr(bot.make, "args", ()), *getattr(bot.make, "keywords", {}).values()]
        else:
            names.append(getattr(bot, "weights", None))
    paths = (os.fspath(name) for name in names if isinstance(name, str | os.PathLike))
    return list(filter(os.path.isfile, paths))


def entrant(bot: object) -> Entrant:
    """The bot that a name, a class or a built-in bot stands for."""
    if isinstance(bot, Entrant):
        return bot
    if isinstance(bot, str) and bot.startswith("exec="):
        return _program(bot)
    if isinstance(bot, str):
        is_built_in = bot.partition(":")[0] in BOTS
        named = None if is_built_in else _USERS_BOT.fullmatch(bot)
        return _users_bot(bot, *named.groups()) if named else built_in(bot)
    if not callable(bot):
        raise PiocheError(
            f"a bot is a name or a class, not {bot!r:.60}; each game makes an instance of its own"
        )
    return GivenBot(bot)


def _program(label: str) -> ProgramBot:
    try:
        words = _split_command(label.removeprefix("exec="))
    except ValueError as error:
        raise PiocheError(f"cannot read the command in {quoted(label)}: {error}") from None
    if not words:
        raise PiocheError("exec= needs a command, as in 'exec=node bot.js'")
    return ProgramBot(label, tuple(words))


def _split_command(command: str) -> list[str]:
    if os.name == "posix":
        return shlex.split(command)
    # On Windows a backslash is part of a path, and so is an apostrophe inside a word.
    if command.count('"') % 2:
        raise ValueError("No closing quotation")
    words = re.findall(r"""'([^']*)'|((?:"[^"]*"|[^\s"])+)""", command)
    return [in_single_quotes or word.replace('"', "") for in_single_quotes, word in words]


def _users_bot(label: str, origin: str, class_name: str, text: str | None) -> NamedBot:
    options = tuple((key, literal(value)) for key, value in parse_options(class_name, text).items())
    if not origin.endswith(".py") and all(map(str.isidentifier, origin.split("."))):
        return NamedBot(label, origin, None, class_name, options)
    read_text(origin, limit=MAX_SOURCE_BYTES)  # For its refusals: Python decodes source itself.
    return NamedBot(label, os.path.abspath(origin), Path(origin).read_bytes(), class_name, options)
