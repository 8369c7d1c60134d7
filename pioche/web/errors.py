"""Errors and notices as a page shows them: in its language, and naming its own controls."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pioche.documents import Document
from pioche.engine.errors import IllegalMoveError, PiocheError, Setting, worded
from pioche.web.french import in_french

# A setting's control, and a value's words on it: in English, then in French.
_CONTROLS = {
    "game": ("Game", "Jeu"),
    "cells": ("Cells", "Cellules"),
    "columns": ("Columns", "Colonnes"),
    "ranks": ("Cards in a suit", "Cartes par couleur"),
    "layout": ("Each line is", "Chaque ligne est"),
}
_VALUES = {"columns": ("a column", "une colonne"), "rows": ("a row", "une rangée")}
_CARD_OR_QUOTATION = re.compile(r"\b[A2-9TJQK][CDHS]\b|(?<!\w)'[^']*'")
_SIGNS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_RANKS = {"en": {"T": "10"}, "fr": {"T": "10", "J": "V", "Q": "D", "K": "R"}}


def error_document(error: PiocheError, language: str) -> Document:
    words = _words(error.message, language)
    # A move's cards are on the table, not in a text; and in French, D would be read as a queen.
    if isinstance(error, IllegalMoveError) or language == "fr":
        words = _CARD_OR_QUOTATION.sub(lambda found: _as_drawn(found[0], language), words)
    return {"error": words, "lines": error.lines}


@contextmanager
def notices(language: str) -> Iterator[list[str]]:
    """Take what this thread's readers had to infer, which would otherwise go to the terminal."""
    taken: list[str] = []
    thread, logger = threading.get_ident(), logging.getLogger("pioche")

    def take(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            taken.append(_words(record.msg, language))
        return record.thread != thread

    logger.addFilter(take)
    try:
        yield taken
    finally:
        logger.removeFilter(take)


def _words(message: str, language: str) -> str:
    is_french = language == "fr"

    def control(setting: object) -> str:
        if not isinstance(setting, Setting):
            return str(setting)
        name, value = setting.name, "" if setting.value is None else str(setting.value)
        name = _CONTROLS.get(name, (name, name))[is_french]
        value = _VALUES.get(value, (value, value))[is_french]
        return f"“{f'{name} {value}'.strip()}”"

    english = worded(message, control)
    if not is_french:
        return english[:1].upper() + english[1:]
    return in_french(english) or f"Refusé (en anglais) : {english}"


def _as_drawn(card: str, language: str) -> str:
    if card.startswith("'"):  # The user's own words.
        return card
    rank, suit = card[0], card[1]
    return f"{_RANKS[language].get(rank, rank)}{_SIGNS[suit]}\N{VARIATION SELECTOR-15}"
