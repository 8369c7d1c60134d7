"""The evaluation: a logistic model of the features, with or without a network, and its files."""

import functools
import math
import zipfile
from pathlib import Path
from typing import IO, Annotated

import numpy as np
from numpy.typing import NDArray

from pioche.engine.djardin.packed.packing import Packer, packer_for
from pioche.engine.djardin.rules import STANDARD
from pioche.engine.errors import PiocheError
from pioche.engine.jit.bits import single
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.types import Array, Float32, Record, new_aligned
from pioche.engine.jit.vectors import dot, sum_rows, weigh
from pioche.solvers.djardin.features import NARROW, WIDE, Features, Model

FORMAT = 2
LATER = "later_"  # Format 2 adds a second network, whose arrays' names start with this.
MAX_BYTES = 4 * 2**20
SHIPPED = Path(__file__).parent / "weights"
NETWORK = ("by_number", "by_kind", "middle", "middle_bias", "last")
_KIND_AXIS = {"by_kind": 1, "likelihood": 2}
_STANDARD_KINDS = len(set(STANDARD.deck))

Weights = dict[str, NDArray[np.float32]]


class Layers(Record):
    wide: Annotated[Array[Float32], WIDE]
    narrow: Annotated[Array[Float32], NARROW]


@subroutine
def evaluate(model: Model, features: Features, layers: Layers) -> float:
    """A seat's chance to win."""
    logit = dot(features.numbers, model.linear[features.stage])
    if model.has_network:
        logit += _network(model, features, layers)
    return 1 / (1 + math.exp(-logit))


@inlined
def _network(model: Model, features: Features, layers: Layers) -> float:
    weigh(layers.wide, model.by_number, features.numbers)
    for plane in range(len(features.planes)):
        sum_rows(layers.wide, layers.wide, model.by_kind[plane], features.planes[plane])
    for unit in range(WIDE):
        layers.wide[unit] = max(layers.wide[unit], single(0))
    weigh(layers.narrow, model.middle, layers.wide)
    for unit in range(NARROW):
        layers.narrow[unit] = max(layers.narrow[unit] + model.middle_bias[unit], single(0))
    return dot(layers.narrow, model.last)


def shape_of(name: str) -> tuple[int, ...]:
    """The shape of an array in a file, which covers the kinds of the standard deck only."""
    name = name.removeprefix(LATER)
    shape = list(Model.dtype[name].shape)
    if name in _KIND_AXIS:
        shape[_KIND_AXIS[name]] = _STANDARD_KINDS
    return tuple(shape)


def save_weights(file: IO[bytes], weights: Weights) -> None:
    version = np.int64(FORMAT if LATER + "last" in weights else 1)
    np.savez_compressed(file, format=version, **weights)  # type: ignore[arg-type]


def load_weights(path: str | Path) -> Weights:
    """The arrays of a weights file. Nothing in it is ever run."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it is larger than {MAX_BYTES // 2**20} MiB")
        with np.load(path, allow_pickle=False) as arrays:
            weights = {name: arrays[name] for name in arrays.files}
        if "format" not in weights:
            raise ValueError("it has no format number")
        version = int(weights.pop("format"))
        if version <= FORMAT:
            _check(weights)
    except OSError as error:
        raise PiocheError(f"cannot read {path}: {error.strerror}") from None
    except Exception as error:  # A damaged archive can raise nearly anything.
        raise PiocheError(f"{path} is not a weights file: {error}") from None
    if version > FORMAT:
        raise PiocheError(
            f"{path} has format {version}, and this Pioche reads up to {FORMAT}: upgrade Pioche"
        )
    return weights


def _check(weights: Weights) -> None:
    expected = {"linear", "likelihood", *(NETWORK if "last" in weights else ())}
    if LATER + "last" in weights:
        expected |= {LATER + name for name in ("linear", *NETWORK)}
    if set(weights) != expected:
        raise ValueError(f"it must hold the arrays {', '.join(sorted(expected))}")
    for name, array in weights.items():
        if array.shape != shape_of(name) or not (np.abs(array) < 1e4).all():
            raise ValueError(f"{name} must be moderate numbers, in the shape {shape_of(name)}")
    if not (weights["likelihood"] > 0).all():
        raise ValueError("likelihood must be positive")


@functools.lru_cache(maxsize=16)
def hardness(packer: Packer) -> NDArray[np.float64]:
    """By kind: 0 if an eighth of the deck's pairs give it, and 1 if one pair in 250 does."""
    share = packer.counts(packer.rules.deck)[: len(packer.values)] / len(packer.rules.deck)
    ease = np.einsum("a,b,abc->c", share, share, packer.relation)
    return np.clip(np.log(0.125 / (ease + 1e-9)) / 3.5, 0, 1.25).round(4)


def standard_kinds(packer: Packer) -> NDArray[np.intp]:
    """By kind, the standard card whose weights it uses: itself, or one as hard to lay."""
    standard, own = hardness(packer_for(STANDARD)), hardness(packer)
    gaps = np.abs(own[:, None] - standard)
    gaps[np.equal.outer(packer.values, packer_for(STANDARD).values)] -= 0.1
    return gaps.argmin(axis=1)


def build_model(weights: Weights, packer: Packer, prefix: str = "") -> Model:
    """The evaluation for a deck or, with the prefix `LATER`, the second network."""
    model, nearest = new_aligned(Model), standard_kinds(packer)
    model.deck, model.has_network = packer.deck, prefix + "last" in weights
    model.hardness[: len(nearest)] = hardness(packer)
    for name in (name for name in ("linear", "likelihood", *NETWORK) if prefix + name in weights):
        source, target = weights[prefix + name], getattr(model, name)
        if axis := _KIND_AXIS.get(name):
            target.swapaxes(0, axis)[: len(nearest)] = source.swapaxes(0, axis)[nearest]
        else:
            target[:] = source
    return model
