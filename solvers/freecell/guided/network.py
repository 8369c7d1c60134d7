"""The network: one hidden layer, read out as a position's value and as a step's score.

The value estimates the cost still to pay. The scores of a position's steps are logits.
"""

import functools
from pathlib import Path
from typing import Annotated, BinaryIO, TypeVar

import numpy as np

from pioche.engine.errors import PiocheError
from pioche.engine.freecell.rules import Rules
from pioche.engine.jit.types import Array, Array2, Int16, Record, array_of, new_aligned
from pioche.engine.jit.vectors import LANES
from pioche.solvers.freecell.guided.features import ROWS

FORMAT = 1
WEIGHTS = Path(__file__).parent.parent / "weights"

# Weights are fixed-point numbers; a read-out carries the fraction bits of both layers.
HIDDEN_BITS, HEAD_BITS = 8, 9
OUTPUT_BITS = HIDDEN_BITS + HEAD_BITS

Vector = Annotated[Array[Int16], LANES]
Weights = TypeVar("Weights", bound=Record)


class Network(Record):
    rows: Annotated[Array2[Int16], ROWS, LANES]
    bias: Vector
    value_head: Vector
    step_head: Vector


def network_for(rules: Rules, *, short: bool = False) -> Network:
    """The shipped network that was trained on rules most like these."""
    if rules.by_suit:
        return load_network("suit")
    if is_tight(rules):
        return load_network("tight")
    return load_network("short" if short else "standard")


def is_tight(rules: Rules) -> bool:
    """Whether these rules leave less room than FreeCell's."""
    return rules.kings_only or rules.cells + rules.columns < 12 or rules.columns < 7


@functools.cache
def load_network(name: str) -> Network:
    return read_network(WEIGHTS / f"{name}.npy", Network)


def read_network(path: Path, kind: type[Weights]) -> Weights:
    stored = np.load(path).astype(np.int16, copy=False)
    if stored[0] != FORMAT or stored[1:].nbytes != kind.dtype.itemsize:
        raise PiocheError(f"{path} does not hold weights of format {FORMAT}; reinstall Pioche.")
    network, source = new_aligned(kind), stored[1:].view(kind.dtype)[0]
    for field in kind.dtype.names or ():
        setattr(network, field, source[field])
    return network


def save_network(network: Record, file: Path | BinaryIO) -> None:
    """Write the format's version and then the weights, as one array of int16."""
    np.save(file, np.insert(array_of(type(network), [network]).view(np.int16), 0, FORMAT))
