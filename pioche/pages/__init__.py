"""Self-contained web pages that play a solution or a game, move by move.

Both games share one page: a picture, a caption and a list of moves, with controls. It holds its
English as text and its French in `data-fr`, and shows the browser's language.
"""

import base64
import hashlib
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import NamedTuple

from pioche.engine.errors import Message, Setting, catalogue, worded
from pioche.engine.freecell.rules import Card

PIECES = '<g id="pieces"></g>'

_SUIT_SIGNS = "♣♦♥♠"
_AS_TEXT = "\ufe0e"  # Without it, phones draw the suit before it as an emoji.


class Frame(NamedTuple):
    """One moment of a game. `caption` is a message; the others are markup."""

    caption: str
    pieces: str  # SVG, put in the picture's group named "pieces".
    panel: str = ""  # HTML, shown below the picture.
    number: int | None = None  # In the list, if not the frame's own.


def player_page(title: str, summary: str, picture: str, frames: Sequence[Frame]) -> str:
    """`picture` is an SVG image that holds PIECES; `title` and `summary` are messages or text."""
    script = _resource("player.js")
    markup = re.sub(r'\{"(\w+)"\}', lambda code: said(Message(code[1])), _resource("player.html"))
    return Template(markup).substitute(
        title=said(title, "title"),
        heading=said(title),
        summary=said(summary),
        picture=picture,
        last=len(frames) - 1,
        moves="\n".join(
            f'<li value="{index if frame.number is None else frame.number}">'
            f"{said(frame.caption)}</li>"
            for index, frame in enumerate(frames)
        ),
        frames="\n".join(
            f"<template><svg>{frame.pieces}</svg><div>{frame.panel}</div></template>"
            for frame in frames
        ),
        style=_resource("theme.css") + _resource("player.css"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def said(message: str, tag: str = "span") -> str:
    """An element with a message in both languages. Users' words stay text."""
    english, french = (_markup(page_words(message, language)) for language in ("en", "fr"))
    return f'<{tag} data-fr="{french}">{english}</{tag}>'


def page_words(message: str, language: str) -> str:
    """A message that names a card as its face shows it, and a setting as the app's control."""

    def label(code: str, otherwise: object) -> object:
        return page_words(Message(code), language) if code in catalogue() else otherwise

    def spell(value: object) -> str:
        if isinstance(value, Card):
            return rank_names(language)[value.rank] + _SUIT_SIGNS[value.suit] + _AS_TEXT
        if not isinstance(value, Setting):
            return str(value)
        words = [label(f"setting_{value.name}", value.name)]
        if value.value is not None:
            words.append(label(f"setting_{value.name}_{value.value}", value.value))
        return page_words(Message("control", words=tuple(words)), language)

    return worded(message, spell, language)


def rank_names(language: str) -> list[str]:
    return worded(Message("rank_names"), language=language).split()


def _markup(words: str) -> str:
    """A file's name may hold bytes that are no character."""
    return escape(words.encode("utf-8", "replace").decode().replace("\0", "\ufffd"))


def _resource(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
