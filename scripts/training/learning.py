"""Gradient descent on examples.

The loss has three parts: the solution's step should get the best score; the value should be the
cost that remained; and the solution's position should look better than its rival.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pioche.engine.freecell.packed.position import Layout, load
from pioche.engine.freecell.packed.steps import MAX_STEPS, list_steps, step_series
from pioche.engine.jit.bits import aligned_array, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.vectors import LANES, add_to_rows, read_out, sum_rows
from pioche.solvers.freecell.guided.features import (
    BLOCKERS,
    CARDS_AS_DEALT,
    FEATURES,
    MOBILITY,
    ROOM,
    SOME,
    describe_position,
    describe_step,
)
from pioche.solvers.freecell.guided.network import (
    HEAD_BITS,
    HIDDEN_BITS,
    Network,
    aligned_record,
    network_dtype,
)
from pioche.solvers.freecell.guided.search import VALUE_BITS

# What the trainers share: floating-point weights, and Adam with weight decay.

_DECAY = 0.02
_WARM_UP = 200  # Updates.


class Optimiser:
    """A network in floating point. Trainers add to `gradient`, and then call `update`."""

    def __init__(self, dtype_of: Callable[[str], np.dtype], start: Network | None) -> None:
        floats, self._fixed = dtype_of("f4"), dtype_of("<i2")
        # The weights, their gradient and its two moments, as flat arrays and as records.
        self._flat = aligned_array(np.dtype([("all", "f4", (4, floats.itemsize // 4))]))["all"][0]
        self.weights, self.gradient = (row.view(floats)[0] for row in self._flat[:2])
        self._updates = 0
        if start is not None:
            for field, scale in self._scales():
                self.weights[field] = start[field] / scale

    def update(self, rate: float) -> None:
        self._updates += 1
        _update(self._flat, rate * min(self._updates / _WARM_UP, 1))

    def network(self) -> Network:
        """The weights in the fixed-point form that searches use."""
        network = aligned_record(self._fixed)
        for field, scale in self._scales():
            network[field] = np.rint(self.weights[field] * scale)
        return network

    def _scales(self) -> list[tuple[str, int]]:
        names = self._fixed.names or ()
        return [(name, 1 << (HEAD_BITS if "head" in name else HIDDEN_BITS)) for name in names]


@kernel
def _update(flat: np.ndarray, rate: float) -> None:
    weights, gradient, mean, square = flat[0], flat[1], flat[2], flat[3]
    one, step, shrink = np.float32(1), np.float32(rate), np.float32(1 - rate * _DECAY)
    fast, slow, tiny = np.float32(0.1), np.float32(0.005), np.float32(1e-10)
    for index in range(len(weights)):
        slope = gradient[index] + tiny  # Keeps unused rows out of slow subnormal numbers.
        mean[index] += fast * (slope - mean[index])
        square[index] += slow * (slope * slope - square[index])
        change = step * mean[index] / (np.sqrt(square[index]) + one)
        weights[index] = weights[index] * shrink - change
        gradient[index] = 0


@inlined
def through(slope: Any, hidden: Any, head: Any, head_gradient: Any, pull: float) -> None:
    """Carry the loss's slope at a read-out to its head, and to `slope` for the rows."""
    factor, zero = np.float32(pull), np.float32(0)
    for lane in range(LANES):
        head_gradient[lane] += factor * max(hidden[lane], zero)
        slope[lane] = factor * head[lane] * np.float32(hidden[lane] > zero)


_VALUE_SCALE = 1 << VALUE_BITS
_VALUE_WEIGHT = 0.02
_VALUE_CLIP = 6.0  # Moves; larger errors count linearly.
_RIVAL_SHARPNESS = 0.5  # Logits for each move of difference.
_BATCH = 1024
_SCRATCH = np.dtype(
    [
        ("hidden", "f4", LANES),
        ("rival_hidden", "f4", LANES),
        ("slope", "f4", LANES),
        ("total_slope", "f4", LANES),
        ("step_hidden", "f4", (MAX_STEPS, LANES)),
        ("odds", "f8", MAX_STEPS),
        ("steps", "u2", MAX_STEPS + 2),
        ("features", FEATURES),
        ("rival_features", FEATURES),
    ],
    align=True,
)


class Learner(Optimiser):
    """A network that learns from examples."""

    def __init__(self, rng: np.random.Generator, start: Network | None = None) -> None:
        super().__init__(network_dtype, start)
        self._rng, self._scratch = rng, aligned_record(_SCRATCH)
        if start is None:
            self._guess()

    def _guess(self) -> None:
        """Random weights, but for one unit that knows enough to win a first few deals."""
        weights, counts = self.weights, np.arange(53)
        weights["rows"] = self._rng.normal(0, 0.02, weights["rows"].shape)
        weights["step_head"] = self._rng.normal(0, 0.2, LANES)
        weights["value_head"] = self._rng.normal(0, 0.02, LANES)
        weights["value_head"][0], weights["step_head"][0] = 1, 0
        unit = weights["rows"][:, 0]
        unit[:] = 0
        unit[BLOCKERS + counts] = counts / _VALUE_SCALE
        unit[CARDS_AS_DEALT + counts] = counts / _VALUE_SCALE / 2
        room = np.arange(MOBILITY - ROOM)
        unit[ROOM + room] = (8 - sum(np.divmod(room, SOME))) / _VALUE_SCALE

    def learn(self, layouts: np.ndarray, examples: np.ndarray, count: int, rate: float) -> float:
        """Study `count` examples drawn at random, and return the steps' mean cross-entropy."""
        loss, batches = 0.0, max(count // _BATCH, 1)
        for chosen in self._rng.integers(len(examples), size=(batches, _BATCH)):
            loss += _add_gradients(
                self.weights, self.gradient, self._scratch, layouts, examples, chosen
            )
            self.update(rate)
        return loss / batches / _BATCH


@kernel
def _add_gradients(
    weights: Network,
    gradient: Network,
    scratch: Any,
    layouts: np.ndarray,
    examples: np.ndarray,
    chosen: np.ndarray,
) -> float:
    loss = 0.0
    for index in chosen:
        example = examples[index]
        layout = layouts[example.variant]
        rows = scratch.features.position_rows[
            : describe_position(layout, example.node, scratch.features)
        ]
        sum_rows(scratch.hidden, weights.bias, weights.rows, rows)
        value = read_out(scratch.hidden, weights.value_head) * _VALUE_SCALE
        pull = _VALUE_WEIGHT * min(max(value - example.remaining, -_VALUE_CLIP), _VALUE_CLIP)
        if example.rival_weight:
            pull += _learn_rival(weights, gradient, scratch, layout, example, value)
        through(
            scratch.slope,
            scratch.hidden,
            weights.value_head,
            gradient.value_head,
            pull * _VALUE_SCALE,
        )
        for lane in range(LANES):
            scratch.total_slope[lane] = scratch.slope[lane]
        loss += _learn_step(weights, gradient, scratch, layout, example)
        add_to_rows(gradient.rows, scratch.total_slope, rows)
    return loss


@subroutine
def _learn_rival(
    weights: Network, gradient: Network, scratch: Any, layout: Layout, example: Any, value: float
) -> float:
    """Add the rival's share of the gradient, and return the loss's slope in `value`."""
    features, hidden = scratch.rival_features, scratch.rival_hidden
    rows = features.position_rows[: describe_position(layout, example.rival, features)]
    sum_rows(hidden, weights.bias, weights.rows, rows)
    lead = read_out(hidden, weights.value_head) * _VALUE_SCALE + example.rival_extra - value
    pull = example.rival_weight * _RIVAL_SHARPNESS / (1 + math.exp(_RIVAL_SHARPNESS * lead))
    through(scratch.slope, hidden, weights.value_head, gradient.value_head, -pull * _VALUE_SCALE)
    add_to_rows(gradient.rows, scratch.slope, rows)
    return pull


@subroutine
def _learn_step(
    weights: Network, gradient: Network, scratch: Any, layout: Layout, example: Any
) -> float:
    """Add the gradient of the steps' cross-entropy, and return that."""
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
        through(
            scratch.slope,
            scratch.step_hidden[choice],
            weights.step_head,
            gradient.step_head,
            pull * example.step_weight,
        )
        add_to_rows(gradient.rows, scratch.slope, rows)
        for lane in range(LANES):
            scratch.total_slope[lane] += scratch.slope[lane]
    return loss
