"""All that `train` does for a bot: its evaluation, and for `champion` the second network."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from threading import Event
from typing import NamedTuple

import numpy as np

from pioche.engine.djardin.game import derive_seed
from pioche.engine.djardin.packed.packing import Batch, packer_for
from pioche.engine.djardin.packed.state import KINDS, NO_CARD, NOBODY, RNG, Array
from pioche.engine.djardin.rules import MAX_PLAYERS, SQUARE, STANDARD, Rules
from pioche.solvers.djardin.bots.simple import Greedy
from pioche.solvers.djardin.evaluation import (
    LATER,
    NETWORK,
    Weights,
    build_model,
    shape_of,
    standard_kinds,
)
from pioche.solvers.djardin.features import FEATURES, STAGES
from pioche.solvers.djardin.search.duel import Duel, duel_space, rate_moves
from pioche.solvers.djardin.search.lookahead import look_space
from pioche.solvers.djardin.search.shortlist import WON, Effort
from pioche.solvers.djardin.selfplay import EXAMPLE, REVEALED, SelfPlay, play_examples

# Fitting a network to examples, by Adam.

_BATCH = 512


class Examples(NamedTuple):
    numbers: Array
    planes: Array
    stages: Array
    targets: Array

    @classmethod
    def of(cls, features: Array, targets: Array) -> "Examples":
        kept = features["one"] == 1
        columns = features["numbers"], features["planes"], features["stage"], targets
        return cls(*(column[kept] for column in columns))

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Adam:
    def __init__(self) -> None:
        self._steps = 0
        self._means: Weights = {}
        self._squares: Weights = {}

    def step(self, weights: Weights, gradients: Weights, rate: float) -> None:
        self._steps += 1
        size = np.float32(rate * np.sqrt(1 - 0.999**self._steps) / (1 - 0.9**self._steps))
        for name, gradient in gradients.items():
            gradient = gradient + 1e-5 * weights[name]  # Weight decay.
            mean = self._means[name] = 0.9 * self._means.get(name, 0) + 0.1 * gradient
            square = 0.999 * self._squares.get(name, 0) + 0.001 * gradient * gradient + 1e-18
            self._squares[name] = square
            weights[name] -= size * mean / np.sqrt(square)
            weights[name][np.abs(weights[name]) < 1e-7] = 1e-7  # Denormal numbers are slow.


def fit(
    weights: Weights,
    examples: Examples,
    nearest: Array,
    optimiser: Adam,
    rate: float,
    rng: np.random.Generator,
) -> float:
    """One pass over the examples; returns the mean loss. `nearest` is `standard_kinds`."""
    if not len(examples.targets):
        return 0.0
    order = rng.permutation(len(examples.targets))
    losses = []
    for rows in np.array_split(order, max(1, len(order) // _BATCH)):
        loss, gradients = _gradients(
            weights, Examples(*(column[rows] for column in examples)), nearest
        )
        optimiser.step(weights, gradients, rate)
        losses.append(loss)
    return float(np.mean(losses))


def _gradients(weights: Weights, batch: Examples, nearest: Array) -> tuple[float, Weights]:
    """The mean cross-entropy of `evaluate` on a batch, and its gradient."""
    numbers, planes, stages, targets = batch
    logits = (weights["linear"][stages] * numbers).sum(axis=1)
    if "last" in weights:
        bits = np.unpackbits(planes.astype("<i8").view(np.uint8), axis=1, bitorder="little")
        kinds = bits.reshape(len(bits), -1, KINDS)[:, :, : len(nearest)].astype(np.float32)
        kinds = kinds.reshape(len(bits), -1)
        by_kind = weights["by_kind"][:, nearest].reshape(kinds.shape[1], -1)
        wide = np.maximum(numbers @ weights["by_number"] + kinds @ by_kind, 0)
        narrow = np.maximum(wide @ weights["middle"] + weights["middle_bias"], 0)
        logits += narrow @ weights["last"]
    errors = (0.5 + 0.5 * np.tanh(logits / 2) - targets) / len(targets)
    gradients = {"linear": (np.eye(STAGES, dtype=np.float32)[stages].T * errors) @ numbers}
    if "last" in weights:
        at_narrow = np.outer(errors, weights["last"]) * (narrow > 0)
        at_wide = (at_narrow @ weights["middle"].T) * (wide > 0)
        gradients["last"] = errors @ narrow
        gradients["middle"] = wide.T @ at_narrow
        gradients["middle_bias"] = at_narrow.sum(axis=0)
        gradients["by_number"] = numbers.T @ at_wide
        by_own_kind = (kinds.T @ at_wide).reshape(planes.shape[1], len(nearest), -1)
        uses = np.eye(weights["by_kind"].shape[1], dtype=np.float32)[nearest]
        gradients["by_kind"] = uses.T @ by_own_kind
    return float(np.mean(np.logaddexp(0, logits) - targets * logits)), gradients


# Learning weights by self-play: play a generation of games, fit to them, and repeat.

GAMES = 10_000  # In a generation.
_GAMES_A_CALL = 100  # Few enough that Ctrl-C is seen soon.
_REPLAYED = 3  # Generations whose examples are kept.
MAX_TURNS = 60  # An untrained model would otherwise exchange for ever.


class Recipe(NamedTuple):
    generations: int
    network: bool
    inference: bool
    rate: float
    self_play: SelfPlay


RECIPES = {
    "expectimax": Recipe(24, False, False, 0.01, SelfPlay(Effort(4, 3, 2000), 0.1, 0.7, 0.5, 0.15)),
    "champion": Recipe(250, True, True, 0.002, SelfPlay(Effort(4, 4, 2000), 0.08, 0.5, 0.4, 0.15)),
}


def train(
    recipe: Recipe, seed: int, games: int = GAMES, rules: Rules = STANDARD
) -> Iterator[tuple[Weights, float]]:
    """Yield the weights after each generation, and their cross-entropy on its examples."""
    rng = np.random.default_rng(derive_seed("training", seed))
    weights = _first_weights(recipe, rng)
    packer = packer_for(replace(rules, max_turns=min(rules.max_turns, MAX_TURNS)))
    nearest = standard_kinds(packer)
    seats = min((len(rules.deck) - len(SQUARE)) // rules.hand_size, MAX_PLAYERS)
    self_play = recipe.self_play._replace(most_players=seats)
    space, rngs = look_space(), np.zeros(1, RNG)
    rngs["state"] = rng.integers(2**63)
    room = 4 * packer.rules.max_turns * (_GAMES_A_CALL + 1)
    examples, reveals = np.zeros(room, EXAMPLE), np.zeros(room, REVEALED)
    replay: deque[Examples] = deque(maxlen=_REPLAYED)
    optimiser, inference = Adam(), _Inference(nearest)
    for generation in range(recipe.generations):
        model = build_model(weights, packer)
        parts = []
        for first in range(0, games, _GAMES_A_CALL):
            count = min(_GAMES_A_CALL, games - first)
            made, revealed = play_examples(
                packer.deck, model, rngs, count, self_play, space, examples, reveals
            )
            parts.append(Examples.of(examples["features"][:made], examples["target"][:made]))
            if recipe.inference:
                inference.observe(weights["likelihood"], reveals[:revealed])
        replay.append(Examples.joined(parts))
        if recipe.inference:
            weights["likelihood"] = inference.revised()
        progress = generation / recipe.generations
        rate = recipe.rate * (0.02 + 0.49 * (1 + np.cos(np.pi * progress)))
        yield weights, fit(weights, Examples.joined(list(replay)), nearest, optimiser, rate, rng)


def _first_weights(recipe: Recipe, rng: np.random.Generator) -> Weights:
    weights = {
        "linear": np.zeros(shape_of("linear")),
        "likelihood": np.ones(shape_of("likelihood")),
    }
    if recipe.network:
        spreads = dict(zip(NETWORK, (0.2, 0.03, 0.15, 0.0, 0.05), strict=True))
        weights |= {name: rng.normal(0, spreads[name], shape_of(name)) for name in NETWORK}
    return {name: array.astype(np.float32) for name, array in weights.items()}


class _Inference:
    """Fits the likelihoods by iterative scaling: cards held over cards expected, in each cell."""

    _FADING = 0.85  # Each generation.
    _PRIOR = 2.0  # Cards, spread as over all kinds with the same situation and clue.

    def __init__(self, nearest: Array) -> None:
        self._nearest = nearest
        self._held = np.zeros(shape_of("likelihood"))
        self._exposure = np.zeros(shape_of("likelihood"))

    def observe(self, likelihood: Array, reveals: Array) -> None:
        clues, unseen, held = (
            reveals[name][:, : len(self._nearest)] for name in ("clues", "unseen", "held")
        )
        where = reveals["situation"][:, None], clues, self._nearest
        cells = np.ravel_multi_index(where, likelihood.shape)
        share = held.sum(axis=1) / (likelihood.ravel()[cells] * unseen).sum(axis=1)
        for total, amounts in ((self._held, held), (self._exposure, unseen * share[:, None])):
            total += np.bincount(cells.ravel(), amounts.ravel(), total.size).reshape(total.shape)

    def revised(self) -> Array:
        held, exposure = (
            total.sum(axis=2, keepdims=True) for total in (self._held, self._exposure)
        )
        pooled = (held + 1) / (exposure + 1)
        likelihood = (self._held + self._PRIOR) / (self._exposure + self._PRIOR / pooled)
        self._held *= self._FADING
        self._exposure *= self._FADING
        return likelihood.astype(np.float32)


# Learning `champion`'s second network: the chance to win of a seat that cannot go out now.
#
# It starts as a copy of the evaluation, and is fitted to games that the evaluation plays alone.
# The search's own values would be a poor target: their optimism feeds on itself in long games.

GENERATIONS = 8
_GAMES_A_BATCH = 200
_PLAYERS = (2, 2, 2, 3, 2, 2, 2, 4, 2, 2)  # In one batch after another.
_NO_SEARCH = Duel(Effort(4, 1, 5_000), samples=0, win_nodes=500)
_TRACE_DECAY = 0.5  # λ of TD(λ).
_RATE = 0.001
_SELF, _GREEDY = range(2)
_GREEDY_SHARE = 0.15  # Of the games, in which one seat is `greedy`'s.


def train_later(
    evaluation: Weights, seed: int, generations: int, games: int, rules: Rules
) -> Iterator[tuple[Weights, float]]:
    """Yield both networks' weights after each generation, and the second's cross-entropy."""
    rng = np.random.default_rng(derive_seed("training later", seed))
    packer = packer_for(replace(rules, max_turns=min(rules.max_turns, MAX_TURNS)))
    later = {name: array.copy() for name, array in evaluation.items() if name != "likelihood"}
    seats = min((len(rules.deck) - len(SQUARE)) // rules.hand_size, MAX_PLAYERS)
    replay: list[Examples] = []
    model, optimiser, nearest = build_model(evaluation, packer), Adam(), standard_kinds(packer)
    for generation in range(generations):
        parts = []
        for first, players in zip(range(0, games, _GAMES_A_BATCH), cycle(_PLAYERS)):
            batch = Batch(packer, min(players, seats), min(_GAMES_A_BATCH, games - first))
            parts.append(_play(batch, model, rng))
        replay.append(Examples.joined(parts))
        rate = _RATE * (1 - generation / generations) ** 2
        loss = fit(later, Examples.joined(replay), nearest, optimiser, rate, rng)
        yield evaluation | {LATER + name: array for name, array in later.items()}, loss


def _play(batch: Batch, model: Array, rng: np.random.Generator) -> Examples:
    games, players = batch.hands.shape
    batch.deal(rng.integers(2**63, size=games), rng.integers(2**63, size=(games, players)))
    seating = np.full((games, players), _SELF)
    meets_greedy = np.flatnonzero(rng.random(games) < _GREEDY_SHARE)
    seating[meets_greedy, rng.integers(players, size=len(meets_greedy))] = _GREEDY
    seen, space, rounds = batch.seen, duel_space(), []
    position = seen.packer.deck, model, model, seen.tables, seen.hands, seen.rngs
    left_behind = space.lists.scratch["features"]
    while not batch.tables["over"].all():
        Greedy().choose(seen, waiting := batch.call(_GREEDY, seating), Event())
        batch.make_moves(waiting)
        waiting, described = batch.call(_SELF, seating), []
        for game in waiting.tolist():
            rate_moves(*position, game, _NO_SEARCH, space, seen.moves)
            described.append(left_behind.tobytes())
        values, features = (
            seen.moves["value"][waiting],
            np.frombuffer(b"".join(described), FEATURES),
        )
        is_later = (seen.tables["drawn"][waiting] == NO_CARD) & (seen.tables["turns"][waiting] > 0)
        movers = waiting, seen.tables["seat"][waiting]
        rounds.append((movers, values, features, is_later & (values < WON)))
        batch.make_moves(waiting)
    winners, parts = batch.tables["winner"][:, None], []
    returns = np.where(winners == NOBODY, 1 / players, winners == np.arange(players))
    for movers, values, features, kept in reversed(rounds):
        returns[movers] += (1 - _TRACE_DECAY) * (values - returns[movers])
        parts.append(Examples.of(features[kept], returns[movers][kept].astype(np.float32)))
    return Examples.joined(parts)


class Course:
    """Iterating it trains, and gives the weights and their loss after each generation."""

    def __init__(
        self, bot: str, seed: int, generations: int | None, games: int, rules: Rules
    ) -> None:
        rules.check_players(2)
        self._recipe = RECIPES[bot]._replace(generations=generations or RECIPES[bot].generations)
        self._later = min(GENERATIONS, self._recipe.generations) * (bot == "champion")
        self._seed, self._games, self._rules = seed, games, rules
        self.games = len(self) * games

    def __len__(self) -> int:
        return self._recipe.generations + self._later

    def __iter__(self) -> Iterator[tuple[Weights, float]]:
        weights: Weights = {}
        for weights, loss in train(self._recipe, self._seed, self._games, self._rules):
            yield weights, loss
        if self._later:
            yield from train_later(weights, self._seed, self._later, self._games, self._rules)
