"""The ways in which people spell cards."""

import functools
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pioche.engine.freecell.rules import RANKS, Card, card_of

# Spellings of each suit in the order C D H S, and of each rank from the ace up.
_SYMBOLS = ("♣ ♧", "♦ ♢ ◆", "♥ ♡ ❤", "♠ ♤")
_PIPS = ("A 1", "2", "3", "4", "5", "6", "7", "8", "9", "T 10")
# Unicode's cards: a row of 16 for each suit, with a knight between the jack and the queen.
_PICTURE_ROWS = (0x1F0D1, 0x1F0C1, 0x1F0B1, 0x1F0A1)
_KNIGHT = 11


class Spelling(NamedTuple):
    """One language's words for suits, ranks and cards, in upper case."""

    suits: Mapping[str, int]
    ranks: Mapping[str, int]
    cards: Mapping[str, Card]

    def read(self, word: str) -> list[Card]:
        """The card that a word names, several if they were run together, or none."""
        word = plain(word)
        if word in self.cards:
            return [self.cards[word]]
        pieces = word.split("-") if "-" in word else re.findall("10.|..?", word)
        together = all(piece in self.cards for piece in pieces)
        return [self.cards[piece] for piece in pieces] if together else []


def plain(word: str) -> str:
    """A word in upper case, with no accents."""
    letters = unicodedata.normalize("NFKD", word)
    return "".join(char for char in letters if not unicodedata.combining(char)).upper()


def likeliest_spelling(text: str) -> Spelling:
    """The language in which most of a text's words are cards.

    No board can be read in both: a suit that is still in play shows its king, and the two
    languages have no king in common.
    """
    words = re.findall(r"[^\s,;:|/\"'\[\]()]+", text)
    return max(english(), _french(), key=lambda spelling: sum(map(len, map(spelling.read, words))))


@functools.cache
def english() -> Spelling:
    return _spelling(("C CLUBS", "D DIAMONDS", "H HEARTS", "S SPADES"), ("J 11", "Q 12", "K 13"))


@functools.cache
def _french() -> Spelling:
    return _spelling(
        ("T TR TREFLE", "K CA CARREAU", "C CO COEUR CŒUR", "P PI PIQUE"), ("V 11", "D 12", "R 13")
    )


def _spelling(suit_letters: Sequence[str], courts: Sequence[str]) -> Spelling:
    suits = _numbered(
        [f"{letters} {signs}" for letters, signs in zip(suit_letters, _SYMBOLS, strict=True)]
    )
    ranks = _numbered([*_PIPS, *courts])
    cards = {
        word: card_of(rank, suit)
        for rank_word, rank in ranks.items()
        for suit_word, suit in suits.items()
        for dash in ("", "-")
        for word in (rank_word + dash + suit_word, suit_word + dash + rank_word)
    }
    for suit, ace in enumerate(_PICTURE_ROWS):
        cards |= {chr(ace + rank + (rank >= _KNIGHT)): card_of(rank, suit) for rank in range(RANKS)}
    return Spelling(suits, ranks, cards)


def _numbered(spellings: Sequence[str]) -> dict[str, int]:
    return {word: number for number, words in enumerate(spellings) for word in words.split()}
