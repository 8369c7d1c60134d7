"""The files of a bot that is a program, in any language: those that it mentions, and so on.

What another process opens cannot be watched. But a file that it loads is named in its command or
in its code, in full or, as in an import, without its suffix.
"""

import functools
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

# The suffixes that an import may leave out, by language.
_LANGUAGES = (
    ".js .mjs .cjs .ts .json", ".py", ".rb", ".lua", ".pl .pm", ".php", ".sh", ".R", ".jl", ".go",
    ".rs", ".java .kt .class", ".cs", ".c .cpp .h", ".hs", ".ml",
)  # fmt: skip
_SUFFIXES = {suffix: family.split() for family in _LANGUAGES for suffix in family.split()}
_WORD = re.compile(r"[\w./\\@:~-]*\w[\w./\\@-]*")
_QUOTED = re.compile(r"""(?=["'`]([^"'`\n\0]{1,200})["'`])""")
_PARENT = re.compile(r"(?<!\.)\.\.(?!\.)")
_MAX_SCANNED = 2**20


def mentioned_files(command: Iterable[str]) -> set[str]:
    """Absolute paths. A command that names no file, such as `cargo run`, means the code here."""
    named, here = functools.partial(_named, functools.cache(_listing)), Path.cwd()
    words = {part for word in command for part in (word, *re.split("[=:;]", word))}
    found = named(_spellings(words), {here}, _SUFFIXES) or named([".", "src"], {here}, _SUFFIXES)
    for path in (unread := list(found)):  # It grows as we go.
        text, folders = _code_in(path), {path.parent, here, here / "node_modules"}
        if _PARENT.search(text):
            folders.add(path.parent.parent)
        words = _spellings({*_WORD.findall(text), *_QUOTED.findall(text)})
        new = named(words, folders, _SUFFIXES.get(path.suffix, _SUFFIXES)) - found
        found |= new
        unread += new
    return {str(path) for path in found if not _is_our_output(path)}


def is_code(path: str) -> bool:
    """Whether a file is one that a bot loads, and surely does not write."""
    return (suffix := Path(path).suffix) in _SUFFIXES and suffix != ".json"


def _code_in(path: Path) -> str:
    """Its text, if it may load other files. An installed package is known by its top folder."""
    loads = is_code(str(path)) or path.name == "package.json" or _start(path).startswith(b"#!")
    if not loads or "node_modules" in path.parts:
        return ""
    return re.sub(r"^#!.*", "", _start(path, _MAX_SCANNED).decode(errors="replace"))


def _spellings(words: set[str]) -> set[str]:
    """With the paths that are meant by `import a.b`, `use a::b` and "$HERE/b.sh"."""
    modules = {re.sub(r"\.|::", "/", word).strip("/") for word in words}
    return (words | modules | {word.partition("/")[2] for word in words}) - {"", ".", "..", "/"}


def _named(
    listing: Callable[[str], set[str]],
    words: Iterable[str],
    folders: set[Path],
    suffixes: Iterable[str],
) -> set[Path]:
    """The files that the words name, and the code in the folders that they name."""
    found, endings = [], tuple(suffixes)
    for path in {os.path.abspath(os.path.join(at, word)) for word in words for at in folders}:
        folder, name = os.path.split(path)
        found += [path + end for end in ("", *endings) if name + end in listing(folder)]
        if name in listing(folder):
            found += [os.path.join(path, each) for each in listing(path) if each.endswith(endings)]
    return set(map(Path, filter(os.path.isfile, found)))


def _listing(folder: str) -> set[str]:
    with suppress(OSError, ValueError):
        return set(os.listdir(folder))
    return set()


def _is_our_output(path: Path) -> bool:
    """A store or a file of records, which a comment on how to run the bot may well mention."""
    return (start := _start(path))[68:72] == b"Pioc" or b'"bots": [' in start


def _start(path: Path, size: int = 80) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(size)
    return b""
