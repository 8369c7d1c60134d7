"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pioche.engine.errors import PiocheError


class MissingExtraError(PiocheError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """If an import in here fails, say that `purpose` needs `extra`, and how to install it."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs the `{extra}` extra ({error}). "
            f'Install it with `pip install ".[{extra}]"` in a clone of Pioche.'
        ) from error


def new_axes(width: float, height: float) -> Any:
    """Axes on a new matplotlib figure, which needs neither pyplot nor a screen."""
    with needs_extra("plot", "A plot"):
        from matplotlib.figure import Figure
    return Figure(figsize=(width, height), layout="constrained").add_subplot()
