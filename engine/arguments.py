"""Checks on what users' programs pass in. Kernels check nothing, so public objects do."""

from collections.abc import Collection, Iterable
from numbers import Number
from typing import Any

from pioche.engine.errors import PiocheError
from pioche.engine.text import shown


class WrongTypeError(PiocheError, TypeError):
    """An argument of the wrong type."""


def expect(value: object, kind: type, wanted: str, advice: str = "") -> None:
    if not isinstance(value, kind):
        cause = f"Expected {wanted}, not {type(value).__name__}"
        raise WrongTypeError(f"{cause}: {advice}." if advice else f"{cause}.")


def items(value: Any, wanted: str) -> tuple[Any, ...]:
    expect(value, Iterable, wanted)
    return tuple(value)


def is_among(value: object, names: Collection[str]) -> bool:
    return isinstance(value, str) and value in names


def check_choice(name: str, choice: object, choices: Collection[str]) -> None:
    if not is_among(choice, choices):
        listed = (" or " if len(choices) == 2 else ", ").join(choices)
        raise PiocheError(f"Unknown {name} {shown(choice)}; choose {listed}.")


def is_whole(value: Any, least: int, most: int) -> bool:
    """Whether it is a number of any type, numpy's included, that equals an int in this range."""
    is_number = isinstance(value, int | Number) or getattr(value, "shape", None) == ()
    return is_number and value in range(least, most + 1)
