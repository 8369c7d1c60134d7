"""Gradient descent: Adam with weight decay, and the loss of the searches' networks.

That loss has three parts: the solution's step should get the best score; the value should be the
cost that remained; and the solution's position should look better than its rival.
"""

import math
from typing import Annotated, Generic, NamedTuple, TypeVar

import numpy as np

from pioche.engine.freecell.packed.position import Layout, load
from pioche.engine.freecell.packed.steps import MAX_STEPS, StepBuffer, list_steps, step_series
from pioche.engine.jit.bits import single, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.types import (
    Array,
    Array2,
    Float32,
    Int32,
    Record,
    array_of,
    new_aligned,
    zeros,
)
from pioche.engine.jit.vectors import LANES, add_to_rows, read_out, sum_rows
from pioche.solvers.freecell.guided.features import (
    BLOCKERS,
    CARDS_AS_DEALT,
    MOBILITY,
    ROOM,
    ROWS,
    SOME,
    Features,
    Node,
    describe_position,
    describe_step,
)
from pioche.solvers.freecell.guided.network import HEAD_BITS, HIDDEN_BITS, Network
from pioche.solvers.freecell.guided.search import VALUE_BITS

_DECAY = 0.02
_WARM_UP = 200  # Updates.
_VALUE_SCALE = 1 << VALUE_BITS
_VALUE_WEIGHT = 0.02
_VALUE_CLIP = 6.0  # Moves; larger errors count linearly.
_RIVAL_SHARPNESS = 0.5  # Logits for each move of difference.
_BATCH = 1024

FloatVector = Annotated[Array[Float32], LANES]
Floats = TypeVar("Floats", bound=Record)
Fixed = TypeVar("Fixed", bound=Record)


class Optimiser(Generic[Floats, Fixed]):
    """A network in floating point. Trainers add to `gradient`, and then call `update`."""

    def __init__(self, floats: type[Floats], fixed: type[Fixed], start: Fixed | None) -> None:
        # The weights, their gradient and its two moments, as flat arrays and as records.
        self._flat = zeros(Float32, 4, floats.dtype.itemsize // Float32.dtype.itemsize)
        self.weights: Floats = self._flat[0].view(floats.dtype)[0]
        self.gradient: Floats = self._flat[1].view(floats.dtype)[0]
        self._fixed, self._updates = fixed, 0
        if start is not None:
            for field, scale in self._scales():
                setattr(self.weights, field, getattr(start, field) / scale)

    def update(self, rate: float) -> None:
        self._updates += 1
        _update(self._flat, rate * min(self._updates / _WARM_UP, 1))

    def network(self) -> Fixed:
        """The weights in the fixed-point form that searches use."""
        network = new_aligned(self._fixed)
        for field, scale in self._scales():
            setattr(network, field, np.rint(getattr(self.weights, field) * scale))
        return network

    def _scales(self) -> list[tuple[str, int]]:
        names = self._fixed.dtype.names or ()
        return [(name, 1 << (HEAD_BITS if "head" in name else HIDDEN_BITS)) for name in names]


@kernel
def _update(flat: Array2[Float32], rate: float) -> None:
    weights, gradient, mean, square = flat[0], flat[1], flat[2], flat[3]
    one, step, shrink = single(1), single(rate), single(1 - rate * _DECAY)
    fast, slow, tiny = single(0.1), single(0.005), single(1e-10)
    for index in range(len(weights)):
        slope = gradient[index] + tiny  # Keeps unused rows out of slow subnormal numbers.
        mean[index] += fast * (slope - mean[index])
        square[index] += slow * (slope * slope - square[index])
        change = step * mean[index] / (math.sqrt(square[index]) + one)
        weights[index] = weights[index] * shrink - change
        gradient[index] = 0


@inlined
def backpropagate(
    slope: FloatVector, hidden: FloatVector, head: FloatVector, gradient: FloatVector, pull: float
) -> None:
    """Carry the loss's slope at a read-out to its head's `gradient`, and to `slope`."""
    factor, zero = single(pull), single(0)
    for lane in range(LANES):
        gradient[lane] += factor * max(hidden[lane], zero)
        slope[lane] = factor * head[lane] * single(hidden[lane] > zero)


class FloatNetwork(Record):
    rows: Annotated[Array2[Float32], ROWS, LANES]
    bias: FloatVector
    value_head: FloatVector
    step_head: FloatVector


class Example(Record):
    node: Node  # A position of a solution,
    step: Int32  # the step taken there,
    remaining: Int32  # and the cost from there on.
    rival: Node  # A position that should look worse,
    rival_extra: Int32  # once this much is added to its value.
    step_weight: Float32
    rival_weight: Float32
    variant: Int32  # Which of the recipe's rules.


class _Scratch(Record):
    hidden: FloatVector
    rival_hidden: FloatVector
    slope: FloatVector
    total_slope: FloatVector
    step_hidden: Annotated[Array2[Float32], MAX_STEPS, LANES]
    odds: Annotated[Array[float], MAX_STEPS]
    steps: StepBuffer
    features: Features
    rival_features: Features


class _Model(NamedTuple):
    weights: FloatNetwork
    gradient: FloatNetwork
    scratch: _Scratch


class Learner(Optimiser[FloatNetwork, Network]):
    """A network that learns from examples."""

    def __init__(self, rng: np.random.Generator, start: Network | None = None) -> None:
        super().__init__(FloatNetwork, Network, start)
        self._rng, self._model = rng, _Model(self.weights, self.gradient, new_aligned(_Scratch))
        if start is None:
            self._guess()

    def _guess(self) -> None:
        """Random weights, but for one unit that knows enough to win a first few deals."""
        weights, counts = self.weights, np.arange(53)
        weights.rows[:] = self._rng.normal(0, 0.02, weights.rows.shape)
        weights.step_head[:] = self._rng.normal(0, 0.2, LANES)
        weights.value_head[:] = self._rng.normal(0, 0.02, LANES)
        weights.value_head[0], weights.step_head[0] = 1, 0
        unit = weights.rows[:, 0]
        unit[:] = 0
        unit[BLOCKERS + counts] = counts / _VALUE_SCALE
        unit[CARDS_AS_DEALT + counts] = counts / _VALUE_SCALE / 2
        room = np.arange(MOBILITY - ROOM)
        unit[ROOM + room] = (8 - sum(np.divmod(room, SOME))) / _VALUE_SCALE

    def learn(self, layouts: Array[Layout], examples: Array[Example], rate: float) -> float:
        """Study as many examples as there are, drawn at random. Returns their cross-entropy."""
        loss, batches = 0.0, max(len(examples) // _BATCH, 1)
        for chosen in self._rng.integers(len(examples), size=(batches, _BATCH)):
            loss += _add_gradients(self._model, layouts, examples, array_of(int, chosen))
            self.update(rate)
        return loss / batches / _BATCH


@kernel
def _add_gradients(
    model: _Model, layouts: Array[Layout], examples: Array[Example], chosen: Array[int]
) -> float:
    weights, gradient, scratch = model
    loss, features = 0.0, scratch.features
    for index in chosen:
        example = examples[index]
        layout = layouts[example.variant]
        rows = features.position_rows[: describe_position(layout, example.node, features)]
        sum_rows(scratch.hidden, weights.bias, weights.rows, rows)
        value = read_out(scratch.hidden, weights.value_head) * _VALUE_SCALE
        pull = _VALUE_WEIGHT * min(max(value - example.remaining, -_VALUE_CLIP), _VALUE_CLIP)
        if example.rival_weight:
            pull += _learn_rival(model, layout, example, value)
        pull *= _VALUE_SCALE
        backpropagate(
            scratch.total_slope, scratch.hidden, weights.value_head, gradient.value_head, pull
        )
        loss += _learn_step(model, layout, example)
        add_to_rows(gradient.rows, scratch.total_slope, rows)
    return loss


@subroutine
def _learn_rival(model: _Model, layout: Layout, example: Example, value: float) -> float:
    """Add the rival's share of the gradient, and return the loss's slope in `value`."""
    weights, gradient, scratch = model
    features, hidden = scratch.rival_features, scratch.rival_hidden
    rows = features.position_rows[: describe_position(layout, example.rival, features)]
    sum_rows(hidden, weights.bias, weights.rows, rows)
    lead = read_out(hidden, weights.value_head) * _VALUE_SCALE + example.rival_extra - value
    pull = example.rival_weight * _RIVAL_SHARPNESS / (1 + math.exp(_RIVAL_SHARPNESS * lead))
    backpropagate(
        scratch.slope, hidden, weights.value_head, gradient.value_head, -pull * _VALUE_SCALE
    )
    add_to_rows(gradient.rows, scratch.slope, rows)
    return pull


@subroutine
def _learn_step(model: _Model, layout: Layout, example: Example) -> float:
    """Add the gradient of the steps' cross-entropy, and return that."""
    weights, gradient, scratch = model
    node, features, odds = example.node, scratch.features, scratch.odds
    count = list_steps(layout, load(node.position), step_series(layout), scratch.steps)
    total = loss = 0.0
    for choice in range(count):
        hidden = scratch.step_hidden[choice]
        rows = describe_step(node, features, widen(scratch.steps[choice]))
        sum_rows(hidden, scratch.hidden, weights.rows, rows)
        odds[choice] = math.exp(np.float64(read_out(hidden, weights.step_head)))
        total += odds[choice]
    for choice in range(count):
        pull = odds[choice] / total
        if scratch.steps[choice] == example.step:
            loss = -math.log(pull)
            pull -= 1
        rows = describe_step(node, features, widen(scratch.steps[choice]))
        hidden, pull = scratch.step_hidden[choice], pull * example.step_weight
        backpropagate(scratch.slope, hidden, weights.step_head, gradient.step_head, pull)
        add_to_rows(gradient.rows, scratch.slope, rows)
        for lane in range(LANES):
            scratch.total_slope[lane] += scratch.slope[lane]
    return loss
