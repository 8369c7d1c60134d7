"""The errors that users' input can cause, and the messages that each front end words itself."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

LANGUAGES = "en", "fr"


class Setting(NamedTuple):
    """An option that a message names, by its Python argument, and perhaps a value to give it."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"`{self.name}`" if self.value is None else f"{self.name}={self.value!r}"


class Message(str):
    """A code of the catalogue in messages/, and its values. As a string it is the English.

    A value may be another message, a list ("a, b and c") or a tuple ("a b c").
    """

    code: str
    values: dict[str, Any]

    def __new__(cls, code: str, /, **values: Any) -> "Message":
        message = super().__new__(cls, _filled(code, values, str, "en"))
        message.code, message.values = code, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.code,), self.values


@functools.cache
def catalogue() -> dict[str, dict[str, str | list[str]]]:
    """Every text by its code, and then by its language."""
    import tomllib

    files = Path(__file__).with_name("messages").glob("*.toml")
    texts = (file.read_text(encoding="utf-8") for file in sorted(files))
    return tomllib.loads("\n".join(texts))  # As one document, so that no code stands twice.


def worded(value: Any, spell: Callable[[Any], str] = str, language: str = "en") -> Any:
    """A message in `language`. `spell` writes its values: a setting as a flag, say."""
    if isinstance(value, Message):
        return _filled(value.code, value.values, spell, language)
    if type(value) in (int, float):  # Left for the text's own format, such as {count:,}.
        return value
    if type(value) not in (list, tuple):
        return spell(value)
    words = [str(worded(each, spell, language)) for each in value]
    if type(value) is tuple or len(words) < 2:
        return " ".join(words)
    return _filled("and", {"most": ", ".join(words[:-1]), "last": words[-1]}, str, language)


def _filled(code: str, values: dict[str, Any], spell: Callable[[Any], str], language: str) -> str:
    text = catalogue()[code][language]
    if isinstance(text, list):
        text = text[values["count"] > 1 if language == "fr" else values["count"] != 1]
    return text.format_map({key: worded(each, spell, language) for key, each in values.items()})


class PiocheError(ValueError):
    """Bad input. The message names the cause and is fit to show as it is."""

    lines: tuple[int, ...] = ()  # Those at fault in a user's text, counted from 1.

    @property
    def message(self) -> str:
        """The text with its settings kept, for `worded`."""
        return self.args[0] if self.args and isinstance(self.args[0], str) else str(self)


class IllegalMoveError(PiocheError):
    """A move or an action that the rules forbid."""


def error_at(name: str, line: int, fault: str) -> PiocheError:
    """An error about one line of the text or file called `name`."""
    error = PiocheError(Message("at_line", name=name, line=line, fault=fault))
    error.lines = (line,)
    return error


class Stopped(Exception):
    """Another thread asked for the work to end."""
