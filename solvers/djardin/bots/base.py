"""The interface of a built-in bot.

`act` and `cover` are those of any bot. Both ask `choose`, which moves in many games at once, and
which is all that a new bot has to write.
"""

import dataclasses
import functools
import hashlib
import threading
from collections.abc import Callable, Iterable
from threading import Event
from typing import ClassVar, TypeVar, cast

import numpy as np

from pioche.engine.djardin.game import View
from pioche.engine.djardin.packed.packing import Observations, Packer, packer_for
from pioche.engine.djardin.packed.state import Hand
from pioche.engine.djardin.positions import checked_view
from pioche.engine.djardin.rules import Action, Place, Replace, whole_number
from pioche.engine.jit.types import Array, zeros
from pioche.solvers.djardin.evaluation import SHIPPED, Weights, build_model, load_weights
from pioche.solvers.djardin.features import Model

Space = TypeVar("Space")
_SPACES = threading.local()


def option(default: int, low: int, high: int) -> int:
    """A bot's whole-number option and its limits."""
    return dataclasses.field(default=default, metadata={"limits": (low, high)})


def thread_space(make: Callable[..., Space], *arguments: type) -> Space:
    """This thread's workspace of one type. A search leaves nothing in it that the next one uses."""
    made = vars(_SPACES).setdefault("made", {})
    if (make, arguments) not in made:
        made[make, arguments] = make(*arguments)
    return made[make, arguments]


@dataclasses.dataclass(frozen=True, kw_only=True)
class BuiltIn:
    """A bot on the packed engine. Its fields are its options; it remembers nothing."""

    name: ClassVar[str]
    cheats: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if "limits" in field.metadata:
                what = f"{self.name}'s option {field.name}"
                whole_number(what, getattr(self, field.name), *field.metadata["limits"])

    def __str__(self) -> str:
        """The bot as the command line names it."""
        changed = [f for f in dataclasses.fields(self) if getattr(self, f.name) != f.default]
        options = ",".join(f"{field.name}={getattr(self, field.name)}" for field in changed)
        return f"{self.name}:{options}" if options else self.name

    def choose(self, seen: Observations, games: Array[int], stop: Event) -> None:
        """Put a move in `seen.moves` for each of these games, unless `stop` is set meanwhile."""
        raise NotImplementedError

    def identity(self) -> str:
        """All that decides how the bot plays, for a store to compare."""
        return repr(self)

    def act(self, view: View, rng: np.random.Generator) -> Action:
        """The bot's action on the turn of the view's seat."""
        return cast(Action, self.answer(self._checked(view), rng))

    def cover(self, view: View, card: int, rng: np.random.Generator) -> Place:
        """The pile that takes the card drawn after `Replace()`."""
        return cast(Place, self.answer(self._checked(view, card), rng, card))

    def _checked(self, view: View, drawn: int | None = None) -> View:
        return checked_view(view, drawn, counting=isinstance(self, Trained))

    def answer(
        self,
        view: View,
        rng: np.random.Generator,
        drawn: int | None = None,
        hands: Iterable[tuple[int, ...]] | None = None,
        stop: Event | None = None,
    ) -> Action | Place:
        """`act` or `cover`, for a view that needs no check. `hands` are for a bot that cheats."""
        packer = packer_for(view.rules)
        seen = packer.observe(view, int(rng.integers(2**63)), drawn)
        if hands is not None:
            seen.all_hands = zeros(Hand, 1, len(view.hand_sizes))
            seen.all_hands[0] = list(map(packer.hand, hands))
        self.choose(seen, zeros(int, 1), stop or Event())
        return Replace() if stop and stop.is_set() else packer.action(seen.moves[0])


@dataclasses.dataclass(frozen=True, kw_only=True)
class Trained(BuiltIn):
    """A bot with an evaluation. `weights` names a file to use in place of the shipped one."""

    shipped: ClassVar[str] = "expectimax"

    weights: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        # Read now, so that a bad file is refused early and a cluster's workers need no copy.
        arrays = load_weights(self.weights) if self.weights else _shipped_weights(self.shipped)
        vars(self).update(_arrays=arrays, _models={})

    def model(self, packer: Packer, prefix: str = "") -> Model:
        """Its evaluation for these rules or, with the prefix `LATER`, the second network."""
        models, arrays = vars(self)["_models"], vars(self)["_arrays"]
        if (packer.rules, prefix) not in models:
            if prefix + "linear" not in arrays:  # A file of format 1 lacks the second network.
                arrays = _shipped_weights("champion")
            models[packer.rules, prefix] = build_model(arrays, packer, prefix)
        return models[packer.rules, prefix]

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_models": {}}

    def identity(self) -> str:
        arrays = vars(self)["_arrays"]
        digest = hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays)))
        return f"{self!r} {digest.hexdigest()[:12]}"


@functools.cache
def _shipped_weights(name: str) -> Weights:
    return load_weights(SHIPPED / f"{name}.npz")
